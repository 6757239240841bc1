"""Subjects for the controls of `attempt`, shaped like the work that was really abandoned."""

import re
from collections.abc import Callable, Iterator

from outcome_bench.corpus.past import Past
from outcome_bench.corpus.reverts import distinctive_lines
from outcome_bench.records.tasks import Subject
from outcome_bench.suites.git.introduced import is_askable
from outcome_bench.suites.questions.family import Draw, alternate

InTree = Callable[[Past, Draw, str], Iterator[str]]
"""The definitions or the lines that a checkpoint has, in the order in which they are drawn."""

_LAST_PART = re.compile(r"(?<=[a-z\d])(?:_[a-z\d]+|[A-Z][a-z\d]+)$")


def lines_of(past: Past, draw: Draw, path: str) -> list[str]:
    lines = distinctive_lines(past.sources.text(past.checkpoint, path))
    return sorted(lines[: len(lines) // 2 + 1], key=draw.rank)[:3]


def _in_own_files(past: Past, draw: Draw, kind: str) -> Iterator[str]:
    """One from each file in turn. They are proven later, so no file is parsed here."""

    def of_file(path: str) -> Iterator[str]:
        if past.why_not_own(path):
            return
        if kind == "definition":
            yield from sorted(filter(is_askable, past.declared_in(path)), key=draw.rank)
        else:
            yield from lines_of(past, draw, path)

    return alternate(*map(of_file, sorted(past.ownership.paths, key=draw.rank)))


def present(
    past: Past, draw: Draw, kind: str, in_tree: InTree = _in_own_files
) -> Iterator[Subject]:
    """What the tree has at the checkpoint."""
    return (Subject(name=name, kind=kind) for name in in_tree(past, draw, kind))


def absent(past: Past, draw: Draw, kind: str, in_tree: InTree = _in_own_files) -> Iterator[Subject]:
    """What came only after the checkpoint; then, the project's own words in new combinations."""
    tip = past.sources.corpus.commit
    if tip != past.checkpoint:
        later = in_tree(Past(past.sources, tip), draw, kind)
        yield from (Subject(name=name, kind=kind) for name in later if not past.candidates(name))
    names = _recombined(past, in_tree(past, draw, "definition"))
    if kind == "definition":
        yield from (Subject(name=name, kind=kind) for name in names)
        return
    for line, name in zip(in_tree(past, draw, kind), names, strict=False):
        longest = max(re.findall(r"\w+", line), key=len)
        yield Subject(name=line.replace(longest, name), kind=kind)


def _recombined(past: Past, defined: Iterator[str]) -> Iterator[str]:
    """The start of one name with the last part of another in the same style."""
    splits = [
        (name[: last.start()], last[0]) for name in defined if (last := _LAST_PART.search(name))
    ]
    for style in (True, False):
        alike = [split for split in splits if split[1].startswith("_") == style]
        pairs = zip(alike, alike[1:] + alike[:1], strict=True)
        names = dict.fromkeys(head + tail for (head, _), (_, tail) in pairs)
        yield from (name for name in names if not past.candidates(name))
