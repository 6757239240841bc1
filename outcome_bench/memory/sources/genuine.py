"""Starts a memory from a copy of a store that real use has filled. The original is only read."""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from outcome_bench.base.files import built_once, scratch, tree_sha256
from outcome_bench.base.record import digest
from outcome_bench.errors import InputError
from outcome_bench.memory import recall
from outcome_bench.memory.launch import Launch
from outcome_bench.memory.probe import probe_genuine
from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.sources.checkpoints import ByCheckpoint, Snapshot
from outcome_bench.memory.sources.replay import Replay
from outcome_bench.memory.system import MemorySystem
from outcome_bench.records import Ingestion, SourceLabel, Stage
from outcome_bench.store.run_dir import RunDir

log = logging.getLogger(__name__)


class Genuine(ByCheckpoint):
    label: ClassVar[SourceLabel] = "genuine"
    replay: ClassVar[type[Replay]] = Replay

    def snapshots(self, timeline: Sequence[Stage]) -> Iterator[tuple[Stage, Snapshot]]:
        """The copy is given the sessions that were written for the tasks, and nothing else."""
        given, snapshot, heard = self.filling, None, list[str]()
        for stage in timeline:
            if stage.checkpoint in given.stores:
                folder = given.run.store_copy(given.design, given.arm, stage.checkpoint)
                snapshot, heard = self._copied(stage, folder), []
            elif not snapshot or stage.ids != stage.only_written.ids:
                continue  # Only a replayed memory passes through here.
            if (sessions := stage.only_written).ids:
                heard += sessions.ids
                key = digest(given.key, snapshot.ingestion.genuine, *heard)[:12]
                snapshot = self.told(snapshot, sessions, folder.with_name(f"{folder.name}-{key}"))
            ingestion = snapshot.ingestion.replace(checkpoint=stage.checkpoint)
            yield stage, snapshot.replace(ingestion=ingestion)

    def told(self, before: Snapshot, sessions: Stage, folder: Path) -> Snapshot:
        if not before.ingestion.offered:  # What it spent on its own past is not this run's.
            before = before.replace(ingestion=before.ingestion.replace(tokens=0))
        return self.replay(self.filling).extended(before, sessions, folder.absolute())

    def _copied(self, stage: Stage, folder: Path) -> Snapshot:
        given = self.filling
        if folder.exists():
            log.info(
                "%s continues from the copy of its store that this run made.", given.system.name
            )
        with _given_up_if_unusable(folder, given.run):
            copy = copy_of(given.system, given.stores[stage.checkpoint], folder)
            state, health = self.adopted(stage, copy)
        ingestion = Ingestion(
            arm=given.arm,
            corpus=stage.corpus,
            checkpoint=stage.checkpoint,
            health=health,
            at=datetime.fromtimestamp(copy.stat().st_mtime, UTC),
            genuine=tree_sha256(copy),
        )
        return Snapshot(state=state, ingestion=ingestion)

    def adopted(self, stage: Stage, copy: Path) -> tuple[Path, dict[str, Any]]:
        """The state that trials start from, and its health."""
        return copy, probe_genuine(self.filling.system, Opening(copy, stage.time), stage)


@contextmanager
def _given_up_if_unusable(copy: Path, run: RunDir) -> Iterator[None]:
    """Or a mended store would never be copied. An older copy may be all that is left of its day."""
    is_new = not copy.exists()
    try:
        yield
    except InputError:
        if is_new:
            shutil.rmtree(copy, ignore_errors=True)
        elif not run.trials():
            run.set_aside(copy)
        raise


def check_store(system: MemorySystem, source: str) -> None:
    settings = system.settings
    is_of_a_life = system.traits.can_live and Path(source, recall.FILE).is_file()
    if (settings.builtin and not is_of_a_life) or not system.isolated:
        raise InputError(
            f"{system.name} has no store of its own to start from. Leave out its --store."
        )
    if not settings.relocatable:
        raise InputError(
            f"{system.name} is not relocatable: a copy would write into your original. "
            "Replay history instead."
        )
    if not (settings.store and settings.store.adopt) and not Path(source).exists():
        raise InputError(f"Found no store at {source}. Give --store {system.name}=PATH@COMMIT.")


def copy_of(system: MemorySystem, source: str, folder: Path) -> Path:
    """It is made once and stays in `folder`, because a store in use keeps changing."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    return built_once(folder.absolute(), lambda draft: _copy(system, source, draft))


def _copy(system: MemorySystem, source: str, state: Path) -> None:
    if system.settings.store and system.settings.store.adopt and not Path(source).is_dir():
        with scratch("store") as home:
            Launch(system, state, home).run(system.settings.store.adopt, source=source)
        return
    files = _files(system, Path(source))
    if not any(path.stat().st_size for path in files):
        wanted = ", ".join(system.settings.store_paths) or "any file"
        raise InputError(f"{source} holds no store of {system.name}: it lacks {wanted}.")
    before = [path.stat().st_mtime_ns for path in files]
    for path, name in files.items():
        (state / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, state / name)  # Follows links, so no write can lead back through one.
    if before != [path.stat().st_mtime_ns for path in files]:
        raise InputError(
            f"{source} changed while it was being copied. Stop {system.name}, then try again."
        )


def _files(system: MemorySystem, source: Path) -> dict[Path, Path]:
    """Each file of the store, and its place in the state folder."""
    wanted = system.settings.store_paths
    if source.is_file():
        name = wanted[0] if wanted else source.name
        # SQLite keeps its newest writes beside the database.
        pairs = ((Path(f"{source}{end}"), Path(f"{name}{end}")) for end in ("", "-wal", "-journal"))
        return {path: place for path, place in pairs if path.is_file()}
    files: dict[Path, Path] = {}
    roots = [source / name for name in wanted] or [source]
    roots += [Path(f"{root}{end}") for root in roots for end in ("-wal", "-journal")]
    for root in roots:
        below = [
            Path(top, name) for top, _, names in os.walk(root, followlinks=True) for name in names
        ]
        files |= {
            path: path.relative_to(source)
            for path in [root, *below]
            if path.is_file() and path.is_relative_to(source)
        }
    return files
