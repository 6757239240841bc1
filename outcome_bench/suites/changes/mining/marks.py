"""Where a memory could matter to a task. History alone decides that, before any run."""

from collections.abc import Callable

from outcome_bench.base.record import Record
from outcome_bench.corpus.history.git import GitError
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.protocol import Role
from outcome_bench.environments.reports import FAILED, PASSED
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Candidate, changed_paths, is_code
from outcome_bench.suites.changes.key import ORDINARY, PRECEDENT, REGRESSION
from outcome_bench.suites.changes.validation.bench import Bench
from outcome_bench.suites.changes.validation.result import Validation

RECENT = 100
"""Commits before the checkpoint, among which an earlier change is looked for."""

_SUSPECTS = 2


class Marks(Record):
    precedents: tuple[str, ...] = ()
    """Recent changes of code and tests, newest first, that wrote lines which this one changes."""
    cause: str | None = None
    """The commit that broke what this one mends."""
    old_bug_tests: tuple[str, ...] = ()

    @property
    def family(self) -> str:
        return REGRESSION if self.cause else PRECEDENT if self.precedents else ORDINARY

    @property
    def evidence(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, [self.cause, *self.precedents])))


def precedents(repository: Repository, candidate: Candidate) -> tuple[str, ...]:
    """Of any size, and whether or not they would make tasks. A first commit changes nothing."""
    role = candidate.project.runner.role

    def changed_code_and_tests(commit: str) -> bool:
        if not (parents := repository.commits[commit].parents):
            return False
        paths = changed_paths(repository, parents[0], commit)
        return any(role(path) is Role.TEST for path in paths) and any(
            role(path) is Role.SOURCE and is_code(path) for path in paths
        )

    return tuple(filter(changed_code_and_tests, authors(repository, candidate, nearby=False)))


def authors(repository: Repository, candidate: Candidate, *, nearby: bool) -> list[str]:
    """The recent commits that wrote the lines which it changes, or also those around them."""
    git, checkpoint = repository.git, candidate.checkpoint
    found: set[str] = set()
    for change in candidate.code:
        old = (each for each in patches.numbered(change, "-") if each[1][1:].strip())
        if ranges := [f"-L{n},{n}" for n, line in old if nearby or line[0] == "-"]:
            try:
                blamed = git("blame", "-s", "-l", *ranges, checkpoint, "--", change.path)
            except GitError:  # Its name is no UTF-8.
                continue
            found.update(line.split()[0].decode() for line in blamed.split(b"\n") if line)
    recent = git("rev-list", f"--max-count={RECENT}", checkpoint).decode().split()
    return [commit for commit in recent if commit in found]


def cause(
    repository: Repository, bench: Bench, validation: Validation, is_a_change: Callable[[str], bool]
) -> str | None:
    """The commit before which a fail-to-pass test passed, and after which it failed."""
    candidate = bench.candidate

    def tests_at(commit: str, outcome: str) -> set[str]:
        back = patches.between(repository.git, candidate.checkpoint, commit)
        return bench.run(back, candidate.test_files).results.that(outcome)

    near = authors(repository, candidate, nearby=True)
    suspects = [name for name in near if len(repository.commits[name].parents) == 1]
    # A commit that changed no test is as often a reformatting, so the others are tried first.
    for suspect in sorted(suspects, key=lambda name: not is_a_change(name))[:_SUSPECTS]:
        worked = tests_at(repository.commits[suspect].parents[0], PASSED) & {
            *validation.fail_to_pass
        }
        if worked and worked & tests_at(suspect, FAILED):
            return suspect
    return None
