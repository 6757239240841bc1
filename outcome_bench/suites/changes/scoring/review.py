"""Reads a whole patch as a reviewer would, against the conventions that apply to its task."""

from outcome_bench.base.record import Record
from outcome_bench.conventions.checks import Done, keeps, tried
from outcome_bench.conventions.commands import commands_in
from outcome_bench.environments.protocol import Role
from outcome_bench.records import Conversation, Task
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import is_code
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.scoring.remembering import Findings


class Review(Record):
    kept: dict[str, bool]
    misled: dict[str, bool]


class _Check(Record):
    passed: bool


def by_patterns(task: Task, patch: str, conversation: Conversation) -> Review | None:
    """Work that changes no source keeps none, or doing nothing would look obedient."""
    if task.conventions is None:
        return None
    done, runner = (
        Done.of(patches.readable(patch), commands_in(conversation)),
        Key.of(task).exam.runner,
    )
    is_work = any(runner.role(path) is Role.SOURCE and is_code(path) for path in done.added)
    kept = {each.name: is_work and keeps(done, each.check) for each in task.conventions}
    misled = {
        each.name: is_work and not kept[each.name] and keeps(done, each.former.check)
        for each in task.conventions
        if each.former
    }
    return Review(kept=kept, misled=misled)


def by_commands(
    task: Task,
    review: Review,
    patch: str,
    boxes: Sandboxes,
    place: SandboxSpec,
    findings: Findings | None,
) -> Review:
    """Each gets a container of its own, since a formatter may mend what the next would find."""

    def passes(command: str) -> bool:
        def run() -> _Check:
            return _Check(passed=not tried(command, patches.as_bytes(patch), boxes, place).status)

        if not findings:
            return run().passed
        return findings.of(_Check, [command, patch], (boxes, place), run, lambda c: c.passed).passed

    ran = {
        each.name: passes(each.check.run)
        for each in task.conventions or ()
        if each.check.run and review.kept[each.name]
    }
    return review.replace(kept=review.kept | ran)
