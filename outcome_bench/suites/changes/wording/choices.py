"""Where a commit chose among things that exist, and its tests accept no other choice."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby
from pathlib import PurePosixPath

from tree_sitter import Node

from outcome_bench.base.text import whole
from outcome_bench.corpus.code.outline import parse
from outcome_bench.corpus.history.patch import changes
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.commits.syntax import (
    CALLS,
    FUNCTIONS,
    around,
    callee,
    field,
    text,
    walk,
)
from outcome_bench.suites.changes.wording.uses import faked

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json")
_ERROR = re.compile(r"[A-Z]\w*(Error|Warning)|\w*Exception\w*|Err[A-Z]\w+")


def choices(parsed: Parsed, told: str) -> Iterator[str]:
    """Those that `told` does not mention."""
    for error in _errors(parsed):
        if not whole(error).search(told):
            yield f"the kind of error or warning is `{error}`"
    for name, number in numbers(parsed):
        if not whole(number).search(told):
            yield f"the value of `{name}` is {number}"
    for name in _replaced(parsed):
        if not whole(name.rpartition(".")[2]).search(told):
            yield f"the code uses `{name}`, which they replace with a fake"
    for private, changed in _called_first(parsed):
        if not whole(private).search(told):
            yield f"they call the private function `{private}` themselves, before `{changed}`"
    for path, line in _entry_points(parsed):
        yield f"{path} will have `{line}`"


def _errors(parsed: Parsed) -> list[str]:
    """The kinds of error and warning that the commit newly gives, and its tests name."""
    named = {text(node) for edit in parsed.tests for node in edit.written if _is_a_name(node)}
    given = (
        text(node)
        for edit in parsed.code
        for node in edit.written
        if _is_a_name(node) and _is_given(node)
    )
    # A group of exceptions has two names, and is either by what it holds.
    found = (each for name in given for each in (name, name.removeprefix("Base")) if each in named)
    return list(dict.fromkeys(found))


def _is_a_name(node: Node) -> bool:
    return node.type.endswith("identifier")


def _names(nodes: Iterable[Node]) -> set[str]:
    return {text(node) for node in nodes if _is_a_name(node)}


def _is_given(name: Node) -> bool:
    call = next((each for each in around(name) if each.type in CALLS), None)
    is_called = callee(call) == text(name)
    giving = ("raise_statement", "throw_statement")
    if is_called and call and call.parent and call.parent.type in giving:
        return text(name)[0].isupper() and text(name) != "Error"
    if not _ERROR.fullmatch(text(name)):
        return False
    is_passed_on = name.parent and name.parent.type in (*giving, "expression_list")
    return bool(is_called or is_passed_on or callee(call) in ("warn", "Errorf"))


def numbers(parsed: Parsed) -> Iterator[tuple[str, str]]:
    """Each constant or default that gets a new number, which the tests have too, with that number."""
    literals = {text(node) for edit in parsed.tests for node in edit.written}
    for edit in parsed.code:
        old = {(each.name, each.text) for each in parse(edit.old, edit.language).settings}
        for name, written, value, _ in parse(edit.new, edit.language).settings:
            is_chosen = type(value) in (int, float) and value not in (0, 1, -1)
            if is_chosen and (name, written) not in old and literals & {written, str(value)}:
                yield name, written


def _replaced(parsed: Parsed) -> list[str]:
    """What the tests put a fake in place of, and the commit begins to use."""
    used: set[str] = set()
    for edit in parsed.code:
        used |= _names(edit.written) - _names(walk(edit.before))
    found = dict.fromkeys(name for edit in parsed.tests for name in faked(edit))
    return [name for name in found if name.rpartition(".")[2] in used]


def _called_first(parsed: Parsed) -> Iterable[tuple[str, str]]:
    """Each private function that a test calls before a changed one, with that one.

    The test then fixes an order of steps that another right change need not have.
    """
    changed = {name for edit in parsed.code for name in _functions(edit.written)}
    private = {
        name
        for edit in parsed.code
        for name in _functions(walk(edit.before)) - changed
        if name[0] == "_" or (name[0].islower() and edit.path.endswith(".go"))
    }
    found: dict[str, str] = {}
    for edit in parsed.tests:
        calls = (node for node in edit.written if node.type in CALLS)
        for _, of_one_test in groupby(calls, _outermost_function):
            for first, second in combinations(map(callee, of_one_test), 2):
                if first in private and second in changed:
                    found.setdefault(first, second)
    return found.items()


def _entry_points(parsed: Parsed) -> Iterator[tuple[str, str]]:
    """The new lines of a project's settings that lead to new code. They replace the agent's."""
    ends = [f"[./]{re.escape(_module(path))}" for path in patches.added(parsed.candidate.patch)]
    for edit in parsed.code:
        old, module = _names(walk(edit.before)), _module(edit.path)
        ends += [re.escape(f"{module}:{name}") for name in _names(edit.written) - old]
    for change in changes(parsed.candidate.test_patch):
        if ends and PurePosixPath(change.path).name in _MANIFESTS:
            found = re.findall(rf"(?m)^.*(?:{'|'.join(ends)})\b.*", change.added)
            yield from ((change.path, line.strip(" \t,")) for line in found)


def _module(path: str) -> str:
    return PurePosixPath(path.removesuffix("/__init__.py")).stem


def _functions(nodes: Iterable[Node]) -> set[str]:
    return {text(field(node, "name")) for node in nodes if node.type in FUNCTIONS} - {""}


def _outermost_function(node: Node) -> list[Node]:
    return [each for each in around(node) if each.type in FUNCTIONS][-1:]
