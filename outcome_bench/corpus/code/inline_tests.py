"""Finds tests that are written inside source files."""

import functools
import re
from collections.abc import Iterator

from tree_sitter import Node

from outcome_bench.corpus.code.languages import Language
from outcome_bench.corpus.code.outline import syntax_tree

_BEFORE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")
_ITEM = re.compile(r"_(item|definition|declaration)$|^(preproc_if|if_statement)")
_OUT_OF_LINE = re.compile(r"#\[cfg\(test\)\]\s*(?:pub\S*\s+)?mod\s+(\w+)\s*;")


def is_in_a_test(words: str, text: str, language: Language) -> bool:
    """Whether a test of the file defines `words`, or only its tests have them."""
    first = re.search(language.tests, text, re.M)
    if not first or words not in text[first.start() :]:
        return False
    tests, rest = _apart(text, language)
    if words in language.declared(tests):
        return words not in language.declared(rest)
    return words in tests and words not in rest


def is_a_test_module(name: str, neighbour: str) -> bool:
    """Whether the text `neighbour` brings in the module `name` for tests only."""
    return name in _OUT_OF_LINE.findall(neighbour)


@functools.lru_cache(32)
def _apart(text: str, language: Language) -> tuple[str, str]:
    source = text.encode()
    tests, rest, end = [], [], 0
    for start, stop in _spans(source, language):
        if start >= end:
            rest.append(source[end:start])
            tests.append(source[start:stop])
            end = stop
    return b"\n".join(tests).decode(), b"\n".join([*rest, source[end:]]).decode()


def _spans(source: bytes, language: Language) -> Iterator[tuple[int, int]]:
    root = syntax_tree(source, language)
    for mark in re.finditer(language.tests.encode(), source, re.M):
        node: Node | None = root.descendant_for_byte_range(mark.end() - 1, mark.end())
        while node and not _ITEM.search(node.type):
            node = node.parent
        if node and node.type == "inner_attribute_item":
            node = node.parent
        while node and node.type in _BEFORE_AN_ITEM:
            node = node.next_named_sibling
        if node:
            otherwise = node.child_by_field_name("alternative")
            yield node.start_byte, otherwise.start_byte if otherwise else node.end_byte
