"""How small an effect a design can find, and how many tasks a wanted effect needs."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mean, variance
from typing import NamedTuple, get_args

from scipy.special import ndtri, stdtrit

from outcome_bench.analysis.between_lives import BetweenLives
from outcome_bench.analysis.bounds import Look
from outcome_bench.analysis.estimators import ALPHA, POWER, detectable
from outcome_bench.analysis.results import is_share
from outcome_bench.analysis.setups import COUNTED_BY, has_dollars, settings_of
from outcome_bench.analysis.sign_flips import could_confirm
from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS, lives_needed
from outcome_bench.analysis.terms import Terms
from outcome_bench.base.record import Record
from outcome_bench.experiment.looking import counting_for, usual_looks
from outcome_bench.memory.sources.experience import Experience
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records import Design, Metric, Task, TrialRecord

OUT_OF_REACH = 1_000_000
"""The search for the tasks that an effect needs gives up at so many."""


class Spread(NamedTuple):
    """Variances of a paired difference. A cost is measured in the control's mean."""

    between_tasks: float
    between_repeats: float


ASSUMED: dict[Metric, Spread] = {
    "correct": Spread(0.16, 0.14),
    "conventions": Spread(0.16, 0.14),  # As if a task had one. A share of several varies less.
    "turns": Spread(0.09, 0.25),
    "tokens": Spread(0.16, 0.5),
    "cost": Spread(0.16, 0.5),
}
ASSUMED_BETWEEN_LIVES: dict[Metric, float] = {
    "correct": 0.02,
    "conventions": 0.02,
    "turns": 0.04,
    "tokens": 0.15,
    "cost": 0.15,
}
"""The variance of a life's true mean. docs/method.md says where these are from."""


class Power(Record):
    """Effects are shares: of all tasks or conventions, and for a cost of the control's mean."""

    metric: Metric
    detectable: float
    """The smallest that the design finds four times in five."""
    wanted: float
    tasks_needed: int
    has_verdict: bool = True
    """Whether the design has the clusters and the lives for one. If not, it finds nothing."""


@dataclass(frozen=True)
class Sensitivity:
    """What a design would find with any number of tasks and repeats.

    More tasks are taken to be like its own: as related, and with the same share set apart.
    """

    design: Design
    tasks: Sequence[Task]
    spreads: Mapping[Metric, Spread]
    checks: Sequence[str] = ()
    has_open_looks: bool = True

    @cached_property
    def metrics(self) -> list[Metric]:
        has_conventions = self._terms.has_conventions
        return [m for m in counted_alike(self.design) if m != "conventions" or has_conventions]

    def has_verdict(self, metric: Metric, count: int, repeats: int) -> bool:
        """Whether it has the clusters and the lives for one."""
        clusters, looks = self._clusters(metric, count), self._looks(count)
        if clusters < max(FEWEST_CLUSTERS, looks):
            return False
        is_exact = self.design.ablation or not is_share(metric)
        if is_exact and not could_confirm(clusters, self._sharing(metric), Look(looks, looks)):
            return False
        return not self._has_lives or repeats >= lives_needed(self._lived(count))

    def detectable(self, metric: Metric, count: int, repeats: int) -> float:
        sizes = self._sizes[metric]
        if not (counting := count * sum(sizes) // len(self.tasks)):
            return 1
        comparisons = self._sharing(metric)
        lives = (
            [_between_lives(metric, len(self._lived(count)), repeats)] if self._has_lives else []
        )
        typical = sum(size**2 for size in sizes) / sum(sizes)
        pseudo = typical if is_share(metric) else 0  # Only that interval has pseudo-clusters.
        looks = self._looks(count)
        found = detectable(
            *self.spreads[metric], counting, repeats, pseudo, comparisons, lives, looks
        )
        if pseudo and not self.design.ablation:
            return found
        return found * _t_over_z(ALPHA / comparisons, counting / typical - 1)

    @cached_property
    def _terms(self) -> Terms:
        return Terms(
            "",
            [arm.name for arm in self.design.arms],
            registration=self.design.registration,
            checks=self.checks,
            has_conventions=any(task.conventions for task in self.tasks),
            has_cost=has_dollars(self.design),
            ablation=self.design.ablation,
        )

    @cached_property
    def _sizes(self) -> dict[Metric, list[int]]:
        """Of the clusters that count."""
        return {
            metric: list(Counter(t.cluster for t in counting_for(metric, self.tasks)).values())
            for metric in get_args(Metric)
        }

    def _sharing(self, metric: Metric) -> int:
        return self._terms.sharing(*self._terms.contrasts[0], metric)

    def _clusters(self, metric: Metric, count: int) -> int:
        return count * len(self._sizes[metric]) // len(self.tasks)

    def _looks(self, count: int) -> int:
        """The usual ones for that size, unless the user chose their number."""
        registration = self.design.registration
        if self.has_open_looks:
            return usual_looks(self.design, self._clusters(registration.primary, count))
        return registration.looks or 1

    @cached_property
    def _has_lives(self) -> bool:
        first = self._terms.contrasts[0][0]
        return any(arm.name == first and arm.label == Experience.label for arm in self.design.arms)

    @cached_property
    def _share_of_stretches(self) -> float:
        """That count."""
        planned = stretches(self.tasks, self.design.life.steps if self.design.life else None)
        return mean(each.counts for each in planned)

    def _lived(self, count: int) -> list[int]:
        """The steps of each stretch that counts."""
        every = _stretches(self.design, self.tasks, count)
        return every[: math.ceil(len(every) * self._share_of_stretches)]


def power(found: Sensitivity, wanted: float) -> tuple[Power, ...]:
    tasks, repeats = found.tasks, found.design.task_set.repeats

    def of(metric: Metric) -> Power:
        def is_enough(count: int) -> bool:
            size = metric, count, repeats
            return found.has_verdict(*size) and found.detectable(*size) <= wanted

        return Power(
            metric=metric,
            detectable=found.detectable(metric, len(tasks), repeats),
            wanted=wanted,
            tasks_needed=bisect.bisect(range(OUT_OF_REACH), False, lo=1, key=is_enough),
            has_verdict=found.has_verdict(metric, len(tasks), repeats),
        )

    return tuple(map(of, found.metrics))


def _t_over_z(error_rate: float, freedom: float) -> float:
    """How much wider the interval of a cost, or of a section, is for having few clusters."""
    ends = [1 - error_rate / 2, POWER]
    return float(stdtrit(max(1, freedom), ends).sum() / ndtri(ends).sum())


def counted_alike(design: Design) -> list[Metric]:
    """The metrics in which all its arms can be compared."""
    arms = [settings_of(design.for_arm(arm.name)) for arm in design.arms]
    unlike = {metric for metric, by in COUNTED_BY.items() if len({arm[by] for arm in arms}) > 1}
    unlike |= set() if has_dollars(design) else {"cost"}
    return [metric for metric in get_args(Metric) if metric not in unlike]


def _stretches(design: Design, tasks: Sequence[Task], count: int) -> list[int]:
    """The steps of each, if there were `count` tasks, shared among the corpora as these are."""
    shares = Counter(task.corpus for task in tasks).values()
    sizes = [math.ceil(share * count / len(tasks)) for share in shares]
    steps = design.life.steps if design.life else None
    parts = [math.ceil(size / steps) if steps else 1 for size in sizes]
    return [math.ceil(size / n) for size, n in zip(sizes, parts, strict=True) for _ in range(n)]


def _between_lives(metric: Metric, stretches: int, lives: int) -> BetweenLives:
    variance = ASSUMED_BETWEEN_LIVES[metric] / (stretches * lives)
    return BetweenLives(variance, max(1, stretches * (lives - 1)))


def spread_of(
    trials: Sequence[TrialRecord], arm: str, control: str, metric: Metric
) -> Spread | None:
    """Of conventions or of a cost. None if the trials are too few to show it, or never varied."""
    values: dict[str, dict[str, list[float]]] = {arm: defaultdict(list), control: defaultdict(list)}
    for trial in (trial for trial in trials if trial.arm in values):
        value = getattr(trial, "cold_cost" if metric == "cost" and trial.cold_cost else metric)
        if value not in (None, {}):
            values[trial.arm][trial.task].append(
                mean(value.values()) if is_share(metric) else value
            )
    tasks = [task for task in values[arm] if task in values[control]]
    ours, theirs = ([values[name][task] for task in tasks] for name in (arm, control))
    if len(tasks) < 2 or not (scale := 1 if is_share(metric) else mean(map(mean, theirs)) ** 2):
        return None
    of_each = [mean([variance(x) for x in own if len(x) > 1] or [0]) for own in (ours, theirs)]
    in_a_mean = sum(
        each * mean(1 / len(x) for x in own)
        for each, own in zip(of_each, (ours, theirs), strict=True)
    )
    total = variance(mean(x) - mean(y) for x, y in zip(ours, theirs, strict=True))
    between, within = max(0, total - in_a_mean) / scale, sum(of_each) / scale
    return None if math.isclose(between + within, 0, abs_tol=1e-12) else Spread(between, within)
