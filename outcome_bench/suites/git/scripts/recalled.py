"""How a script reads what a memory showed: whole episodes or excerpts, as text or inside JSON."""

import re
from itertools import pairwise
from typing import NamedTuple

from outcome_bench.suites.git.scripts.reading import Hit

_HEADING = re.compile(r"\bcommit ([0-9a-f]{7,64})\b(?: \((\d{4}-\d\d-\d\d)\))?")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*\\n(?:[^"\\\n]|\\.)*"?')
_NO_PART = re.compile(
    r"\[(\d+ more|cut: .*)\]|(\+\+\+|---) (a/|b/|/dev/)|@@|index \w+\.\.|\w+ file mode"
)


class Recalled(NamedTuple):
    hit: Hit
    """A line's path is empty where the memory did not show it."""
    date: str
    message: str
    """As much of it as was shown."""
    is_whole_message: bool


def commits_in(text: str) -> list[Recalled]:
    """Oldest first. A message may name another commit, so a heading has a date or starts a line."""
    text = _JSON_STRING.sub(_unescaped, text)
    headings = [
        found
        for found in _HEADING.finditer(text)
        if found[2] or text[found.start() - 1 : found.start()] in ("", "\n")
    ]
    ends = [*(found.start() for found in headings), len(text)]
    shown = (
        _read(found[1], found[2] or "", text[found.end() : end])
        for found, (_, end) in zip(headings, pairwise(ends), strict=True)
    )
    return sorted(shown, key=lambda each: each.date)


def _unescaped(string: re.Match[str]) -> str:
    escapes = {"n": "\n", "t": "\t"}
    inside = string[0][1:].removesuffix('"')
    if not _HEADING.search(inside):
        return string[0]  # A string in a line of code.
    return "\n" + re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), inside) + "\n"


def _read(commit: str, date: str, text: str) -> Recalled:
    subject, *lines = text.strip().split("\n")
    # A whole episode has its message before its diff. In an excerpt, only a mark tells them apart.
    is_whole = any(line.startswith("diff --") for line in lines)
    hit, body, path = Hit(commit, subject, [], []), [], ""
    for line in (line if is_whole else line.strip() for line in lines):
        if file := re.match(r"diff --git a/.* b/(.*)", line):
            path = file[1] if is_whole else ""
        elif _NO_PART.match(line):
            continue
        elif line[:1] in ("+", "-") and (path or not is_whole):
            (hit.added if line[0] == "+" else hit.removed).append((path, line[1:]))
        elif not path:
            body.append(line)
    return Recalled(hit, date, f"{subject}\n\n" + "\n".join(body).strip(), is_whole)
