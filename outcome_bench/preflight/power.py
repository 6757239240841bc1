"""How small an effect a design can find, and how many tasks a wanted effect needs."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean, variance
from typing import NamedTuple, get_args

from outcome_bench.analysis.between_lives import BetweenLives
from outcome_bench.analysis.estimators import detectable
from outcome_bench.analysis.results import is_share
from outcome_bench.analysis.setups import COUNTED_BY, has_dollars, settings_of
from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS, lives_needed
from outcome_bench.analysis.terms import Terms
from outcome_bench.base.record import Record
from outcome_bench.memory.sources.experience import Experience
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records import Design, Metric, Task, TrialRecord

MOST_TASKS = 1_000_000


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


def power(
    design: Design,
    tasks: Sequence[Task],
    spreads: dict[Metric, Spread],
    wanted: float,
    checks: Sequence[str] = (),
) -> tuple[Power, ...]:
    """Only tasks that are not set apart count. Of more tasks, the same share would be set apart."""
    has_conventions = any(task.conventions for task in tasks)
    metrics = [m for m in counted_alike(design) if m != "conventions" or has_conventions]
    sizes = Counter(task.cluster for task in tasks if not task.apart).values()
    if not (counted := sum(sizes)):
        return tuple(
            Power(metric=m, detectable=1, wanted=wanted, tasks_needed=MOST_TASKS, has_verdict=False)
            for m in metrics
        )
    typical = sum(size**2 for size in sizes) / counted
    arms = [arm.name for arm in design.arms]
    terms = Terms(
        "",
        arms,
        registration=design.registration,
        checks=checks,
        ablation=design.ablation,
        has_conventions=has_conventions,
        has_cost=has_dollars(design),
    )
    has_lives = design.arms[arms.index(terms.contrasts[0][0])].label == Experience.label
    repeats = design.task_set.repeats
    planned = stretches(tasks, design.life.steps if design.life else None)

    def lived(count: int) -> list[int]:
        """The steps of each stretch that counts."""
        every = _stretches(design, tasks, count)
        return every[: math.ceil(len(every) * sum(each.counts for each in planned) / len(planned))]

    def has_verdict(count: int) -> bool:
        enough_lives = not has_lives or repeats >= lives_needed(lived(count))
        return enough_lives and count * len(sizes) >= FEWEST_CLUSTERS * len(tasks)

    def of(metric: Metric) -> Power:
        comparisons = terms.sharing(*terms.contrasts[0], metric)
        pseudo = typical if is_share(metric) else 0  # Only that interval has pseudo-clusters.

        def found_with(count: int) -> float:
            lives = [_between_lives(metric, len(lived(count)), repeats)] if has_lives else []
            counting = count * counted // len(tasks)
            return detectable(*spreads[metric], counting, repeats, pseudo, comparisons, lives)

        def is_enough(count: int) -> bool:
            return has_verdict(count) and found_with(count) <= wanted

        return Power(
            metric=metric,
            detectable=found_with(len(tasks)),
            wanted=wanted,
            tasks_needed=bisect.bisect(range(MOST_TASKS), False, lo=1, key=is_enough),
            has_verdict=has_verdict(len(tasks)),
        )

    return tuple(map(of, metrics))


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
        value = trial.cold_cost or trial.cost if metric == "cost" else getattr(trial, metric)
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
