"""Takes the wrapping off what a memory showed, so that a script reads every layout alike."""

import html
import re
from collections import Counter

BREAK = "\v"
"""A line break inside one value, which can never be the start of another record."""

_STRING = re.compile(
    r"""(?:^|(?<=[\[{(,:=])) *(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)(?P<key> ?:)?""", re.M
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": BREAK, "t": "\t", "r": ""}
_STARTS_AS_DATA = re.compile(r"""^(?:\w+: )?(?:\[?\s*\{|[\[(]+)\s*(?:["']|\d+, ["'])""")
_ESCAPED_LINES = re.compile(r"\\n *(?:[+-]|diff --git)")
_MARGIN = re.compile(r" *(?:(?:[>*•·│|] ?)+|- |\d+[.:)|] ?)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ROW = re.compile(r"^ *\|.*", re.M)
_STARTS_AS_CSV = re.compile(r'\w+(?:,\w+)+\n|(?:[\w:-]+,)+"')
_CSV_FIELD = re.compile(r'(?:^|(?<=,))"((?:[^"]|"")*+)"?', re.M)
_LINE_TAG = re.compile(r"<br ?/?>", re.I)
_TAG = re.compile(r"(</?[a-z][\w-]*(?: [\w-]+=\"[^\"]*\")*>)")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|#x?\d+);")
_DEEPEST = 3


def unwrapped(text: str) -> str:
    """Without the escapes of JSON, Python, CSV, HTML or a Markdown table, or any margin."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n")
    for _ in range(_DEEPEST):  # A server may put JSON into a string of JSON.
        if _STARTS_AS_DATA.match(text.lstrip("\v \n")) or _has_lines_in_a_string(text):
            text = _STRING.sub(_decoded, text)
        if not _ESCAPED_LINES.search(text):
            break
    text = _ROW.sub(_cells, text)
    if _STARTS_AS_CSV.match(text):
        text = _CSV_FIELD.sub(_unquoted, text)
    if re.search(r"</[a-z][\w-]*>\s*$", text):
        text = _TAG.sub(rf"{BREAK * 2}\1{BREAK * 2}", _LINE_TAG.sub(BREAK, text))
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return _without_margin(text)


def flat(text: str) -> str:
    """On one line, with single spaces: all that is left of a text however it was wrapped."""
    return " ".join(text.split())


def _has_lines_in_a_string(text: str) -> bool:
    return any(_ESCAPED_LINES.search(found[0]) for found in _STRING.finditer(text))


def _decoded(string: re.Match[str]) -> str:
    """A value becomes a paragraph between its quotes."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if code[1:] else _ESCAPED.get(code, code)

    quoted = string[0].lstrip()
    if string["key"] or BREAK in quoted:
        return string[0]
    inside = _ESCAPE.sub(character, quoted[1:].removesuffix(quoted[0]))
    if _STARTS_AS_DATA.match(inside):
        return inside
    return f'"{BREAK * 2}{inside}{BREAK * 2}"'


def _unquoted(field: re.Match[str]) -> str:
    return BREAK * 2 + field[1].replace('""', '"').replace("\n", BREAK) + BREAK * 2


def _cells(row: re.Match[str]) -> str:
    if row[0].count("|") < 3:
        return row[0]
    cells = re.split(r"(?<!\\)\|", row[0].strip())[1:]
    inside = _LINE_TAG.sub(BREAK, (BREAK * 2).join(cell.strip() for cell in cells))
    inside = _ENTITY.sub(lambda entity: html.unescape(entity[0]), inside)
    return f"[{BREAK * 2}" + inside.replace("\\|", "|")


def _without_margin(text: str) -> str:
    """A bullet, a number or a quote mark is a margin if most lines have it, also those of a diff."""
    lines = [line for line in text.split("\n") if line.strip()]
    marked = [(found, line) for line in lines if (found := _MARGIN.match(line))]
    kinds = Counter(_kind(found[0]) for found, _ in marked)
    before_a_diff = {
        _kind(found[0])
        for found, line in marked
        if re.match(r"\s*(?:[+-]|diff --git|@@)", line[found.end() :])
    }
    margins = {kind for kind in before_a_diff if kind != "-" or 2 * kinds[kind] > len(lines)}

    def bare(line: str) -> str:
        found = _MARGIN.match(line)
        return line[found.end() :] if found and _kind(found[0]) in margins else line

    return "\n".join(map(bare, text.split("\n")))


def _kind(margin: str) -> str:
    return re.sub(r"\d+", "0", margin.strip())
