"""No arm gains from its place, or from the arm before it."""

from collections import Counter
from itertools import pairwise, permutations

import pytest

from outcome_bench.runner.order import Balanced
from tests.support.command import lines, run


def spread(counts, cases):
    return max(counts[case] for case in cases) - min(counts[case] for case in cases)


@pytest.mark.parametrize("repeats", [1, 2, 3, 5])
@pytest.mark.parametrize("arms", [3, 4, 5, 6])
def test_places_and_predecessors_are_balanced(arms, repeats):
    order, pairs = Balanced(arms), list(permutations(range(arms), 2))
    groups = [order.next(repeat) for _ in range(120) for repeat in range(repeats)]
    for place in range(arms):
        assert spread(Counter(group[place] for group in groups), range(arms)) == 0
    assert spread(Counter(pair for group in groups for pair in pairwise(group)), pairs) == 0
    # So, nearly, are the step from one group to the next, and which arm meets a task first.
    between = Counter((before[-1], group[0]) for before, group in pairwise(groups))
    assert spread(between, pairs) <= 0.05 * len(groups)
    assert spread(Counter(group[0] for group in groups[::repeats]), range(arms)) <= 2


def test_in_a_run_each_arm_follows_each_other_equally_often(sample):
    run(sample, arms="recall,placebo,none", limit=3, repeats=2)
    arms = [trial["arm"] for trial in lines("run/trials.jsonl")]
    followed = Counter(pair for at in range(0, 18, 3) for pair in pairwise(arms[at : at + 3]))
    assert list(followed.values()) == [2] * 6
