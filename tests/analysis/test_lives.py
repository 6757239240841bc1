"""A verdict on a memory that has lives is about any of its lives."""

import math

import numpy as np
import pytest
from scipy import stats

from outcome_bench import api
from outcome_bench.analysis.between_lives import BetweenLives
from outcome_bench.analysis.estimators import NO_LIVES, Clusters, accuracy, cost, detectable
from outcome_bench.analysis.sufficiency import lives_needed
from tests.support.command import write_lines


def clusters_of(tables, control, *, with_lives=True):
    """Each task is its own cluster. `tables` has a row for each task, and a column for each life."""
    means = np.concatenate([np.nanmean(table, axis=1) for table in tables])
    lives = (BetweenLives.of_stretches(tables), BetweenLives()) if with_lives else NO_LIVES
    return Clusters(np.ones(len(means)), means, np.asarray(control, float), lives)


def by_the_book(tables):
    """The variance that lives add, from the mean squares of each stretch."""
    tasks, lives, total = sum(map(len, tables)), tables[0].shape[1], 0
    for table in tables:
        n, columns = len(table), table.mean(axis=0)
        residuals = table - table.mean(axis=1, keepdims=True) - columns + table.mean()
        e = (residuals**2).sum() / ((n - 1) * (lives - 1))
        total += (n / tasks) ** 2 * (columns.var(ddof=1) - e / n)
    return max(0, total) / lives


def drifting(seed, sizes, lives):
    chance = np.random.default_rng(seed)
    return [1.0 * (chance.random((n, lives)) < chance.uniform(0.1, 0.9, lives)) for n in sizes]


def rows_of(tables, arm="mine", **more):
    """A life on each corpus, which meets its tasks in an order of its own."""
    return [
        {"task": f"{k}-{task}", "corpus": k, "arm": arm, "repeat": life, "correct": bool(right)}
        | {"step": (task + life) % len(table), "turns": 9 - 4 * right + task % 3}
        | more
        for k, table in enumerate(tables)
        for (task, life), right in np.ndenumerate(table)
    ]


def control_of(tables, arm="none"):
    return rows_of([np.arange(len(table))[:, None] % 2.0 for table in tables], arm)


def report(*rows, **options):
    return api.report(write_lines("trials.jsonl", [row for own in rows for row in own]), **options)


@pytest.mark.parametrize(
    ("stretches", "tasks", "lives"), [(1, 50, 5), (2, 50, 3), (4, 25, 2), (1, 100, 9)]
)
@pytest.mark.parametrize(
    ("shifts", "least"),
    [
        pytest.param(np.linspace(-0.25, 0.3, 56), 0.92, id="lives drift"),
        pytest.param(np.array([-0.2, *[0.05] * 4]), 0.92, id="one in five is spoilt"),
        pytest.param(np.array([-0.25] * 3 + [0.1] * 7), 0.88, id="three in ten are badly spoilt"),
    ],
)
def test_the_interval_covers_the_truth_for_lives_that_differ(
    stretches, tasks, lives, shifts, least
):
    """Each life moves the chance of every task by one of `shifts`."""
    assert lives == lives_needed([tasks] * stretches)
    chance, runs = np.random.default_rng(tasks + lives), 500
    covered = {True: 0, False: 0}
    for _ in range(runs):
        ease = chance.uniform(0.3, 0.7, (stretches, tasks, 1))
        shifted = ease + chance.choice(shifts, (stretches, 1, lives))
        tables = list(1.0 * (chance.random(shifted.shape) < shifted))
        control = chance.binomial(lives, ease.ravel()) / lives
        for with_lives in covered:
            low, high = accuracy(clusters_of(tables, control, with_lives=with_lives)).interval
            covered[with_lives] += low <= shifts.mean() <= high
    assert covered[True] / runs >= least > covered[False] / runs


@pytest.mark.parametrize(("sizes", "lives"), [([19], 5), ([12, 30], 3), ([7, 8, 9, 10], 2)])
def test_a_table_with_steps_has_the_variation_between_lives_in_its_interval(sizes, lives):
    tables = drifting(4, sizes, lives)
    found = report(rows_of(tables), control_of(tables)).comparison("mine", "correct")
    control = [task % 2 for size in sizes for task in range(size)]
    low, high = accuracy(clusters_of(tables, control, with_lives=False)).interval
    extra = by_the_book(tables)
    half = math.sqrt(((high - low) / 2) ** 2 + stats.t.ppf(0.975, 4) ** 2 * extra)
    assert extra > 0
    assert found.interval == pytest.approx(((low + high) / 2 - half, (low + high) / 2 + half))
    assert found.verdict == "inconclusive"


@pytest.mark.parametrize("estimator", [accuracy, cost])
def test_p_and_the_ratio_agree_with_the_interval(estimator):
    chance, sides = np.random.default_rng(2), set()
    for seed in range(60):
        clusters = clusters_of(drifting(seed, [30], 5), chance.uniform(0.1, 0.3, 30))
        found = estimator(clusters, 2)
        is_clear = found.interval[0] > 0
        sides.add(is_clear)
        assert (found.p <= 0.05) == is_clear
        assert not found.ratio_interval or (found.ratio_interval[0] > 1) == is_clear
        if found.p < 1:  # At the level of its own p, the interval ends at zero.
            assert min(map(abs, estimator(clusters, 0.1 / found.p).interval)) < 1e-9
    assert sides == {True, False}


def test_lives_that_shift_every_task_alike_are_no_case_for_the_sign_test():
    table = np.arange(30.0)[:, None] + [[0, 0, 0, 0, 5]]
    found = cost(clusters_of([table], np.arange(30)))
    assert found.interval == pytest.approx(stats.t.interval(0.95, 4, 1, 1))


def test_missing_trials_leave_the_variance_between_lives_unbiased():
    chance, found = np.random.default_rng(3), []
    is_missing = np.arange(20)[:, None] >= [[20, 20, 20, 19, 10]]
    for _ in range(1500):
        table = chance.normal(0, 3, (20, 1)) + chance.normal(0, 1, 5) + chance.normal(0, 1, (20, 5))
        found.append(BetweenLives.of_stretches([np.where(is_missing, np.nan, table)]))
    weights = (~is_missing / (~is_missing).sum(axis=1, keepdims=True)).mean(axis=0)
    assert np.mean([each.variance for each in found]) == pytest.approx(sum(weights**2), rel=0.06)
    assert found[0].freedom == 4


def test_lives_raise_the_detectable_delta():
    alone = detectable(0.16, 0.14, 50, 5, 1)
    assert detectable(0.16, 0.14, 50, 5, 1, lives=[BetweenLives(0.004, 4)]) > 1.3 * alone


def test_twice_the_tasks_help_against_lives_only_if_they_make_more_stretches():
    def gain(steps):
        tables = [np.ones((steps, 1)) * [0, 0, 1, 1, 1]]
        (noise,) = report(rows_of(tables), control_of(tables)).noise
        return noise.with_twice_the_tasks / noise.detectable

    assert gain(25) > 0.9 > 0.7 > gain(50)


def test_what_twice_the_lives_would_detect_is_known_though_the_control_had_one_pass():
    tables = drifting(1, [20], 5)
    (noise,) = report(rows_of(tables), control_of(tables)).noise
    (twice,) = report(rows_of([np.tile(tables[0], 2)]), control_of(tables)).noise
    assert noise.between_repeats is None
    assert noise.with_twice_the_repeats < noise.detectable
    assert noise.with_twice_the_repeats == pytest.approx(twice.detectable, rel=0.1)


@pytest.mark.parametrize(
    ("sizes", "lives", "reason"),
    [
        ([20], 1, "needs 5 lives, and mine has 1"),
        ([20], 4, "needs 5 lives, and mine has 4"),
        ([20, 20], 2, "needs 3 lives on each of 2 stretches of tasks, and mine has 2"),
        ([51], 8, "needs 9 lives of over 50 steps, and mine has 8"),
        ([50], 5, None),
    ],
)
def test_too_few_lives_give_no_verdict(sizes, lives, reason):
    tables = [np.ones((size, lives)) for size in sizes]
    found = report(rows_of(tables), control_of(tables))
    assert [c.verdict for c in found.comparisons] == [None if reason else "helps"] * 2
    assert not reason or found.comparisons[0].reason.endswith(reason)
    assert ("no verdict" in found.summary) == bool(reason)


def test_a_life_that_ended_at_once_is_not_counted_as_one():
    tables = [np.ones((20, 5))]
    rows = [row for row in rows_of(tables) if row["repeat"] < 4 or not row["step"]]
    assert "missing" in report(rows, control_of(tables)).comparisons[0].reason


def test_a_life_whose_steps_run_on_through_several_corpora_is_one_life():
    tables = [np.ones((10, 3))] * 2
    rows = [row | {"step": row["step"] + 10 * row["corpus"]} for row in rows_of(tables)]
    assert (
        report(rows, control_of(tables)).comparisons[0].reason.endswith("5 lives, and mine has 3")
    )


def test_the_lives_of_a_control_count_too():
    tables, steady = drifting(1, [19], 5), [np.ones((19, 5))]
    rows = rows_of(tables) + rows_of(steady, "other")
    there, back = (report(rows, control=name).comparisons[0] for name in ("other", "mine"))
    assert there.interval == pytest.approx([-end for end in reversed(back.interval)])
    assert there.se**2 > by_the_book(tables)


def test_one_pass_of_a_control_is_no_life_whatever_its_name():
    tables = drifting(1, [19], 5)
    usual, renamed = (
        report(rows_of(tables), control_of(tables, name)).comparisons[0]
        for name in ("none", "base")
    )
    assert renamed == usual.replace(control="base")


def test_a_slice_of_a_life_has_the_variation_between_lives_too():
    tables = drifting(1, [19], 5)
    found = report(rows_of(tables), control_of(tables))
    (whole,) = (each for each in found.slices if each.metric == "correct")
    assert whole.interval == pytest.approx(found.comparisons[0].interval)


def test_a_step_column_that_is_empty_or_means_something_else_is_no_life():
    tables = [np.ones((20, 1))]
    rows = rows_of(tables) + control_of(tables)
    for found in (
        report([row | {"step": None} for row in rows]),
        report(rows, columns="step="),
        report(rows, columns="turns=step"),
    ):
        assert (found.life, found.comparisons[0].verdict) == (None, "helps")
