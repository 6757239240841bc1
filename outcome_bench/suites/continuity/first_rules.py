"""Continuity as the first rules have it, so that stored tasks and published runs can be checked.

There the workspace has the work's commits, and only a stale task goes on after its boundary.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records.tasks import Subject, Task
from outcome_bench.suites.continuity.family import Continuity, subject_at
from outcome_bench.suites.continuity.questions import ASKED, Questions, State
from outcome_bench.suites.continuity.slices import origin, slices
from outcome_bench.suites.questions.family import Draw


class _FirstQuestions(Questions):
    wording = (
        "You take over unfinished work: the commits after {base} in the trace. "
        "The agent before you last looked at commit {boundary}.\n" + ASKED
    )

    def states(self) -> Iterator[State]:
        return islice(self.written(self.paths), 1)

    def goal(self, taken: str) -> tuple[str, list[str]]:
        built, untouched, _ = self.definitions([self.base, *self.known, *self.since], taken)
        if not built or len(untouched) < 2:
            raise Skip("no changed definition beside unchanged ones")
        return built[0], self.displayed([built[0], *untouched[:2]])


class FirstContinuity(Continuity):
    rules, questions = None, _FirstQuestions

    def subjects(self, past: Past) -> Iterator[Subject]:
        for commits in slices(past):
            for stop in range(1, len(commits) - 1):
                for now in range(stop, len(commits) - 1):
                    yield subject_at(past, commits, stop, now, "fresh" if now == stop else "stale")

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        subjects, used = draw.shuffled(self.subjects(past)), set()

        def proven(candidates: Iterable[Subject]) -> Iterator[Task]:
            for subject in (each for each in candidates if each.name not in used):
                if task := draw.attempt(Past(past.sources, origin(subject)[2]), subject):
                    used.add(subject.name)
                    yield task

        stale = [s for s in subjects if s.kind == "stale" and self.is_sound(past, draw, s)]
        rare = {subject.name for subject in stale}
        fresh = sorted((s for s in subjects if s.kind == "fresh"), key=lambda s: s.name in rare)
        sound = (subject for subject in fresh if self.is_sound(past, draw, subject))
        yield from zip(proven(stale), proven(sound), strict=False)

    def objection(self, past: Past, task: Task) -> str | None:
        return None
