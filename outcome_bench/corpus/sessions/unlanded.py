"""Work that a checkpoint does not have yet, and how to tell that a text holds it.

Dates cannot tell. Work is often done, and talked about, long before it is squashed, rebased or
cherry-picked onto the commit that becomes its parent.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.git import GitError
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sessions.code import Edit, Text, edits_of_diff, plain

_FEWEST_TOKENS = 3
"""Less, such as `import functools`, is written anywhere."""
_TOKENS_OF_A_LONG_LINE = 10
"""So many are not written twice by chance."""
_DELETION = re.compile(r"(?m)^ (.*\S.*)\n(?: \s*?\n)*(?:-.*\n)+(?: \s*?\n)*(?= (.*\S.*))")


class Unlanded:
    """A patch on top of `base`."""

    def __init__(self, repository: Repository, base: str, patch: str) -> None:
        self.base, self.patch = base, patch
        self.files = [FileChange(repository, base, change) for change in changes(patch)]

    def is_in(self, texts: Sequence[Text]) -> bool:
        """Whether they have, between them, most of what it brings to one file."""
        return any(
            file.is_mostly(file.found(lambda line: any(text.has(line) for text in texts)))
            for file in self.files
        )


class FileChange:
    def __init__(self, repository: Repository, base: str, change: Change) -> None:
        self._repository, self._base, self._change = repository, base, change
        self.name = plain(PurePosixPath(change.path).name)

    def found(self, has: Callable[[str], bool]) -> set[str]:
        """Those of its new lines that a text `has`."""
        found = set(filter(has, self._candidates))
        return found and found & self._new

    def is_mostly(self, found: Collection[str]) -> bool:
        return bool(found) and 2 * len(found) > len(self._new)

    @staticmethod
    def is_long(line: str) -> bool:
        return len(line.split()) >= _TOKENS_OF_A_LONG_LINE

    def is_made_by(self, edit: Edit) -> bool:
        """Whether it is one of this change's edits. It may show only a piece of each line."""
        return any(_is_part(edit, own) for own in self._edits)

    @cached_property
    def _edits(self) -> list[Edit]:
        return [edit for edit in edits_of_diff(self._change.body) if edit.gone]

    @cached_property
    def _candidates(self) -> dict[str, str]:
        """Each `plain` line that it adds, as it is written. A deletion joins the two around it."""
        seams = ("\n".join(pair) for pair in _DELETION.findall(self._change.body))
        lines = {plain(line): line.strip() for line in (*self._change.added.split("\n"), *seams)}
        return {line: written for line, written in lines.items() if _says_something(line)}

    @cached_property
    def _new(self) -> set[str]:
        """Those that git would not show: no file has them at the base, and this one never did."""
        known = Text(*self._versions(), self._elsewhere())
        return {line for line in self._candidates if not known.has(line)}

    def _versions(self) -> Iterator[str]:
        git, path = self._repository.git, self._change.path
        if blob := self._repository.blob(f"{self._base}:{path}"):
            yield decode(blob[1])
        past = decode(git("log", "--patch", "--format=", "--no-renames", self._base, "--", path))
        yield from (re.sub(rf"(?m)^\{mark}.*\n", "", past) for mark in "-+")

    def _elsewhere(self) -> str:
        lines = "\n".join(line for line in self._candidates.values() if "\n" not in line)
        with suppress(GitError):  # It found none.
            search = ("grep", "-FIh", "-f", "-", self._base)
            return decode(self._repository.git(*search, stdin=lines.encode())) if lines else ""
        return ""


def _says_something(line: str) -> bool:
    return len(line.split()) >= _FEWEST_TOKENS and bool(re.search(r"\w", line))


def _is_part(edit: Edit, whole: Edit) -> bool:
    """Another change to the same line is none: a failed attempt is what a memory is for."""

    def among(piece: str, lines: Sequence[str]) -> bool:
        return any(piece in line for line in lines)

    if not (gone := [piece for piece in edit.gone if among(piece, whole.gone)]):
        return False
    if not edit.come:
        return any(not among(piece, whole.come) and len(piece.split()) > 1 for piece in gone)
    return any(among(piece, whole.come) and not among(piece, whole.gone) for piece in edit.come)
