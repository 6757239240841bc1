"""Closed-form estimates of a paired difference, with the cluster as the independent unit.

docs/method.md gives the formulas, and why these were chosen.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

ALPHA = 0.05
POWER = 0.8
_ROUNDING = 1e-12

Interval = tuple[float, float]
Verdict = Literal["helps", "hurts", "equivalent", "inconclusive"]
Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Clusters:
    """Per cluster: its number of tasks, and each arm's sum of task means."""

    sizes: Vector
    arm: Vector
    control: Vector

    @classmethod
    def of_tasks(
        cls, clusters: NDArray[np.int32], arm_means: Vector, control_means: Vector
    ) -> "Clusters":
        """Each sum goes from small to large, so that the order of the tasks changes no digit."""

        def sums(means: Vector) -> Vector:
            order = np.argsort(means)
            return np.bincount(clusters[order], means[order])[sizes > 0].astype(np.float64)

        sizes = np.bincount(clusters)
        return cls(sizes[sizes > 0].astype(np.float64), sums(arm_means), sums(control_means))

    @cached_property
    def tasks(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def differences(self) -> Vector:
        return self.arm - self.control

    @property
    def typical_size(self) -> float:
        """The size of the cluster that a randomly chosen task is in."""
        return float((self.sizes**2).sum() / self.tasks)

    def mean(self, sums: Vector) -> float:
        return float(sums.sum() / self.tasks)

    def covariance(self, one: Vector, other: Vector) -> float:
        """The cluster-robust (CR2) covariance of two means."""
        left, right = (sums - self.sizes * self.mean(sums) for sums in (one, other))
        return float((left * right / (1 - self.sizes / self.tasks)).sum() / self.tasks**2)

    @cached_property
    def variance(self) -> float | None:
        """Of the delta. One cluster gives none."""
        if len(self.sizes) < 2:
            return None
        variance = self.covariance(self.differences, self.differences)
        return 0.0 if self.is_negligible(math.sqrt(variance)) else variance

    def is_negligible(self, amount: float) -> bool:
        """Whether rounding alone could have made it."""
        return abs(amount) <= _ROUNDING * max(self.mean(self.arm), self.mean(self.control))


class Estimate(NamedTuple):
    delta: float
    se: float | None = None
    interval: Interval | None = None
    p: float | None = None
    ratio: float | None = None
    ratio_interval: Interval | None = None
    reason: str | None = None
    """Why there is no interval."""


_ONE_CLUSTER = "all tasks are in one cluster, so there is no interval"
_NEVER_VARIED = "the difference never varied, so there is no interval"


def accuracy(clusters: Clusters, comparisons: int = 1) -> Estimate:
    """Bonett and Price's adjusted interval, with two pseudo-clusters in place of two pairs."""
    delta = clusters.mean(clusters.differences)
    if clusters.variance is None:
        return Estimate(delta, reason=_ONE_CLUSTER)
    pseudo = clusters.typical_size
    total = clusters.tasks + 2 * pseudo
    centre = float(clusters.differences.sum() / total)
    squares = ((clusters.differences - clusters.sizes * centre) ** 2).sum()
    spread = math.sqrt(squares + 2 * pseudo**2 * (1 + centre**2)) / total
    reach = _z(comparisons) * spread
    return Estimate(
        delta,
        se=math.sqrt(clusters.variance),
        interval=(max(-1.0, centre - reach), min(1.0, centre + reach)),
        p=min(1.0, comparisons * 2 * float(ndtr(-abs(centre) / spread))),
    )


def cost(clusters: Clusters, comparisons: int = 1) -> Estimate:
    """A t interval with Satterthwaite's degrees of freedom, and Fieller's for the ratio of means."""
    delta, control = clusters.mean(clusters.differences), clusters.mean(clusters.control)
    ratio = clusters.mean(clusters.arm) / control if control else None
    if clusters.variance is None:
        return Estimate(delta, ratio=ratio, reason=_ONE_CLUSTER)
    if not clusters.variance:
        constant = Estimate(delta, 0.0, ratio=ratio, reason=_NEVER_VARIED)
        if clusters.is_negligible(delta):
            return constant
        # Every cluster went the same way, which is the most extreme case of the exact sign test.
        return constant._replace(p=min(1.0, comparisons * 2 * 0.5 ** len(clusters.sizes)))
    share = clusters.sizes / clusters.tasks
    q = share**2 / (1 - share)
    freedom = float(1 / ((share**2).sum() + q.sum() ** 2 - (q**2).sum()))
    t, se = float(stdtrit(freedom, 1 - ALPHA / comparisons / 2)), math.sqrt(clusters.variance)
    return Estimate(
        delta,
        se=se,
        interval=(delta - t * se, delta + t * se),
        p=min(1.0, comparisons * 2 * float(stdtr(freedom, -abs(delta) / se))),
        ratio=ratio,
        ratio_interval=_fieller(clusters, t),
    )


def verdict(
    interval: Interval | None, *, lower_is_better: bool, margin: float | None = None
) -> Verdict:
    """Read from the interval alone."""
    if interval is None:
        return "inconclusive"
    low, high = interval
    if low > 0 or high < 0:
        return "helps" if (high < 0) == lower_is_better else "hurts"
    return "equivalent" if margin and -margin < low and high < margin else "inconclusive"


def verdict_by_sign(delta: float, p: float) -> Verdict:
    """For a cost that changed by the same amount in every cluster, and so has no interval."""
    return "inconclusive" if p > ALPHA else "helps" if delta < 0 else "hurts"


def detectable(
    between_tasks: float,
    between_repeats: float,
    tasks: int,
    repeats: int,
    cluster_size: float,
    comparisons: int = 1,
) -> float:
    """The smallest true accuracy delta that a design finds four times in five."""
    variance = (between_tasks + between_repeats / repeats) / tasks
    adjusted = variance + 2 * (cluster_size / tasks) ** 2
    return _z(comparisons) * math.sqrt(adjusted) + float(ndtri(POWER)) * math.sqrt(variance)


def _z(comparisons: int) -> float:
    return float(ndtri(1 - ALPHA / comparisons / 2))


def _fieller(clusters: Clusters, t: float) -> Interval | None:
    x, y = clusters.arm, clusters.control
    a, b, c = (
        clusters.mean(one) * clusters.mean(other) - t**2 * clusters.covariance(one, other)
        for one, other in ((y, y), (x, y), (x, x))
    )
    if a <= 0:
        return None
    root = math.sqrt(max(0.0, b**2 - a * c))
    return max(0.0, (b - root) / a), max(0.0, (b + root) / a)
