"""Ingests a timeline once, and keeps the memory's state at each of its checkpoints."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from filelock import FileLock

from outcome_bench.base import seals
from outcome_bench.base.files import cache, write_atomically
from outcome_bench.base.progress import Advance, track
from outcome_bench.base.record import digest
from outcome_bench.base.text import clip
from outcome_bench.memory.probe import NothingKept, probe, require_empty, worth_probing
from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.session import open_memory
from outcome_bench.memory.sources.checkpoints import ByCheckpoint, Snapshot
from outcome_bench.memory.sources.protocol import Filling
from outcome_bench.memory.system import MemorySystem
from outcome_bench.records import Episode, Ingestion, SourceLabel, Spent, Stage

_ROOM_FOR_A_NOTICE = 50
SAVE_EVERY_SECONDS = 300
"""How much ingestion an interruption can cost."""

TakingIn = Callable[[MemorySystem, Stage, int, Snapshot, Path, Advance], Ingestion]
"""Adds some of a stage's episodes, from a given one on, to a snapshot, and leaves that in a folder."""


class Replay(ByCheckpoint):
    label: ClassVar[SourceLabel] = "replayed"

    def __init__(self, filling: Filling) -> None:
        super().__init__(filling)
        self.take_in: TakingIn = _take_in

    def snapshots(self, timeline: Sequence[Stage]) -> Iterator[tuple[Stage, Snapshot]]:
        return zip(timeline, replay(self.filling.system, self.filling.key, timeline), strict=True)

    def extended(self, before: Snapshot, stage: Stage, folder: Path) -> Snapshot:
        """`before` with the stage's episodes, in `folder`. They may be too few to probe for."""
        system = self.filling.system
        return _whole(folder) or _build(system, stage, before, folder, self.take_in)


def replay(
    system: MemorySystem,
    key: str,
    timeline: Sequence[Stage],
    intake: TakingIn | None = None,
    *,
    probing: bool = True,
) -> Iterator[Snapshot]:
    """A snapshot per stage. Each is built on the one before, so none has met a later episode.

    `key` stands for everything but the episodes that decides what the memory stores.
    """
    before, to_probe = None, worth_probing(timeline) if probing else set()
    for stage in timeline:
        key = digest(key, stage.checkpoint, *stage.ids, *filter(None, [stage.withheld]))
        folder = cache("snapshots") / key[:24] if system.isolated else _note_of_a_server(system)
        with FileLock(f"{folder}.lock"):
            probes = Probes(system, stage, folder)
            if probes.found_nothing:  # The same settings again: the filling may have been at fault.
                seals.discard(folder)
            saved = _whole(folder) if system.isolated else _still_held(system, stage, folder, key)
            if not saved:
                probes.forget()
            before = saved or _build(system, stage, before, folder, intake or _take_in)
            if stage.checkpoint in to_probe:
                before = probes.of(before)
        named = {"arm": system.name, "corpus": stage.corpus}
        yield before.replace(ingestion=before.ingestion.replace(**named))


def _note_of_a_server(system: MemorySystem) -> Path:
    """The first release named it by all settings, and its runs can still be resumed."""
    then, now = (
        cache("snapshots") / f"live-{n}"[:24] for n in (system.sha256, digest(system.filling))
    )
    return then if then.exists() else now


def _still_held(system: MemorySystem, stage: Stage, folder: Path, key: str) -> Snapshot | None:
    """A server that cannot be restored has one state. Our note of it must still be true."""
    saved, filled_for = _saved(folder), Path(f"{folder}.key")
    same_memory = not filled_for.exists() or filled_for.read_bytes() == key.encode()
    wanted = stage.checkpoint, len(stage.ids)
    if saved and same_memory and (saved.ingestion.checkpoint, saved.ingestion.offered) == wanted:
        with suppress(NothingKept):
            _probed(system, stage, saved)
            return saved
    require_empty(system, Opening(folder / "state", stage.time), stage)
    for outdated in (folder, Path(f"{folder}.parts")):
        seals.discard(outdated)
    write_atomically(filled_for, key)
    return None


def _whole(folder: Path) -> Snapshot | None:
    return _saved(folder) if seals.holds(folder) else None


def _saved(folder: Path) -> Snapshot | None:
    try:
        ingestion = Ingestion.model_validate_json((folder / "ingestion.json").read_bytes())
    except (OSError, ValueError):
        return None
    return Snapshot(state=folder / "state", ingestion=ingestion)


def _save(folder: Path, ingestion: Ingestion) -> Snapshot:
    write_atomically(folder / "ingestion.json", ingestion.model_dump_json())
    seals.seal(folder)
    return Snapshot(state=folder / "state", ingestion=ingestion)


def _build(
    system: MemorySystem, stage: Stage, before: Snapshot | None, folder: Path, intake: TakingIn
) -> Snapshot:
    parts = Path(f"{folder}.parts")
    parts.mkdir(exist_ok=True)
    empty = Ingestion(arm=system.name, corpus=stage.corpus, checkpoint=stage.checkpoint, tokens=0)
    start = before or Snapshot(state=parts / "nothing", ingestion=empty)
    resumed = filter(None, map(_whole, sorted(parts.glob("*[0-9]"), reverse=True)))
    current = next(resumed, start)

    def done() -> int:
        return current.ingestion.offered - start.ingestion.offered

    with track(f"Ingesting into {system.name}", len(stage.ids)) as advance:
        advance(done())
        while current is start or done() < len(stage.ids):
            part = parts / f"{time.time_ns():020}"
            part.mkdir()
            ingestion = intake(system, stage, done(), current, part / "state", advance)
            outdated, current = current, _save(part, ingestion)
            if outdated is not start:
                shutil.rmtree(outdated.state.parent)
    state = seals.move(current.state.parent, folder) / "state"
    shutil.rmtree(parts)
    return current.replace(state=state)


def _take_in(
    system: MemorySystem, stage: Stage, first: int, before: Snapshot, into: Path, advance: Advance
) -> Ingestion:
    """Carry on from episode `first` until the stage ends, or it is time to save."""
    so_far, tokens = before.ingestion, list[int | None]()
    offered, cut, dropped = 0, 0, list(so_far.dropped)
    with open_memory(system, Opening(before.state, stage.time), save_to=into) as memory:
        started = time.monotonic()
        for name in stage.ids[first:]:
            episode, was_cut = as_offered(system, stage.episode(name))
            receipt = memory.ingest(episode)
            offered, cut = offered + 1, cut + was_cut
            tokens.append(receipt.tokens)
            if not receipt.stored:
                dropped.append(name)
            advance()
            if time.monotonic() - started > SAVE_EVERY_SECONDS:
                break
        if first + offered == len(stage.ids):
            if len(dropped) == so_far.offered + offered and not so_far.genuine:
                # Or it would look like a memory that does not help.
                raise memory.failure(f"it stored none of {len(dropped)} episodes")
            tokens.append(memory.consolidate())
        return so_far.replace(
            checkpoint=stage.checkpoint,
            offered=so_far.offered + offered,
            dropped=tuple(dropped),
            cut=so_far.cut + cut,
            **Spent.sum([so_far, *map(Spent, tokens)])._asdict(),
            seconds=so_far.seconds + time.monotonic() - started,
            probed=0,
            found=None,
            health=memory.health(),
            at=datetime.now(UTC),
        )


def as_offered(system: MemorySystem, episode: Episode) -> tuple[Episode, bool]:
    """The part of an episode that the memory takes, and whether that had to be cut."""
    if system.settings.episodes == "message":
        episode = episode.replace(detail="")
    if system.settings.builtin or len(episode.text) <= system.settings.episode_characters:
        return episode, False
    room = system.settings.episode_characters - len(episode.heading) - _ROOM_FOR_A_NOTICE
    if len(episode.message) >= room:
        whole = f"{episode.message}\n{episode.detail}"
        return episode.replace(message=clip(whole, room).text, detail=""), True
    return episode.replace(detail=clip(episode.detail, room - len(episode.message)).text), True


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
            ingestion = _probed(self._system, self._stage, snapshot)
        except NothingKept:
            write_atomically(self._failure, "")
            raise
        if ingestion.probed:
            write_atomically(self._note, ingestion.model_dump_json())
        return snapshot.replace(ingestion=ingestion)


def _probed(system: MemorySystem, stage: Stage, snapshot: Snapshot) -> Ingestion:
    ingestion = snapshot.ingestion
    dropped = set(ingestion.dropped)
    stored = [name for name in stage.ids if name not in dropped]
    if system.settings.builtin or system.settings.plugin or not stored:
        return ingestion
    asked, found = probe(system, Opening(snapshot.state, stage.time), stage, stored)
    return ingestion.replace(probed=asked, found=found)
