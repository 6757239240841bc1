"""What a snapshot gave back when it was probed, kept for each way of asking it."""

import shutil
from contextlib import suppress
from pathlib import Path

from outcome_bench.base.files import write_atomically
from outcome_bench.memory.probe import NothingKept, probe
from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.sources.checkpoints import Snapshot
from outcome_bench.memory.system import MemorySystem
from outcome_bench.records.episodes import Stage
from outcome_bench.records.filling import Ingestion


class Probes:
    """Memories that differ only in how they search share a snapshot, and each probes it once."""

    def __init__(self, system: MemorySystem, stage: Stage, snapshot: Path) -> None:
        self._system, self._stage = system, stage
        self._folder = Path(f"{snapshot}.probes")
        self._note = self._folder / f"{system.sha256[:16]}.json"
        self._failure = self._note.with_suffix(".failed")

    @property
    def found_nothing(self) -> bool:
        return self._failure.exists()

    def forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def of(self, snapshot: Snapshot) -> Snapshot:
        with suppress(OSError, ValueError):
            noted = Ingestion.model_validate_json(self._note.read_bytes())
            counts = noted.model_dump(include={"probed", "found"})
            return snapshot.replace(ingestion=snapshot.ingestion.replace(**counts))
        try:
            ingestion = probed(self._system, self._stage, snapshot)
        except NothingKept:
            write_atomically(self._failure, "")
            raise
        if ingestion.probed:
            write_atomically(self._note, ingestion.model_dump_json())
        return snapshot.replace(ingestion=ingestion)


def probed(system: MemorySystem, stage: Stage, snapshot: Snapshot) -> Ingestion:
    ingestion = snapshot.ingestion
    dropped = set(ingestion.dropped)
    stored = [name for name in stage.ids if name not in dropped]
    if system.settings.builtin or system.settings.plugin or not stored:
        return ingestion
    asked, found = probe(system, Opening(snapshot.state, stage.time), stage, stored)
    return ingestion.replace(probed=asked, found=found)
