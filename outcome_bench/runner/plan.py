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
from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.sources.protocol import MemorySource, SnapshotRef
from outcome_bench.memory.sources.stretches import earlier_steps, stretches
from outcome_bench.memory.system import MemorySystem
from outcome_bench.models.meter import Account, Meter
from outcome_bench.models.protocol import Model
from outcome_bench.models.scripted import Primed
from outcome_bench.records import (
    Convention,
    Design,
    Episode,
    Heard,
    Intake,
    Life,
    Slot,
    Task,
    TrialRecord,
)
from outcome_bench.runner.order import Balanced, rotated
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.attachments.protocol import Placed
from outcome_bench.setup.setup import Setup
from outcome_bench.store.looks import place


class Step(Record):
    """A trial's place in its life. From `tag` on, it is known only when its turn comes."""

    number: int
    stretch: int | None = None
    is_told: bool
    """Whether the memory learns how the trial went."""
    tag: str = ""
    time: datetime | None = None
    earlier: tuple[Task, TrialRecord] | None = None
    """The life's last trial of the same subject."""
    solutions: tuple[Episode, ...] = ()
    """Those that the memory may have from the next step on."""
    heard: dict[str, Heard] = {}
    """Of the task's conventions, those that a reviewer has already stated in this life."""
    revisions: tuple[Convention, ...] = ()
    """The choices that change after this step."""
    landed: tuple[Episode, ...] = ()
    """A list of the history that it was given before this trial, if there was any."""
    caught_up: Intake = Intake()
    into: Path | None = None
    """Where the memory's state is left afterwards, if it has a life of its own."""


class Trial(Record):
    """A set-up at a task: all that a trial needs but the running services. It shares no state."""

    setup: Setup
    task: Task
    repeat: int = 0
    seed: int = 0
    """Differs by task and repeat, never by arm."""
    system: str
    trace: tuple[Episode, ...] = ()
    has_history: bool
    sandbox: SandboxSpec | None
    """Its workspace has the files that the attachments placed."""
    placed: tuple[Placed, ...] = ()
    """What each attachment gives for this task."""
    sections_given: tuple[int, ...] | None = None
    """In an ablation, `placed` has only these sections of the first attachment."""
    snapshot: SnapshotRef | None = None
    """What the arm's memory starts from."""
    briefing: str | None = None
    """A handoff pack or a solution, which is pushed in place of what the memory recalls."""
    after: tuple[Slot, ...] = ()
    """Trials that must be scored first. Until then, it has no snapshot of its own."""
    step: Step | None = None
    whole: Path | None = None
    """The checkout in which its work is examined, if its own has files hidden or added."""
    set_aside: tuple[str, ...] = ()
    """The paths of those files. Whatever the agent leaves there is no part of its work."""
    stamps: dict[Path, str] = {}
    """What it reads, as that was when it was found whole."""

    @property
    def arm(self) -> Arm:
        return self.setup.arm

    @property
    def memory(self) -> MemorySystem:
        """Of a trial that has a snapshot."""
        assert self.arm.memory
        return self.arm.memory

    @property
    def slot(self) -> Slot:
        return self.task.id, self.arm.name, self.repeat

    @property
    def brief(self) -> Brief:
        return Brief(
            system=self.system,
            question=self.task.question,
            fields=self.task.fields,
            trace=self.trace,
            seed=self.seed,
            limits=self.setup.limits,
            tools=self.setup.tools,
            writable=bool(self.sandbox and self.sandbox.writable),
            has_history=self.has_history,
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
        own = self.snapshot.evidence if self.snapshot else None
        return self.task.answered_by if own is None else own

    @property
    def is_told_the_solution(self) -> bool:
        """The oracle of a change is shown the change itself, or the sessions that it needs, whole."""
        return self.arm.traits.is_told_evidence and not self.task.fields

    @property
    def opening(self) -> Opening:
        assert self.snapshot
        avoided = self.task.sessions if self.arm.traits.avoids_evidence else None
        return Opening(
            state=self.snapshot.state,
            now=self.snapshot.time,
            room=self.setup.limits.recall_characters,
            evidence=self.task.evidence if self.arm.traits.is_told_evidence else (),
            avoided=tuple(session.id for session in avoided or ()),
        )

    @property
    def recall_limit(self) -> int:
        unlimited = self.arm.traits.shows_everything or self.is_told_the_solution
        return sys.maxsize if unlimited else self.setup.limits.recall_characters

    @property
    def workspace(self) -> Path | None:
        return self.sandbox.workspace if self.sandbox else None

    @property
    def folders(self) -> list[Path]:
        """All that it reads from disk."""
        memory = self.arm.memory
        return self._cached + ([memory.folder] if memory and not memory.settings.builtin else [])

    @property
    def _cached(self) -> list[Path]:
        checkouts = [path for path in (self.workspace, self.whole) if path]
        return checkouts + ([self.snapshot.state] if self.snapshot else [])

    def meter(self, model: Model, halt: threading.Event, account: Account) -> Meter:
        purpose = f"{self.task.id} in {self.arm.name}, repeat {self.repeat}"
        if isinstance(model, Primed):
            model = model.for_trial(self.task, self.seed)
        return Meter(model, self.setup.model, self.setup.limits, halt, account, purpose)

    def stamped(self, stamp_of: Callable[[Path], str], code: Iterable[Path] = ()) -> Self:
        return self.replace(stamps={path: stamp_of(path) for path in (*self._cached, *code)})

    def moved(self, move: Callable[[Path], Path]) -> Self:
        """The same trial, with its folders somewhere else."""
        sandbox, snapshot, arm = self.sandbox, self.snapshot, self.arm
        if (memory := arm.memory) and not memory.settings.builtin:
            arm = arm.swapping(memory, memory.replace(folder=move(memory.folder)))
        return self.replace(
            setup=self.setup.replace(arm=arm),
            sandbox=sandbox and sandbox.replace(workspace=move(sandbox.workspace)),
            whole=self.whole and move(self.whole),
            snapshot=snapshot and snapshot.replace(state=move(snapshot.state)),
        )


class TrialGroup(NamedTuple):
    """The arms of one (task, repeat). They run back to back, so that drift hits them alike."""

    name: str
    trials: tuple[Trial, ...]

    def each(self, change: Callable[[Trial], Trial]) -> Self:
        return self._replace(trials=tuple(map(change, self.trials)))


def plan(
    design: Design,
    tasks: Sequence[Task],
    trials_of: Callable[[Task], Iterable[Trial]],
    sources: Mapping[str, MemorySource],
) -> Iterator[TrialGroup]:
    """`trials_of` gives a task's trial in each arm."""

    def in_its_place(trial: Trial, turn: _Turn, repeat: int) -> Trial:
        after = [(task.id, arm.name, repeat) for task in turn.before for arm in design.arms]
        if trial.arm.memory and not after:
            after += sources[trial.arm.base].depends_on(turn.task, repeat)
        seed = int(digest(design.task_set.seed, turn.task.id, repeat)[:7], 16)
        return trial.replace(repeat=repeat, seed=seed, after=tuple(after), step=turn.step)

    arms, life = len(design.arms), design.life
    balanced = Balanced(arms)
    for turn in _in_order(tasks, life) if life else _shuffled(tasks, design):
        of_each = list(trials_of(turn.task))
        for repeat in range(design.task_set.repeats):
            order = balanced.next(repeat) if design.order else rotated(arms, turn.position + repeat)
            trials = (in_its_place(of_each[number], turn, repeat) for number in order)
            yield TrialGroup(f"{turn.task.id} repeat {repeat}", tuple(trials))


class _Turn(NamedTuple):
    position: int
    task: Task
    step: Step | None = None
    before: Sequence[Task] = ()
    """In its life: the step before, and the last one with its subject."""


def _shuffled(tasks: Sequence[Task], design: Design) -> list[_Turn]:
    """With looks, in the order in which those take them, so that the arms take turns within each."""
    seed = design.task_set.seed
    shuffled = random.Random(seed).sample(tasks, len(tasks))
    if design.registration.looks:
        shuffled.sort(key=lambda task: place(seed, task.cluster))
    return [_Turn(position, task) for position, task in enumerate(shuffled)]


def _in_order(tasks: Sequence[Task], life: Life) -> list[_Turn]:
    """Each stretch has lives of its own, and all advance together."""
    turns: dict[tuple[int, int], _Turn] = {}
    for number, (_, stretch, own) in enumerate(stretches(tasks, life.steps)):
        for at, (task, earlier) in enumerate(zip(own, earlier_steps(own), strict=True)):
            before = [own[n] for n in dict.fromkeys((at - 1, earlier)) if at and n is not None]
            # Or with an odd number of steps, the same arm would lead once more in every stretch.
            position = at + (stretch or 0) * len(own)
            step = Step(number=at, stretch=stretch, is_told=life.feedback != "none")
            turns[at, number] = _Turn(position, task, step, before)
    return [turns[key] for key in sorted(turns)]
