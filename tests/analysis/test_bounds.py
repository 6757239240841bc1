"""Several looks keep one error rate. The simulations go through the estimators that reports use."""

from dataclasses import replace

import numpy as np
import pytest

from outcome_bench.analysis import estimators
from outcome_bench.analysis.bounds import Look, bounds
from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.estimators import Clusters
from outcome_bench.analysis.remembering import Met, share_of
from outcome_bench.analysis.terms import Terms
from outcome_bench.store.looks import Looks

LOOKS = [Look(number, 5) for number in range(1, 6)]


def test_the_bounds_of_five_looks():
    assert bounds(0.05, 5) == pytest.approx([4.56, 3.23, 2.63, 2.28, 2.04], abs=0.005)


@pytest.mark.parametrize(("rate", "looks"), [(0.05, 1), (0.05, 2), (0.01, 3), (0.2, 7), (0.05, 20)])
def test_a_random_walk_crosses_the_bounds_at_their_error_rate(rate, looks):
    runs = 200_000
    walks = np.random.default_rng(0).normal(size=(runs, looks)).cumsum(axis=1)
    crossed = (abs(walks) / np.sqrt(np.arange(1, looks + 1)) > bounds(rate, looks)).any(axis=1)
    assert crossed.mean() == pytest.approx(rate, abs=3 * np.sqrt(rate / runs))


def clusters_of(chance, sizes, gain=0.0, control=0.4):
    """A cluster's tasks share their luck, so that it is worth little more than one task."""
    luck = np.repeat(chance.random((2, len(sizes))), sizes, axis=1)
    luck = np.where(chance.random(luck.shape) < 0.8, luck, chance.random(luck.shape))
    right = (luck < [[control + gain], [control]]).astype(float)
    return Clusters.of_tasks(np.repeat(np.arange(len(sizes)), sizes), *right)


def costs_of(chance, sizes):
    dearness = chance.lognormal(0, 0.5, len(sizes)) * sizes
    return Clusters(sizes.astype(float), *(dearness * chance.lognormal(0, 0.4, (2, len(sizes)))))


def up_to(whole, look):
    end = -(-len(whole.sizes) * look.number // look.of)
    return Clusters(whole.sizes[:end], whole.arm[:end], whole.control[:end])


def stopped(whole, metric="correct", looks=LOOKS, by=lambda look: look):
    """The comparison at the first look that has a verdict other than inconclusive."""
    for look in looks:
        referee = Referee(Terms("", ["a", "none"], look=by(look)), {}, {}, None)
        found = referee.judged("a", "none", metric, up_to(whole, look))
        if found.verdict in ("helps", "hurts"):
            break
    return found


def sizes_of(chance, clusters):
    """Most clusters have a task or two, and a few have eight."""
    return chance.choice([1, 2, 3, 8], clusters, p=[0.5, 0.25, 0.15, 0.1])


def share(found, verdicts=("helps", "hurts")):
    return np.mean([each.verdict in verdicts for each in found])


@pytest.mark.parametrize("clusters", [12, 25, 100])
def test_five_looks_hold_the_error_rate_with_clusters_of_unequal_size(clusters):
    chance, runs = np.random.default_rng(clusters), 1000
    found = [stopped(clusters_of(chance, sizes_of(chance, clusters))) for _ in range(runs)]
    assert share(found) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / runs)


def test_looks_without_the_bounds_would_not():
    chance = np.random.default_rng(0)
    worlds = (clusters_of(chance, sizes_of(chance, 100)) for _ in range(500))
    assert share([stopped(each, by=lambda _: Look()) for each in worlds]) > 0.075


def test_they_hold_it_for_a_cost_too():
    chance, runs = np.random.default_rng(0), 1000
    worlds = [costs_of(chance, sizes_of(chance, 25)) for _ in range(runs)]

    def errs(whole):
        intervals = (estimators.cost(up_to(whole, look), 1, look).interval for look in LOOKS)
        return any(low > 0 or high < 0 for low, high in intervals)

    assert np.mean(list(map(errs, worlds))) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / runs)


def paired(chance, gain, tasks=100):
    """Two repeats. The control gets a third right, and the memory holds the answers of some tasks."""
    control = chance.beta(0.5, 1, tasks)
    arm = np.where(chance.random(tasks) < gain / (2 / 3), 1, control)
    return Clusters(np.ones(tasks), *(chance.binomial(2, [arm, control]) / 2))


@pytest.mark.parametrize(
    ("gain", "with_one", "with_five", "coverage", "used"),
    [
        (0, 0.04, 0.04, 0.96, 0.99),
        (0.15, 0.88, 0.86, 0.97, 0.78),
        (0.25, 1, 1, 0.99, 0.55),
        (0.4, 1, 1, 0.99, 0.42),
    ],
)
def test_what_five_looks_find_and_save(gain, with_one, with_five, coverage, used):
    chance, runs = np.random.default_rng(0), 1000
    worlds = [paired(chance, gain) for _ in range(runs)]
    found = [stopped(each) for each in worlds]

    def near(expected):
        """Within three standard errors, and the rounding of the figure."""
        return pytest.approx(expected, abs=0.005 + 3 * np.sqrt(expected * (1 - expected) / runs))

    assert share([stopped(each, looks=[Look()]) for each in worlds]) == near(with_one)
    assert share(found) == near(with_five)
    assert np.mean([low <= gain <= high for low, high in (f.interval for f in found)]) == near(
        coverage
    )
    assert np.mean([each.tasks / 100 for each in found]) == pytest.approx(used, abs=0.02)
    if gain:
        assert gain < np.mean([each.delta for each in found]) < gain + 0.03


@pytest.mark.parametrize("estimator", [estimators.accuracy, estimators.cost])
def test_p_is_at_most_five_percent_just_when_the_interval_leaves_out_zero(estimator):
    chance, seen = np.random.default_rng(0), set()
    for _ in range(60):
        whole = clusters_of(chance, sizes_of(chance, 60), gain=0.3)
        for look in LOOKS:
            found = estimator(up_to(whole, look), 2, look)
            seen.add(leaves_out := found.interval[0] > 0 or found.interval[1] < 0)
            assert leaves_out == (found.p <= 0.05)
    assert seen == {True, False}


def test_the_sign_test_of_a_constant_saving_takes_the_looks_bound():
    saving = Clusters(np.ones(8), np.ones(8), np.full(8, 2.0))
    at = [estimators.cost(saving, 1, look).p <= 0.05 for look in (Look(), LOOKS[1], LOOKS[4])]
    assert at == [True, False, True]


def test_the_share_of_the_oracles_gain_is_covered_wherever_a_run_stops():
    chance, tasks, truth, covered = np.random.default_rng(0), 60, 0.6, []
    for _ in range(300):
        knows = [chance.random(tasks) < each for each in (truth, 0, 1)]
        right = 1.0 * (np.array(knows) | (chance.random((3, tasks)) < 0.25))
        end = stopped(Clusters(np.ones(tasks), *right[:2])).tasks
        terms = Terms("", ["a", "oracle", "none"], look=Look(end * 5 // tasks, 5))
        met = Met("a", "decision", np.ones(end), *[np.arange(end)] * 2, *right[:, :end])
        if ends := share_of(met, Referee(terms, {}, {}, None)).interval:
            plain = share_of(met, Referee(replace(terms, look=Look()), {}, {}, None)).interval
            assert ends[0] < plain[0] < plain[1] <= ends[1]
            covered.append(ends[0] <= truth <= ends[1])
    assert len(covered) > 240
    assert np.mean(covered) >= 0.95


def test_two_runs_that_stopped_early_are_compared_at_the_error_rate_by_the_last_bound():
    """Each stops on its own arm against its own control, and the two arms are truly alike."""
    runs, steps = 100_000, np.arange(1, 6)
    old, new, *controls = np.random.default_rng(0).normal(size=(4, runs, 5)).cumsum(axis=2)
    for gain in (0, 1, 2, 4):
        z = [
            (arm - own + gain * steps) / np.sqrt(2 * steps)
            for arm, own in zip((old, new), controls, strict=True)
        ]
        ends = (np.maximum(*map(abs, z)) > bounds(0.05, 5)) | (steps == 5)
        shared = ((new - old) / np.sqrt(2 * steps))[np.arange(runs), ends.argmax(axis=1)]
        assert np.mean(abs(shared) > bounds(0.05, 5)[-1]) <= 0.051


@pytest.mark.parametrize("seed", range(20))
def test_looks_add_equal_shares_of_the_whole_clusters_that_count(seed):
    chance = np.random.default_rng(seed)
    looks, clusters = int(chance.integers(2, 9)), int(chance.integers(20, 60))
    tasks = [
        (f"{c}-{n}", f"{c}")
        for c, size in enumerate(sizes_of(chance, clusters))
        for n in range(size)
    ]
    counting = {f"{c}" for c in chance.choice(clusters, clusters // 2, replace=False)}

    cut = Looks.cut(tasks, counting, looks, seed)

    added = [{task.partition("-")[0] for task in each} for each in cut.tasks]
    shares = [len(each & counting) for each in added]
    assert sorted(task for each in cut.tasks for task in each) == sorted(task for task, _ in tasks)
    assert (sum(map(len, added)), len(added)) == (clusters, looks)
    assert max(shares) - min(shares) <= 1
    assert list(map(set, Looks.cut(tasks[::-1], counting, looks, seed).tasks)) == list(
        map(set, cut.tasks)
    )
    assert Looks.cut(tasks, counting, looks, seed + 1) != cut
