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
from outcome_bench.suites.changes.commits.candidates import Candidate, CommitTree

FUNCTIONS = frozenset(
    {
        *("function_definition", "function_declaration", "generator_function_declaration"),
        *("method_declaration", "method_definition"),
        *("function_expression", "arrow_function", "func_literal", "lambda"),
    }
)
CALLS = ("call", "call_expression", "new_expression")
MEMBERS = ("attribute", "member_expression", "selector_expression", "qualified_type")

_TRAILING_COMMENT = re.compile(r"""\s(#|//)\s[^"']*$""")
_HUNK = re.compile(r"\n@@ -\S+ \+(\d+)[^\n]*")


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
        self.before = CommitTree(repository, candidate.checkpoint)
        self.after = CommitTree(repository, candidate.commit.id)
        self.code = self._edits(candidate.code)
        self.tests = self._edits(changes(candidate.test_patch))

    def _edits(self, changed: Iterable[Change]) -> list[Edit]:
        return [
            Edit(
                change.path,
                language,
                self.before.content(change.path),
                self.after.content(change.path),
                frozenset(_added_rows(change)),
            )
            for change in changed
            if (language := language_of(change.path))
        ]


def _added_rows(change: Change) -> Iterator[int]:
    _, *parts = _HUNK.split(change.body)
    for start, hunk in zip(parts[::2], parts[1::2], strict=True):
        lines = (line for line in hunk.split("\n") if line[:1] in ("+", " "))
        yield from (row for row, line in enumerate(lines, int(start) - 1) if line[0] == "+")


def rows_of(node: Node) -> range:
    return range(node.start_point.row, node.end_point.row + 1)


def is_prose(node: Node) -> bool:
    if node.type == "expression_statement":
        return [child.type for child in node.named_children] == ["string"]
    return node.type.endswith("comment")


def walk(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        if not is_prose(node := stack.pop()):
            yield node
            stack.extend(reversed(node.named_children))


def around(node: Node) -> Iterator[Node]:
    """Its ancestors, the nearest first."""
    while node.parent:
        yield (node := node.parent)


def field(node: Node | None, *names: str) -> Node | None:
    """Grammars name the same part differently, so the first of several names that it has."""
    return next(filter(None, map(node.child_by_field_name, names)), None) if node else None


def text(node: Node | None) -> str:
    return decode(node.text or b"") if node else ""


def sides(member: Node) -> tuple[Node | None, str]:
    """Of `a.b`, the node of `a` and the name `b`."""
    name = field(member, "attribute", "property", "field", "name")
    return field(member, "object", "operand", "package"), text(name)


def callee(call: Node | None) -> str:
    """Of `a.b()`, the name `b`."""
    called = field(call, "function", "constructor")
    return sides(called)[1] if called and called.type in MEMBERS else text(called)
