"""The design of an ablation, and its estimates in simulated worlds."""

import os
from itertools import islice
from math import comb

import numpy as np
import pytest

from outcome_bench.analysis import splits
from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.section_effects import Pairs, with_and_without
from outcome_bench.analysis.terms import Terms
from outcome_bench.records import Registration
from outcome_bench.records.ablation import ARMS, Ablation, SectionSpec


def signs(tasks, sections, seed):
    return np.where(list(islice(splits.rows(sections, seed), tasks)), 1, -1)


def estimates(first, of_some, of_rest, clusters, metric="correct", only=None):
    """`first` says, by task and section, whether the first arm got it."""
    sections = first.shape[1]
    ablation = Ablation(subject="", noun="", sections=[SectionSpec(name="", tokens=0)] * sections)
    terms = Terms("", ARMS, registration=Registration(primary=metric), ablation=ablation)
    referee, wanted = Referee(terms, {}, {}, None), only or range(sections)
    pairs = Pairs(metric, clusters, np.where(first, 1.0, -1.0), of_some, of_rest)
    return [referee.judged(*ARMS, metric, with_and_without(at, pairs)) for at in wanted]


@pytest.mark.parametrize("sections", [2, 3, 4, 6, 7, 8, 40])
def test_in_each_whole_matrix_every_section_is_balanced_against_the_arms_and_the_others(sections):
    order = splits.order(sections)
    first, second = np.split(signs(2 * order, sections, seed=0), 2)
    for matrix in (first, second):
        assert not matrix.sum(axis=0).any()
        assert (matrix.T @ matrix == order * np.eye(sections)).all()
    assert (first != second).any()


def test_the_other_sections_cancel_exactly_and_so_does_what_two_do_together():
    first, true = signs(16, 6, seed=1) > 0, np.array([300, 0, -120, 0, 40, 0])
    of_task = np.random.default_rng(0).integers(1000, 9000, 16)

    def tokens(has):
        return (of_task + has @ true + 500 * has[:, 0] * has[:, 2]).astype(float)

    found = estimates(first, tokens(first) + 77, tokens(~first), np.arange(16), "tokens")
    assert [each.delta for each in found] == pytest.approx([550, 0, 130, 0, 40, 0])


def test_a_large_effect_is_no_noise_to_the_others_even_in_half_a_matrix():
    first, true = signs(29, 6, seed=0) > 0, np.array([5000, 0, -12, 0, 0, 0])
    noise = np.random.default_rng(0).normal(9000, 5, (2, 29))
    found = estimates(
        first, first @ true + noise[0], ~first @ true + noise[1], np.arange(29), "tokens"
    )
    assert [each.delta for each in found] == pytest.approx(true, abs=4)
    assert [each.verdict for each in found[:3]] == ["hurts", "inconclusive", "helps"]


WORLDS = {
    "no section matters": ([0] * 6, 45, 1, 0),
    "clusters, lost tasks and half a matrix": ([0.3, 0, -0.3, 0, 0, 0], 100, 3, 0.1),
    "fewer tasks than sections": ([0] * 40, 25, 1, 0),
}


@pytest.mark.parametrize(("true", "tasks", "size", "lost"), WORLDS.values(), ids=WORLDS)
def test_all_intervals_hold_together_in_95_runs_of_100(true, tasks, size, lost):
    """The tasks of a cluster share their difficulty, and how much each section does for them."""
    chance, true, runs = np.random.default_rng(0), np.array(true), 300
    missed, deltas = 0, []
    for seed in range(runs):
        clusters = np.arange(tasks) // size
        worth = (true * chance.uniform(0.7, 1.3, (tasks, len(true))))[clusters]
        base = chance.uniform(0.4, 0.6, tasks)[clusters]
        first, kept = signs(tasks, len(true), seed) > 0, chance.random(tasks) >= lost
        right = [chance.random(tasks) < base + (worth * has).sum(1) for has in (first, ~first)]
        found = estimates(first[kept], *(each[kept] * 1.0 for each in right), clusters[kept])
        ends = np.array([each.interval for each in found])
        missed += ((true < ends[:, 0]) | (ends[:, 1] < true)).any()
        deltas.append([each.delta for each in found])
    assert missed / runs <= 0.05
    assert np.mean(deltas, axis=0) == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize("metric", ["correct", "turns"])
@pytest.mark.parametrize(("sections", "tasks"), [(6, 11), (15, 30), (40, 11), (40, 23)])
def test_where_every_pair_differs_by_one_the_false_verdicts_add_up_to_five_percent_at_most(
    metric, sections, tasks
):
    """These are too few tasks for a fit, so a section's verdict rests on how many it won."""
    first, chance = signs(tasks, sections, seed=0) > 0, 0
    for wins in range(tasks + 1):
        of_some = (first[:, 0] == (np.arange(tasks) < wins)) * 1.0
        (found,) = estimates(first, of_some, 1 - of_some, np.arange(tasks), metric, only=[0])
        is_claimed = found.verdict != "inconclusive"
        chance += is_claimed * comb(tasks, wins) / 2**tasks
        assert is_claimed == (found.p is not None and found.p <= 0.05)
        if found.ratio_interval and not is_claimed:
            assert found.ratio_interval[0] <= 1 + 1e-9
            assert found.ratio_interval[1] >= 1 - 1e-9
    assert 0 < sections * chance <= 0.05


RUNS = int(os.environ.get("OUTCOME_BENCH_TEST_RUNS", 40))
DIFFERENCES = {
    "dense": ("correct", lambda chance, n: chance.choice([-1.0, 1], n)),
    "sparse": ("correct", lambda chance, n: chance.choice([-1.0, 0, 1], n, p=[0.1, 0.8, 0.1])),
    "one turn": ("turns", lambda chance, n: chance.choice([-1.0, 1], n)),
    "long tails": ("tokens", lambda chance, n: np.subtract(*chance.lognormal(0, 1, (2, n)))),
}
SIZES = [(2, 8, 1), (2, 12, 1), (3, 30, 1), (6, 24, 1), (6, 60, 4), (15, 30, 1), (15, 60, 1)]
"""Sections, tasks, and the most in a cluster. All but (15, 30) usually have the fit."""


@pytest.mark.parametrize("world", DIFFERENCES)
def test_where_no_section_matters_at_most_five_runs_in_100_say_that_one_does(world):
    """The first section does the same in all the tasks of a cluster, and nothing on average."""
    chance, (metric, drawn), rates = np.random.default_rng(0), DIFFERENCES[world], []
    for sections, tasks, most in SIZES:
        wrong = 0
        for seed in range(RUNS):
            clusters = np.repeat(np.arange(tasks), chance.integers(1, most + 1, tasks))[:tasks]
            given = signs(tasks, sections, seed)
            ahead = drawn(chance, tasks)[clusters] * given[:, 0]
            found = estimates(given > 0, ahead.clip(0), (-ahead).clip(0), clusters, metric)
            wrong += any(each.verdict in ("helps", "hurts") for each in found)
        rates.append(wrong / RUNS)
    print(world, dict(zip(SIZES, rates, strict=True)))
    assert np.mean(rates) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / RUNS / len(SIZES))
