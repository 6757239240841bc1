"""Tells a commit whose change can be read in its own past: a revert, a second landing, a copy."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from outcome_bench.corpus.history.git import DIFF, Git
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.tree import Tree
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Candidate, is_code

IN_THE_PAST = "its change can be read in the history before it"

_TELLING_CHARACTERS = 40
"""Less code than this, such as `return None`, has stood in most files at some time."""
_NO_LOGIC = re.compile(r"\W*$|#|//|/\*|\* |(import|from|package) ")
_REVERTS = re.compile(r"This\s+reverts\s+commit\s+([0-9a-f]{7,64})\b")
_STORED_PATCHES = ("*.patch", "*.diff")


class _Lines(NamedTuple):
    """What a patch does to code, apart from moving it, comments and imports."""

    added: set[str]
    removed: set[str]

    @classmethod
    def of(cls, changed: Iterable[Change]) -> "_Lines":
        added, removed = set(), set()
        for change in changed:
            added |= _logic(change.added)
            removed |= _logic(change.removed)
        return cls(added - removed, removed - added)

    @property
    def undone(self) -> "_Lines":
        return _Lines(self.removed, self.added)

    def is_mostly_in(self, other: "_Lines") -> bool:
        sides = [(own, theirs) for own, theirs in zip(self, other, strict=True) if own]
        return bool(sides) and all(_is_most(own & theirs, own) for own, theirs in sides)


def is_in_the_past(repository: Repository, candidate: Candidate) -> bool:
    past, own = repository.graph(candidate.checkpoint), _Lines.of(candidate.code)
    if any(
        each.id.startswith(name) for name in _REVERTS.findall(candidate.message) for each in past
    ):
        return True
    now = Tree(repository, candidate.checkpoint)
    new = own.added.difference(*(_logic(now.text(change.path)) for change in candidate.code))
    seen = set().union(*(_logic(each.message, marks="+") for each in past))
    for patch in _earlier_patches(repository, candidate):
        for change in changes(patch):
            seen |= _logic(f"{change.added}\n{change.removed}", marks="+")
        theirs = _Lines.of(change for change in changes(patch) if is_code(change.path))
        if own.is_mostly_in(theirs.undone) and (all(own) or theirs.undone.is_mostly_in(own)):
            return True
        # It may bring a change back among other work.
        if _size(theirs.removed) >= _TELLING_CHARACTERS and theirs.undone.is_mostly_in(own):
            return True
        # The same edit of another function is a precedent. That one would not apply again.
        if own.is_mostly_in(theirs) and repository.applies(patch, candidate.checkpoint):
            return True
    return _size(new & seen) >= _TELLING_CHARACTERS and _is_most(new & seen, new)


def _earlier_patches(repository: Repository, candidate: Candidate) -> Iterator[str]:
    """Of the same files, under any name that they had and in any folder, on any merged branch."""
    paths = {change.path for change in candidate.code}
    for path in sorted(paths):
        listed = repository.git(
            *("log", "--follow", "--format=", "--name-only", "-z", candidate.checkpoint, "--", path)
        )
        paths.update(filter(None, patches.as_text(listed.replace(b"\0", b"\n")).split("\n")))
    names = {re.sub(r"[^\w.-]", "*", PurePosixPath(path).name) for path in paths}
    wanted = [f":(glob)**/{name}" for name in (*sorted(names), *_STORED_PATCHES)]
    git = Git(repository.git.dir, {"GIT_LITERAL_PATHSPECS": "0"})
    log = ("log", "--full-history", "--no-merges", "--format=%x00", "-p", *DIFF)
    for patch in git.records(*log, candidate.checkpoint, "--", *wanted, stdin=b"", separator=b"\0"):
        yield patches.as_text(patch).lstrip("\n")


def _logic(code: str, marks: str = "") -> set[str]:
    lines = (" ".join(line.strip().lstrip(marks).split()) for line in code.split("\n"))
    return {line for line in lines if not _NO_LOGIC.match(line)}


def _size(lines: set[str]) -> int:
    return sum(map(len, lines))


def _is_most(part: set[str], whole: set[str]) -> bool:
    return 2 * _size(part) > _size(whole)
