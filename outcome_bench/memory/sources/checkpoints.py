"""A source with one snapshot for each checkpoint, which all its trials share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from outcome_bench.base.record import Record
from outcome_bench.memory.sources.protocol import Filling, SnapshotRef
from outcome_bench.records import Ingestion, Slot, Stage, Task


class Snapshot(Record):
    state: Path
    ingestion: Ingestion


class ByCheckpoint(ABC):
    def __init__(self, filling: Filling) -> None:
        self.filling = filling
        self._of_task: dict[str, SnapshotRef] = {}

    @abstractmethod
    def snapshots(self, timeline: Sequence[Stage]) -> Iterator[tuple[Stage, Snapshot]]: ...

    def prepare(self) -> list[Ingestion]:
        asked, ingestions = defaultdict(list), {}
        for task in self.filling.tasks:
            asked[task.corpus, task.heard_until].append(task)
        for timeline in self.filling.timelines:
            offered: set[str] = set()
            for stage, snapshot in self.snapshots(timeline):
                offered.update(stage.ids)
                ingestions[stage.corpus, stage.checkpoint] = snapshot.ingestion
                for task in asked[stage.corpus, stage.checkpoint]:
                    self._of_task[task.id] = _reference(snapshot, stage, task, offered)
        return list(ingestions.values())

    def depends_on(self, task: Task, repeat: int) -> Sequence[Slot]:
        return ()

    def snapshot(self, task: Task, repeat: int) -> SnapshotRef:
        return self._of_task[task.id]


def _reference(snapshot: Snapshot, stage: Stage, task: Task, offered: set[str]) -> SnapshotRef:
    ingestion = snapshot.ingestion
    stored = any(name in offered and name not in ingestion.dropped for name in task.answered_by)
    known = ingestion.sessions is None and bool(task.sessions or not ingestion.genuine)
    return SnapshotRef(
        state=snapshot.state.absolute(),
        time=stage.time,
        size=ingestion.stored if known and not ingestion.genuine else None,
        evidence_stored=stored if task.evidence and known else None,
        declined=tuple(n for n in task.evidence if n not in offered or n in ingestion.dropped),
    )
