"""Fills a plugin's state, which only its own programs in a container can do."""

import logging
import shutil
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from outcome_bench.base.files import cache, tree_bytes, tree_sha256
from outcome_bench.base.progress import Advance
from outcome_bench.base.record import digest
from outcome_bench.base.seals import kept_whole
from outcome_bench.errors import InputError, Stopped
from outcome_bench.memory.plugins import archives
from outcome_bench.memory.plugins.parts import plugin_of
from outcome_bench.memory.protocol import MemoryFailure
from outcome_bench.memory.sources.checkpoints import Snapshot
from outcome_bench.memory.sources.genuine import Genuine
from outcome_bench.memory.sources.protocol import Filling
from outcome_bench.memory.sources.replay import Replay, as_offered, replay
from outcome_bench.memory.system import MemorySystem
from outcome_bench.records import Episode, Ingestion, Spent, Stage

log = logging.getLogger(__name__)

SESSION_CHARACTERS = 30_000
"""Of episodes, in one session of the agent."""
COMMAND_EPISODES, COMMAND_CHARACTERS = 500, 20_000_000
"""For one run of an `ingest` command."""


class _Unpaid(Exception):
    """Filling would cost money, and no cap has been confirmed."""


class ContainedReplay(Replay):
    def __init__(self, filling: Filling) -> None:
        super().__init__(filling)
        assert filling.workshop
        self._shop, self._plugin = filling.workshop, plugin_of(filling.system)
        self.take_in = self._in_a_container

    def snapshots(self, timeline: Sequence[Stage]) -> Iterator[tuple[Stage, Snapshot]]:
        system, made = self.filling.system, 0
        try:
            for snapshot in replay(system, self._key(), timeline, self.take_in):
                yield timeline[made], snapshot
                made += 1
        except _Unpaid:
            for stage in timeline[made:]:
                self.postpone(stage)
                place = {"corpus": stage.corpus, "checkpoint": stage.checkpoint}
                ingestion = Ingestion(arm=system.name, sessions=0, **place)
                yield stage, Snapshot(state=cache("empty"), ingestion=ingestion)

    def postpone(self, stage: Stage) -> None:
        sizes = [len(episode.text) for episode, _ in self._offered(stage, 0)]
        self._shop.postpone(sum(sizes), sessions_for(sizes))

    def _key(self) -> str:
        if self._plugin.ingest_is_free:
            return self.filling.key
        return digest(self.filling.key, *self._shop.identity)

    def _offered(self, stage: Stage, first: int) -> Iterator[tuple[Episode, bool]]:
        system = self.filling.system
        if not self._plugin.ingest:
            room = min(system.settings.episode_characters, SESSION_CHARACTERS)
            system = system.replace(settings=system.settings.replace(episode_characters=room))
        return (as_offered(system, stage.episode(name)) for name in stage.ids[first:])

    def _batch(self, stage: Stage, first: int) -> list[tuple[Episode, bool]]:
        batch: list[tuple[Episode, bool]] = []
        room = COMMAND_CHARACTERS if self._plugin.ingest else SESSION_CHARACTERS
        for episode, cut in self._offered(stage, first):
            room -= len(episode.text)
            if batch and (room < 0 or len(batch) == COMMAND_EPISODES):
                break
            batch.append((episode, cut))
        return batch

    def _in_a_container(
        self,
        system: MemorySystem,
        stage: Stage,
        first: int,
        so_far: Snapshot,
        into: Path,
        advance: Advance,
    ) -> Ingestion:
        before, started = so_far.ingestion.replace(checkpoint=stage.checkpoint), time.monotonic()
        if not (batch := self._batch(stage, first)):
            shutil.copytree(so_far.state if so_far.state.exists() else cache("empty"), into)
            return before
        if not (self._plugin.ingest_is_free or self._shop.may_spend):
            raise _Unpaid
        episodes = [episode for episode, _ in batch]
        work = self._shop.ingest if self._plugin.ingest else self._shop.read
        spent, dropped = work(episodes, so_far.state, into)
        advance(len(batch))
        ingestion = before.replace(
            offered=before.offered + len(batch),
            dropped=(*before.dropped, *(each.id for each in episodes if each.id in dropped)),
            cut=before.cut + sum(cut for _, cut in batch),
            **Spent.sum([before, spent])._asdict(),
            seconds=before.seconds + time.monotonic() - started,
            sessions=None if self._plugin.ingest else (before.sessions or 0) + 1,
            health={"bytes": tree_bytes(into)},
            at=datetime.now(UTC),
        )
        if first + len(batch) == len(stage.ids) and not (ingestion.stored and tree_bytes(into)):
            _report_empty(system, ingestion)
        return ingestion


def sessions_for(sizes: Sequence[int]) -> int:
    """How many it takes to read episodes of these sizes, none of them in parts."""
    sessions = room = 0
    for size in sizes:
        if size > room:
            sessions, room = sessions + 1, SESSION_CHARACTERS
        room -= size
    return sessions


class ContainedGenuine(Genuine):
    replay = ContainedReplay

    def told(self, before: Snapshot, sessions: Stage, folder: Path) -> Snapshot:
        try:
            return super().told(before, sessions, folder)
        except _Unpaid:
            ContainedReplay(self.filling).postpone(sessions)
            return before.replace(ingestion=before.ingestion.replace(sessions=0))

    def adopted(self, stage: Stage, copy: Path) -> tuple[Path, dict[str, Any]]:
        """The run's copy stays as the user's store was, as its hash is part of the run's identity."""
        given, shop, state = self.filling, self.filling.workshop, copy
        assert shop
        try:
            archives.files_below(copy, "")
            if plugin_of(given.system).adopt:
                folder = copy.with_name(f"{copy.name}-{digest(given.key, tree_sha256(copy))[:12]}")
                kept_whole(folder, lambda draft: shop.adopt(stage.corpus, copy, draft / "state"))
                state = folder / "state"
        except (Stopped, archives.NotMoved) as problem:
            source = given.stores[stage.checkpoint]
            raise InputError(f"The store {source} cannot be used: {problem}") from None
        return state, {"bytes": tree_bytes(state)}


def _report_empty(system: MemorySystem, ingestion: Ingestion) -> None:
    """An agent may find nothing worth keeping. A command that was told to store has failed."""
    if ingestion.sessions is None:
        raise MemoryFailure(
            f"{system.name}: it stored none of {ingestion.offered} episodes. Check that `ingest` "
            "writes into the folder that `state` names."
        )
    log.warning(
        "%s kept nothing of the %d episodes that the agent read, so it starts empty at %s.",
        *(system.name, ingestion.offered, ingestion.checkpoint[:7]),
    )
