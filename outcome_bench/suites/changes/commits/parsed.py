"""The files that a commit changed, as syntax trees from before and after it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from outcome_bench.base.text import decode
from outcome_bench.corpus.code.languages import Language, language_of
from outcome_bench.corpus.code.outline import syntax_tree
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.protocol import Role
from outcome_bench.environments.tree import Tree
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Candidate, is_code
from outcome_bench.suites.changes.commits.syntax import is_prose, rows_of

_TRAILING_COMMENT = re.compile(r"""\s(#|//)\s[^"']*$""")


@dataclass(frozen=True)
class Edit:
    """Of one file, in a language that has a grammar."""

    path: str
    language: Language
    old: bytes
    new: bytes
    rows: frozenset[int]
    """The lines of `new` that were added, counted from zero."""

    @cached_property
    def before(self) -> Node:
        return syntax_tree(self.old, self.language)

    @cached_property
    def after(self) -> Node:
        return syntax_tree(self.new, self.language)

    @cached_property
    def written(self) -> list[Node]:
        """The nodes that reach into an added line, but for comments and docstrings."""
        return list(self._written([self.after]))

    @cached_property
    def lines(self) -> list[str]:
        """The added lines that have a name or a value, without indentation and comments."""
        lines = self.new.split(b"\n")
        rows = {node.start_point.row for node in self.written if not node.named_children}
        code = (decode(lines[row]) for row in sorted(rows & self.rows))
        return [_TRAILING_COMMENT.sub("", line).strip() for line in code]

    def _written(self, stack: list[Node]) -> Iterator[Node]:
        while stack:
            node = stack.pop()
            if not (self.rows.isdisjoint(rows_of(node)) or is_prose(node)):
                yield node
                stack.extend(reversed(node.named_children))


class Parsed:
    def __init__(self, repository: Repository, candidate: Candidate) -> None:
        self.repository, self.candidate = repository, candidate
        self.before = Tree(repository, candidate.checkpoint)
        self.after = Tree(repository, candidate.commit.id)
        self.code = self._edits(candidate.code)
        self.tests = self._edits(changes(candidate.test_patch))

    def files_with(self, *texts: str, as_words: bool = False) -> list[str]:
        """The checkpoint's files of code, apart from tests, in which an agent finds any of `texts`."""
        patterns = (word for text in texts for word in ("-e", text.replace("\0", "")))
        found = self.before.grep("-lFw" if as_words else "-lF", *patterns).split("\0")[:-1]
        paths, role = (each.partition(":")[2] for each in found), self.candidate.project.runner.role
        return [path for path in paths if is_code(path) and role(path) is Role.SOURCE]

    def _edits(self, changed: Iterable[Change]) -> list[Edit]:
        return [
            Edit(
                change.path,
                language,
                self.before.content(change.path),
                self.after.content(change.path),
                frozenset(n - 1 for n, line in patches.numbered(change, "+") if line[0] == "+"),
            )
            for change in changed
            if (language := language_of(change.path))
        ]
