import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from outcome_bench.analysis.estimators import Clusters, accuracy, cost, detectable, verdict
from outcome_bench.analysis.trend import age_trend


def clustered(sizes, arm, control):
    return Clusters(*(np.asarray(each, dtype=float) for each in (sizes, arm, control)))


def independent(arm, control):
    return clustered([1] * len(arm), arm, control)


@pytest.mark.parametrize("tasks", [10, 30, 120])
@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(
    ("helped", "harmed"), [(0, 0), (0.05, 0.05), (0.05, 0), (0.3, 0.05), (0, 0.4)]
)
def test_the_accuracy_interval_covers_the_truth(tasks, repeats, helped, harmed):
    """Memory decides whole clusters, and only a few: the case in which plain intervals collapse."""
    chance, covered, runs = np.random.default_rng(tasks * repeats), 0, 1000
    for _ in range(runs):
        sizes = chance.integers(1, 5, round(tasks / 2.5))
        kind = chance.choice(3, len(sizes), p=[helped, harmed, 1 - helped - harmed])
        alike = chance.beta(0.5, 0.5, len(sizes))
        rates = (np.choose(kind, [0.95, 0.05, alike]), np.choose(kind, [0.05, 0.95, alike]))
        sums = (chance.binomial(sizes * repeats, rate) / repeats for rate in rates)
        low, high = accuracy(clustered(sizes, *sums)).interval
        covered += low <= 0.9 * (helped - harmed) <= high
    assert covered / runs >= 0.92


def test_without_clusters_the_accuracy_interval_is_bonett_and_prices():
    estimate = accuracy(independent([1] * 8 + [0] * 3 + [1] * 19, [0] * 8 + [1] * 3 + [1] * 19))
    gain, loss = (8 + 1) / 32, (3 + 1) / 32
    reach = stats.norm.ppf(0.975) * np.sqrt((gain + loss - (gain - loss) ** 2) / 32)
    assert estimate.interval == pytest.approx((gain - loss - reach, gain - loss + reach), abs=1e-12)
    assert estimate.delta == pytest.approx(5 / 30)


def test_without_clusters_the_cost_interval_is_the_paired_t_interval():
    arm, control = np.random.default_rng(0).gamma(4, 100, (2, 25))
    estimate, reference = cost(independent(arm, control)), stats.ttest_rel(arm, control)
    assert estimate.interval == pytest.approx(tuple(reference.confidence_interval()))
    assert estimate.p == pytest.approx(reference.pvalue)
    for (
        ratio
    ) in estimate.ratio_interval:  # Fieller's ends are the ratios that a t test just rejects.
        assert stats.ttest_rel(arm, ratio * control).pvalue == pytest.approx(0.05)


def test_no_difference_still_has_an_interval():
    estimate = accuracy(independent([1] * 20, [1] * 20))
    assert (estimate.se, estimate.p) == (0, 1)
    assert estimate.interval == pytest.approx((-0.126, 0.126), abs=5e-4)


def test_one_cluster_or_a_constant_cost_has_a_reason_and_no_interval():
    estimates = (
        accuracy(clustered([5], [5], [0])),
        cost(independent([0.1 + 0.2, 1.3, 7.3], [0, 1, 7])),
    )
    assert all(estimate.interval is None and estimate.reason for estimate in estimates)


@pytest.mark.parametrize(
    ("interval", "lower_is_better", "margin", "expected"),
    [
        ((0.01, 0.2), False, None, "helps"),
        ((0.01, 0.2), True, None, "hurts"),
        ((-0.2, -0.01), False, 0.5, "hurts"),
        ((-0.04, 0.04), False, 0.05, "equivalent"),
        ((-0.04, 0.06), False, 0.05, "inconclusive"),
        ((-0.001, 0.001), False, None, "inconclusive"),
        (None, False, 0.05, "inconclusive"),
    ],
)
def test_the_verdict_is_read_from_the_interval(interval, lower_is_better, margin, expected):
    assert verdict(interval, lower_is_better=lower_is_better, margin=margin) == expected


def test_tasks_buy_more_than_repeats():
    designs = ((600, 1), (200, 3), (60, 10))
    assert [round(100 * detectable(0.16, 0.14, *design, 2.5)) for design in designs] == [6, 10, 20]


@pytest.mark.parametrize(
    ("tasks", "repeats", "size", "comparisons"),
    [(2000, 1, 1, 1), (2000, 4, 1, 3), (200, 2, 5, 1)],
)
def test_the_detectable_delta_is_found_four_times_in_five(tasks, repeats, size, comparisons):
    """Simulated with a report's own interval. The pseudo-clusters count when real ones are few."""
    between_tasks, between_repeats = 0.16, 0.14
    delta = detectable(between_tasks, between_repeats, tasks, repeats, size, comparisons)
    chance, shape = np.random.default_rng(4), (3000, tasks // size)
    sums = chance.normal(size * delta, np.sqrt(size * between_tasks), shape)
    sums += sum(chance.normal(0, np.sqrt(size * between_repeats), (repeats, *shape))) / repeats
    sizes = np.full(shape[1], size)
    found = [accuracy(clustered(sizes, s, 0 * s), comparisons).interval[0] > 0 for s in sums]
    assert np.mean(found) == pytest.approx(0.8, abs=0.025)


def test_the_age_trend_finds_a_planted_slope_and_respects_clusters():
    chance = np.random.default_rng(1)
    years = chance.uniform(0, 10, 40).repeat(5)
    differences = 0.05 * years + chance.normal(0, 0.2, 40).repeat(5)
    trend = age_trend("a", "b", years * 365.25, np.arange(40).repeat(5).astype(str), differences)
    naive = 2 * 1.96 * stats.linregress(years, differences).stderr
    assert 0 < trend.interval[0] < 0.05 < trend.interval[1]
    assert np.ptp(trend.interval) > 1.8 * naive


def test_the_age_trend_has_cr1_errors_and_a_degree_of_freedom_for_each_cluster_but_one():
    chance = np.random.default_rng(2)
    years, differences, groups = (
        chance.uniform(0, 9, 90),
        chance.normal(size=90),
        np.arange(90) % 13,
    )
    line, x = stats.linregress(years, differences), years - years.mean()
    scores = np.bincount(groups, x * (differences - line.intercept - line.slope * years))
    se = np.sqrt(13 / 12 * 89 / 88 * (scores**2).sum()) / (x**2).sum()
    trend = age_trend("a", "b", years * 365.25, groups, differences)
    assert (trend.per_year, trend.tasks) == pytest.approx((line.slope, 90))
    assert trend.interval == pytest.approx(stats.t.interval(0.95, 12, line.slope, se))


@pytest.mark.parametrize(("clusters", "ages", "differences"), [(9, 3, 2), (10, 2, 2), (10, 3, 1)])
def test_too_few_distinct_values_give_no_age_trend(clusters, ages, differences):
    tasks = np.arange(60)
    assert age_trend("a", "b", tasks % 3 * 400, tasks % 10, tasks % 2)
    assert not age_trend("a", "b", tasks % ages * 400, tasks % clusters, tasks % differences)


def test_ages_within_a_year_of_each_other_give_no_change_per_year():
    tasks = np.arange(60)
    assert age_trend("a", "b", 900 + tasks % 3 * 183, tasks % 10, tasks % 2)
    assert not age_trend("a", "b", 900 + tasks % 3 * 182, tasks % 10, tasks % 2)


@pytest.mark.filterwarnings("error")
def test_clusters_that_all_show_one_slope_give_an_interval_of_no_width():
    tasks = np.arange(60)
    trend = age_trend("a", "b", tasks % 3 * 400, tasks % 10, tasks % 2)
    assert trend.interval == pytest.approx((0, 0), abs=1e-4)


def test_statsmodels_is_not_imported_where_no_trend_is_computed():
    script = (
        "import sys; from outcome_bench.analysis import analyse, trend;"
        "print(trend.age_trend('a', 'b', [1], [1], [1]), 'statsmodels' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "None False\n"


def test_the_order_of_tasks_changes_no_digit():
    chance = np.random.default_rng(3)
    columns = (2 * chance.integers(0, 5, 500), chance.random(500), chance.random(500))
    one, other = (Clusters.of_tasks(*(c[::step] for c in columns)) for step in (1, -1))
    assert accuracy(one) == accuracy(other)
    assert (len(one.sizes), one.tasks) == (5, 500)
    assert one.arm[1] == pytest.approx(columns[1][columns[0] == 2].sum())
