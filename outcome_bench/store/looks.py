"""A run's planned looks: which tasks each adds, and how far the run has come."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Self

from outcome_bench.base.record import Record, digest
from outcome_bench.base.text import count
from outcome_bench.errors import InputError

MOST_LOOKS = 20


def place(seed: int, cluster: str) -> str:
    """Sorts clusters into the order in which looks take them. Stored runs are checked against it."""
    return digest("look", seed, cluster)


class Looks(Record):
    tasks: tuple[tuple[str, ...], ...]
    """The ids that each look adds. They are fixed before the first trial."""
    taken: int = 0
    """At so many, it has been decided whether to go on. The last look needs no decision."""
    stopped: bool = False
    """Whether the latest of those ended the run."""

    @classmethod
    def cut(
        cls, tasks: Iterable[tuple[str, str]], counting: Collection[str], looks: int, seed: int
    ) -> Self:
        """`tasks` are ids with their clusters. Each look adds an equal share of the `counting` ones."""
        if len(counting) < looks:
            raise InputError(
                f"--looks {looks} needs at least {looks} unrelated tasks or groups of tasks "
                f"(clusters) that count for a verdict, and these form {count(len(counting), 'cluster')}. "
                "Give more tasks, or fewer looks."
            )
        members = defaultdict(list)
        for task, cluster in tasks:
            members[cluster].append(task)
        added: list[list[str]] = [[] for _ in range(looks)]
        before = 0
        for cluster in sorted(members, key=lambda cluster: place(seed, cluster)):
            added[min(looks - 1, before * looks // len(counting))] += members[cluster]
            before += cluster in counting
        return cls(tasks=tuple(map(tuple, added)))

    @property
    def planned(self) -> int:
        return len(self.tasks)

    @property
    def last(self) -> int:
        """The look at which the run ends, as far as is known."""
        return self.taken if self.stopped else self.planned

    def up_to(self, number: int) -> set[str]:
        return {task for added in self.tasks[:number] for task in added}
