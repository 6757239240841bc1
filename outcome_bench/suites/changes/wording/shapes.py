"""Finds a test that demands a nested result, such as groups of errors inside a group."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.commits.syntax import MEMBERS, callee, field, sides, text, walk

UNTOLD_SHAPE = "its tests demand a nested result that it does not describe"

_NESTING = re.compile(r"(?i)\b(nest|recursive|hierarch|tree\b|chain)")
_BINDINGS = ("assignment", "variable_declarator", "assignment_expression")
_GROUP = "RaisesGroup"
_LOOPS = ("for_statement", "for_in_statement", "for_in_clause")


def demands_an_untold_shape(parsed: Parsed, statement: str) -> bool:
    """No name or text conveys such a shape. It must be in the words, or already in the project."""
    if _NESTING.search(statement):
        return False
    new = {name for edit in parsed.tests for name in _nested(edit.after)}
    new -= {name for edit in parsed.tests for name in _nested(edit.before)}
    return any(
        not parsed.files_with(f"self.{name}", f"this.{name}", as_words=True)
        and f"`{name}" not in statement
        for name in new
    )


def _nested(root: Node) -> Iterator[str]:
    """The members that are read from a value which was itself reached through the same member."""
    reached: dict[str, tuple[str, ...]] = {}

    def way_to(node: Node | None) -> tuple[str, ...]:
        if node and node.type in MEMBERS:
            holder, name = sides(node)
            return (*way_to(holder), name)
        if node and node.type in ("subscript", "subscript_expression"):
            return way_to(field(node, "value", "object"))
        return reached.get(text(node), ()) if node and node.type == "identifier" else ()

    for node in walk(root):
        if node.type in (*_BINDINGS, *_LOOPS) and (left := field(node, "left", "name")):
            way = way_to(field(node, "right", "value"))
            names = walk(left) if left.type not in MEMBERS else ()
            reached |= {text(each): way for each in names if each.type == "identifier"}
        elif node.type in MEMBERS and not _is_called(node):
            *earlier, name = way_to(node)
            if name in earlier:
                yield name
        elif callee(node) == _GROUP and sum(callee(each) == _GROUP for each in walk(node)) > 1:
            yield "exceptions"


def _is_called(node: Node) -> bool:
    return bool(node.parent and node == field(node.parent, "function"))
