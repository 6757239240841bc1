"""Cuts Markdown into sections that can be left out one by one."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, Self

from outcome_bench.base.text import shorten
from outcome_bench.corpus.agent_files.imports import FRONT_MATTER

if TYPE_CHECKING:
    from markdown_it.token import Token

OPENING = "(opening)"
_LONGEST_NAME = 60
_ONLY_MARKUP = re.compile(r"<!--.*?-->|[\s*_-]", re.S)


class _Block(NamedTuple):
    """A heading, or an item of a list."""

    lines: range
    name: str
    depth: int = 0


class Outline(NamedTuple):
    lines: Sequence[str]
    owners: Sequence[int | None]
    """For each line, the number of its section, from 1. None is in every version of the text."""
    names: Sequence[str]
    is_a_list: bool

    @classmethod
    def of(cls, text: str) -> Self:
        """By its highest headings below any title. Where those give just one, by its lists' items."""
        lines = re.findall(r".*\n|.+", text)
        front = FRONT_MATTER.match(text)
        skipped = len(re.findall(r".*\n|.+", front[0])) if front else 0
        headings, items = _blocks("\n" * skipped + "".join(lines[skipped:]))
        sections = _by_headings(headings, lines, skipped)
        if is_a_list := len(sections) < 2 <= len(items):
            sections = [(item.name, item.lines) for item in items]
        owners = {line: number for number, (_, own) in enumerate(sections, 1) for line in own}
        names = _told_apart([name for name, _ in sections])
        return cls(lines, list(map(owners.get, range(len(lines)))), names, is_a_list)

    def only(self, numbers: Container[int]) -> str:
        """The text without its other sections."""
        kept = [at for at, owner in enumerate(self.owners) if owner is None or owner in numbers]
        parts = []
        for at, following in pairwise([*kept, len(self.lines)]):
            parts.append(self.lines[at])
            # Or a paragraph would run on into an underlined heading, and become a part of it.
            if at + 1 < following < len(self.lines) and parts[-1].strip() and not self.is_a_list:
                parts.append("\n")
        return "".join(parts)


def _blocks(text: str) -> tuple[list[_Block], list[_Block]]:
    """The headings and the items that are inside nothing else, such as a quote or a code fence."""
    from markdown_it import MarkdownIt  # It is slow to load.

    tokens, headings, items = MarkdownIt().enable("table").parse(text), [], []
    for at, token in enumerate(tokens):
        if token.map and (token.type, token.level) == ("heading_open", 0):
            headings.append(_Block(range(*token.map), _words(tokens[at + 1]), int(token.tag[1:])))
        elif token.map and (token.type, token.level) == ("list_item_open", 1):
            first = next((each for each in tokens[at : at + 3] if each.type == "inline"), token)
            items.append(_Block(range(*token.map), _words(first)))
    return headings, items


def _words(inline: "Token") -> str:
    shown = (each for each in inline.children or () if each.type != "html_inline")
    words = "".join(" " if each.type.endswith("break") else each.content for each in shown)
    return shorten(" ".join(words.split()), _LONGEST_NAME) or "(untitled)"


def _by_headings(
    headings: Sequence[_Block], lines: Sequence[str], start: int
) -> list[tuple[str, Sequence[int]]]:
    """Each section's name and lines. A title is a heading that has all the others below it."""
    titles = set[int]()
    while len(highest := list(_highest(headings))) == 1 and headings[1:]:
        titles.update(headings[0].lines)
        headings = headings[1:]
    bounds = [*(each.lines.start for each in highest), len(lines)]
    sections: list[tuple[str, Sequence[int]]] = [
        (each.name, range(*ends)) for each, ends in zip(highest, pairwise(bounds), strict=True)
    ]
    # The blank line after front matter or a title stays with that.
    titles |= {at + 1 for at in (*titles, start - 1) if not "".join(lines[at + 1 : at + 2]).strip()}
    opening = [at for at in range(start, bounds[0]) if at not in titles]
    says_something = _ONLY_MARKUP.sub("", "".join(lines[at] for at in opening))
    return [(OPENING, opening), *sections] if says_something else sections


def _highest(headings: Sequence[_Block]) -> Iterator[_Block]:
    """Those that no earlier one holds."""
    depth = 6
    for heading in headings:
        if heading.depth <= depth:
            depth = heading.depth
            yield heading


def _told_apart(names: Sequence[str]) -> list[str]:
    times = Counter(names)
    return [f"{name} ({n})" if times[name] > 1 else name for n, name in enumerate(names, 1)]
