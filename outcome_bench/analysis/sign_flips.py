"""An exact test for a section's effect, which holds where a t interval does not.

Many sections put each interval far out in the tails. If the clusters are few, and differ by much
the same amount, as by one right answer or one turn, those tails are not Student's.
"""

import numpy as np

from outcome_bench.analysis.estimators import ALPHA, Clusters, Estimate, Interval, Vector

_STEPS = 120
"""Differences are rounded to so many steps of the largest. Its halves to sixths stay exact."""


def confirmed(found: Estimate, clusters: Clusters, comparisons: int) -> Estimate:
    """An interval leaves out zero only if the exact test does too. Otherwise it reaches to there."""
    if not found.interval or found.interval[0] <= 0 <= found.interval[1]:
        return found
    p = comparisons * chance_of(clusters.differences, is_blurred=bool(clusters.fitted))
    if p <= ALPHA:
        return found._replace(p=max(p, found.p or 0))
    return found._replace(
        p=min(1.0, p),
        interval=_reaching(0.0, found.interval),
        ratio_interval=found.ratio_interval and _reaching(1.0, found.ratio_interval),
    )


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
