"""What a task family is, and how it draws its questions."""

import json
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import chain, repeat
from typing import Any, ClassVar, TypeVar

from pydantic import JsonValue

from outcome_bench.base.processes.forerunner import Forerunner
from outcome_bench.base.record import digest
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records import FIRST_RULES, RULES, AnswerField, Subject, Task
from outcome_bench.suites.scoring.typed_fields import gives_away
from outcome_bench.suites.tasks.clusters import links

WHOLE = "everything"
"""Among the parts that are `revised`: the task cannot be derived at all."""
T = TypeVar("T")
_AHEAD = range(4, 16)
"""How many subjects the second prover is given early: one more for each that was needed."""
_Examined = tuple[Task | None, str | None]
"""The task if its key is proven, and why it is not to be asked, if it is not."""


@dataclass(frozen=True)
class Finding:
    """A question with its proven key, as a family derives it."""

    question: str
    fields: tuple[AnswerField, ...]
    key: dict[str, JsonValue]
    evidence: tuple[str, ...]
    proof: tuple[str, ...]
    variant: str | None = None
    superseded: dict[str, tuple[JsonValue, ...]] = field(default_factory=dict)
    remembered_at: str | None = None


class Family(ABC):
    """One kind of question. A package adds its own by an `outcome_bench.families` entry point."""

    name: ClassVar[str]
    chooses_checkpoints: ClassVar[bool] = False
    """If so, `draw` is called once, on the whole history."""
    needs_suite: ClassVar[str | None] = None
    """The suite that runs its tasks, if the plain questions' does not."""
    is_lookup: ClassVar[bool] = False
    """Whether its question quotes a name, so that one search of history answers it."""
    revised: ClassVar[Mapping[int, Collection[str]]] = {}
    """By each earlier version of the rules, the parts of a task that `derive` no longer gives so.

    `verify` says that it could not check them, and checks the rest.
    """

    @abstractmethod
    def subjects(self, past: Past) -> Iterable[Subject]:
        """What might be asked about. It is fine to propose what `derive` then skips."""

    @abstractmethod
    def derive(self, past: Past, subject: Subject) -> Finding:
        """Work out and prove the key, or raise Skip. `verify` calls this too."""

    def objection(self, past: Past, task: Task) -> str | None:
        """Why a task with a proven key is still unfair to ask, if it is.

        Only new samples heed this, so a stricter rule does not fail `verify` on stored tasks.
        """
        return None

    def draw(self, past: Past, draw: "Draw") -> Iterator[tuple[Task, ...]]:
        """Tasks in the order in which a sample takes them. A tuple is taken whole or not at all."""
        return draw.proven(past, draw.shuffled(self.subjects(past)))

    def revised_since(self, task: Task) -> Collection[str]:
        return self.revised.get(task.rules or FIRST_RULES, ())

    def task_id(self, checkpoint: str, subject: Subject) -> str:
        return f"{self.name}-{digest(checkpoint, subject.model_dump())[:10]}"

    def task(self, past: Past, subject: Subject) -> Task:
        found = self.derive(past, subject)
        corpus, now = past.sources.corpus.name, past.graph[past.checkpoint].time
        decided = found.key.get("commit")
        age = (now - past.graph[decided].time).total_seconds() if isinstance(decided, str) else None
        name = self.task_id(past.checkpoint, subject)
        task = Task(
            id=name,
            family=self.name,
            corpus=corpus,
            checkpoint=past.checkpoint,
            cluster=name,
            subject=subject,
            proven=True,
            rules=RULES,
            checkpoint_time=now,
            age_days=None if age is None else round(max(age, 0) / 86_400, 2),
            **vars(found),
        )
        if gives_away(task):
            raise Skip("the question would hold its answer")
        return task


@dataclass
class Draw:
    """One family's part in drawing a sample: the seeded order, and the count of what it skips."""

    family: Family
    seed: int
    since: date | None
    taken: set[str]
    """The links of every task drawn so far, by any family."""
    spare: list[tuple[Task, ...]]
    """Sound tasks whose cluster was taken. They are used only when nothing else is left."""
    skipped: Counter[str]
    prover: Forerunner | None = None
    """The process that examines subjects on a second core."""

    def rank(self, text: str) -> str:
        """A place in the seeded order that does not depend on what else there is."""
        return digest(self.seed, self.family.name, text)

    def shuffled(
        self, subjects: Iterable[Subject], prefer: Callable[[Subject], bool] = bool
    ) -> list[Subject]:
        def place(subject: Subject) -> tuple[bool, str]:
            return not prefer(subject), self.rank(f"{subject.name} {subject.path} {subject.origin}")

        return sorted(dict.fromkeys(subjects), key=place)

    def by_file(
        self, past: Past, subjects_in: Callable[[str], Iterable[Subject]]
    ) -> Iterator[Subject]:
        """One from each of the project's own files in turn. A file is read when its turn comes."""

        def of_file(path: str) -> Iterator[Subject]:
            cause = past.why_not_own(path)
            subjects = self.shuffled(subjects_in(path))
            if not cause:
                yield from subjects
            elif subjects:
                self.skipped[cause] += len(subjects)

        return alternate(*map(of_file, sorted(past.ownership.paths, key=self.rank)))

    def ahead(self, past: Past, subjects: Iterable[Subject]) -> Iterator[Subject]:
        """The same, each some turns after the second prover was given it."""
        if not (self.prover and _is_shipped(self.family)):
            yield from subjects
            return
        coming, waiting = iter(subjects), deque[tuple[Subject | None, Counter[str]]]()
        for room in chain(_AHEAD, repeat(_AHEAD.stop)):
            while len(waiting) <= room:
                waiting.append(self._early(past, coming, self.prover))
            subject, passed_over = waiting.popleft()
            self.skipped += passed_over
            if not subject:
                return
            yield subject

    def _early(
        self, past: Past, subjects: Iterator[Subject], prover: Forerunner
    ) -> tuple[Subject | None, Counter[str]]:
        """The next one, and those skipped on the way, which count only once its turn has come."""
        before = self.skipped.copy()
        if subject := next(subjects, None):
            name, job = self._job(past, subject), partial(examined, self.family, past, subject)
            # A later command with the same subjects then starts no process.
            past.sources.kept(("expected", name), partial(prover.expect, name, job))
        passed_over = self.skipped - before
        self.skipped -= passed_over
        return subject, passed_over

    def _job(self, past: Past, subject: Subject) -> str:
        corpus = past.sources.corpus.name
        return json.dumps([self.family.name, corpus, past.checkpoint, subject.model_dump()])

    def attempt(self, past: Past, subject: Subject) -> Task | None:
        with self.prover.turn(self._job(past, subject)) if self.prover else nullcontext():
            task, cause = examined(self.family, past, subject)
        dates = (past.graph[commit].time.date() for commit in task.evidence) if task else ()
        if self.since and any(day < self.since for day in dates):
            cause = "from before --since"
        if cause:
            self.skipped[cause] += 1
        return None if cause else task

    def proven(self, past: Past, subjects: Iterable[Subject]) -> Iterator[tuple[Task, ...]]:
        """Prove subjects one by one, only as far as the sample needs."""
        for subject in subjects:
            if task := self.attempt(past, subject):
                if self.taken.isdisjoint(links(task)):
                    yield (task,)
                else:
                    self.spare.append((task,))


def alternate(*streams: Iterator[T]) -> Iterator[T]:
    """Take from each stream in turn until all are empty. One given twice gets two turns."""
    queue = deque(streams)
    while queue:
        if group := next(queue[0], None):
            yield group
            queue.rotate(-1)
        else:
            queue.popleft()


def examined(family: Family, past: Past, subject: Subject) -> _Examined:
    """Code from another package examines it each time, since that code may have changed."""
    if not _is_shipped(family):
        return _examine(family, past, subject)

    def as_data() -> Any:
        task, cause = _examine(family, past, subject)
        return task and task.model_dump(mode="json"), cause

    about = type(family).__name__, past.checkpoint, subject.model_dump()
    task, cause = past.sources.kept(about, as_data)
    return task and Task.model_validate(task), cause


def _examine(family: Family, past: Past, subject: Subject) -> _Examined:
    task = None
    try:
        task = family.task(past, subject)
        return task, family.objection(past, task)
    except Skip as skip:
        return task, str(skip)


def _is_shipped(family: Family) -> bool:
    kind = type(family)
    parts = (kind, kind.derive, kind.objection)
    return all(part.__module__.startswith("outcome_bench.") for part in parts)
