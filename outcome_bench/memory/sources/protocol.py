"""What the runner needs from whatever fills a memory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

from pydantic import JsonValue

from outcome_bench.base.record import Record
from outcome_bench.memory.system import MemorySystem
from outcome_bench.records import Design, Episode, Ingestion, Slot, SourceLabel, Spent, Stage, Task
from outcome_bench.store.run_dir import RunDir


class SnapshotRef(Record):
    """The snapshot that one trial's memory starts from."""

    state: Path
    time: datetime
    size: int | None
    evidence_stored: bool | None
    evidence: tuple[str, ...] | None = None
    """The episodes that would settle the task, where those are not its own evidence."""
    declined: tuple[str, ...] = ()
    """Those of the task's own that the memory did not take in."""


class Stop(NamedTuple):
    """One step of the lives on a stretch."""

    task: Task
    landed: Stage
    """The history since the step before."""
    earlier: int | None
    """The step at which its subject last came up."""
    solved: tuple[int, ...]
    """The steps whose solutions lie in the past from the next step on."""


class Course(NamedTuple):
    """The way that every life on one stretch takes."""

    origin: Stage
    """The history up to where they start: a store's commit, or else the first task."""
    stops: Sequence[Stop]
    stretch: int | None
    end: str
    """The first commit whose past has all that its lives were asked, and every solution."""


class TakenIn(NamedTuple):
    spent: Spent
    dropped: Collection[str] = ()


class Workshop(Protocol):
    """Runs one plugin in its agent's container. Each job starts from `state`, and makes `into`."""

    @property
    def may_spend(self) -> bool: ...

    @property
    def identity(self) -> Sequence[JsonValue]:
        """What decides what a model stores there: the agent, that model, and its limits."""

    def postpone(self, characters: int, sessions: int) -> None:
        """Note work that has to wait until it may spend."""

    def ingest(self, episodes: Sequence[Episode], state: Path, into: Path) -> TakenIn:
        """By the plugin's own command."""

    def read(self, episodes: Sequence[Episode], state: Path, into: Path) -> TakenIn:
        """In a session of the agent, with the plugin on."""

    def adopt(self, corpus: str, state: Path, into: Path) -> None: ...


@dataclass(frozen=True)
class Filling:
    """All that a source is given to fill one arm's memory."""

    arm: str
    system: MemorySystem
    key: str
    """Stands for everything but the episodes that decides what the memory stores."""
    tasks: Sequence[Task]
    timelines: Sequence[Sequence[Stage]]
    stores: Mapping[str, str]
    """Where the user's own store is, by the commit that it was current at."""
    design: Design
    run: RunDir
    workshop: Workshop | None = None
    """For a memory that runs in a container."""
    courses: Sequence[Course] = ()
    """If the run has lives."""


class MemorySource(Protocol):
    label: ClassVar[SourceLabel]
    """What a report calls a memory that was filled so."""

    def __init__(self, filling: Filling) -> None: ...

    def prepare(self) -> Sequence[Ingestion]:
        """Build what no trial is needed for, and say what that took."""

    def depends_on(self, task: Task, repeat: int) -> Sequence[Slot]:
        """The trials that must be scored before this one's snapshot can be made."""

    def snapshot(self, task: Task, repeat: int) -> SnapshotRef:
        """Called after `prepare`, once those trials are in the journal."""
