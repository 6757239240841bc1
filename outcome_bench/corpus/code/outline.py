"""What one source file defines, raises and sets, as tree-sitter reads it."""

import functools
import importlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import tree_sitter
from tree_sitter import Node

from outcome_bench.base.text import decode
from outcome_bench.corpus.code.languages import Language
from outcome_bench.corpus.code.values import Value, evaluate

VERSION = 2
"""Raise this when outlines change, so that cached ones are not used."""

_STRING_PARTS = ("string_content", "string_fragment", "interpreted_string_literal_content")
NOT_VERBATIM = re.compile(r"""\\.|%(?:\(\w+\))?[-#+\d.*]*[a-zA-Z%]*|\{[^}]*\}?|["`\n]|\B'|'\B""")
_TRAILING_COMMENT = re.compile(r"""\s*//[^"]*$""")
_AROUND_A_NAME = (
    "function_declarator",
    "pointer_declarator",
    "qualified_identifier",
    "member_expression",
)
_SCOPES = re.compile(r"(function|method|class)_(definition|declaration|specifier)$")


class Setting(NamedTuple):
    """A named constant, or a parameter's default."""

    name: str
    """`LIMIT`, or `Client.get(timeout)`."""
    text: str
    value: Value | None
    """None unless it is a literal on the line of its name."""
    comment: str


class Outline(NamedTuple):
    definitions: list[str]
    messages: list[str]
    """Of each error, the longest piece that is printed just as it stands in the source."""
    settings: list[Setting]

    @classmethod
    def from_json(cls, data: list[Any]) -> "Outline":
        return cls(data[0], data[1], [Setting(*setting) for setting in data[2]])


class Signature(NamedTuple):
    parameters: tuple[str, ...]
    result: str = ""
    is_callable: bool = True

    def __str__(self) -> str:
        return f"({', '.join(self.parameters)}) {self.result}".strip() if self.is_callable else ""


def parse(source: bytes, language: Language) -> Outline:
    root, cursor = _parsed(source, language)
    found = Outline([], [], [])
    for _, captures in cursor.matches(root):
        nodes = {name: captured[0] for name, captured in captures.items()}
        if name := nodes.get("definition"):
            found.definitions.append(_text(name))
        elif error := nodes.get("error"):
            if message := max(_verbatim_pieces(error), key=len, default=""):
                found.messages.append(message)
        elif setting := _setting(nodes, source, language):
            found.settings.append(setting)
    return found


def bodies(source: bytes, language: Language) -> dict[str, str]:
    """The whole text of each definition. Those that share a name are joined."""
    found: dict[str, str] = {}
    for name, node in _definitions(source, language):
        found[_text(name)] = found.get(_text(name), "") + _text(node)
    return found


def signatures(source: bytes, language: Language) -> dict[str, Signature]:
    """Of each definition, by its name after those of the classes and functions around it."""
    found = {}
    for name, node in _definitions(source, language):
        is_a_member = name.parent and name.parent.type == "member_expression"
        own = _text(name.parent if name.parent and is_a_member else name)
        found[".".join([*_owners(node), own])] = _signature(_field(node, "value", "right") or node)
    return found


def _definitions(source: bytes, language: Language) -> Iterator[tuple[Node, Node]]:
    """The name of each, and the whole of it, in the order of the file."""
    root, cursor = _parsed(source, language)
    for name in sorted(cursor.captures(root).get("definition", []), key=lambda n: n.start_byte):
        node = name.parent or name
        while node.parent and node.type in _AROUND_A_NAME:
            node = node.parent
        yield name, node


def _owners(node: Node) -> list[str]:
    receiver = _field(node, "receiver")
    owners = re.findall(r"(\w+)(?:\[.*\])?\)$", _text(receiver)) if receiver else []
    while node.parent:
        node = node.parent
        if _SCOPES.search(node.type) and (name := _field(node, "name")):
            owners.insert(0, _text(name))
    return owners


def _signature(function: Node) -> Signature:
    if not (listed := _field(function, "parameters")):
        return Signature((), is_callable=False)
    texts = (_text(each) for each in listed.named_children if each.type != "comment")
    result = _field(function, "return_type", "result")
    returns = " ".join(_text(result).split()).lstrip(": ") if result else ""
    return Signature(tuple(" ".join(text.split()) for text in texts), returns and f"-> {returns}")


def _field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def syntax_tree(source: bytes, language: Language) -> Node:
    return tree_sitter.Parser(_compiled(language)[0]).parse(source).root_node


def _parsed(source: bytes, language: Language) -> tuple[Node, tree_sitter.QueryCursor]:
    """Each call has its own parser and cursor, because threads cannot share them."""
    return syntax_tree(source, language), tree_sitter.QueryCursor(_compiled(language)[1])


@functools.cache
def _compiled(language: Language) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    module, function = language.grammar.split(":")
    grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    return grammar, tree_sitter.Query(grammar, language.query)


def _text(node: Node) -> str:
    return decode(node.text or b"")


def _verbatim_pieces(node: Node) -> Iterator[str]:
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type in _STRING_PARTS:
            for piece in NOT_VERBATIM.split(_text(node)):
                yield re.sub(r"^\W+|\W+$", "", piece)
        else:
            stack.extend(reversed(node.named_children))


def _setting(nodes: dict[str, Node], source: bytes, language: Language) -> Setting | None:
    word = nodes.get("constant") or nodes["parameter"]
    name = _text(word)
    if "parameter" in nodes:
        if not (owner := _owner(word)):
            return None
        name = f"{owner}({name})"
    written = nodes["value"]
    text = _text(written).strip()
    if written.type == "preproc_arg":  # Only a macro's value runs to the end of its line.
        text = _TRAILING_COMMENT.sub("", text)
    on_one_line = b"\n" not in source[word.start_byte : written.end_byte].rstrip()
    value = evaluate(text, leading_zero_is_octal=language.leading_zero_is_octal)
    end = written.start_byte + len(text.encode())
    comment = "" if "parameter" in nodes else _comment(source, word.start_byte, end)
    return Setting(name, text, value if on_one_line else None, comment)


def _owner(parameter: Node) -> str:
    """The dotted name of the function that has `parameter`, or "" if that has no name."""
    declared = parameter.parent and parameter.parent.parent
    function = declared and declared.parent
    if function and function.type == "function_declarator":
        name = function.child_by_field_name("declarator")
        return _text(name) if name else ""
    names: list[str] = []
    while function:
        if _SCOPES.search(function.type) and (name := function.child_by_field_name("name")):
            names.insert(0, _text(name))
        elif not names:
            return ""
        function = function.parent
    return ".".join(names)


def _comment(source: bytes, start: int, end: int) -> str:
    """The comment lines just above a definition, and the rest of its own line."""
    above = decode(source[max(0, start - 2000) : start]).split("\n")[:-1]
    lines = [decode(source[end : end + 500]).split("\n")[0]]
    while above and re.match(r"\s*(//|/\*|\*|#[\s:])", above[-1]):
        lines.insert(0, above.pop())
    return "\n".join(lines).strip()
