"""Checks that a memory holds what it should. An empty one would look like one that does not help."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from outcome_bench.base.text import shorten
from outcome_bench.errors import InputError
from outcome_bench.memory.protocol import MemoryFailure, Opening
from outcome_bench.memory.session import open_memory
from outcome_bench.memory.system import MemorySystem
from outcome_bench.records import Episode, Stage, episode_label

PROBES = 10
LATER_STAGES_PROBED = 3
_IN_ANY_TEXT = ("e", "the", "commit")
_HEADING = re.compile(r"(commit|session) [0-9a-f]{7} \(")


class NothingKept(MemoryFailure):
    """The memory runs, but gives nothing back."""


def worth_probing(timeline: Sequence[Stage]) -> set[str]:
    """The checkpoints of the first stage, and of the largest later ones.

    Where each task has its own checkpoint, probing them all would cost more than the trials. And
    a sound memory may well miss all of a few new episodes among many old ones.
    """
    later = [stage for stage in timeline[1:] if len(stage.ids) >= PROBES]
    largest = heapq.nlargest(LATER_STAGES_PROBED, later, key=lambda stage: len(stage.ids))
    return {stage.checkpoint for stage in (*timeline[:1], *largest)}


def probe(
    system: MemorySystem, opening: Opening, stage: Stage, stored: Sequence[str]
) -> tuple[int, int | None]:
    """How many episodes were asked for by their subject line, and how many came back.

    Finding the wrong one is poor retrieval, which is a result. Finding none at all stops the run.
    """
    queries = _subjects(stage, stored)
    with open_memory(system, opening) as memory:
        answers = [memory.push(query) for query in queries.values()]
        failure = memory.failure(
            f"it claimed to store {len(stored)} episodes, but after a restart none came back. "
            "Check that it keeps its data in {state}. If it hides ids, set shows_ids = false. "
            f"Its first answer was: {shorten(' '.join(answers[0].split()), 300) or 'empty'}"
        )
    recalled = "\n".join(answers)
    if system.settings.shows_ids:
        if any(episode_label(name) in recalled for name in stored):
            found = zip(queries, answers, strict=True)
            return len(queries), sum(episode_label(name) in answer for name, answer in found)
    elif recalled.strip() and (
        not system.isolated
        or _gist(answers) != _ask(system, _emptied(opening), list(queries.values()))[0]
    ):
        return len(queries), None
    raise NothingKept(str(failure))


def probe_genuine(system: MemorySystem, opening: Opening, stage: Stage) -> dict[str, Any]:
    """The health of a user's own store, which must answer otherwise than an empty one."""
    queries = [*_IN_ANY_TEXT, *_subjects(stage, stage.ids).values()]
    found = _ask(system, opening, queries)
    if found == _ask(system, _emptied(opening), queries):
        raise InputError(
            f"With this --store, {system.name} answers as if it were empty. Check that its files are "
            "where the memory looks in {state}, which store_paths in its arm file can say."
        )
    return found[1]


def require_empty(system: MemorySystem, opening: Opening, stage: Stage) -> None:
    """A store that cannot be restored may hold an earlier run's episodes, even later ones."""
    with open_memory(system, opening) as memory:
        if any(
            _HEADING.search(memory.push(query)) for query in _subjects(stage, stage.ids).values()
        ):
            raise InputError(
                f"{system.name} holds episodes already. Empty it, or give its arm file a [store] table."
            )


def require_kept_in_state(
    system: MemorySystem, opening: Opening, episode: Episode, query: str
) -> None:
    """With an empty state, it must not know an episode that it took in with another."""
    with open_memory(system, _emptied(opening)) as memory:
        answer = memory.push(query)
    if episode_label(episode.id) in answer or episode.subject in answer:
        raise InputError(
            f"{system.name} keeps what it learns outside its state folder, so each of its lives would "
            "see the answers of the others. Keep its data in {state}, or give its arm file a "
            "[store] table."
        )


def _subjects(stage: Stage, names: Sequence[str]) -> dict[str, str]:
    chosen = names[:: -max(1, len(names) // PROBES)][:PROBES]
    return {name: stage.episode(name).subject[:200] or name for name in chosen}


def _emptied(opening: Opening) -> Opening:
    return replace(opening, state=opening.state.with_name("nothing"))


def _ask(
    system: MemorySystem, opening: Opening, queries: Sequence[str]
) -> tuple[list[str], dict[str, Any]]:
    with open_memory(system, opening) as memory:
        return _gist([memory.push(query) for query in queries]), memory.health()


def _gist(answers: Sequence[str]) -> list[str]:
    """Without numbers, which may be clock readings."""
    return [re.sub(r"\d+", "", answer) for answer in answers]
