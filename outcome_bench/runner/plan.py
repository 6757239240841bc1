"""The order of a run's trials."""

import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from outcome_bench.design import Design
from outcome_bench.memory.arm import Arm
from outcome_bench.models.meter import Account, Meter
from outcome_bench.models.protocol import Model
from outcome_bench.records import Episode, Record, Task, digest
from outcome_bench.suites.protocol import Suite


class SnapshotRef(Record):
    """The snapshot that one arm starts from on one task."""

    state: Path
    time: datetime
    size: int | None
    evidence_stored: bool | None


class Trial(Record):
    """All that a trial needs but the model. It shares no state with any other."""

    design: Design
    system: str
    task: Task
    arm: Arm
    repeat: int
    workspace: Path | None
    trace: tuple[Episode, ...] = ()
    memory: SnapshotRef | None
    briefing: str | None = None
    """A handoff pack, which is pushed in place of what the memory recalls."""
    stamps: dict[Path, str] = {}
    """What it reads, as that was when it was found whole."""

    @property
    def recall_limit(self) -> int:
        unlimited = self.arm.traits.shows_everything
        return sys.maxsize if unlimited else self.design.limits.recall_characters

    @property
    def slot(self) -> tuple[str, str, int]:
        return self.task.id, self.arm.name, self.repeat

    @property
    def seed(self) -> int:
        """Differs by task and repeat, never by arm."""
        return int(digest(self.design.task_set.seed, self.task.id, self.repeat)[:7], 16)

    @property
    def folders(self) -> list[Path]:
        """All that it reads from disk."""
        code = None if self.arm.settings.builtin else self.arm.folder
        state = self.memory.state if self.memory else None
        return list(filter(None, [self.workspace, state, code]))

    def meter(self, model: Model, halt: threading.Event, account: Account) -> Meter:
        purpose = f"{self.task.id} in {self.arm.name}, repeat {self.repeat}"
        return Meter(model, self.design.model, self.design.limits.tokens, halt, account, purpose)

    def stamped(self, stamp_of: Callable[[Path], str], code: Iterable[Path] = ()) -> Self:
        paths = filter(None, [self.workspace, self.memory.state if self.memory else None, *code])
        return self.replace(stamps={path: stamp_of(path) for path in paths})

    def moved(self, move: Callable[[Path], Path]) -> Self:
        """The same trial, with its folders somewhere else."""
        memory, arm = self.memory, self.arm
        return self.replace(
            workspace=self.workspace and move(self.workspace),
            memory=memory and memory.replace(state=move(memory.state)),
            arm=arm if arm.settings.builtin else arm.replace(folder=move(arm.folder)),
        )


class TrialGroup(NamedTuple):
    """The arms of one (task, repeat). They run back to back, so that drift hits them alike."""

    name: str
    trials: tuple[Trial, ...]


def plan(
    design: Design,
    suite: Suite,
    tasks: Sequence[Task],
    arms: Sequence[Arm],
    memories: Mapping[tuple[str, str], SnapshotRef],
) -> Iterator[TrialGroup]:
    """Tasks in a seeded shuffle, with the arm that goes first rotating from group to group."""
    shuffled = random.Random(design.task_set.seed).sample(tasks, len(tasks))
    workspaces: dict[tuple[str, str], Path | None] = {}
    for position, task in enumerate(shuffled):
        if (place := (task.corpus, task.checkpoint)) not in workspaces:
            workspaces[place] = suite.workspace(task)
        workspace, trace = workspaces[place], suite.trace(task)
        for repeat in range(design.task_set.repeats):
            first = (position + repeat) % len(arms)
            trials = (
                Trial(
                    design=design,
                    system=suite.system,
                    task=task,
                    arm=arm,
                    repeat=repeat,
                    workspace=workspace,
                    trace=trace,
                    memory=memories.get((task.id, arm.base)),
                )
                for arm in (*arms[first:], *arms[:first])
            )
            yield TrialGroup(f"{task.id} repeat {repeat}", tuple(trials))
