"""A run's trials, and their order."""

import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from outcome_bench.agents.protocol import Brief
from outcome_bench.base.record import Record, digest
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.plugins.parts import layers_by_arm
from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.sources.protocol import MemorySource, SnapshotRef
from outcome_bench.memory.sources.stretches import earlier_steps, stretches
from outcome_bench.models.meter import Account, Meter
from outcome_bench.models.protocol import Model
from outcome_bench.records.design import Design
from outcome_bench.records.episodes import Episode
from outcome_bench.records.filling import Intake
from outcome_bench.records.tasks import Task
from outcome_bench.records.trials import Slot, TrialRecord
from outcome_bench.runner.order import Balanced, rotated
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.suites.parts import ChangesCode, HandsOver
from outcome_bench.suites.protocol import Suite


class Step(Record):
    """A trial's place in its life. All but its number and stretch is known only when its turn comes."""

    number: int
    stretch: int | None = None
    tag: str = ""
    time: datetime | None = None
    earlier: tuple[Task, TrialRecord] | None = None
    """The life's last trial of the same subject."""
    solutions: tuple[Episode, ...] = ()
    """Those that the memory may have from the next step on."""
    landed: tuple[Episode, ...] = ()
    """A list of the history that it was given before this trial, if there was any."""
    caught_up: Intake = Intake()
    into: Path | None = None
    """Where the memory's state is left afterwards, if it has a life of its own."""


class Trial(Record):
    """All that a trial needs but the running services. It shares no state with any other."""

    design: Design
    system: str
    task: Task
    arm: Arm
    repeat: int
    sandbox: SandboxSpec | None
    layers: tuple[Packages, ...] = ()
    """What the run's plugins add to the image, on top of the agent."""
    trace: tuple[Episode, ...] = ()
    after: tuple[Slot, ...] = ()
    """Trials that must be scored first. Until then, it has no snapshot of its own."""
    step: Step | None = None
    memory: SnapshotRef | None = None
    briefing: str | None = None
    """A handoff pack or a solution, which is pushed in place of what the memory recalls."""
    instruction_file: str = ""
    """The text that is its arm's whole memory, if the arm is such a file."""
    whole: Path | None = None
    """The checkout in which its work is examined, if its own has files hidden or added."""
    set_aside: tuple[str, ...] = ()
    """The paths of those files. Whatever the agent leaves there is no part of its work."""
    stamps: dict[Path, str] = {}
    """What it reads, as that was when it was found whole."""

    @property
    def slot(self) -> Slot:
        return self.task.id, self.arm.name, self.repeat

    @property
    def seed(self) -> int:
        """Differs by task and repeat, never by arm."""
        return int(digest(self.design.task_set.seed, self.task.id, self.repeat)[:7], 16)

    @property
    def brief(self) -> Brief:
        return Brief(
            system=self.system,
            question=self.task.question,
            fields=self.task.fields,
            trace=self.trace,
            seed=self.seed,
            limits=self.design.limits,
            tools=self.design.tools,
            writable=bool(self.sandbox and self.sandbox.writable),
            has_history=self.design.history == "full",
        )

    @property
    def waits(self) -> bool:
        """Whether it is complete only when its turn comes."""
        return bool(self.after or self.step)

    @property
    def into(self) -> Path | None:
        return self.step.into if self.step else None

    @property
    def evidence(self) -> tuple[str, ...]:
        own = self.memory.evidence if self.memory else None
        return self.task.answered_by if own is None else own

    @property
    def is_told_the_solution(self) -> bool:
        """The oracle of a change is shown the change itself, which no episode holds."""
        return self.arm.traits.is_told_evidence and not self.task.fields

    @property
    def opening(self) -> Opening:
        assert self.memory
        return Opening(
            state=self.memory.state,
            now=self.memory.time,
            room=self.design.limits.recall_characters,
            evidence=self.task.evidence if self.arm.traits.is_told_evidence else (),
        )

    @property
    def recall_limit(self) -> int:
        unlimited = self.arm.traits.shows_everything or self.is_told_the_solution
        return sys.maxsize if unlimited else self.design.limits.recall_characters

    @property
    def workspace(self) -> Path | None:
        return self.sandbox.workspace if self.sandbox else None

    @property
    def folders(self) -> list[Path]:
        """All that it reads from disk."""
        return self._cached + ([] if self.arm.settings.builtin else [self.arm.folder])

    @property
    def _cached(self) -> list[Path]:
        checkouts = [path for path in (self.workspace, self.whole) if path]
        return checkouts + ([self.memory.state] if self.memory else [])

    def meter(self, model: Model, halt: threading.Event, account: Account) -> Meter:
        purpose = f"{self.task.id} in {self.arm.name}, repeat {self.repeat}"
        return Meter(model, self.design.model, self.design.limits, halt, account, purpose)

    def stamped(self, stamp_of: Callable[[Path], str], code: Iterable[Path] = ()) -> Self:
        return self.replace(stamps={path: stamp_of(path) for path in (*self._cached, *code)})

    def moved(self, move: Callable[[Path], Path]) -> Self:
        """The same trial, with its folders somewhere else."""
        sandbox, memory, arm = self.sandbox, self.memory, self.arm
        return self.replace(
            sandbox=sandbox and sandbox.replace(workspace=move(sandbox.workspace)),
            whole=self.whole and move(self.whole),
            memory=memory and memory.replace(state=move(memory.state)),
            arm=arm if arm.settings.builtin else arm.replace(folder=move(arm.folder)),
        )


class TrialGroup(NamedTuple):
    """The arms of one (task, repeat). They run back to back, so that drift hits them alike."""

    name: str
    trials: tuple[Trial, ...]

    def each(self, change: Callable[[Trial], Trial]) -> Self:
        return self._replace(trials=tuple(map(change, self.trials)))


def plan(
    design: Design,
    suite: Suite,
    tasks: Sequence[Task],
    arms: Sequence[Arm],
    sources: Mapping[str, MemorySource],
) -> Iterator[TrialGroup]:
    def after(turn: _Turn, arm: Arm, repeat: int) -> tuple[Slot, ...]:
        if turn.before:
            return tuple((task.id, each.name, repeat) for task in turn.before for each in arms)
        return tuple(sources[arm.base].depends_on(turn.task, repeat)) if arm.has_memory else ()

    layers, balanced, life = layers_by_arm(arms), Balanced(len(arms)), design.life
    turns = _in_order(tasks, life.steps) if life else _shuffled(tasks, design.task_set.seed)
    for turn in turns:
        task = turn.task
        sandbox = suite.sandbox(task)
        trace = suite.trace(task) if isinstance(suite, HandsOver) else ()
        solution = suite.solution(task) if isinstance(suite, ChangesCode) else None
        for repeat in range(design.task_set.repeats):
            order = (
                balanced.next(repeat)
                if design.order
                else rotated(len(arms), turn.position + repeat)
            )
            trials = (
                Trial(
                    design=design,
                    system=suite.system,
                    task=task,
                    arm=arm,
                    repeat=repeat,
                    sandbox=sandbox,
                    layers=layers[arm.name],
                    trace=trace,
                    briefing=solution if arm.traits.is_told_evidence else None,
                    after=after(turn, arm, repeat),
                    step=turn.step,
                )
                for arm in (arms[number] for number in order)
            )
            yield TrialGroup(f"{task.id} repeat {repeat}", tuple(trials))


class _Turn(NamedTuple):
    position: int
    task: Task
    step: Step | None = None
    before: Sequence[Task] = ()
    """In its life: the step before, and the last one with its subject."""


def _shuffled(tasks: Sequence[Task], seed: int) -> list[_Turn]:
    shuffled = random.Random(seed).sample(tasks, len(tasks))
    return [_Turn(position, task) for position, task in enumerate(shuffled)]


def _in_order(tasks: Sequence[Task], steps: int | None) -> list[_Turn]:
    """Each stretch has lives of its own, and all advance together."""
    turns: dict[tuple[int, int], _Turn] = {}
    for place, (_, stretch, own) in enumerate(stretches(tasks, steps)):
        for at, (task, earlier) in enumerate(zip(own, earlier_steps(own), strict=True)):
            before = [own[n] for n in dict.fromkeys((at - 1, earlier)) if at and n is not None]
            # Or with an odd number of steps, the same arm would lead once more in every stretch.
            position = at + (stretch or 0) * len(own)
            turns[at, place] = _Turn(position, task, Step(number=at, stretch=stretch), before)
    return [turns[key] for key in sorted(turns)]
