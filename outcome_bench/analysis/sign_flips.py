"""An exact test for a cost or a section's effect, which holds where a t interval does not.

If the clusters are few, and differ by much the same amount, as by one turn or one right answer,
the tails of their mean are not Student's. Several comparisons put each interval far out in those.
"""

import numpy as np

from outcome_bench.analysis.bounds import Look
from outcome_bench.analysis.estimators import ALPHA, Clusters, Interval, Vector
from outcome_bench.analysis.results import Comparison

UNCONFIRMED = "the clusters lean one way, but are too few to rule out chance"
_STEPS = 120
"""Differences are rounded to so many steps of the largest. Its halves to sixths stay exact."""
_MOST_CLUSTERS = 500
"""With more, t is near enough, and the work of the exact test grows as their square."""


def confirmed(found: Comparison, clusters: Clusters, comparisons: int, look: Look) -> Comparison:
    """An interval leaves out zero only if the exact test does too. Otherwise it reaches to there."""
    interval = found.interval
    if not interval or interval[0] <= 0 <= interval[1] or found.clusters > _MOST_CLUSTERS:
        return found
    chance = chance_of(clusters.differences, is_blurred=bool(clusters.fitted))
    p = comparisons * look.overall(chance)
    if p <= ALPHA:
        return found.replace(p=max(p, found.p or 0))
    return found.replace(
        p=min(1.0, p),
        interval=_reaching(0.0, interval),
        ratio_interval=found.ratio_interval and _reaching(1.0, found.ratio_interval),
        reason=UNCONFIRMED,
    )


def could_confirm(clusters: int, comparisons: int, look: Look) -> bool:
    """Whether so many clusters would be enough, if they all went the same way."""
    return 2 * 0.5**clusters <= look.tail(ALPHA / comparisons)


def chance_of(differences: Vector, *, is_blurred: bool = False) -> float:
    """Of a sum at least as far from zero, if a fair coin gave each of them its sign.

    A fit blurs whole numbers, and so splits their ties. A correction for continuity takes those in.
    """
    steps = np.rint(differences * _STEPS / np.abs(differences).max()).astype(int)
    against = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    against += round(np.abs(steps).mean() / 2) * is_blurred
    chances = np.zeros(against + 1)  # Of each total of the steps that go against the rest.
    chances[0] = 1
    for size in np.abs(steps[steps != 0]):
        chances[size:] += chances[:-size]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def _reaching(value: float, interval: Interval) -> Interval:
    return min(value, interval[0]), max(value, interval[1])
