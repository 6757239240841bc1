"""Carries a memory from task to task. Between two steps, its state is a folder of the run."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from outcome_bench.design import Design, SourceLabel
from outcome_bench.errors import InputError
from outcome_bench.files import cache, tree_bytes
from outcome_bench.memory.sources.checkpoints import ByCheckpoint, Snapshot
from outcome_bench.memory.sources.contained import ContainedGenuine, ContainedReplay
from outcome_bench.memory.sources.genuine import Genuine
from outcome_bench.memory.sources.protocol import Course, Filling, SnapshotRef
from outcome_bench.memory.sources.replay import Replay
from outcome_bench.records import Episode, Ingestion, Intake, Slot, Stage, Task, TrialRecord, digest
from outcome_bench.seals import discard

FINAL = "final"
"""The state after a life's last step."""

# Lives run side by side, and a repository gives one episode at a time.
_READING = threading.Lock()


def tag_of(design: Design, corpus: str, repeat: int) -> str:
    """Starts the id of each episode of a life. It is the same in every arm, and in no other run."""
    return digest(design.fingerprint, corpus, repeat)[:6]


def episode_id(tag: str, step: int) -> str:
    return f"{tag}-{step:04}"


class Ready(NamedTuple):
    """For one step of one life."""

    snapshot: SnapshotRef
    caught_up: Intake
    """With the commits that landed since the step before."""
    into: Path
    """Where the state after it is to be left."""


@dataclass
class _Life:
    course: Course
    folder: Path
    tag: str
    start: Snapshot
    stored: set[str] = field(default_factory=set)
    last: TrialRecord | None = None

    def after(self, step: int) -> Path:
        return self.folder / (FINAL if step == len(self.course.stops) - 1 else f"after-{step}")

    def tidy(self, *kept: str) -> None:
        for path in self.folder.iterdir():
            if path.name.partition(".")[0] not in kept:
                discard(path)


class Experience:
    label: ClassVar[SourceLabel] = "experience"
    replay: ClassVar[type[Replay]] = Replay
    genuine: ClassVar[type[ByCheckpoint]] = Genuine

    def __init__(self, filling: Filling) -> None:
        assert filling.design.life
        self._filling, self._with_history = filling, filling.design.life.with_history
        self._replay = self.replay(filling)
        self._steps = {
            stop.task.id: step
            for course in filling.courses
            for step, stop in enumerate(course.stops)
        }
        self._lives: dict[tuple[str, int], _Life] = {}

    def prepare(self) -> list[Ingestion]:
        given = self._filling
        starts = [self._start(course.origin) for course in given.courses]
        for course, start in zip(given.courses, starts, strict=True):
            corpus, had = course.origin.corpus, course.origin.ids if start.ingestion.offered else ()
            for repeat in range(given.design.task_set.repeats):
                self._lives[corpus, repeat] = _Life(
                    course,
                    given.run.life_path(given.arm.name, corpus, repeat),
                    tag_of(given.design, corpus, repeat),
                    start,
                    set(had).difference(start.ingestion.dropped),
                )
        for record in given.run.trials():
            if record.arm == given.arm.name and record.correct is not None:
                self._note(record)
        return [start.ingestion for start in starts if self._with_history or given.stores]

    def depends_on(self, task: Task, repeat: int) -> Sequence[Slot]:
        """Nothing of its own: in a life, every arm's trial waits for the whole step before."""
        return ()

    def snapshot(self, task: Task, repeat: int) -> SnapshotRef:
        """As the life begins, which is all that preflight can see."""
        life = self._lives[task.corpus, repeat]
        return self._reference(life, self._steps[task.id], life.start.state, set())

    def ready(self, task: Task, repeat: int) -> Ready:
        """Called once the step before is in the journal."""
        life, step = self._lives[task.corpus, repeat], self._steps[task.id]
        state, intake = self._state_before(life, step), Intake()
        life.folder.mkdir(parents=True, exist_ok=True)
        life.tidy(f"after-{step - 1}", f"before-{step}")
        if landed := self._landed(life, step):
            state, intake = self._caught_up(life, step, state)
        stored = set(landed).difference(intake.dropped)
        into = life.folder / f"draft-{uuid.uuid4().hex}"
        return Ready(self._reference(life, step, state, stored), intake, into)

    @contextmanager
    def keeping(self, record: TrialRecord, draft: Path) -> Iterator[None]:
        """Around the writing of its journal line. Whenever a kill comes, the last line has its state."""
        life = self._lives[record.corpus, record.repeat]
        kept = life.after(self._steps[record.task])
        draft.rename(kept)
        yield
        self._note(record)
        life.tidy(kept.name)

    def _start(self, origin: Stage) -> Snapshot:
        given = self._filling
        if given.stores or self._with_history:
            source = self.genuine(given) if given.stores else self._replay
            return next(source.snapshots([origin]))[1]
        nothing = Ingestion(arm=given.arm.name, corpus=origin.corpus, checkpoint=origin.checkpoint)
        return Snapshot(state=cache("empty"), ingestion=nothing)

    def _landed(self, life: _Life, step: int) -> Sequence[str]:
        return life.course.stops[step].landed.ids if self._with_history else ()

    def _note(self, record: TrialRecord) -> None:
        life, step = self._lives[record.corpus, record.repeat], self._steps[record.task]
        assert record.life
        assert record.life.intake
        offered = {*self._landed(life, step), episode_id(life.tag, step)}
        life.stored |= offered.difference(record.life.intake.dropped)
        life.last = record

    def _state_before(self, life: _Life, step: int) -> Path:
        if not step:
            return life.start.state
        state, intake = life.after(step - 1), life.last and life.last.life and life.last.life.intake
        if not (intake and state.is_dir() and tree_bytes(state) == intake.store_bytes):
            raise InputError(
                f"{state} is not as step {step - 1} left it, so this life cannot go on. Restore it "
                "from a copy, or start again with another --out."
            )
        return state

    def _caught_up(self, life: _Life, step: int, state: Path) -> tuple[Path, Intake]:
        stage = life.course.stops[step].landed

        def episode(name: str) -> Episode:
            with _READING:
                return stage.episode(name)

        # One earlier episode stands for all, so that declining these few is no failure.
        so_far = Ingestion(arm="", corpus="", checkpoint="", offered=1, tokens=0)
        before, folder = Snapshot(state=state, ingestion=so_far), life.folder / f"before-{step}"
        made = self._replay.extended(before, replace(stage, episode=episode), folder)
        took = made.ingestion.model_dump(include={"dropped", "cut", "seconds", "tokens"})
        cost = 0 if made.ingestion.tokens == 0 else None
        return made.state, Intake(**took, offered=len(stage.ids), cost=cost)

    def _reference(self, life: _Life, step: int, state: Path, landed: set[str]) -> SnapshotRef:
        stop, given = life.course.stops[step], self._filling
        evidence = stop.task.evidence if self._with_history else ()
        if stop.task.encounter == "again" and stop.earlier is not None:
            evidence += (episode_id(life.tag, stop.earlier),)
        is_known = not (given.stores or given.arm.settings.plugin)
        is_stored = any(name in life.stored or name in landed for name in evidence)
        return SnapshotRef(
            state=state.absolute(),
            time=stop.landed.time,
            size=len(life.stored) + len(landed) if is_known else None,
            evidence=evidence,
            evidence_stored=is_stored if evidence and is_known else None,
        )


class ContainedExperience(Experience):
    replay = ContainedReplay
    genuine = ContainedGenuine
