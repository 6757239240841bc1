"""Reads a syntax tree alike in each language, though grammars name its parts differently."""

from collections.abc import Iterator

from tree_sitter import Node

from outcome_bench.base.text import decode

FUNCTIONS = frozenset(
    {
        *("function_definition", "function_declaration", "generator_function_declaration"),
        *("method_declaration", "method_definition"),
        *("function_expression", "arrow_function", "func_literal", "lambda"),
    }
)
CALLS = ("call", "call_expression", "new_expression")
MEMBERS = ("attribute", "member_expression", "selector_expression", "qualified_type")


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


def is_outside_functions(node: Node) -> bool:
    return not any(each.type in FUNCTIONS for each in around(node))


def field(node: Node | None, *names: str) -> Node | None:
    """By the first of several names that it has."""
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
