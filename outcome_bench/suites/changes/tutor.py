"""What a life tells a memory about a change that the agent made."""

from outcome_bench.base.text import clip, shorten
from outcome_bench.environments.reports import PASSED
from outcome_bench.records import Task, TrialRecord
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.decisions.gap import cut_from
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring.scorer import Work

_LIST_CHARACTERS, _PATCH_CHARACTERS = 3000, 100_000


class OfChanges:
    def topic(self, task: Task) -> str:
        return '"' + shorten(task.question.partition("\n")[0], 200) + '"'

    def outcome(self, task: Task, trial: TrialRecord, *, told: bool) -> str:
        """It names the tests that failed, but not what they said, which can quote them."""
        work = Work.model_validate(trial.answer or {})
        changed = shorten(", ".join(patches.paths(work.patch)), 500) or "no file"
        lines = [f"On {self.topic(task)}, the work changed {changed}."]
        if told:
            lines[0] += " It was right." if trial.correct else " It was wrong."
            lines += [f"The cause: {work.problem}."] * bool(work.problem)
            lines += [f"Did not pass: {_as_told(test, task)}" for test in _failed(trial)]
        return clip("\n".join(lines), _LIST_CHARACTERS).text

    def work(self, trial: TrialRecord) -> str:
        return _readable(Work.model_validate(trial.answer or {}).patch)

    def solution(self, task: Task) -> tuple[str, str]:
        return f"On {self.topic(task)}, this is the real change.", _readable(Key.of(task).patch)

    def is_same_mistake(self, before: TrialRecord, now: TrialRecord) -> bool:
        return not set(_failed(before)).isdisjoint(_failed(now))

    def is_old_answer(self, before: Task, now: Task, trial: TrialRecord) -> bool:
        """A commit's tests never change, so no task of this suite has an old answer."""
        return False


def _as_told(test: str, task: Task) -> str:
    """Its id may hold the choice that the task leaves out."""
    return cut_from(test, task.decision) if task.decision else test


def _failed(trial: TrialRecord) -> list[str]:
    tests = Work.model_validate(trial.answer or {}).tests
    return [test for test, outcome in tests.items() if outcome != PASSED]


def _readable(patch: str) -> str:
    return clip(patches.readable(patch), _PATCH_CHARACTERS).text
