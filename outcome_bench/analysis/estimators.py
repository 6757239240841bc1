"""Closed-form estimates of a paired difference, with the cluster as the independent unit.

docs/method.md gives the formulas, and why these were chosen.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from outcome_bench.analysis.between_lives import BetweenLives
from outcome_bench.analysis.bounds import ONLY_LOOK, Look, z_at

ALPHA = 0.05
POWER = 0.8
_ROUNDING, _SMALLEST_P = 1e-12, 1e-100

Interval = tuple[float, float]
Verdict = Literal["helps", "hurts", "equivalent", "inconclusive"]
Vector = NDArray[np.float64]
Lives = tuple[BetweenLives, BetweenLives]
"""Of the arm, and of its control."""
NO_LIVES: Lives = BetweenLives(), BetweenLives()


@dataclass(frozen=True)
class Clusters:
    """Per cluster: its number of tasks, and each arm's sum of task means."""

    sizes: Vector
    arm: Vector
    control: Vector
    lives: Lives = NO_LIVES
    is_of_a_section: bool = False
    """Among many sections, z lets too much through. So even a share takes t, and an exact test."""
    fitted: int = 0
    """How many other effects were fitted, and taken out of these sums."""

    @classmethod
    def of_tasks(
        cls,
        clusters: NDArray[np.int32],
        arm_means: Vector,
        control_means: Vector,
        lives: Lives = NO_LIVES,
    ) -> "Clusters":
        """Each sum goes from small to large, so that the order of the tasks changes no digit."""

        def sums(means: Vector) -> Vector:
            order = np.argsort(means)
            return np.bincount(clusters[order], means[order])[sizes > 0].astype(np.float64)

        sizes = np.bincount(clusters)
        return cls(sizes[sizes > 0].astype(np.float64), sums(arm_means), sums(control_means), lives)

    @cached_property
    def tasks(self) -> int:
        return round(float(self.sizes.sum()))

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

    @property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom, of a covariance."""
        share = self.sizes / self.tasks
        q = share**2 / (1 - share)
        left = 1 - self.fitted / (len(self.sizes) - 1)
        return float(left / ((share**2).sum() + q.sum() ** 2 - (q**2).sum()))

    @cached_property
    def variance(self) -> float | None:
        """Of the delta, over tasks. One cluster gives none."""
        if len(self.sizes) < 2:
            return None
        variance = self.covariance(self.differences, self.differences)
        return 0.0 if self.is_negligible(math.sqrt(variance)) else variance

    @property
    def se(self) -> float:
        """Of the delta, over tasks and lives."""
        return math.sqrt((self.variance or 0) + sum(each.variance for each in self.lives))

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


def accuracy(clusters: Clusters, comparisons: int = 1, look: Look = ONLY_LOOK) -> Estimate:
    """Bonett and Price's adjusted interval, with two pseudo-clusters in place of two pairs."""
    delta = clusters.mean(clusters.differences)
    if clusters.variance is None:
        return Estimate(delta, reason=_ONE_CLUSTER)
    pseudo = clusters.typical_size
    total = clusters.tasks + 2 * pseudo
    centre = float(clusters.differences.sum() / total)
    squares = ((clusters.differences - clusters.sizes * centre) ** 2).sum()
    spread = math.sqrt(squares + 2 * pseudo**2 * (1 + centre**2)) / total
    freedom = clusters.freedom if clusters.is_of_a_section else None

    def reach_at(error_rate: float) -> float:
        bound = -float(stdtrit(freedom, error_rate / 2)) if freedom else z_at(error_rate)
        return _with_lives(bound * spread, clusters.lives, error_rate)

    reach, score = reach_at(look.tail(ALPHA / comparisons)), -abs(centre) / spread
    p = 2 * float(stdtr(freedom, score) if freedom else ndtr(score))
    return Estimate(
        delta,
        se=clusters.se,
        interval=(max(-1.0, centre - reach), min(1.0, centre + reach)),
        p=min(1.0, comparisons * look.overall(_p_with_lives(p, centre, reach_at, clusters.lives))),
    )


def cost(clusters: Clusters, comparisons: int = 1, look: Look = ONLY_LOOK) -> Estimate:
    """A t interval with Satterthwaite's degrees of freedom, and Fieller's for the ratio of means."""
    delta, control = clusters.mean(clusters.differences), clusters.mean(clusters.control)
    ratio = clusters.mean(clusters.arm) / control if control else None
    if clusters.variance is None:
        return Estimate(delta, ratio=ratio, reason=_ONE_CLUSTER)
    if not clusters.se:
        constant = Estimate(delta, 0.0, ratio=ratio, reason=_NEVER_VARIED)
        if clusters.is_negligible(delta):
            return constant
        # Every cluster went the same way, which is the most extreme case of the exact sign test.
        p = look.overall(2 * 0.5 ** len(clusters.sizes))
        return constant._replace(p=min(1.0, comparisons * p))
    freedom, spread = clusters.freedom, math.sqrt(clusters.variance)

    def t(error_rate: float) -> float:
        return -float(stdtrit(freedom, error_rate / 2))

    def reach_at(error_rate: float) -> float:
        return _with_lives(t(error_rate) * spread, clusters.lives, error_rate)

    error_rate = look.tail(ALPHA / comparisons)
    reach = reach_at(error_rate)
    p = 2 * float(stdtr(freedom, -abs(delta) / spread)) if spread else 0.0
    of_arm, of_control = (each.squared_reach(error_rate) for each in clusters.lives)
    ends = _fieller(clusters, _reaches(clusters, error_rate) + np.array([of_arm, 0, of_control]))
    return Estimate(
        delta,
        se=clusters.se,
        interval=(delta - reach, delta + reach),
        p=min(1.0, comparisons * look.overall(_p_with_lives(p, delta, reach_at, clusters.lives))),
        ratio=ratio,
        ratio_interval=ends and (max(0.0, ends[0]), max(0.0, ends[1])),
    )


def share_of_gain(
    groupings: Sequence[Clusters],
    lives: Lives = NO_LIVES,
    comparisons: int = 1,
    look: Look = ONLY_LOOK,
) -> Interval | None:
    """Fieller's interval for one gain over another, which are the `arm` and `control` of a grouping.

    Each grouping of the same values adds its own variance. For the low end, the coarsest gets a
    pseudo-cluster with none of the gain, and for the high end one with all of it. Otherwise a memory
    that never missed would have no width.
    """
    *finer, coarsest = sorted(groupings, key=lambda each: each.typical_size)
    size, error_rate = round(coarsest.typical_size), look.tail(ALPHA / comparisons)
    gain = size * coarsest.mean(coarsest.control)
    of_arm, of_control = (each.squared_reach(error_rate) for each in lives)
    of_lives = np.array([of_arm, 0, 0]) + of_control  # Both gains are over that one control.
    others = sum((_reaches(each, error_rate) for each in finer), of_lives)

    def padded_with(share: float) -> Interval | None:
        padded = Clusters(
            np.append(coarsest.sizes, size),
            np.append(coarsest.arm, share * gain),
            np.append(coarsest.control, gain),
        )
        return _fieller(padded, _reaches(padded, error_rate) + others)

    low, high = padded_with(0), padded_with(1)
    # The root of a rounding error is far larger than one.
    return low and high and (round(low[0], 6), round(high[1], 6))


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
    lives: Sequence[BetweenLives] = (),
    looks: int = 1,
) -> float:
    """The smallest true accuracy delta that a design finds four times in five.

    With several looks, that is by the last one alone. The earlier ones add a little to its power.
    """
    variance = (between_tasks + between_repeats / repeats) / tasks
    error_rate = Look(looks, looks).tail(ALPHA / comparisons)
    over_tasks = z_at(error_rate) * math.sqrt(variance + 2 * (cluster_size / tasks) ** 2)
    spread = math.sqrt(variance + sum(each.variance for each in lives))
    return _with_lives(over_tasks, lives, error_rate) + float(ndtri(POWER)) * spread


def _with_lives(reach: float, lives: Sequence[BetweenLives], error_rate: float) -> float:
    """The half width of an interval, from its half width over tasks."""
    return math.sqrt(reach**2 + sum(each.squared_reach(error_rate) for each in lives))


def _p_with_lives(
    p: float, centre: float, reach_at: Callable[[float], float], lives: Lives
) -> float:
    """The error rate at which the interval just reaches zero. `p` is that over tasks alone."""
    if not any(each.variance for each in lives):
        return p
    low, high = max(p, _SMALLEST_P), 1.0
    while high > low * (1 + _ROUNDING):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if reach_at(middle) > abs(centre) else (low, middle)
    return high


def _reaches(clusters: Clusters, error_rate: float) -> Vector:
    """t² times the variance of the arm's mean, its covariance with the control's, and that one's."""
    x, y, t = clusters.arm, clusters.control, float(stdtrit(clusters.freedom, error_rate / 2))
    return np.array([t**2 * clusters.covariance(*pair) for pair in ((x, x), (x, y), (y, y))])


def _fieller(clusters: Clusters, reaches: Vector) -> Interval | None:
    x, y = clusters.mean(clusters.arm), clusters.mean(clusters.control)
    c, b, a = map(float, np.array([x * x, x * y, y * y]) - reaches)
    if a <= 0:
        return None
    root = math.sqrt(max(0.0, b**2 - a * c))
    return (b - root) / a, (b + root) / a
