"""The design of an ablation, and its estimates in simulated worlds."""

from itertools import islice

import numpy as np
import pytest

from outcome_bench.analysis import splits
from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.section_effects import Pairs, with_and_without
from outcome_bench.analysis.terms import Terms
from outcome_bench.records.ablation import ARMS, Ablation, SectionSpec


def signs(tasks, sections, seed):
    return np.where(list(islice(splits.rows(sections, seed), tasks)), 1, -1)


def estimates(first, of_some, of_rest, clusters, metric="correct"):
    """`first` says, by task and section, whether the first arm got it."""
    sections = first.shape[1]
    ablation = Ablation(subject="", noun="", sections=[SectionSpec(name="", tokens=0)] * sections)
    referee = Referee(Terms("", ARMS, ablation=ablation), {}, {}, None)
    pairs = Pairs(metric, clusters, np.where(first, 1.0, -1.0), of_some, of_rest)
    return [referee.judged(*ARMS, metric, with_and_without(at, pairs)) for at in range(sections)]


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
