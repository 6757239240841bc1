"""Subjects for the controls of `attempt`, shaped like the work that was really abandoned."""

import re
from collections.abc import Iterator

from outcome_bench.corpus.past import Past
from outcome_bench.corpus.reverts import distinctive_lines
from outcome_bench.records import Subject
from outcome_bench.suites.questions.family import Draw, alternate, is_askable

_LAST_PART = re.compile(r"(?<=[a-z\d])(?:_[a-z\d]+|[A-Z][a-z\d]+)$")


def _in_tree(past: Past, draw: Draw, kind: str) -> Iterator[str]:
    """Definitions or lines, from each own file in turn. They are proven later, so none is parsed."""

    def of_file(path: str) -> Iterator[str]:
        if past.why_not_own(path):
            return
        if kind == "definition":
            yield from sorted(filter(is_askable, past.declared_in(path)), key=draw.rank)
        else:
            lines = distinctive_lines(past.sources.text(past.checkpoint, path))
            yield from sorted(lines[: len(lines) // 2 + 1], key=draw.rank)[:3]

    return alternate(*map(of_file, sorted(past.ownership.paths, key=draw.rank)))


def present(past: Past, draw: Draw, kind: str) -> Iterator[Subject]:
    """What the tree has at the checkpoint."""
    return (Subject(name=name, kind=kind) for name in _in_tree(past, draw, kind))


def absent(past: Past, draw: Draw, kind: str) -> Iterator[Subject]:
    """What came only after the checkpoint; then, the project's own words in new combinations."""
    tip = past.sources.corpus.commit
    if tip != past.checkpoint:
        later = _in_tree(Past(past.sources, tip), draw, kind)
        yield from (Subject(name=name, kind=kind) for name in later if not past.candidates(name))
    names = _recombined(past, _in_tree(past, draw, "definition"))
    if kind == "definition":
        yield from (Subject(name=name, kind=kind) for name in names)
        return
    for line, name in zip(_in_tree(past, draw, kind), names, strict=False):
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
