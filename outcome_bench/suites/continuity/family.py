"""Draws interrupted slices of work, half of them with a handoff that has gone stale."""

from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar

from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records import FIRST_RULES, Subject, Task
from outcome_bench.suites.continuity.questions import Questions
from outcome_bench.suites.continuity.slices import origin, slices
from outcome_bench.suites.questions.asking import NOT_UTF8, if_all
from outcome_bench.suites.questions.family import WHOLE, Draw, Family, Finding


class Continuity(Family):
    """Can a second agent tell where interrupted work stands?"""

    name = "continuity"
    chooses_checkpoints = True
    needs_suite = "continuity"
    revised: ClassVar = {FIRST_RULES: (WHOLE,)}

    def subjects(self, past: Past) -> Iterator[Subject]:
        """Every boundary of every slice. Stale or fresh, exactly one commit follows it."""
        for commits in slices(past):
            base, tip = past.graph[commits[0]].parents[0], commits[-1]
            for boundary, now in pairwise(commits[:-1]):
                for kind in ("stale", "fresh"):
                    span = "..".join([base, boundary, now, tip])
                    yield Subject(name=f"{base[:7]}..{tip[:7]}", kind=kind, origin=span)

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        """A stale task and a fresh one at a time. Each slice gives one before any gives a second."""
        subjects, used = draw.shuffled(self.subjects(past)), set[str | None]()
        # Slices that can go stale are rare, so fresh tasks take the others first.
        stale = [
            s for s in subjects if s.kind == "stale" and Questions(past.sources, s).may_be_stale
        ]
        rare = {each for subject in stale for each in (subject.name, subject.origin)}
        fresh = sorted(
            (s for s in subjects if s.kind == "fresh"),
            key=lambda s: (s.name in rare, s.origin in rare),
        )

        def unused_first(candidates: list[Subject]) -> Iterator[Subject]:
            again = []
            for subject in candidates:
                if subject.name in used:
                    again.append(subject)
                else:
                    yield subject
            yield from (subject for subject in again if subject.origin not in used)

        def proven(candidates: list[Subject]) -> Iterator[Task]:
            for subject in (s for s in unused_first(candidates) if self._is_sound(past, draw, s)):
                if task := draw.attempt(Past(past.sources, origin(subject)[2]), subject):
                    used.update((subject.name, subject.origin))
                    yield task

        yield from zip(proven(stale), proven(fresh), strict=False)

    def _is_sound(self, past: Past, draw: Draw, subject: Subject) -> bool:
        """It needs no past built, and so is quicker than an attempt."""
        try:
            return bool(Questions(past.sources, subject).finding())
        except Skip as skip:
            draw.skipped[str(skip)] += 1
            return False

    def derive(self, past: Past, subject: Subject) -> Finding:
        if origin(subject)[2] != past.checkpoint:
            raise Skip("its checkpoint is not where its slice stands")
        return Questions(past.sources, subject).finding()

    def objection(self, past: Past, task: Task) -> str | None:
        if "\ufffd" in task.question + str(task.key):
            return NOT_UTF8
        return if_all(map(past.ownership.why_not, Questions(past.sources, task.subject).paths))
