"""Brings earlier subjects back at later checkpoints, with the keys that history gives them there."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from outcome_bench.base.record import digest
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import Task
from outcome_bench.suites.questions.families import family_named
from outcome_bench.suites.tasks.clusters import clustered

Pair = tuple[Task, Task]


class Revisits:
    def __init__(
        self, corpora: Mapping[str, Sources], checkpoints: Mapping[str, Sequence[str]], seed: int
    ) -> None:
        """`checkpoints` are each corpus's, oldest first. No task is asked before its first."""
        self._checkpoints, self._seed = checkpoints, seed
        self._past: Callable[[str, str], Past] = functools.lru_cache(16)(
            lambda corpus, commit: Past(corpora[corpus], commit)
        )

    def among(
        self, pool: Sequence[Task], changes: Sequence[Task], pairs: int, start: str | None
    ) -> list[Task]:
        """As many tasks as `pool` has, with up to `pairs` subjects twice.

        Changed keys are rare, so up to half of the pairs are looked for among `changes`: tasks
        whose keys have replaced older ones.
        """
        changed = filter(None, (self._before_its_change(task, start) for task in changes))
        again = filter(None, map(self._later, pool))
        found: dict[tuple[str, str], Pair] = {}
        for source, most in ((changed, (pairs + 1) // 2), (again, pairs), (changed, pairs)):
            while len(found) < most and (pair := next(source, None)):
                found.setdefault((pair[0].corpus, pair[0].subject.name), pair)
        once = (task for task in pool if (task.corpus, task.subject.name) not in found)
        tasks = [*chain.from_iterable(found.values()), *once][: len(pool)]
        return sorted(clustered(tasks), key=lambda task: digest(self._seed, task.id))

    def _before_its_change(self, task: Task, start: str | None) -> Pair | None:
        graph, commit = self._past(task.corpus, task.checkpoint).graph, task.key.get("commit")
        if not (task.superseded and isinstance(commit, str)):
            return None
        just_before = graph[graph.landing(commit)].parents[0]
        if start and not graph.is_ancestor(start, just_before):
            return None
        shared = [
            c
            for c in self._checkpoints[task.corpus]
            if c in graph and graph.is_ancestor(c, just_before)
        ]
        firsts = self._at(task, [*shared[-1:], just_before])
        return next(((first, task) for first in firsts if first.key != task.key), None)

    def _later(self, task: Task) -> Pair | None:
        # Under other rules than its own, the same subject would seem to have a new key.
        if not task.proven or family_named(task.family).revised_since(task):
            return None
        later = [
            commit
            for commit in self._checkpoints[task.corpus]
            if commit != task.checkpoint
            and task.checkpoint in self._past(task.corpus, commit).graph
        ]
        later.sort(key=lambda commit: digest(self._seed, task.id, commit))
        return next(((task, back) for back in self._at(task, later)), None)

    def _at(self, task: Task, checkpoints: Sequence[str]) -> Iterator[Task]:
        family = family_named(task.family)
        for past in (self._past(task.corpus, commit) for commit in checkpoints):
            with suppress(Skip):
                derived = family.task(past, task.subject)
                if not family.objection(past, derived):
                    yield derived
