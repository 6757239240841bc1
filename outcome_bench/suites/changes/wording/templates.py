"""Reads the strings of a source file as texts with holes, however the language builds them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from outcome_bench.suites.changes.commits.syntax import around, callee, field, text

STRINGS = (
    *("string", "concatenated_string", "template_string", "regex"),
    *("interpreted_string_literal", "raw_string_literal", "string_literal"),
)
_SUMS = ("binary_operator", "binary_expression")
_HOLES = ("interpolation", "template_substitution")
_PLACEHOLDER = re.compile(
    r"(%(?:\(\w+\)|\[\d\])?[-#+\d.]*[sdrqvwfxTj]|(?<![${])\{\w*(?:![rs])?(?::[^{}\s%]*)?\})"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_LONGEST_HOLE = 32
"""A longer expression is code of the fix, more than a name for what fills the hole."""


class Template(NamedTuple):
    pieces: tuple[str, ...]
    holes: tuple[str, ...] = ()
    """One between each two pieces, as it is written."""

    @classmethod
    def of(cls, parts: Iterable[tuple[bool, str]]) -> "Template":
        """Each part comes with whether it is a hole."""
        pieces, holes = [""], []
        for is_a_hole, part in parts:
            if is_a_hole:
                holes.append(part)
                pieces.append("")
            else:
                pieces[-1] += part
        return cls(tuple(pieces), tuple(holes))

    def __str__(self) -> str:
        return "".join(a + b for a, b in zip(self.pieces, (*self.holes, ""), strict=True))

    @property
    def fixed(self) -> str:
        return "".join(self.pieces)

    @property
    def lines(self) -> list["Template"]:
        return [Template.of(_with_placeholders(line.strip())) for line in str(self).split("\n")]

    def found_in(self, other: str, *, as_all_of_it: bool) -> re.Match[str] | None:
        """Its groups are what fills the holes."""
        if not all(piece in other for piece in self.pieces):
            return None
        pattern = r"([^\n]{0,200}?)".join(map(re.escape, self.pieces))
        return re.fullmatch(pattern, other) if as_all_of_it else re.search(pattern, other)


def templates(nodes: Iterable[Node]) -> Iterator[Template]:
    for node in nodes:
        if _is_text(node) and not (node.parent and _is_text(node.parent)) and not _is_a_name(node):
            yield Template.of(_parts(node))


def _is_text(node: Node) -> bool:
    if node.type in _SUMS and text(field(node, "operator")) == "+":
        return any(map(_is_text, node.named_children))
    return node.type in STRINGS


def _is_a_name(node: Node) -> bool:
    """Of a module that is imported, or of a type."""
    return any(
        each.type in ("import_spec", "import_statement", "type") or callee(each) == "require"
        for each in islice(around(node), 2)
    )


def _parts(node: Node) -> Iterator[tuple[bool, str]]:
    if node.type == "regex":
        yield False, text(field(node, "pattern"))
    elif node.type in (*_SUMS, "concatenated_string") and _is_text(node):
        for child in node.named_children:
            yield from _parts(child) if child.type != "comment" else ()
    elif node.type not in STRINGS:
        written = text(node).lstrip("$")[1:-1] if node.type in _HOLES else text(node)
        yield True, f"{{{written if len(written) <= _LONGEST_HOLE else '…'}}}"
    else:
        is_raw = node.type == "raw_string_literal" or re.match(r"(?i)[bf]?r", text(node))
        for child in node.named_children:
            if child.type in _HOLES:
                yield from _parts(child)
            elif child.type not in ("string_start", "string_end"):
                yield from _with_placeholders(text(child) if is_raw else _unescaped(text(child)))


def _with_placeholders(piece: str) -> Iterator[tuple[bool, str]]:
    for at, part in enumerate(_PLACEHOLDER.split(piece)):
        yield bool(at % 2), part


def _unescaped(piece: str) -> str:
    return re.sub(r"\\([ntr'\"`\\\n])", lambda e: _ESCAPES.get(e[1], e[1].strip()), piece)
