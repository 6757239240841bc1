"""What a memory is offered up to each checkpoint: commits and sessions, in order of time."""

import functools
import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.history.graph import Graph
from outcome_bench.corpus.sessions import written
from outcome_bench.corpus.sessions.embargo import Ahead, Embargo, session_leaks
from outcome_bench.corpus.sessions.episodes import Sessions
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import Episode, Stage, Task, WrittenSession


class Span(NamedTuple):
    """A part of history, up to a checkpoint."""

    checkpoint: str
    commits: list[str]
    after: datetime | None
    until: datetime


class Timelines:
    """Those of a run. A session that holds the work of one of its tasks is held back."""

    def __init__(
        self, withheld: Mapping[str, Withheld], sessions: Sessions, chronology: Chronology
    ) -> None:
        self._withheld, self._chronology = withheld, chronology
        self.embargo = Embargo(sessions)

    def of(self, tasks: Sequence[Task]) -> Iterator[list[Stage]]:
        for corpus in self._withheld:
            timeline, hearing = self.in_corpus(corpus, tasks), defaultdict[str, set[str]](set)
            for task in (task for task in tasks if task.corpus == corpus):
                hearing[task.memory_checkpoint] |= {task.heard_until} - {task.memory_checkpoint}
            yield from timeline.chains({stop for stop, later in hearing.items() if not later})
            for stop in filter(hearing.get, hearing):
                yield from timeline.chains_of_sessions(stop, hearing[stop])

    def in_corpus(self, corpus: str, tasks: Sequence[Task]) -> "Timeline":
        sessions = self.embargo.sessions(self._aheads(tasks))
        by_rule = written.of_tasks(task for task in tasks if task.corpus == corpus)
        return Timeline(self._withheld[corpus], sessions, self._chronology, by_rule)

    def gives_away(self, task: Task) -> bool:
        return any(map(self.embargo.gives_away, self._aheads([task])))

    def leaks(self, tasks: Sequence[Task]) -> Iterator[str]:
        if aheads := self._aheads(tasks):
            for stages in self.of(tasks):
                commits = self._withheld[stages[0].corpus].sources.repository.commits
                yield from session_leaks(aheads, stages, commits)

    def caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        return self.embargo.caveats(self._aheads(tasks))

    def _aheads(self, tasks: Sequence[Task]) -> list[Ahead]:
        aheads = []
        for task in tasks if self.embargo.has_sessions else ():
            repository = self._withheld[task.corpus].sources.repository
            if work := self._chronology.unlanded(task, repository):
                cut = self._chronology.cut_at(repository.commits[task.memory_checkpoint])
                aheads.append(Ahead(task, work, cut))
        return aheads


@dataclass(frozen=True)
class Timeline:
    """That of one corpus."""

    withheld: Withheld
    sessions: Sessions = field(default_factory=Sessions)
    chronology: Chronology = field(default_factory=Chronology)
    written: Sequence[WrittenSession] = ()

    def chains(self, checkpoints: set[str]) -> Iterator[list[Stage]]:
        """In each, a stage has what the stages before it lack."""
        return (list(self._stages(line)) for line in _lines(self.withheld.sources, checkpoints))

    def chains_of_sessions(self, stop: str, checkpoints: set[str]) -> Iterator[list[Stage]]:
        """The same, for a memory that stopped at `stop`. From there on it gets only written sessions."""
        sources = self.withheld.sources
        for line in _lines(sources, checkpoints):
            asked = (past for past in line if past.tip in checkpoints)
            first, *later = self._stages([sources.repository.graph(stop), *asked])
            yield [first, *(stage.only_written for stage in later)]

    def of_span(self, span: Span, due: Sequence[WrittenSession] = ()) -> Stage:
        """Each session that is `due` comes before its commit or, if that is not here, first."""
        withheld, commits = self.withheld, self.withheld.sources.repository.commits
        talk = {each.id: each for each in self.sessions.episodes(span.after, span.until)}
        by_rule = {each.id: each for each in due}

        def episode(name: str) -> Episode:
            if name in by_rule:
                return by_rule[name].episode
            return withheld.from_session(talk[name]) if name in talk else withheld.episode(name)

        # Merging keeps each side's own order, so commits stay in ancestry even where dates disagree.
        said = [(each.time, each.id) for each in talk.values()]
        landed = [(commits[name].time, name) for name in span.commits]
        ids = [name for _, name in heapq.merge(said, landed, key=lambda pair: pair[0])]
        corpus, time = withheld.sources.corpus.name, commits[span.checkpoint].time
        ids = _among(ids, due)
        return Stage(corpus, span.checkpoint, time, ids, episode, withheld.key, by_rule.keys())

    def _stages(self, line: list[Graph]) -> Iterator[Stage]:
        # A checkpoint may be dated after the next one, whose memory must not hold its future.
        times = (self.chronology.cut_at(past[past.tip]) for past in reversed(line))
        cuts = list(accumulate(times, min))[::-1]
        before: Graph | tuple[()] = ()
        for past, after, cut in zip(line, [None, *cuts], cuts, strict=False):
            commits = [name for name in past.order if name not in before]
            due = [s for s in self.written if s.before in past and s.before not in before]
            yield self.of_span(Span(past.tip, commits, after, cut), due)
            before = past


def _among(ids: Sequence[str], sessions: Sequence[WrittenSession]) -> list[str]:
    ahead_of = defaultdict(list)
    for session in sessions:
        ahead_of[session.before].append(session.id)
    placed = [each for name in ids for each in (*ahead_of.pop(name, ()), name)]
    return [*(each.id for each in sessions if each.before in ahead_of), *placed]


def _lines(sources: Sources, checkpoints: set[str]) -> Iterator[list[Graph]]:
    """Checkpoints in chains, each an ancestor of the next.

    One on a branch shares the chain of the first-parent line up to where the branch left it, so
    that the snapshots of that part are built once.
    """
    graph = functools.cache(sources.repository.graph)
    line = graph(sources.corpus.commit).line
    branches = sorted(checkpoints - set(line))
    forks = {name: next((c for c in reversed(line) if c in graph(name)), None) for name in branches}
    trunk = [graph(commit) for commit in line if commit in checkpoints or commit in forks.values()]
    if checkpoints.intersection(line):
        yield trunk[: max(i for i, past in enumerate(trunk) if past.tip in checkpoints) + 1]
    for name in branches:
        yield [*(past for past in trunk if past.tip in graph(name)), graph(name)]
