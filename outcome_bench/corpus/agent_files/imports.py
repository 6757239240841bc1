"""Which files a text imports by `@path`, by the rules that Claude Code is seen to follow.

tests/agents/external/test_real_agents.py holds these against what the real program sends.
"""

import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token

MOST_HOPS = 4
FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*(\n|\Z)", re.S)

_ENDINGS = """md txt text rst adoc asciidoc org tex json yaml yml toml xml csv html htm css scss sass
    less js jsx ts tsx mjs cjs mts cts py pyi pyw rb erb rake go rs java kt kts scala c cc cpp cxx h
    hpp hxx cs swift sh bash zsh fish ps1 bat cmd env ini cfg conf config properties sql graphql gql
    proto vue svelte astro php pl pm lua r dart ex exs erl hrl clj cljs edn hs elm ml mli cmake make
    gradle sbt lock log diff patch"""
_READ = frozenset(["", *(f".{ending}" for ending in _ENDINGS.split())])
_NOT_READ = "mdc mdx markdown jsonc json5 jsonl ipynb prisma tf tsv pdf png jpg jpeg svg"

_IMPORT = re.compile(r"(?<!\S)@((?:[A-Za-z0-9._/-]|~/)(?:\\ |[^\s\\]){0,500})")
_COMMENT = re.compile(r"<!--.*?-->", re.S)
_BACKSLASH = ("text_special", "\\")
_AFTER_A_PATH = ".,;:!?)]}"
_MENTION = re.compile(r"""(?<![A-Za-z0-9\\])@["']?(?=((?:\\ |[^\n\\`@]){1,200}))""")
_FILE_END = re.compile(
    rf"\.({'|'.join([*_ENDINGS.split(), *_NOT_READ.split()])})(?![A-Za-z0-9_]|\.[A-Za-z0-9])", re.I
)


def is_read(path: str) -> bool:
    """Whether a file of this kind is loaded, when it is imported."""
    return PurePosixPath(path).suffix.lower() in _READ


@functools.lru_cache(4096)
def imported(text: str) -> tuple[str, ...]:
    """The paths that are looked for, in order, as they are written."""
    found = (each[1] for piece in _prose(text, as_read=True) for each in _IMPORT.finditer(piece))
    paths = (each.partition("#")[0].rstrip(_AFTER_A_PATH) for each in found)
    return tuple(dict.fromkeys(filter(None, paths)))


@functools.lru_cache(4096)
def meant(text: str) -> tuple[tuple[str, ...], ...]:
    """For each @ outside code, the paths that its author may have meant, the shortest first.

    Many of these are not imported: one with a space, in brackets, or before a mark such as 。
    """
    rests = (each[1] for piece in _prose(text, as_read=False) for each in _MENTION.finditer(piece))
    ways = (tuple(rest[: end.end()] for end in _FILE_END.finditer(rest)) for rest in rests)
    return tuple(dict.fromkeys(filter(None, ways)))


def beside(file: str, written: str) -> str:
    """The path that `written` stands for in `file`."""
    wanted = os.path.expanduser(written.replace("\\ ", " "))  # noqa: PTH111
    return os.path.normpath(PurePosixPath(file).parent / wanted)


def respelled(text: str, spellings: Mapping[str, str]) -> str:
    """Each `@path` of `spellings` gives way to its value, which has its own @ or none."""
    if not spellings:
        return text
    paths = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    mention = rf"(?<![A-Za-z0-9])@({paths})(?![A-Za-z0-9/-]|\.[A-Za-z0-9])"
    return re.sub(mention, lambda found: spellings[found[1]], text)


def _prose(text: str, *, as_read: bool) -> Iterator[str]:
    """Its runs of text, without code. An author also means those that are not `as_read`."""
    if "@" not in text:
        return
    from markdown_it import MarkdownIt  # Few commands meet an import, and it is slow to load.

    parser = MarkdownIt().enable(["table", "strikethrough"]).disable("text_join")
    tokens, around = parser.parse(FRONT_MATTER.sub("", text)), list[str]()
    for token in tokens:
        around = [*around, token.type] if token.nesting > 0 else around
        around = around[:-1] if token.nesting < 0 else around
        if token.type == "html_block" and (not as_read or token.content.lstrip()[:4] == "<!--"):
            yield _COMMENT.sub("", token.content)
        elif token.type == "inline" and not as_read:
            yield _COMMENT.sub("", re.sub(r"(?s)(`+).*?\1", "", token.content))
        elif token.type == "inline":
            if around[-2:] == ["list_item_open", "paragraph_open"]:
                yield token.content  # There, even code and comments are searched.
            yield from _runs(token.children or ())


def _runs(children: Sequence["Token"]) -> Iterator[str]:
    """The parser takes a backslash for markup, though before a space it is part of a path."""
    for is_text, run in groupby(
        children, lambda c: c.type == "text" or (c.type, c.content) == _BACKSLASH
    ):
        if is_text:
            yield "".join(child.content for child in run)
