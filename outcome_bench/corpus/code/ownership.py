"""Tells a project's own code from what it copied in, generated, or wrote as a test.

It goes by what files and commits say. A corpus's list of excluded paths comes on top of this.
"""

import functools
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from outcome_bench.base.own_code import own_code
from outcome_bench.corpus.code.languages import Language
from outcome_bench.corpus.code.outline import syntax_tree
from outcome_bench.corpus.history.graph import Graph
from outcome_bench.corpus.sources import Sources, path_pattern

COPIED, GENERATED, TEST = "third-party code", "generated code", "a test inside the source"
BULK = 500
"""A commit of more files is an import or a reformatting, and no decision about any one of them."""

_HEAD, _LONGEST_LINES = 2500, 300
_COMMENT = re.compile(r'/\*[\s\S]*?(?:\*/|\Z)|"""[\s\S]*?(?:"""|\Z)|(?://|#(?:\s|!)).*')
_SAYS_GENERATED = re.compile(
    r"@generated|do not (?:edit|modify)|\b(?:auto(?:matically)?|machine)[ -]?generated"
    r"|\b(?:code|file)(?: is| was| has been)? generated|(?:^|\. )\W*generated (?:by|from|with)"
    r"|generated automatically|\bmade by gnu bison",
    re.I | re.M,
)
_SAYS_COPIED = re.compile(
    r"\bvendored\b|\bamalgamation\b|\bthird[- ]party (?:code|library|copy)"
    r"|(?:^\W*|\b(?:file|module|code|this) (?:is |was |has been )?(?:an? )?)"
    r"(?:copied|copy|taken|imported|bundled|borrowed|forked) (?:verbatim )?(?:from|of)\b",
    re.I | re.M,
)
BRINGS_A_COPY = re.compile(
    r"\bvendor(?:s|ed|ing|ize[ds]?)?\b(?! (?:id|name|field|list|prefix))|\bthird[- _]party\b"
    r"|\b(?:add|bundle|embed|include|import)\w* (?:an? |the )?(?:local |bundled )?copy of\b"
    r"|\b(?:import|bundle|embed|copy|copied)\w* .*(?:\bv?\d+\.\d+|\bupstream\b|\blibrary\b)"
    r"|\badd\w* (?:the )?\S+ (?:library )?v?\d+\.\d+\.\d+|^squashed '.*' content from",
    re.I,
)
_LICENCE = re.compile(r"(?:un)?licen[sc]e|copying|copyright|notice", re.I)
_NAMES_THE_OWNER = re.compile(rf"{_LICENCE.pattern}|authors", re.I)
_OF_A_COPY = ("README.chromium", ".cargo-checksum.json", "VENDORED", "UPSTREAM")
_COPYRIGHT = re.compile(r"(?:copyright|©)[ :]*(?:\(c\)|©)? *(?=[\dA-Z])(?-i:([\dA-Z].*))", re.I)
_NO_NAME = frozenset(
    (
        *("the", "and", "inc", "ltd", "llc", "all", "rights", "reserved", "present", "authors"),
        *("contributors", "project", "developers", "team", "com", "org", "net", "gmail", "dot"),
        *("notice", "holder", "holders", "owner", "software", "foundation", "corporation"),
    )
)
_BEFORE_AN_ITEM = ("attribute_item", "line_comment", "block_comment")
_ITEM = re.compile(r"_(item|definition|declaration)$|^(preproc_if|if_statement)")
_OUT_OF_LINE = re.compile(r"#\[cfg\(test\)\]\s*(?:pub\S*\s+)?mod\s+(\w+)\s*;")


class Ownership:
    def __init__(self, sources: Sources, graph: Graph) -> None:
        self._sources, self._graph = sources, graph
        self._blobs = sources.repository.files(graph.tip)
        self._of_file = functools.cache(self._why_not_the_file)
        self._is_a_copy = functools.cache(self._is_a_copied_folder)

    @functools.cached_property
    def paths(self) -> list[str]:
        """The source files that a commit of ordinary size has changed."""
        hints, touching = self._sources.hints, self._sources.touching
        return [
            path
            for path in filter(self._sources.language, self._blobs)
            if any(len(hints[c].paths) <= BULK and c in self._graph for c in touching.get(path, ()))
        ]

    def why_not(self, path: str, words: str = "") -> str | None:
        """Why the file, or `words` in it, are not the project's own code. None if they are."""
        if cause := self._of_file(path):
            return cause
        language = self._sources.language(path)
        is_in_a_test = words and language and _is_in_a_test(words, self._text(path), language)
        return TEST if is_in_a_test else None

    def is_copied(self, path: str) -> bool:
        """Going by its place alone, so that it serves for any kind of file."""
        return self._marked(path) == COPIED or any(map(self._is_a_copy, _folders(path)))

    def _why_not_the_file(self, path: str) -> str | None:
        text, language = self._text(path), self._sources.language(path)
        comments = "\n".join(_COMMENT.findall(text[:_HEAD]))
        if marked := self._marked(path):
            return marked
        if _SAYS_GENERATED.search(comments) or len(text) > _LONGEST_LINES * (text.count("\n") + 5):
            return GENERATED
        if _SAYS_COPIED.search(comments) or self.is_copied(path) or self._came_as_a_copy(path):
            return COPIED
        if (holders := _holders(comments)) and holders.isdisjoint(self._owners):
            return COPIED
        if language and (re.search(language.is_a_test, text, re.M) or self._is_for_tests(path)):
            return TEST
        return None

    def _text(self, path: str) -> str:
        return (path in self._blobs and self._sources.content(self._blobs[path])) or ""

    def _marked(self, path: str) -> str | None:
        """By `linguist-vendored` or `linguist-generated`. The last line that matches decides."""
        marks: dict[str, bool] = {}
        for folder in ("", *_folders(path)):
            for line in self._text(f"{folder}.gitattributes").splitlines():
                found = re.findall(r"([-!]?)linguist-(vendored|generated)(=false)?", line)
                glob = line.split()[0].replace("**/", "*") if found else ""
                if found and glob != "#" and re.match(path_pattern(glob), path[len(folder) :]):
                    marks |= {kind: not (unset or false) for unset, kind, false in found}
        return COPIED if marks.get("vendored") else GENERATED if marks.get("generated") else None

    @functools.cached_property
    def _legal_files(self) -> dict[str, list[str]]:
        """By folder."""
        found: dict[str, list[str]] = {}
        for path in self._blobs:
            name = path.rpartition("/")[2]
            is_legal = _NAMES_THE_OWNER.match(name) and not self._sources.language(path)
            if is_legal or name in _OF_A_COPY:
                found.setdefault(path.removesuffix(name), []).append(name)
        return found

    def _is_a_copied_folder(self, folder: str) -> bool:
        """It has a licence that is not the project's. A package of a monorepo repeats that one."""
        names = self._legal_files.get(folder, [])
        texts = [self._text(folder + name) for name in names if _LICENCE.match(name)]
        at_the_top = [self._text(name) for name in self._legal_files.get("", [])]
        others = [text for text in texts if text not in at_the_top]
        is_anothers = bool(others) and _holders("\n".join(others)).isdisjoint(self._owners)
        return is_anothers or not set(names).isdisjoint(_OF_A_COPY)

    def _came_as_a_copy(self, path: str) -> bool:
        first = next(iter(self._graph.sorted(self._sources.touching.get(path, ()))), None)
        return bool(first and BRINGS_A_COPY.search(self._graph[first].subject))

    def _is_for_tests(self, path: str) -> bool:
        module = re.sub(r"(/mod)?\.\w+$", "", path)
        (folder, name), kind = posixpath.split(module), posixpath.splitext(path)[1]
        parents = [folder, *(posixpath.join(folder, each) for each in ("mod", "lib", "main"))]
        return any(_is_a_test_module(name, self._text(parent + kind)) for parent in parents)

    @functools.cached_property
    def _owners(self) -> set[str]:
        """Those whom the project's own licence names, and whose files most of its commits change."""
        named = _holders("\n".join(map(self._text, self._legal_files.get("", []))))
        edits = {path: self._graph.count(self._sources.touching[path]) for path in self.paths}
        holders = self._sources.repository.notes.of(
            f"holders {own_code()}",
            (self._blobs[path] for path in edits),
            lambda blob: sorted(_holders((self._sources.content(blob) or "")[:_HEAD])),
        )
        by_holder: Counter[str] = Counter()
        for path, number in edits.items():
            by_holder.update(dict.fromkeys(holders[self._blobs[path]], number))
        most = sum(edits.values()) / 2
        return named | {holder for holder, number in by_holder.items() if number > most}


def _folders(path: str) -> Iterator[str]:
    """Each with its slash, from the outermost."""
    return (path[: slash.end()] for slash in re.finditer("/", path))


def _holders(text: str) -> set[str]:
    """The words that name who holds a copyright."""
    return set(re.findall(r"[^\W\d_]{3,}", " ".join(_COPYRIGHT.findall(text)).lower())) - _NO_NAME


def _is_in_a_test(words: str, text: str, language: Language) -> bool:
    """Whether a test of the file defines `words`, or only its tests have them."""
    first = re.search(language.tests, text, re.M)
    if not first or words not in text[first.start() :]:
        return False
    tests, rest = _apart(text, language)
    if words in language.declared(tests):
        return words not in language.declared(rest)
    return words in tests and words not in rest


def _is_a_test_module(name: str, neighbour: str) -> bool:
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
