"""Makes lesser versions of a commit's change: stubs, constants, and ones that lack a piece.

Each is a patch to apply after the commit's own.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from outcome_bench.base.text import decode
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits import syntax
from outcome_bench.suites.changes.commits.parsed import Edit, Parsed
from outcome_bench.suites.changes.commits.syntax import field, text, walk

_STEPS = frozenset(
    f"{kind}_statement"
    for kind in (
        *("if", "for", "for_in", "while", "do", "try", "with", "match", "raise", "throw"),
        *("switch", "expression_switch", "type_switch", "select", "defer", "go", "expression"),
    )
)
_BLOCKS = ("block", "statement_block", "statement_list")
_BUILT_IN = re.compile(r"(str|bytes|int|float|list|dict|set|tuple)\b")
_MOCK = '__import__("unittest.mock").mock.MagicMock()'
_LITERAL = re.compile(r"(\w+_)?(string|int)_literal|string|integer|number|true|false")
_EXPECTS = re.compile(r"(?i)assert|expect|want|check|should|[!=]=")
_RAISES = ("raise_statement", "throw_statement")
_MOST_VALUES = 2


class Cut(NamedTuple):
    """A node of a file after the commit, and what stands in its place."""

    edit: Edit
    node: Node
    instead: str


def as_patch(cuts: Iterable[Cut]) -> str:
    sources: dict[Edit, bytes] = {}
    for edit, node, instead in sorted(cuts, key=lambda cut: -cut.node.start_byte):
        source = sources.get(edit, edit.new)
        sources[edit] = source[: node.start_byte] + instead.encode() + source[node.end_byte :]
    return "".join(patches.from_to(edit.path, edit.new, sources[edit]) for edit in sources)


def stubs(parsed: Parsed) -> Iterator[str]:
    """The commit's signatures and nothing more: new functions are empty, and old ones as they were.

    There is none unless the tests call a function whose signature is new.
    """
    called = {text(n) for edit in parsed.tests for n in edit.written if not n.named_children}
    changed = list(_changed(parsed))
    if any(each.has_a_new_signature and called.intersection(each.names) for each in changed):
        for gives in (_nothing, _something):
            yield as_patch(each.as_it_was(gives) for each in changed)


def constants(parsed: Parsed) -> Iterator[str]:
    """Whatever they are given, the changed functions give one value that the new tests expect.

    In one more, they raise their new errors. A function that is itself a constant stays.
    """
    changed = [each for each in _changed(parsed) if not _is_a_constant(each.node)]
    for value in list(dict.fromkeys(_expected(parsed.tests)))[:_MOST_VALUES] or ["0"]:
        yield as_patch(_giving(each.edit, each.node, value) for each in changed)
    yield as_patch(cut for each in changed if (cut := _raising(each.edit, each.node)))


def pieces(parsed: Parsed) -> Iterator[Cut]:
    """For each new line in a function, the smallest new step or function around it that can go.

    A line that binds a name cannot go alone: the crash would say nothing about the tests.
    """
    new = {each.node for each in _changed(parsed) if not each.was}
    for edit in parsed.code:
        cuts: dict[int, Cut] = {}
        for node in edit.written:
            if node in new:
                emptied = _returning(edit, node, _something(edit, node))
                cuts |= dict.fromkeys(_lines(emptied.node) & edit.rows, emptied)
            elif _is_a_step(node) and (lines := _lines(node)) <= edit.rows:
                cuts |= dict.fromkeys(lines, _skipped(edit, node))
        yield from map(cuts.__getitem__, sorted(cuts))


def functions(root: Node) -> Iterator[tuple[tuple[str, ...], Node]]:
    """The outermost ones that have a body, each by its name and then those of what it is in."""
    for node in walk(root):
        is_a_function = node.type in syntax.FUNCTIONS and field(node, "body")
        if is_a_function and syntax.is_outside_functions(node):
            names = (text(field(n, "name", "left", "key")) for n in (node, *syntax.around(node)))
            own, *owners = [*filter(None, names), text(field(node, "receiver"))]
            yield (own.rpartition(".")[2], own, *owners), node


def doing_only(edit: Edit, function: Node, statement: str) -> Cut:
    """The old body stays where it can, since Go refuses an import or a variable that is unused."""
    body = _body(function)
    if _has_braces(edit):
        rest = text(body)[1:] if body.type in _BLOCKS else "}"
        statement = f"{{ if (true) {{ {statement} }};{rest}"
    return Cut(edit, body, statement)


class _Changed(NamedTuple):
    """A function that the commit wrote or edited."""

    edit: Edit
    names: tuple[str, ...]
    node: Node
    was: Node | None

    @property
    def has_a_new_signature(self) -> bool:
        return _parameters(self.node) != _parameters(self.was)

    def as_it_was(self, gives: Callable[[Edit, Node], str]) -> Cut:
        """A new one only returns what `gives` says."""
        if self.was:
            return Cut(self.edit, _body(self.node), text(_body(self.was)))
        return _returning(self.edit, self.node, gives(self.edit, self.node))


def _changed(parsed: Parsed) -> Iterator[_Changed]:
    for edit in parsed.code:
        old = dict(functions(edit.before))
        for names, node in functions(edit.after):
            if not edit.rows.isdisjoint(syntax.rows_of(node)):
                yield _Changed(edit, names, node, old.get(names))


def _body(function: Node) -> Node:
    return field(function, "body") or function


def _parameters(function: Node | None) -> str:
    return text(field(function, "parameters", "parameter"))


def _is_a_constant(function: Node) -> bool:
    """Whether it is one statement, which has a literal and uses nothing that it is given."""
    nodes = list(walk(_body(function)))
    given = f"this {_parameters(function)} {text(field(function, 'receiver'))}"
    return (
        sum(node.type.endswith(("_statement", "_declaration")) for node in nodes) <= 1
        and any(_LITERAL.fullmatch(node.type) for node in nodes)
        and set(re.findall(r"\w+", given)).isdisjoint(map(text, nodes))
    )


def _expected(tests: Iterable[Edit]) -> Iterator[str]:
    """The last literal of each new line that checks something."""
    for edit in tests:
        lines = edit.new.split(b"\n")
        literals = (node for node in edit.written if _LITERAL.fullmatch(node.type))
        last = {n.start_point.row: text(n) for n in literals if len(syntax.rows_of(n)) == 1}
        yield from (last[row] for row in last if _EXPECTS.search(decode(lines[row])))


def _giving(edit: Edit, function: Node, value: str) -> Cut:
    """One that returns nothing prints it. In Go, a result of another type gets its zero."""
    if edit.path.endswith(".go"):
        own = "int" if value.isdigit() else "bool" if value in ("true", "false") else "string"
        value = ", ".join(value if kind == own else f"*new({kind})" for kind in _results(function))
    elif _body(function).type in _BLOCKS and not _returned(function):
        printing = f"console.log({value})" if _has_braces(edit) else f'print({value}, end="")'
        return doing_only(edit, function, printing)
    return _returning(edit, function, value)


def _raising(edit: Edit, function: Node) -> Cut | None:
    new = (n for n in walk(function) if n.type in _RAISES and n.start_point.row in edit.rows)
    return next((doing_only(edit, function, text(each)) for each in new), None)


def _returning(edit: Edit, function: Node, value: str) -> Cut:
    if (body := _body(function)).type not in _BLOCKS:
        return Cut(edit, body, value)
    return doing_only(edit, function, f"return {value}")


def _returned(function: Node) -> list[Node]:
    returns = (node for node in walk(function) if node.type == "return_statement")
    return [value for each in returns for value in each.named_children]


def _is_a_step(node: Node) -> bool:
    return bool(
        node.type in _STEPS
        and node.parent
        and node.parent.type in _BLOCKS
        and not any(child.type == "assignment" for child in node.named_children)
        and not syntax.is_outside_functions(node)
    )


def _lines(node: Node) -> set[int]:
    return {each.start_point.row for each in walk(node) if not each.named_children}


def _has_braces(edit: Edit) -> bool:
    return edit.after.type != "module"


def _skipped(edit: Edit, step: Node) -> Cut:
    return Cut(edit, step, f"if (false) {{ {text(step)} }}" if _has_braces(edit) else "pass")


def _nothing(edit: Edit, function: Node) -> str:
    if edit.path.endswith(".go"):
        return ", ".join(f"*new({kind})" for kind in _results(function))
    return "undefined" if _has_braces(edit) else "None"


def _something(edit: Edit, function: Node) -> str:
    """Any value of the right kind, which satisfies a test that only looks for one."""
    if edit.path.endswith(".go"):
        return ", ".join(
            "true" if kind == "bool" else f"new({kind[1:]})" if kind[0] == "*" else f"*new({kind})"
            for kind in _results(function)
        )
    values, kind = _returned(function), text(field(function, "return_type"))
    if not values:
        return _nothing(edit, function)
    if "bool" in kind or any(value.type in ("true", "false") for value in values):
        return "true" if _has_braces(edit) else "True"
    if _has_braces(edit):
        return "({})"
    return f"{built_in[0]}()" if (built_in := _BUILT_IN.match(kind)) else _MOCK


def _results(function: Node) -> list[str]:
    """The types of what a Go function returns."""
    result = field(function, "result")
    if not result or result.type != "parameter_list":
        return [text(result)] if result else []
    declared = (each for each in result.named_children if not syntax.is_prose(each))
    once_for_each_name = (n for n in declared for _ in n.children_by_field_name("name") or [n])
    return [text(field(each, "type")) for each in once_for_each_name]
