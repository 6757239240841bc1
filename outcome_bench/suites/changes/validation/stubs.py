"""Tells a change that its tests barely check, by running them on a stub and on pieces of it.

A patch that leaves most of such a change out would be scored as right.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.reports import MISSING, PASSED
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.parsed import (
    FUNCTIONS,
    Edit,
    Parsed,
    around,
    field,
    is_prose,
    rows_of,
    text,
    walk,
)
from outcome_bench.suites.changes.validation.bench import Bench
from outcome_bench.suites.changes.validation.sorting import Verdict

BARELY_CHECKED = "its tests pass with most of the change left out"

SAMPLE, NOTICED = 8, 3
"""Of so many lines spread over a change, the tests must notice the loss of so many."""
FEWEST_LINES = 20
"""A shorter change is hardly longer than a stub, so only the stub is tried."""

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

_Gives = Callable[[Edit, Node], str]
"""What an emptied function returns."""


class _Cut(NamedTuple):
    """Bytes of a file after the commit, and what stands in their place."""

    edit: Edit
    start: int
    end: int
    instead: str


def is_barely_checked(repository: Repository, bench: Bench, verdict: Verdict) -> bool:
    candidate = bench.candidate
    parsed = Parsed(repository, candidate)

    @functools.cache
    def is_noticed(*cuts: _Cut) -> bool:
        patch = candidate.patch + _patch(cuts)
        results = bench.run(patch, candidate.test_files, verdict.left_out).results
        # A test is missing if its id varies, or if it is in a file that the commit left alone.
        outcomes = {results.outcome(test) for test in verdict.fail_to_pass} - {MISSING}
        return outcomes != {PASSED} or bool(results.errors)

    stubs = (_stub(parsed, _nothing), _stub(parsed, _something))
    if any(stub and not is_noticed(*stub) for stub in stubs):
        return True
    by_line = [cut for edit in parsed.code for cut in _cuts_by_line(edit)]
    if len(by_line) < FEWEST_LINES:
        return False
    noticed = Counter[bool]()
    for at in range(SAMPLE):
        noticed[is_noticed(by_line[(2 * at + 1) * len(by_line) // (2 * SAMPLE)])] += 1
        if noticed[True] >= NOTICED or noticed[False] > SAMPLE - NOTICED:
            break
    return noticed[True] < NOTICED


def _stub(parsed: Parsed, gives: _Gives) -> list[_Cut]:
    """The commit's signatures and nothing more: new functions are empty, and old ones as they were.

    There is none unless the tests call a function whose signature is new.
    """
    called = {text(n) for edit in parsed.tests for n in edit.written if not n.named_children}
    cuts, is_called = [], False
    for edit in parsed.code:
        old = dict(_functions(edit.before))
        for name, function in _functions(edit.after):
            body, was = field(function, "body"), old.get(name)
            if not body or edit.rows.isdisjoint(rows_of(function)):
                continue
            if len({text(field(each, "parameters", "parameter")) for each in (function, was)}) > 1:
                is_called |= not called.isdisjoint(filter(None, name))
            if not was:
                cuts.append(_emptied(edit, body, gives(edit, function)))
            elif (before := text(field(was, "body"))) != text(body):
                cuts.append(_Cut(edit, body.start_byte, body.end_byte, before))
    return cuts if is_called else []


def _functions(root: Node) -> Iterator[tuple[tuple[str, ...], Node]]:
    """The outermost ones, each by its name and then those of what it is in."""
    for node in walk(root):
        if node.type in FUNCTIONS and not any(each.type in FUNCTIONS for each in around(node)):
            names = (text(field(each, "name", "left", "key")) for each in (node, *around(node)))
            own, *owners = [*filter(None, names), text(field(node, "receiver"))]
            yield (own.rpartition(".")[2], own, *owners), node


def _cuts_by_line(edit: Edit) -> list[_Cut]:
    """For each new line in a function, the smallest new step or function around it that can go.

    A line that binds a name cannot go alone: the crash would say nothing about the tests.
    """
    old = {name for name, _ in _functions(edit.before)}
    is_new = {node: name not in old for name, node in _functions(edit.after)}
    cuts: dict[int, _Cut] = {}
    for node in edit.written:
        if is_new.get(node) and (body := field(node, "body")):
            emptied = _emptied(edit, body, _something(edit, node))
            cuts |= dict.fromkeys(_lines(body) & edit.rows, emptied)
        elif _is_a_step(node) and (lines := _lines(node)) <= edit.rows:
            cuts |= dict.fromkeys(lines, _skipped(edit, node))
    return [cuts[row] for row in sorted(cuts)]


def _is_a_step(node: Node) -> bool:
    return bool(
        node.type in _STEPS
        and node.parent
        and node.parent.type in _BLOCKS
        and not any(child.type == "assignment" for child in node.named_children)
        and any(each.type in FUNCTIONS for each in around(node))
    )


def _lines(node: Node) -> set[int]:
    return {each.start_point.row for each in walk(node) if not each.named_children}


def _has_braces(edit: Edit) -> bool:
    return edit.after.type != "module"


def _skipped(edit: Edit, step: Node) -> _Cut:
    """It stays in the file where it can, since Go refuses an import or a variable that is unused."""
    instead = f"if (false) {{ {text(step)} }}" if _has_braces(edit) else "pass"
    return _Cut(edit, step.start_byte, step.end_byte, instead)


def _emptied(edit: Edit, body: Node, value: str) -> _Cut:
    if body.type not in _BLOCKS:
        instead = value
    elif _has_braces(edit):
        instead = f"{{ if (true) {{ return {value} }};{text(body)[1:]}"
    else:
        instead = f"return {value}"
    return _Cut(edit, body.start_byte, body.end_byte, instead)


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
    returns = (node for node in walk(function) if node.type == "return_statement")
    values = [value for each in returns for value in each.named_children]
    kind = text(field(function, "return_type"))
    if not values:
        return _nothing(edit, function)
    if "bool" in kind or any(value.type in ("true", "false") for value in values):
        return "true" if _has_braces(edit) else "True"
    if _has_braces(edit):
        return "({})"
    return f"{built_in[0]}()" if (built_in := _BUILT_IN.match(kind)) else _MOCK


def _results(function: Node) -> Iterator[str]:
    """The types of what a Go function returns."""
    if not (result := field(function, "result")):
        return
    if result.type != "parameter_list":
        yield text(result)
        return
    for each in result.named_children:
        if not is_prose(each):
            yield from [text(field(each, "type"))] * max(
                1, len(each.children_by_field_name("name"))
            )


def _patch(cuts: Sequence[_Cut]) -> str:
    """To be applied after the commit's own."""
    sections = []
    for edit in dict.fromkeys(cut.edit for cut in cuts):
        source = edit.new
        for cut in sorted((c for c in cuts if c.edit is edit), key=lambda c: -c.start):
            source = source[: cut.start] + cut.instead.encode() + source[cut.end :]
        sections.append(patches.from_to(edit.path, edit.new, source))
    return "".join(sections)
