"""Draws interrupted slices of work, half of them with a handoff that has gone stale."""

from collections.abc import Iterable, Iterator

from outcome_bench.records import Subject, Task
from outcome_bench.suites.continuity.questions import Questions
from outcome_bench.suites.continuity.slices import origin, slices
from outcome_bench.suites.git.family import Draw, Family, Finding
from outcome_bench.suites.git.past import Past, Skip


class Continuity(Family):
    """Can a second agent tell where interrupted work stands?"""

    name = "continuity"
    chooses_checkpoints = True
    needs_suite = "continuity"

    def subjects(self, past: Past) -> Iterator[Subject]:
        """Every boundary of every slice, with the workspace there or a few commits further on."""
        for commits in slices(past):
            base, tip = past.graph[commits[0]].parents[0], commits[-1]
            for stop in range(1, len(commits) - 1):
                for now in range(stop, len(commits) - 1):
                    yield Subject(
                        name=f"{base[:7]}..{tip[:7]}",
                        kind="fresh" if now == stop else "stale",
                        origin="..".join([base, commits[stop], commits[now], tip]),
                    )

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        """A stale task and a fresh one at a time, each from a slice of its own."""
        subjects, used = draw.shuffled(self.subjects(past)), set()

        def is_sound(subject: Subject) -> bool:
            try:
                return bool(Questions(past.sources, subject).finding())  # Needs no past built.
            except Skip as skip:
                draw.skipped[str(skip)] += 1
                return False

        def proven(candidates: Iterable[Subject]) -> Iterator[Task]:
            for subject in (each for each in candidates if each.name not in used):
                if task := draw.attempt(Past(past.sources, origin(subject)[2]), subject):
                    used.add(subject.name)
                    yield task

        stale = [subject for subject in subjects if subject.kind == "stale" and is_sound(subject)]
        # Slices that can go stale are rare, so fresh tasks take the others first.
        rare = {subject.name for subject in stale}
        fresh = sorted((s for s in subjects if s.kind == "fresh"), key=lambda s: s.name in rare)
        yield from zip(proven(stale), proven(filter(is_sound, fresh)), strict=False)

    def derive(self, past: Past, subject: Subject) -> Finding:
        if origin(subject)[2] != past.checkpoint:
            raise Skip("its checkpoint is not where its slice stands")
        return Questions(past.sources, subject).finding()
