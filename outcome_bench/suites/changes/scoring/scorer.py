"""Scores an agent's patch, and nothing else of what it did, by the real commit's tests."""

import itertools
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

from pydantic import JsonValue

from outcome_bench.agents.protocol import Answer, Attempt
from outcome_bench.base.record import ONLY_IF_SET, Record
from outcome_bench.base.text import shorten
from outcome_bench.environments.reports import FAILED, MISSING, PASSED
from outcome_bench.errors import Fault
from outcome_bench.records import Task
from outcome_bench.sandbox.protocol import Output, Sandbox, Sandboxes, SandboxSpec
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.decisions.kinds import choice_in
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring import collecting, exam, judging, review
from outcome_bench.suites.changes.scoring.exam import Sitting
from outcome_bench.suites.changes.scoring.review import Review
from outcome_bench.suites.scoring.protocol import Score
from outcome_bench.suites.scoring.remembering import Findings

OLD_BUG_BACK = "old_bug_back"

_MESSAGES, _MESSAGE_CHARACTERS = 10, 600
_APPLY_SECONDS = 60


class Work(Record):
    """What a trial stores as its answer."""

    patch: str = ""
    problem: str | None = None
    """Why it is wrong whatever the tests say."""
    not_scored: tuple[str, ...] = ()
    """Tests and settings that it changed, and new files that were left behind."""
    tests: dict[str, str] = {}
    """The outcome of each fail-to-pass test, and of each other one that did not pass."""
    messages: tuple[str, ...] = ()
    """What the first of those that did not pass said."""
    review: Annotated[Review | None, ONLY_IF_SET] = None
    """In a run with conventions. It never changes whether the work is right."""


@dataclass(frozen=True)
class HiddenTests:
    findings: Findings | None = None

    def remembering(self, findings: Findings) -> "HiddenTests":
        return HiddenTests(findings)

    def set_out(self, task: Task, sandbox: Sandbox) -> None:
        if (begun := Key.of(task).begun) and _apply(sandbox, begun).status:
            raise Fault("the earlier agent's patch could not be put in place")

    def collect(self, task: Task, attempt: Attempt, sandbox: Sandbox | None) -> Answer:
        """However the attempt ended: work that was done before a limit counts."""
        assert sandbox
        work = _collected(Key.of(task), sandbox)
        reviewed = review.by_patterns(task, work.patch, attempt.conversation)
        return work.replace(review=reviewed).model_dump(mode="json")

    def examine(
        self, task: Task, answer: Answer | None, sandboxes: Sandboxes, place: SandboxSpec
    ) -> Answer:
        work = Work.model_validate(answer)
        if self.findings and not work.problem:
            work = _recalled(task, work, sandboxes, place, self.findings)
        else:
            work = _examined(Key.of(task), work, sandboxes, place)
        if work.review:
            reviewed = review.by_commands(
                task, work.review, work.patch, sandboxes, place, self.findings
            )
            work = work.replace(review=reviewed)
        return work.model_dump(mode="json")

    def score(self, task: Task, answer: Mapping[str, JsonValue] | None) -> Score:
        key, work = Key.of(task), Work.model_validate(answer or {})
        score = _score(key, work)
        if not task.decision:
            return score
        choice = choice_in(key.exam.scored_part(work.patch), task.decision)
        stale = choice == "outdated" if task.decision.outdated else None
        return score._replace(choice=choice, stale=stale)

    def reference(self, task: Task, sandbox: Sandbox | None) -> Answer:
        key = Key.of(task)
        if sandbox and key.begun:
            _apply(sandbox, key.begun, "--reverse")
        if sandbox:
            # The commit may also change an instruction file, which the workspace can lack.
            _apply(sandbox, key.patch, "--reject")
        return {}


def rehearsed(key: Key, patch: str, boxes: Sandboxes, place: SandboxSpec) -> tuple[bool, Work]:
    """Whether a patch is right if an agent writes it, and what its trial would store."""
    with boxes.open(place) as box:
        _apply(box, patch, "--reject")
        work = _collected(key, box)
    work = _examined(key, work, boxes, place.for_scoring)
    return _score(key, work).correct, work


def _collected(key: Key, sandbox: Sandbox) -> Work:
    try:
        taken = collecting.taken_from(sandbox, key.exam.runner, patches.added(key.patch))
    except collecting.NoPatch as why:
        return Work(problem=str(why))
    return Work(patch=taken.patch, not_scored=taken.left_behind)


def _examined(key: Key, work: Work, boxes: Sandboxes, place: SandboxSpec) -> Work:
    if work.problem:
        return work
    sitting, failed = _sat(key, work.patch, boxes, place)
    outcomes = key.outcomes(sitting.results)
    tests = {test: outcomes[test] for test in (*key.fail_to_pass, *sorted(failed))}
    return work.replace(
        problem=_problem(sitting, tests),
        not_scored=_not_scored(key, work),
        tests=tests if sitting.applied else {},
        messages=_messages(key, sitting, tests),
    )


def _recalled(
    task: Task, work: Work, boxes: Sandboxes, place: SandboxSpec, findings: Findings
) -> Work:
    """The tests see only the scored part, so patches that differ elsewhere share one finding."""
    key = Key.of(task)
    scored = Work(patch=key.exam.scored_part(work.patch))

    def examine() -> Work:
        return _examined(key, scored, boxes, place)

    def is_firm(found: Work) -> bool:
        if (score := _score(key, found)).correct:
            return True
        if found.problem or not _was_bound_to_fail(task, scored.patch):
            return False
        # Tests that were not bound to fail must do so again, in another container.
        return score.fields["pass_to_pass"] or _alike(found, examine())

    found = findings.of(Work, [task.key, scored.patch], (boxes, place), examine, is_firm)
    return found.replace(patch=work.patch, not_scored=_not_scored(key, work), review=work.review)


def _was_bound_to_fail(task: Task, patch: str) -> bool:
    """Mining saw the tests fail without a change, and under each choice but the settled one."""
    if not (patch and (decision := task.decision)):
        return not patch
    return choice_in(Key.of(task).patch, decision) == "settled" != choice_in(patch, decision)


def _alike(one: Work, other: Work) -> bool:
    """Messages may hold an address or a time."""
    return (one.problem, one.tests) == (other.problem, other.tests)


def _not_scored(key: Key, work: Work) -> tuple[str, ...]:
    scored = patches.paths(key.exam.scored_part(work.patch))
    dropped = [path for path in patches.paths(work.patch) if path not in scored]
    return tuple(dict.fromkeys([*dropped, *work.not_scored]))


def _sat(key: Key, patch: str, boxes: Sandboxes, place: SandboxSpec) -> tuple[Sitting, set[str]]:
    """The run that decides, and the tests that it shows to be broken."""

    def failed(sitting: Sitting) -> set[str]:
        outcomes = key.outcomes(sitting.results)
        return {test for test in outcomes if outcomes[test] != PASSED or sitting.is_rigged}

    def noted(sitting: Sitting) -> set[str]:
        seen.append(sitting)
        return failed(sitting)

    seen: list[Sitting] = []
    with closing(key.exam.sittings(patch, boxes, place)) as runs:
        outcomes = key.outcomes((first := next(runs)).results)
        if _problem(first, outcomes) or any(outcomes[test] != PASSED for test in key.fail_to_pass):
            return first, {test for test in outcomes if outcomes[test] != PASSED}
        broken = judging.broken(
            map(noted, itertools.chain([first], runs)),
            map(noted, key.exam.fresh_sittings(patch, boxes, place)),
            map(failed, key.exam.fresh_sittings(key.patch, boxes, place)),
            key.rounds or 1,
        )
    if not broken:
        return first, set()
    worst = max(seen, key=lambda sitting: len(broken & failed(sitting)))
    outcomes = key.outcomes(worst.results)
    return worst, {test for test in broken if outcomes[test] != PASSED}


def _score(key: Key, work: Work) -> Score:
    fields = {
        "patch": work.problem is None,
        "fail_to_pass": all(work.tests.get(test) == PASSED for test in key.fail_to_pass),
        "pass_to_pass": bool(work.tests) and work.tests.keys().isdisjoint(key.pass_to_pass),
    }
    is_back = any(work.tests.get(test) == FAILED for test in key.old_bug_tests)
    scores = {OLD_BUG_BACK: float(is_back)} if key.old_bug_tests else {}
    kept, misled = (work.review.kept, work.review.misled or None) if work.review else (None, None)
    return Score(all(fields.values()), fields, None, scores, conventions=kept, misled=misled)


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


def _messages(key: Key, sitting: Sitting, tests: Mapping[str, str]) -> tuple[str, ...]:
    results = sitting.results
    renamed = results.that(FAILED) - {*key.fail_to_pass, *key.pass_to_pass, *key.others}
    failed = [test for test in tests if tests[test] == FAILED]
    if not results.that(FAILED).issuperset(failed):
        failed = [*(test for test in failed if results.outcome(test) == FAILED), *sorted(renamed)]
    said = [f"{test}: {results.tests[test].message}" for test in failed]
    if MISSING in tests.values():
        errors = [f"{error.file}: {error.message}" for error in results.errors]
        said = [*(errors or [sitting.log[-_MESSAGE_CHARACTERS:]]), *said]
    return tuple(shorten(text.strip(), _MESSAGE_CHARACTERS) for text in said[:_MESSAGES])
