"""Carries a memory from task to task. Between two steps, its state is a folder of the run."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from outcome_bench.base.files import cache, tree_bytes
from outcome_bench.base.record import digest
from outcome_bench.errors import InputError
from outcome_bench.memory.sources.checkpoints import ByCheckpoint, Snapshot
from outcome_bench.memory.sources.contained import ContainedGenuine, ContainedReplay
from outcome_bench.memory.sources.genuine import Genuine
from outcome_bench.memory.sources.protocol import Course, Filling, SnapshotRef
from outcome_bench.memory.sources.replay import Replay
from outcome_bench.memory.sources.states import States
from outcome_bench.records import (
    Design,
    Episode,
    Ingestion,
    Intake,
    Slot,
    SourceLabel,
    Spent,
    Stage,
    Task,
    TrialRecord,
)

# Lives run side by side, and a repository gives one episode at a time.
_READING = threading.Lock()


def tag_of(design: Design, course: Course, repeat: int) -> str:
    """Starts the id of each episode of a life. It is the same in every arm, and in no other run."""
    later = [course.stretch] if course.stretch else []
    return digest(design.fingerprint, course.origin.corpus, repeat, *later)[:6]


def episode_id(tag: str, step: int) -> str:
    return f"{tag}-{step:04}"


def solution_id(tag: str, step: int) -> str:
    return f"{episode_id(tag, step)}-solution"


class Ready(NamedTuple):
    """For one step of one life."""

    snapshot: SnapshotRef
    landed: Stage
    """What it was given of the history since the step before."""
    caught_up: Intake
    """With that."""
    into: Path
    """Where the state after it is to be left."""


@dataclass
class _Life:
    course: Course
    states: States
    tag: str
    start: Snapshot
    stored: set[str] = field(default_factory=set)
    store_bytes: dict[int, int] = field(default_factory=dict)
    """After each step."""
    answers: set[str] = field(default_factory=set)
    """The episodes that hold a key: right attempts, and the solutions that it was given."""

    def settling(self, step: int) -> Iterator[str]:
        """Those of them that hold this step's."""
        stop = self.course.stops[step]
        while stop.task.encounter == "again" and (earlier := stop.earlier) is not None:
            both = episode_id(self.tag, earlier), solution_id(self.tag, earlier)
            yield from filter(self.answers.__contains__, both)
            stop = self.course.stops[earlier]


class Experience:
    label: ClassVar[SourceLabel] = "experience"
    replay: ClassVar[type[Replay]] = Replay
    genuine: ClassVar[type[ByCheckpoint]] = Genuine

    def __init__(self, filling: Filling) -> None:
        assert filling.design.life
        self._filling, self._with_history = filling, filling.design.life.with_history
        self._gets_solutions = filling.design.life.feedback == "solution"
        self._replay = self.replay(filling)
        self._steps: dict[str, int] = {}
        self._lives: dict[tuple[str, int], _Life] = {}
        """By each of its tasks, and its repeat."""

    def prepare(self) -> list[Ingestion]:
        given = self._filling
        starts = list(self._starts([course.origin for course in given.courses]))
        for course, start in zip(given.courses, starts, strict=True):
            corpus, had = course.origin.corpus, course.origin.ids if start.ingestion.offered else ()
            steps = {stop.task.id: step for step, stop in enumerate(course.stops)}
            self._steps |= steps
            for repeat in range(given.design.task_set.repeats):
                folder = given.run.life_path(given.arm, corpus, course.stretch, repeat)
                states, tag = States(folder, len(steps)), tag_of(given.design, course, repeat)
                life = _Life(course, states, tag, start, set(had) - set(start.ingestion.dropped))
                self._lives |= {(task, repeat): life for task in steps}
        for record in given.run.trials():
            if record.arm == given.arm and record.correct is not None:
                self._note(record)
        distinct = {(s.ingestion.corpus, s.ingestion.checkpoint): s.ingestion for s in starts}
        return list(distinct.values()) if self._with_history or given.stores else []

    def depends_on(self, task: Task, repeat: int) -> Sequence[Slot]:
        """Nothing of its own: in a life, every arm's trial waits for the whole step before."""
        return ()

    def snapshot(self, task: Task, repeat: int) -> SnapshotRef:
        """As the life begins, which is all that preflight can see."""
        life = self._lives[task.id, repeat]
        return self._reference(life, self._steps[task.id], life.start.state, set())

    def ready(self, task: Task, repeat: int) -> Ready:
        """Called once the step before is in the journal."""
        life, step = self._lives[task.id, repeat], self._steps[task.id]
        state, intake = self._state_before(life, step), Intake()
        life.states.folder.mkdir(parents=True, exist_ok=True)
        life.states.tidy(step)
        if (landed := self._landed(life, step)).ids:
            state, intake = self._caught_up(life, step, state)
        snapshot = self._reference(life, step, state, set(landed.ids).difference(intake.dropped))
        return Ready(snapshot, landed, intake, life.states.draft())

    @contextmanager
    def keeping(self, record: TrialRecord, draft: Path) -> Iterator[None]:
        """Around the writing of its journal line. Whenever a kill comes, the last line has its state."""
        life, step = self._lives[record.task, record.repeat], self._steps[record.task]
        life.states.keep(draft, step)
        yield
        self._note(record)
        life.states.tidy(step + 1)

    def _starts(self, origins: Sequence[Stage]) -> Iterator[Snapshot]:
        given = self._filling
        if given.stores:  # They belong to one corpus and one commit.
            yield from [next(self.genuine(given).snapshots(origins[:1]))[1]] * len(origins)
        elif self._with_history:
            yield from self._replayed(origins)
        else:
            for origin in origins:
                place = {"corpus": origin.corpus, "checkpoint": origin.checkpoint}
                nothing = Ingestion(arm=given.arm, **place)
                yield Snapshot(state=cache("empty"), ingestion=nothing)

    def _replayed(self, origins: Sequence[Stage]) -> Iterator[Snapshot]:
        """A stretch's history goes on from that of the one before, so each episode is read once."""
        chains: list[list[Stage]] = []
        places, had = [], set[str]()
        for origin in origins:
            if not (chains and chains[-1][0].corpus == origin.corpus and had <= set(origin.ids)):
                chains.append([origin])
            elif new := [name for name in origin.ids if name not in had]:
                chains[-1].append(replace(origin, ids=new))
            had = set(origin.ids)
            places.append((len(chains) - 1, len(chains[-1]) - 1))
        built = [[snapshot for _, snapshot in self._replay.snapshots(chain)] for chain in chains]
        return (built[chain][stage] for chain, stage in places)

    def _landed(self, life: _Life, step: int) -> Stage:
        stage = life.course.stops[step].landed
        return stage if self._with_history else stage.only_written

    def _note(self, record: TrialRecord) -> None:
        life, step = self._lives[record.task, record.repeat], self._steps[record.task]
        assert record.life
        assert record.life.intake
        attempt, solved = episode_id(life.tag, step), life.course.stops[step].solved
        solutions = {solution_id(life.tag, number) for number in solved if self._gets_solutions}
        life.answers |= {attempt, *solutions} if record.correct else solutions
        offered = {*self._landed(life, step).ids, attempt, *solutions}
        if not self._filling.system.traits.avoids_evidence:
            offered.update((record.life.corrected or {}).values())
        life.stored |= offered.difference(record.life.intake.dropped)
        life.store_bytes[step] = record.life.intake.store_bytes

    def _state_before(self, life: _Life, step: int) -> Path:
        if not step:
            return life.start.state
        state = life.states.after(step - 1)
        if not (state.is_dir() and tree_bytes(state) == life.store_bytes[step - 1]):
            raise InputError(
                f"{state} is not as step {step - 1} left it, so this life cannot go on. Restore it "
                "from a copy, or start again with another --out."
            )
        return state

    def _caught_up(self, life: _Life, step: int, state: Path) -> tuple[Path, Intake]:
        stage = self._landed(life, step)

        def episode(name: str) -> Episode:
            with _READING:
                return stage.episode(name)

        # One earlier episode stands for all, so that declining these few is no failure.
        so_far = Ingestion(arm="", corpus="", checkpoint="", offered=1, tokens=0)
        before, folder = Snapshot(state=state, ingestion=so_far), life.states.before(step)
        made = self._replay.extended(before, replace(stage, episode=episode), folder)
        took = made.ingestion.model_dump(include={"dropped", "cut", "seconds"})
        spent = Spent.sum([made.ingestion])
        return made.state, Intake(**took, **spent._asdict(), offered=len(stage.ids))

    def _reference(self, life: _Life, step: int, state: Path, landed: set[str]) -> SnapshotRef:
        stop, given = life.course.stops[step], self._filling
        is_given = self._with_history or stop.task.sessions
        evidence = (*(stop.task.answered_by if is_given else ()), *life.settling(step))
        is_known = not (given.system.settings.plugin or (given.stores and not stop.task.sessions))
        is_stored = any(name in life.stored or name in landed for name in evidence)
        return SnapshotRef(
            state=state.absolute(),
            time=stop.landed.time,
            size=len(life.stored) + len(landed) if is_known and not given.stores else None,
            evidence=evidence,
            evidence_stored=is_stored if evidence and is_known else None,
        )


class ContainedExperience(Experience):
    replay = ContainedReplay
    genuine = ContainedGenuine
