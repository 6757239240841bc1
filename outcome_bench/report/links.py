"""Counts that lead to their trials. Outside the page they are plain text."""

from collections.abc import Iterable, Mapping

Filters = Mapping[str, str]
"""Of the page's list of tasks: `arm`, `outcome`, `cause`, `about` and `family`."""


class Linked(str):
    """Text, in pieces that each may have filters."""

    pieces: tuple[tuple[str, Filters], ...] = ()


def pieces_of(text: str) -> tuple[tuple[str, Filters], ...]:
    return text.pieces if isinstance(text, Linked) else ((text, {}),)


def link(text: str, number: int | None, **filters: str) -> str:
    """`text` states `number`. Nothing lies behind a count of none."""
    return _of([(text, filters)]) if number else text


def counted(number: int, **filters: str) -> str:
    return link(f"{number:,}", number, **filters)


def joined(texts: Iterable[str], between: str = "") -> str:
    pieces = [piece for text in texts for piece in ((between, {}), *pieces_of(text))]
    return _of(pieces[1:])


def _of(pieces: list[tuple[str, Filters]]) -> Linked:
    whole = Linked("".join(text for text, _ in pieces))
    whole.pieces = tuple(pieces)
    return whole
