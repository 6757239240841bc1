"""For --fresh-from: a run on tasks that had no part in what it tests."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from outcome_bench.base.catalog import with_home
from outcome_bench.base.record import digest
from outcome_bench.errors import InputError
from outcome_bench.records import Task
from outcome_bench.records.fresh import Fresh
from outcome_bench.store.redaction import is_hashed
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.tasks.clusters import links


class Used(NamedTuple):
    """The tasks of earlier runs."""

    runs: Sequence[str]
    tasks: Sequence[Task]
    wanted: int
    """How many others to take."""

    @classmethod
    def of(cls, runs: Sequence[str], limit: int | None) -> Self:
        """Without a limit, as many are wanted as the last of the runs had."""
        of_each = [RunDir.existing(Path(with_home(run))).tasks() for run in runs]
        for run, tasks in zip(runs, of_each, strict=True):
            if not tasks or is_hashed(tasks[0].question):
                raise InputError(f"{run} lacks the text of its tasks. Give the run's own folder.")
        every = {task.id: task for tasks in of_each for task in tasks}
        return cls(runs, list(every.values()), limit or len(of_each[-1]))

    @property
    def spec(self) -> Fresh:
        marks = {mark for task in self.tasks for mark in _marks(task)}
        return Fresh(used=tuple(sorted(marks)), wanted=self.wanted)

    @property
    def enough(self) -> int:
        """What to ask of a suite, which will come upon the used ones again."""
        return self.wanted + len(self.tasks)

    def fresh(self, found: Sequence[Task]) -> list[Task]:
        if not (others := fresh_ones(self.spec, found)):
            raise InputError(
                f"Found no task but those of {' and '.join(self.runs)}, or their like. Give other "
                "--tasks or another repository, or wait for new commits."
            )
        return others


def fresh_ones(fresh: Fresh, found: Sequence[Task]) -> list[Task]:
    """A task that is in one cluster with a used one is not fresh either."""
    used = set(fresh.used)
    stale = {task.cluster for task in found if used & _marks(task)}
    return [task for task in found if task.cluster not in stale][: fresh.wanted]


def _marks(task: Task) -> set[str]:
    # The subject of a change is its commit's first line, which unrelated commits may share.
    shared = links(task) if task.fields else ()
    marks = (f"task {task.id}", f"cluster {task.corpus} {task.cluster}", *shared)
    return {digest(mark)[:12] for mark in marks}
