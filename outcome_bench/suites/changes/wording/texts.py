"""The texts, errors and numbers that a commit chooses and its tests expect."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from tree_sitter import Node

from outcome_bench.history.patch import changes
from outcome_bench.suites.changes.parsed import (
    CALLS,
    Parsed,
    around,
    callee,
    field,
    text,
    walk,
)
from outcome_bench.suites.changes.wording.checkpoint import files_with
from outcome_bench.suites.changes.wording.uses import keys
from outcome_bench.suites.git.languages import language_of
from outcome_bench.suites.git.outline import parse

_STRINGS = (
    *("string", "concatenated_string", "template_string", "regex"),
    *("interpreted_string_literal", "raw_string_literal", "string_literal"),
)
_SUMS = ("binary_operator", "binary_expression")
_HOLES = ("interpolation", "template_substitution")
_PLACEHOLDER = re.compile(
    r"%(?:\(\w+\)|\[\d\])?[-#+\d.]*[sdrqvwfxTj]|\{\w*(?:![rs])?(?::[^{}\s]*)?\}"
)
_PLAIN_HOLE = re.compile(r"\$?\{([\w.]+(?:![rs])?(?::[^{}]*)?)\}")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_WILDCARD = re.compile(r"\.[*+]\??|\\[sdw][*+]?|^\^|\$$")
_ERROR = re.compile(r"[A-Z]\w*(Error|Warning)|\w*Exception\w*|Err[A-Z]\w+")
_PATCHERS = ("setattr", "patch", "object", "spyOn", "stub", "spy", "method")
_SHORTEST_TEXT, _SHORTEST_OVERLAP, _LONGEST_TEXT = 6, 16, 300


class _Template(NamedTuple):
    """A text with holes, which values fill."""

    pieces: tuple[str, ...]
    holes: tuple[str, ...]
    """One fewer than the pieces."""

    def __str__(self) -> str:
        joined = "".join(a + b for a, b in zip(self.pieces, (*self.holes, ""), strict=True))
        return joined.strip("\n").replace("\n", "\\n").replace("\t", "\\t").replace("\r", "\\r")

    @property
    def pattern(self) -> str:
        return r"[^\n]{0,200}?".join(map(re.escape, self.pieces))


def texts(parsed: Parsed) -> list[str]:
    """Each whole, with its holes, though a test may look for only a part."""
    expected = _expected(parsed)
    named = {use.name for edit in parsed.tests for use in keys(edit.written)}
    found: dict[str, None] = {}
    for edit in parsed.code:
        old = {each.pieces for each in _templates(walk(edit.before))}
        for template in _templates(n for n in edit.written if n.type != "regex"):
            for part in _parts(template):
                if template.pieces not in old and _is_needed(part, expected, named, parsed):
                    found[str(part)] = None
    return list(found)


def _expected(parsed: Parsed) -> set[str]:
    """The pieces of the tests' new strings and patterns, and the new lines of their data."""
    strings = (each for edit in parsed.tests for each in _templates(edit.written))
    data = (c.added for c in changes(parsed.candidate.test_patch) if not language_of(c.path))
    pieces = {piece for template in strings for piece in template.pieces}
    unescaped = (re.sub(r"\\(\W)", r"\1", p) for each in pieces for p in _WILDCARD.split(each))
    return {*pieces, *unescaped, *data} - {""}


def _parts(template: _Template) -> list[_Template]:
    """A long one, such as a script, is code. Only single lines of it are told."""
    if len(str(template)) <= _LONGEST_TEXT:
        return [template]
    lines = (line.strip() for piece in template.pieces for line in piece.split("\n"))
    return [_Template((line,), ()) for line in lines if line]


def _is_needed(template: _Template, expected: set[str], named: set[str], parsed: Parsed) -> bool:
    fixed = "".join(template.pieces)
    if not template.holes and fixed in expected | named and re.search(r"\w", fixed):
        return not files_with(parsed, *(f"{quote}{fixed}{quote}" for quote in "\"'`"))
    if template.holes and len(fixed.replace(" ", "")) > 1:
        matches = re.search if len(fixed.strip()) >= _SHORTEST_TEXT else re.fullmatch
        holding = (each for each in expected if all(piece in each for piece in template.pieces))
        if any(matches(template.pattern, each) for each in holding):
            return True
    shared = {
        _shared(piece.strip(), each.strip()) for piece in template.pieces for each in expected
    }
    lines = {line.strip() for each in shared for line in each.split("\n")}
    return any(
        len(line) >= _SHORTEST_TEXT and re.search(r"\w", line) and not files_with(parsed, line)
        for line in lines
    )


def _shared(own: str, expected: str) -> str:
    if own in expected or expected in own:
        return min(own, expected, key=len)
    starts = range(len(own) - _SHORTEST_OVERLAP + 1)
    if not any(own[at : at + _SHORTEST_OVERLAP] in expected for at in starts):
        return ""
    start, _, size = SequenceMatcher(None, own, expected, autojunk=False).find_longest_match()
    return own[start : start + size]


def _templates(nodes: Iterable[Node]) -> Iterator[_Template]:
    for node in nodes:
        if _is_text(node) and not (node.parent and _is_text(node.parent)) and not _is_a_path(node):
            pieces, holes = [""], []
            for is_a_hole, part in _read(node):
                if is_a_hole:
                    holes.append(part)
                    pieces.append("")
                else:
                    pieces[-1] += part
            yield _Template(tuple(pieces), tuple(holes))


def _is_text(node: Node) -> bool:
    if node.type in _SUMS and text(field(node, "operator")) == "+":
        return any(map(_is_text, node.named_children))
    return node.type in _STRINGS


def _is_a_path(node: Node) -> bool:
    """Of a module that is imported, or else the name of a type."""
    parents = [each for each, _ in zip(around(node), range(2), strict=False)]
    return any(
        each.type in ("import_spec", "import_statement", "type") or callee(each) == "require"
        for each in parents
    )


def _read(node: Node) -> Iterator[tuple[bool, str]]:
    """Its parts in order, each with whether it is a hole."""
    if node.type == "regex":
        yield False, text(field(node, "pattern"))
    elif node.type in (*_SUMS, "concatenated_string") and _is_text(node):
        for child in node.named_children:
            yield from _read(child) if child.type != "comment" else ()
    elif node.type not in _STRINGS:
        yield True, _hole(text(node) if node.type in _HOLES else f"{{{text(node)}}}")
    else:
        is_raw = node.type == "raw_string_literal" or re.match(r"(?i)[bf]?r", text(node))
        for child in node.named_children:
            if child.type in _HOLES:
                yield from _read(child)
            elif child.type not in ("string_start", "string_end"):
                yield from _with_placeholders(text(child) if is_raw else _unescaped(text(child)))


def _hole(written: str) -> str:
    """A name tells what fills it. An expression would be code of the fix."""
    return f"{{{plain[1]}}}" if (plain := _PLAIN_HOLE.fullmatch(written)) else "{…}"


def _with_placeholders(piece: str) -> Iterator[tuple[bool, str]]:
    for at, part in enumerate(re.split(f"({_PLACEHOLDER.pattern})", piece)):
        yield bool(at % 2), part


def _unescaped(piece: str) -> str:
    return re.sub(r"\\([ntr'\"`\\\n])", lambda e: _ESCAPES.get(e[1], e[1].strip()), piece)


def errors(parsed: Parsed) -> list[str]:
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


def replaced(parsed: Parsed) -> list[str]:
    """What the tests put a fake in place of, and the commit begins to use."""
    used: set[str] = set()
    for edit in parsed.code:
        old = {text(node) for node in walk(edit.before) if _is_a_name(node)}
        used |= {text(node) for node in edit.written if _is_a_name(node)} - old
    found = []
    for edit in parsed.tests:
        for call in edit.written:
            if (
                call.type in CALLS
                and callee(call) in _PATCHERS
                and (given := field(call, "arguments"))
            ):
                first = given.named_children[:2]
                at = next((at for at, each in enumerate(first) if each.type in _STRINGS), None)
                if at is not None:
                    found.append(".".join(text(each).strip("'\"") for each in first[: at + 1]))
    return [name for name in dict.fromkeys(found) if name.rpartition(".")[2] in used]
