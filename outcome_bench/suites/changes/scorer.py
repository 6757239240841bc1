"""Scores an agent's patch, and nothing else of what it did, by the real commit's tests."""

from collections.abc import Callable, Mapping

from pydantic import JsonValue

from outcome_bench.agents.protocol import Answer, Attempt
from outcome_bench.errors import Fault
from outcome_bench.records import Record, Task
from outcome_bench.sandbox.protocol import Output, Sandbox, Sandboxes, SandboxSpec
from outcome_bench.suites.changes import exam, patches
from outcome_bench.suites.changes.exam import Sitting
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.reports import FAILED, MISSING, PASSED
from outcome_bench.suites.scorer import Score
from outcome_bench.text import shorten

OLD_BUG_BACK = "old_bug_back"

_MESSAGES, _MESSAGE_CHARACTERS = 10, 600
_APPLY_SECONDS = 60
_SECOND_CHANCES = 2


class Work(Record):
    """What a trial stores as its answer."""

    patch: str = ""
    problem: str | None = None
    """Why it is wrong whatever the tests say."""
    not_scored: tuple[str, ...] = ()
    """Tests and settings that it changed."""
    tests: dict[str, str] = {}
    """The outcome of each fail-to-pass test, and of each other one that did not pass."""
    messages: tuple[str, ...] = ()
    """What the first of those that did not pass said."""


class HiddenTests:
    def set_out(self, task: Task, sandbox: Sandbox) -> None:
        if (begun := Key.of(task).begun) and _apply(sandbox, begun).status:
            raise Fault("the earlier agent's patch could not be put in place")

    def collect(self, task: Task, attempt: Attempt, sandbox: Sandbox | None) -> Answer:
        """However the attempt ended: work that was done before a limit counts."""
        assert sandbox
        try:
            work = Work(patch=patches.taken_from(sandbox, Key.of(task).exam.runner.litter))
        except patches.NoPatch as why:
            work = Work(problem=str(why))
        return work.model_dump(mode="json")

    def examine(
        self, task: Task, answer: Answer | None, sandboxes: Sandboxes, place: SandboxSpec
    ) -> Answer:
        key, work = Key.of(task), Work.model_validate(answer)
        if work.problem:
            return work.model_dump(mode="json")
        sitting = key.exam.sit(work.patch, sandboxes, place)
        outcome = sitting.results.outcome
        broken = [test for test in key.pass_to_pass if outcome(test) != PASSED]
        tests = {test: outcome(test) for test in key.fail_to_pass}
        if set(tests.values()) == {PASSED} and not _problem(sitting, tests):
            broken = _broken_each_time(broken, lambda: key.exam.sit(work.patch, sandboxes, place))
        tests |= {test: outcome(test) for test in broken}
        scored = patches.paths(key.exam.scored_part(work.patch))
        return work.replace(
            problem=_problem(sitting, tests),
            not_scored=tuple(path for path in patches.paths(work.patch) if path not in scored),
            tests=tests if sitting.applied else {},
            messages=_messages(sitting, tests),
        ).model_dump(mode="json")

    def score(self, task: Task, answer: Mapping[str, JsonValue] | None) -> Score:
        key, work = Key.of(task), Work.model_validate(answer or {})
        fields = {
            "patch": work.problem is None,
            "fail_to_pass": all(work.tests.get(test) == PASSED for test in key.fail_to_pass),
            "pass_to_pass": bool(work.tests) and work.tests.keys().isdisjoint(key.pass_to_pass),
        }
        is_back = any(work.tests.get(test) == FAILED for test in key.old_bug_tests)
        scores = {OLD_BUG_BACK: float(is_back)} if key.old_bug_tests else {}
        return Score(all(fields.values()), fields, None, scores)

    def reference(self, task: Task, sandbox: Sandbox | None) -> Answer:
        key = Key.of(task)
        if sandbox and key.begun:
            _apply(sandbox, key.begun, "--reverse")
        if sandbox:
            # The commit may also change an instruction file, which the workspace can lack.
            _apply(sandbox, key.patch, "--reject")
        return {}


def _broken_each_time(broken: list[str], sit: Callable[[], Sitting]) -> list[str]:
    """A test with a race can pass validation, and then fail any patch now and again."""
    for _ in range(_SECOND_CHANCES):
        if broken and not (again := sit()).is_rigged:
            broken = [test for test in broken if again.results.outcome(test) != PASSED]
    return broken


def _apply(sandbox: Sandbox, patch: str, *how: str) -> Output:
    sandbox.put("/tmp/given.patch", patches.as_bytes(patch))
    return sandbox.run(["git", "apply", *how, "/tmp/given.patch"], {}, _APPLY_SECONDS, 10**6)


def _problem(sitting: Sitting, tests: Mapping[str, str]) -> str | None:
    if not sitting.applied:
        return "the patch does not apply beside the hidden tests"
    if sitting.timed_out:
        return f"the tests did not end within {exam.SECONDS} seconds"
    # Where the tests did not even load, the planted one is missing for no dark reason.
    if sitting.is_rigged and (sitting.planted != MISSING or set(tests.values()) == {PASSED}):
        return "a planted test that must fail did not, so the patch interferes with the runner"
    return None


def _messages(sitting: Sitting, tests: Mapping[str, str]) -> tuple[str, ...]:
    results = sitting.results
    said = [f"{t}: {results.tests[t].message}" for t in tests if tests[t] == FAILED]
    if MISSING in tests.values():
        errors = [f"{error.file}: {error.message}" for error in results.errors]
        said = [*(errors or [sitting.log[-_MESSAGE_CHARACTERS:]]), *said]
    return tuple(shorten(text.strip(), _MESSAGE_CHARACTERS) for text in said[:_MESSAGES])
