"""Commits that could be tasks: those that change both code and its tests."""

import re
from contextlib import suppress
from typing import NamedTuple

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments import usage
from outcome_bench.environments.protocol import Project, Role, Runner
from outcome_bench.environments.registry import project_of
from outcome_bench.environments.tree import Tree
from outcome_bench.records import Recipe
from outcome_bench.suites.changes import patches

MAX_LINES = 300
"""Of code. No short statement can describe a larger change fairly."""
MAX_PATCH_CHARACTERS = 1 << 20

_LONGEST_BRANCH = 10
_NO_CODE = re.compile(
    r"\.(md|rst|txt|adoc|lock|png|svg|jpg)$|^(docs?|examples?|\.github)/|(^|/)(\.[^/]*|[A-Z]+)$"
)


class Skip(Exception):
    """A commit makes no task. The argument is the cause, by which skips are counted."""


class Candidate(NamedTuple):
    commit: Commit
    project: Project
    patch: str
    """What it did to all but tests and their settings."""
    test_patch: str
    test_files: list[str]
    """Those that it added or changed."""
    message: str
    """Of a merge, also those of its branch."""

    @property
    def checkpoint(self) -> str:
        return self.commit.parents[0]

    @property
    def code(self) -> list[Change]:
        return [change for change in changes(self.patch) if is_code(change.path)]


def is_code(path: str) -> bool:
    return not _NO_CODE.search(path)


def candidate(
    repository: Repository,
    commit: Commit,
    recipe: Recipe | None = None,
    mined_with: Runner | None = None,
) -> Candidate:
    """Raises Skip. A stored task keeps the roles by which its two patches were parted."""
    if not commit.parents:
        raise Skip("the first commit")
    branch = _brought_in(repository, commit, recipe, mined_with) if commit.parents[1:] else []
    parent, tree = commit.parents[0], Tree(repository, commit.id)
    changed = changed_paths(repository, parent, commit.id)
    if not (project := project_of(tree, changed, recipe)):
        raise Skip("no known test runner")
    runner = project.runner
    if mined_with:
        runner = runner.replace(test_data=mined_with.test_data, code=mined_with.code)
    elif Role.TEST in map(runner.role, changed):  # Most commits have none, and so are not read.
        runner = usage.corrected(runner, tree)
    roles = {path: runner.role(path) for path in changed}
    test_files = [path for path in changed if roles[path] is Role.TEST and path in tree.paths]
    if not test_files:
        raise Skip("changes no test")
    if not any(roles[path] is Role.SOURCE and is_code(path) for path in changed):
        raise Skip("changes tests, but no code")
    whole = patches.between(repository.git, parent, commit.id)
    found = Candidate(
        commit,
        project._replace(runner=runner),
        patches.only(whole, lambda path: runner.role(path) is Role.SOURCE),
        patches.only(whole, lambda path: runner.role(path) is not Role.SOURCE),
        test_files,
        "\n\n".join(each.message for each in (commit, *branch)),
    )
    if (
        len(whole) > MAX_PATCH_CHARACTERS
        or sum(len(re.findall(r"\n[-+]", change.body)) for change in found.code) > MAX_LINES
    ):
        raise Skip(f"changes over {MAX_LINES} lines of code, or 1 MB in all")
    return found


def changed_paths(repository: Repository, base: str, tip: str) -> list[str]:
    listed = repository.git("diff", "--name-only", "--no-renames", "-z", base, tip)
    return decode(listed).split("\0")[:-1]


def _brought_in(
    repository: Repository, merge: Commit, recipe: Recipe | None, mined_with: Runner | None
) -> list[Commit]:
    """A short branch is one change, if its code and its tests are in different commits."""
    span = f"{merge.parents[0]}..{merge.id}"
    names = repository.git("rev-list", f"--max-count={_LONGEST_BRANCH + 2}", span).decode().split()
    branch = [repository.commits[name] for name in reversed(names) if name != merge.id]
    plain = [each for each in branch if len(each.parents) == 1]
    if not 1 < len(plain) == len(branch) <= _LONGEST_BRANCH or any(
        is_candidate(repository, each, recipe, mined_with) for each in plain
    ):
        raise Skip("a merge, whose commits are tried one by one")
    return branch


def is_candidate(
    repository: Repository, commit: Commit, recipe: Recipe | None, mined_with: Runner | None = None
) -> bool:
    with suppress(Skip):
        return bool(candidate(repository, commit, recipe, mined_with))
    return False
