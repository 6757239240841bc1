"""Divides what a memory showed among the commits that it names.

No heading is assumed. A commit's id may stand before its text, after it or in the middle, so the
text at the two ends, which can belong to only one commit, says how all of it is laid out.
"""

import re
from collections import Counter
from itertools import groupby, pairwise
from typing import NamedTuple

from outcome_bench.suites.scripts.layouts import BREAK, unwrapped

_ID = re.compile(
    r"(?<![0-9a-z])(?<![\d.]\.)(?<![0-9a-f]{4}-)[0-9a-f]{7,64}(?![0-9a-z]|\.\.\w|-[0-9a-f]{4}-)",
    re.I,
)
"""Not a part of a fraction, a range or a UUID."""
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_CLOCK = r"\d\d:\d\d(?::[\d.]+)?(?:Z|\s?[+-]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}[-/]\s?\d\d[-/]\s?\d\d(?:[T ]{_CLOCK})?|\d\d?[./]\d\d?[./]\d{{4}}\b"
    rf"|(?:{_MONTH}\s+\d\d?,?|\d\d?\s+{_MONTH})(?:\s+{_CLOCK})?\s+\d{{4}})"
)
_NAMED_BY_GIT = re.compile(
    r"\b(?:(?:reverts|picked\s+from|Subproject)\s+commit|made\s+to|index|parents?|tree)\W+\Z", re.I
)
_NAMED_IN_PASSING = re.compile(
    r"(?:\b(?:in|by|of|to|from|since|see|after|and|with|at|revert\w*|fix\w*)(?:\s+commit)?\s+"
    r"|\w/|\s=\s+['\"]?)\Z",
    re.I,
)
LABELS = (
    r"commit|change(?:set)?|rev(?:ision)?|sha|hash|id|ref|source|episode|memory|note|result|hit"
    r"|score|day|dated?|time|when|on|at|in|from|text|content|message|subject|title|summary"
)
_BETWEEN = rf"(?:[^\w+-]|[+-](?!\w)|\b(?:{LABELS})\b)*"
_ONLY_LABELS = re.compile(_BETWEEN, re.I)
_LABELS_BEFORE = re.compile(rf"(?:(?:\b(?:{LABELS})|[(\[*#])[ :=*]*)*`?\Z", re.I)
_LABELS_AFTER = re.compile(rf"(?:[^\w\n+-]|(?<=\S )- (?=(?-i:[A-Z]))|(?:{LABELS})\W?[:=])*", re.I)
_LEFT_OVER = re.compile(rf"\A(?:[\s)\],;:|•*]|- |\d+[.)] |(?:{LABELS}):|{_DATE.pattern})+", re.I)
_OPENS_A_RECORD = re.compile(
    r"""\{\s*["']\w+["']\s*:|<[a-z][\w-]*|\b[A-Z]\w+\(\w+="""
    r"|^(?:\[\v|#+ |-{3,}$|={3,}|(?:- )?\w+:|\[?\d+[.)\]] )",
    re.M,
)
_A_CHANGE = re.compile(r"diff --git|(?<!\S)(?:[+-][A-Za-z_#]|\+\s+\w|-\s.{0,60}?(?:\w\(| = ))")
_DIFF_FOLLOWS = re.compile(r"[^\w+-]*(?:\w+\W?:\W*?)?(?:diff --git|\+ ?\S|-[a-z])")
_LAST_PARAGRAPH = re.compile(r"^ *(?:\+|-(?! \S)).*\n\n(.+)\Z", re.M)
"""One line that stands apart below a diff is the memory's own last word."""
_NEAR = 60
"""As many characters as a heading has between its id and its date, at most."""

Span = tuple[int, int]


class Entry(NamedTuple):
    commit: str
    date: tuple[int, ...]
    """The year, month and day. Empty if none was shown."""
    text: str
    """The id and the date are replaced by the end of a paragraph."""


def entries(shown: str) -> list[Entry]:
    text = unwrapped(shown)
    runs = [list(run) for _, run in groupby(_ids(text), lambda found: found[0][:7].lower())]
    if not runs:
        return []
    bounds = pairwise([*_starts(text, [(run[0].start(), run[-1].end()) for run in runs]), None])
    return [_entry(run[0][0], text[a:b]) for run, (a, b) in zip(runs, bounds, strict=True)]


def _ids(text: str) -> list[re.Match[str]]:
    """Those that head an entry, and not the hashes that a message or the code mentions."""

    def after(words: re.Pattern[str], found: re.Match[str]) -> bool:
        return bool(words.search(text, max(0, found.start() - _NEAR), found.start()))

    ids = [found for found in _ID.finditer(text) if not after(_NAMED_BY_GIT, found)]
    dates = list(_DATE.finditer(text))
    if ids and dates and any(_are_together(text, ids[end], dates[end]) for end in (0, -1)):
        return [found for found in ids if _date_beside(text, found.span())]
    ids = [found for found in ids if _could_be_a_commit(found[0])]
    ids = [found for found in ids if not after(_NAMED_IN_PASSING, found)] or ids
    lengths = Counter(len(found[0]) for found in ids)
    usual = max(lengths, key=lambda length: (lengths[length], length in (7, 40)), default=0)
    return [found for found in ids if len(found[0]) in (usual, 40)]


def _could_be_a_commit(digits: str) -> bool:
    """An MD5 sum, a time in seconds and a round number are none."""
    is_a_number = digits.isdigit() and (len(digits) in (10, 13) or digits.endswith("000"))
    return len(digits) != 32 and not is_a_number


def _are_together(text: str, one: re.Match[str], other: re.Match[str]) -> bool:
    (_, start), (end, _) = sorted([one.span(), other.span()])
    return end - start <= _NEAR and bool(_ONLY_LABELS.fullmatch(text, start, end))


def _date_beside(text: str, span: Span) -> bool:
    return _with_date_before(text, span[0]) < span[0] or _with_date_after(text, span[1]) > span[1]


def _with_date_before(text: str, start: int) -> int:
    dates = list(_DATE.finditer(text, max(0, start - 2 * _NEAR), start))
    is_dated = dates and _ONLY_LABELS.fullmatch(text, dates[-1].end(), start)
    return dates[-1].start() if is_dated else start


def _with_date_after(text: str, end: int) -> int:
    date = _DATE.search(text, end, end + 2 * _NEAR)
    return date.end() if date and _ONLY_LABELS.fullmatch(text, end, date.start()) else end


def _starts(text: str, spans: list[Span]) -> list[int]:
    """Where each entry begins. `spans` are those of the ids."""
    head, tail = text[: spans[0][0]], text[spans[-1][1] :]
    gaps = [(end, start) for (_, end), (start, _) in pairwise(spans)]
    if _ids_come_last(head, tail) and not any(_leads_to_a_change(text, end) for end, _ in gaps):
        top = _A_CHANGE.split(head.lstrip("[ \n").partition("\n")[0])[0]
        top = head if top == "{" else top
        return _openers(text, top, gaps) or [0, *(_after_id(text, head, gap) for gap in gaps)]
    gaps = [(0, len(head)), *gaps]
    by_line = has_words(head.rpartition("\n")[2]) or all(_ends_a_line(text, e) for _, e in spans)
    return (
        _openers(text, head, gaps[1:])
        or _paragraphs(text, head, gaps)
        or [_before_id(text, head, gap, by_line=by_line) for gap in gaps]
    )


def _ids_come_last(head: str, tail: str) -> bool:
    """By what stands before the first id and after the last. Either may be only a greeting."""
    if _A_CHANGE.search(head) or _A_CHANGE.search(tail):
        return not _A_CHANGE.search(tail)
    if not (has_words(head) and has_words(tail)):
        return has_words(head)
    before, after = head.rpartition("\n\n")[2], tail.partition("\n\n")[0]
    return has_words(before.rpartition(":\n")[2]) and not has_words(after)


def _leads_to_a_change(text: str, end: int) -> bool:
    """No entry begins with a line of a diff, so what follows this id is its own."""
    return bool(_DIFF_FOLLOWS.match(text, _with_date_after(text, end)))


def has_words(text: str) -> bool:
    """Whether it is more than the labels, dates and numbers of a layout."""
    said = re.sub(r"<[^<>]*>|\w+\W?[:=]|\w*\d\w*", "", _DATE.sub("", text))
    return any(not re.fullmatch(LABELS, word, re.I) for word in re.findall(r"\w{2,}", said))


def _openers(text: str, head: str, gaps: list[Span]) -> list[int]:
    """Records begin with what stands before the first id, and once between every two."""
    for found in _OPENS_A_RECORD.finditer(head) if gaps else ():
        same = re.sub(r"\d+", r"\\d+", re.escape(found[0]))
        pattern = re.compile(same if re.match(r"[{<]|\w+\(", found[0]) else f"^{same}", re.M)
        between = [[each.start() for each in pattern.finditer(text, *gap)] for gap in gaps]
        first = [each.start() for each in pattern.finditer(text, 0, gaps[0][0])]
        if first and all(len(each) == 1 for each in between):
            return [first[-1], *(each[0] for each in between)]
    return []


def _paragraphs(text: str, head: str, gaps: list[Span]) -> list[int]:
    """Entries begin after a blank line, if every id stands equally far below one."""
    starts = [text.rfind("\n\n", *gap) for gap in gaps]
    starts[0] = starts[0] + 2 if starts[0] >= 0 else 0
    below = {
        text[start:end].lstrip("\n").count("\n")
        for start, (_, end) in zip(starts, gaps, strict=True)
    }
    return starts if min(starts) >= 0 and len(below) == 1 and below != {0} else []


def _ends_a_line(text: str, end: int) -> bool:
    rest = text[end:].partition("\n")[0]
    return not (has_words(rest) or _A_CHANGE.search(rest))


def _before_id(text: str, head: str, gap: Span, *, by_line: bool) -> int:
    end, start = gap
    if by_line and (not end or "\n" in text[end:start]):
        return text.rfind("\n", end, start) + 1
    start = max(end, _with_date_before(text, start)) if _DATE.search(head) else start
    return _with_labels_before(text, end, start)


def _after_id(text: str, head: str, gap: Span) -> int:
    end, start = gap
    is_dated_first = _DATE.search(head) and not _DATE.search(text[-_NEAR:])
    end = end if is_dated_first else min(start, _with_date_after(text, end))
    return max(end, text.find("\n", end, start)) if _ends_a_line(text, end) else end


def _with_labels_before(text: str, earliest: int, start: int) -> int:
    labels = _LABELS_BEFORE.search(text, max(earliest, start - _NEAR), start)
    return labels.start() if labels else start


def _entry(commit: str, text: str) -> Entry:
    own = [found.span() for found in _ID.finditer(text) if found[0][:7] == commit[:7]]
    headings = [(_with_date_before(text, a), _with_date_after(text, b)) for a, b in own]
    dates = (_DATE.search(text, *span) for span in (*headings, (0, len(text))))
    date = next(filter(None, dates), None)
    parts, at = [], 0
    for start, end in headings:
        parts.append(text[at : _with_labels_before(text, at, start)])
        after = _LABELS_AFTER.match(text, end)
        at = after.end() if after else end
    said = _LEFT_OVER.sub("", "\n\n".join([*parts, text[at:]]).replace(BREAK, "\n"))
    if (last := _LAST_PARAGRAPH.search(said)) and not _A_CHANGE.search(last[1]):
        said = said[: last.start(1)]
    return Entry(commit.lower(), _day(date[0]) if date else (), said.strip())


def _day(date: str) -> tuple[int, ...]:
    numbers = list(map(int, re.findall(r"\d+", date)))
    month = next((n for n, name in enumerate(_MONTHS, 1) if name in date), None)
    if month:
        return numbers[-1], month, numbers[0]
    if numbers[0] > 31:
        return tuple(numbers[:3])
    first, second, year = numbers
    return (year, second, first) if "." in date or first > 12 else (year, first, second)
