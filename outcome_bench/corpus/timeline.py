"""What a memory is offered up to each checkpoint: commits and sessions, in order of time."""

import functools
import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from outcome_bench.corpus.history.graph import Commit, Graph
from outcome_bench.corpus.sessions import Sessions
from outcome_bench.corpus.sources import Sources
from outcome_bench.records.episodes import Episode, Stage
from outcome_bench.suites.repositories.courses import Span


@dataclass(frozen=True)
class Timeline:
    sources: Sources
    sessions: Sessions
    commit_episode: Callable[[str], Episode]
    session_episode: Callable[[Episode], Episode]
    cut_at: Callable[[Commit], datetime]
    """The last moment whose sessions belong to a checkpoint's past."""
    withheld: str | None
    """Names what is taken out of the episodes, if anything is."""

    def chains(self, checkpoints: set[str]) -> Iterator[list[Stage]]:
        """In each, a stage has what the stages before it lack."""
        return (list(self._stages(line)) for line in _lines(self.sources, checkpoints))

    def of_span(self, span: Span) -> Stage:
        commits = self.sources.repository.commits
        talk = {each.id: each for each in self.sessions.episodes(span.after, span.until)}

        def episode(name: str) -> Episode:
            return self.session_episode(talk[name]) if name in talk else self.commit_episode(name)

        # Merging keeps each side's own order, so commits stay in ancestry even where dates disagree.
        said = [(each.time, each.id) for each in talk.values()]
        landed = [(commits[name].time, name) for name in span.commits]
        ids = [name for _, name in heapq.merge(said, landed, key=lambda pair: pair[0])]
        corpus, time = self.sources.corpus.name, commits[span.checkpoint].time
        return Stage(corpus, span.checkpoint, time, ids, episode, self.withheld)

    def _stages(self, line: list[Graph]) -> Iterator[Stage]:
        # A checkpoint may be dated after the next one, whose memory must not hold its future.
        cuts = list(accumulate((self.cut_at(past[past.tip]) for past in reversed(line)), min))[::-1]
        before: Graph | tuple[()] = ()
        for past, after, cut in zip(line, [None, *cuts], cuts, strict=False):
            commits = [name for name in past.order if name not in before]
            yield self.of_span(Span(past.tip, commits, after, cut))
            before = past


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
