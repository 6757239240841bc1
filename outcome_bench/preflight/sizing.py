"""Which numbers of tasks and repeats find the smallest change for some money."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from outcome_bench.preflight.power import Sensitivity
from outcome_bench.preflight.projection import Outlook
from outcome_bench.preflight.work import Size
from outcome_bench.records import Metric, Task

MOST_TASKS, MOST_REPEATS = 2000, 10
NEAR = 1.03
"""A design that finds a change only so much smaller is not worth more money."""


@dataclass(frozen=True)
class Sizing:
    outlook: Outlook
    tasks: Sequence[Task]
    """More tasks are taken to be like these."""
    repeats: int | None
    """Where the user chose them."""
    most_tasks: int = MOST_TASKS

    @cached_property
    def _sensitivity(self) -> Sensitivity:
        return self.outlook.sensitivity(self.tasks)

    @property
    def metric(self) -> Metric:
        return self.outlook.experiment.design.registration.primary

    def finds(self, size: Size) -> float:
        """The smallest change in the primary metric. Without a verdict, it finds none."""
        if not self._sensitivity.has_verdict(self.metric, size.tasks, size.repeats):
            return math.inf
        return self._sensitivity.detectable(self.metric, size.tasks, size.repeats)

    def cap_for(self, size: Size) -> float:
        return self.outlook.cap_for(size).cost or math.inf

    def best_for(self, dollars: float) -> Size | None:
        """None if they buy no verdict."""
        largest = (
            Size(self._first(repeats, lambda size: self.cap_for(size) > dollars) - 1, repeats)
            for repeats in self._repeats
        )
        found = {size: self.finds(size) for size in largest if size.tasks}
        best = min(found.values(), default=math.inf)
        return (
            next(size for size in found if found[size] <= NEAR * best) if best < math.inf else None
        )

    def cheapest_for(self, change: float) -> Size | None:
        """None if there are not the tasks to find it."""
        smallest = (
            Size(self._first(repeats, lambda size: self.finds(size) <= change), repeats)
            for repeats in self._repeats
        )
        possible = (size for size in smallest if size.tasks <= self.most_tasks)
        return min(possible, key=self.cap_for, default=None)

    @property
    def _repeats(self) -> Sequence[int]:
        return [self.repeats] if self.repeats else range(1, MOST_REPEATS + 1)

    def _first(self, repeats: int, holds: Callable[[Size], bool]) -> int:
        """The fewest tasks for which it holds, or one more than there are."""
        counts = range(self.most_tasks + 1)
        return bisect.bisect(counts, False, lo=1, key=lambda tasks: holds(Size(tasks, repeats)))
