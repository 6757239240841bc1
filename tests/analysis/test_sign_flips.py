"""A verdict on a cost keeps its error rate with few tasks, however alike their differences are."""

from itertools import product
from math import comb

import numpy as np
import pytest

from outcome_bench.analysis.bounds import ONLY_LOOK, Look
from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.estimators import Clusters
from outcome_bench.analysis.sign_flips import chance_of, could_confirm
from outcome_bench.analysis.terms import Terms


def judged(differences, metric="turns", memories=1, look=ONLY_LOOK):
    """The comparison, and how many share its error rate."""
    terms = Terms("", [*"abcd"[:memories], "none"], look=look)
    control = np.full(len(differences), 3 * np.abs(differences).max(), dtype=float)
    clusters = Clusters(np.ones_like(control), control + differences, control)
    found = Referee(terms, {}, {}, None).judged("a", "none", metric, clusters)
    return found, terms.sharing("a", "none", metric)


@pytest.mark.parametrize(
    "values", [[1, 1, 1, 1, 1], [3, -1, 2, 0, 6, -2, 4], [-2, -0.5, 1], [1, -1]]
)
def test_the_exact_test_counts_every_way_to_toss_the_signs(values):
    sums = np.array(list(product((1, -1), repeat=len(values)))) @ values
    assert chance_of(np.array(values)) == pytest.approx(np.mean(abs(sums) >= abs(sum(values))))


@pytest.mark.parametrize("memories", [1, 3])
@pytest.mark.parametrize("tasks", [7, 8, 9, 12, 20, 50])
def test_where_every_task_differs_by_one_turn(tasks, memories):
    chance = 0
    for wins in range(tasks + 1):
        found, sharing = judged(np.where(np.arange(tasks) < wins, -1, 1), memories=memories)
        chance += (found.verdict != "inconclusive") * comb(tasks, wins) / 2**tasks
    assert sharing * chance <= 0.05


@pytest.mark.parametrize("tasks", [5, 6, 7, 8, 9])
def test_where_every_task_differs_by_about_one_call_s_tokens(tasks):
    sizes = np.random.default_rng(tasks).normal(1000, 150, tasks)
    tosses = [judged(sizes * signs, "tokens") for signs in product((1, -1), repeat=tasks)]
    chance = np.mean([sharing * (found.verdict != "inconclusive") for found, sharing in tosses])
    assert chance <= 0.05
    assert (chance > 0) == (tasks >= 7)


def test_the_intervals_of_a_saving_that_is_not_confirmed_reach_to_no_change():
    found, _ = judged(np.array([-1, -1, -1, -1, -1, -2]))
    assert (found.verdict, found.interval[1], found.ratio_interval[1]) == ("inconclusive", 0, 1)
    assert found.p == pytest.approx(2 * 2 / 2**6)


@pytest.mark.parametrize("look", [ONLY_LOOK, Look(2, 5), Look(5, 5)])
@pytest.mark.parametrize("memories", [1, 4])
def test_planning_knows_how_few_clusters_can_show_a_saving(memories, look):
    for tasks in range(5, 20):
        found, sharing = judged(-1000 - np.arange(tasks), "tokens", memories, look)
        assert could_confirm(tasks, sharing, look) == (found.verdict == "helps")
