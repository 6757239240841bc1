"""Shows, before a run is paid for, that each convention's check can pass and can fail."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from outcome_bench.base.record import Record
from outcome_bench.base.text import count
from outcome_bench.conventions.checks import Done, keeps, tried
from outcome_bench.records import Convention, Deed, Design, Origin
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.services import sandboxes

_NOTHING = Done({})


class Proof(Record):
    name: str
    origin: Origin
    tasks: int
    """To which it applies."""
    kept_by_commits: int | None
    """Of those. None if no commit can show it."""
    can_pass: bool | None = None
    can_fail: bool | None = None
    """Both are None for one of the user's own, for which nothing says how to keep or break it."""

    @classmethod
    def of(cls, uses: Sequence[tuple[Trial, Convention]], design: Design) -> Self:
        conventions = [each for _, each in uses]
        first, kept = conventions[0], [each.kept_by_commit for each in conventions]
        proof = cls(
            name=first.name,
            origin=first.origin,
            tasks=len(uses),
            kept_by_commits=None if None in kept else kept.count(True),
        )
        if first.origin == "own":
            return proof
        fails = (
            _fails_if_run(*uses[0], design) if first.check.run else all(map(_fails, conventions))
        )
        return proof.replace(can_pass=all(map(_passes, conventions)), can_fail=fails)

    @property
    def problem(self) -> str | None:
        if False not in (self.can_pass, self.can_fail):
            return None
        return (
            f"The check of the convention {self.name} cannot {'fail' if self.can_pass else 'pass'} "
            "on these tasks. Give a file of your own, which `outcome-bench conventions` writes."
        )

    def __str__(self) -> str:
        if self.origin != "own":
            shown = "cannot both pass and fail" if self.problem else "can pass and can fail"
        elif self.kept_by_commits is None:
            shown = "asks about commands, which no commit shows"
        else:
            shown = f"was kept by the real commits of {self.kept_by_commits}"
        return f"{self.name}: applies to {count(self.tasks, 'task')}, and {shown}"


def proofs(trials: Sequence[Trial], design: Design) -> list[Proof]:
    """`trials` has one for each task."""
    uses = defaultdict(list)
    for trial in trials:
        for each in trial.task.conventions or ():
            uses[each.name].append((trial, each))
    return [Proof.of(uses[name], design) for name in sorted(uses)]


def _passes(convention: Convention) -> bool:
    if option := convention.chosen:
        return keeps(_NOTHING.plus(option.deed), convention.check)
    return bool(convention.kept_by_commit)


def _fails(convention: Convention) -> bool:
    """A choice must fail with each of its other options."""
    others = [each.deed for each in convention.options if each != convention.chosen]
    deeds = others or [convention.breach or Deed(path="other", text="more\n")]
    return not any(keeps(_NOTHING.plus(deed), convention.check) for deed in deeds)


def _fails_if_run(trial: Trial, convention: Convention, design: Design) -> bool:
    assert trial.sandbox
    assert convention.breach
    spoiled = f"{convention.breach.script} && git add --all || exit 0\n{convention.check.run}"
    with sandboxes(design, 1) as boxes:
        return bool(tried(spoiled, b"", boxes, trial.sandbox.for_scoring).status)
