"""Keeps a session from a memory for as long as it holds the work of a task that is still to come."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import NamedTuple

from outcome_bench.base.text import count
from outcome_bench.corpus.sessions.code import Edit, Text, edits
from outcome_bench.corpus.sessions.episodes import Said, Sessions
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.records import Stage, Task


class Ahead(NamedTuple):
    """What a task's memory must not know, though it gets the sessions up to `until`."""

    task: Task
    work: Unlanded
    until: datetime


class Embargo:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._searched = [_Session(said) for said in (*sessions.kept, *sessions.delegated)]
        self._found: dict[tuple[str, str, datetime], set[int]] = {}

    @property
    def has_sessions(self) -> bool:
        """If not, nobody need work out what is ahead."""
        return bool(self._sessions.kept)

    def sessions(self, aheads: Sequence[Ahead]) -> Sessions:
        """Each whole session is held back, since its talk explains the work that its tools did."""
        held: dict[int, list[datetime]] = defaultdict(list)
        for ahead in aheads if self._sessions.is_searched else ():
            for number in self._holders(ahead):
                held[number].append(ahead.until)
        return self._sessions.holding_back({number: max(times) for number, times in held.items()})

    def caveats(self, aheads: Sequence[Ahead]) -> Iterator[str]:
        if found := [holders for holders in map(self._holders, aheads) if holders]:
            yield (
                f"Of --transcripts, {count(len(set().union(*found)), 'session')} did the work of "
                f"{count(len(found), 'task')} before it landed, and reached no memory until then."
            )

    def gives_away(self, ahead: Ahead) -> bool:
        """Only in a run that began before sessions were searched."""
        return not self._sessions.is_searched and bool(self._holders(ahead))

    def _holders(self, ahead: Ahead) -> set[int]:
        key = ahead.work.base, ahead.work.patch, ahead.until
        if key not in self._found:
            found = set(self._search(ahead.work, ahead.until))
            self._found[key] = {each for number in found for each in self._told_by(number)}
        return self._found[key]

    def _told_by(self, number: int) -> list[int]:
        """A subagent does not always name its session, so any that was open may tell of its work."""
        if number < (kept := len(self._sessions.kept)):
            return [number]
        return [n for n in range(kept) if self._searched[n].overlaps(self._searched[number])]

    def _search(self, work: Unlanded, until: datetime) -> Iterator[int]:
        """A short line may be chance. It is not if the session names the file, or the rest is there."""
        lengths = {n: up_to for n, s in enumerate(self._searched) if (up_to := s.length(until))}
        for file in work.files:
            found = {}
            for number, length in lengths.items():
                session = self._searched[number]
                has = partial(session.text.has, parts=length)
                found[number] = lines = file.found(has)
                if any(map(file.is_long, lines)) or (
                    has(file.name) and (lines or any(map(file.is_made_by, session.edits(length))))
                ):
                    yield number
            if file.is_mostly(set().union(*found.values())):
                yield from (number for number, lines in found.items() if lines)


def session_leaks(
    aheads: Sequence[Ahead], timeline: Sequence[Stage], commits: Container[str]
) -> Iterator[str]:
    """Looks again, in the very episodes that a memory is offered."""
    texts = []
    for stage in timeline:
        real = (name for name in stage.ids if name not in commits and name not in stage.written)
        texts.append(Text(*(stage.episode(name).text for name in real)))
        for task, work, _ in aheads:
            if task.memory_checkpoint == stage.checkpoint and work.is_in(texts):
                yield (
                    f"The sessions before {task.id} hold its solution. Leave that task out, or "
                    "take them out of --transcripts."
                )


class _Session:
    def __init__(self, said: Sequence[Said]) -> None:
        self._said = said

    def length(self, until: datetime) -> int:
        """How much of it covers all that was said by then."""
        return max((at for at, said in enumerate(self._said, 1) if said.time <= until), default=0)

    def overlaps(self, other: "_Session") -> bool:
        ours, theirs = ([said.time for said in each._said] for each in (self, other))
        return min(ours) <= max(theirs) and min(theirs) <= max(ours)

    def edits(self, length: int) -> Iterator[Edit]:
        return (edit for at, edit in self._edits if at < length)

    @cached_property
    def text(self) -> Text:
        return Text(*(said.text for said in self._said))

    @cached_property
    def _edits(self) -> list[tuple[int, Edit]]:
        shown = ((at, edit) for at, said in enumerate(self._said) for edit in edits(said.text))
        return [(at, edit) for at, edit in shown if edit.gone]
