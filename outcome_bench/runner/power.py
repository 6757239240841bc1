"""How small an effect a design can find, and how many tasks a wanted effect needs."""

import bisect
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, get_args

from outcome_bench.analysis.estimators import detectable
from outcome_bench.analysis.study import Study
from outcome_bench.design import Design
from outcome_bench.records import Metric, Record, Task, TrialRecord

MOST_TASKS = 1_000_000


class Spread(NamedTuple):
    """Variances of a paired difference. A cost is measured in the control's mean."""

    between_tasks: float
    between_repeats: float


ASSUMED: dict[Metric, Spread] = {
    "correct": Spread(0.16, 0.14),
    "turns": Spread(0.09, 0.25),
    "tokens": Spread(0.16, 0.5),
}


class Power(Record):
    """Effects are shares: of all tasks for accuracy, and of the control's mean for a cost."""

    metric: Metric
    detectable: float
    """The smallest that the design finds four times in five."""
    wanted: float
    tasks_needed: int


def power(
    design: Design,
    tasks: Sequence[Task],
    spreads: dict[Metric, Spread],
    wanted: float,
    checks: Sequence[str] = (),
) -> tuple[Power, ...]:
    sizes = Counter(task.cluster for task in tasks).values()
    typical = sum(size**2 for size in sizes) / len(tasks)
    arms = [arm.name for arm in design.arms]
    study = Study("", arms, registration=design.registration, checks=checks)

    def of(metric: Metric) -> Power:
        comparisons = study.sharing(*study.contrasts[0], metric)
        pseudo = typical if metric == "correct" else 0  # Only that interval has pseudo-clusters.

        def found_with(count: int) -> float:
            repeats = design.task_set.repeats
            return detectable(*spreads[metric], count, repeats, pseudo, comparisons)

        counts = range(2, MOST_TASKS)
        needed = 2 + bisect.bisect(counts, False, key=lambda count: found_with(count) <= wanted)
        return Power(
            metric=metric, detectable=found_with(len(tasks)), wanted=wanted, tasks_needed=needed
        )

    return tuple(map(of, get_args(Metric)))


def spread_of_a_cost(
    trials: Sequence[TrialRecord], arm: str, control: str, metric: Metric
) -> Spread | None:
    """None where the trials cannot show it: they are too few, or never varied."""
    values = {trial.slot: getattr(trial, metric) for trial in trials}
    controls = [value for (_, name, _), value in values.items() if name == control]
    if not any(controls):
        return None
    mean, by_task = statistics.mean(controls), defaultdict(list)
    for (task, name, repeat), value in values.items():
        if name == arm and (task, control, repeat) in values:
            by_task[task].append((value - values[task, control, repeat]) / mean)
    if len(by_task) < 2:
        return None
    repeated = [statistics.variance(each) for each in by_task.values() if len(each) > 1]
    within = statistics.mean(repeated or [0])
    total = statistics.variance(map(statistics.mean, by_task.values()))
    between = max(0, total - within * statistics.mean(1 / len(x) for x in by_task.values()))
    return None if math.isclose(between + within, 0, abs_tol=1e-12) else Spread(between, within)
