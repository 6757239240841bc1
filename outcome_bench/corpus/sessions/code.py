"""Code as a transcript quotes it: escaped, numbered, in a diff, or laid out in another way."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([nrt]))")
_MARGIN = re.compile(r"(?m)^ *(?:\d+[\t→:|-])?[+-]?")
_TOKEN = re.compile(r"""\w+|[<>=!]=+|[^\w\s\\'"`,;]""")  # Formatters add and change the rest.
_SED = re.compile(r"\bs([/|#])(.+?)(?<!\\)\1(.*?)(?<!\\)\1|/([^/\n]+)/d\b")
_OLD_AND_NEW = (("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"))


def plain(text: str) -> str:
    """Its words and signs, each between spaces, so that one text can be looked for in another."""
    return " ".join(["", *_TOKEN.findall(_MARGIN.sub("", _unescaped(text))), ""])


def plain_lines(text: str) -> list[str]:
    return [line for line in map(plain, text.split("\n")) if line.strip()]


class Text:
    """A long one, which is searched many times."""

    def __init__(self, *parts: str) -> None:
        plains = [plain(part)[:-1] for part in parts]
        self.lengths = [len(each) for each in plains]
        self._text = "".join([*plains, " "])
        self._words = {word for each in plains for word in each.split()}

    def has(self, line: str, parts: int | None = None) -> bool:
        """Whether a `plain` line is in it, or in its first so many parts."""
        if not self._words.issuperset(line.split()):
            return False
        return self._text.find(line, 0, sum(self.lengths[:parts]) + 1) >= 0


class Edit(NamedTuple):
    """Lines, or pieces of lines, that one replacement took out and put in. All are `plain`."""

    gone: list[str]
    come: list[str]

    @classmethod
    def of(cls, old: str, new: str) -> "Edit":
        before, after = plain(old), plain(new)
        gone = [line for line in plain_lines(old) if line not in after]
        return cls(gone, [line for line in plain_lines(new) if line not in before])


def edits(text: str) -> Iterator[Edit]:
    """Those that a tool's call or result shows: by an editing tool, in a diff, or by sed."""
    with suppress(ValueError, RecursionError):
        yield from _replacements(json.loads(text.partition(" ")[2]))
    text = _unescaped(text)
    yield from edits_of_diff(text)
    for _, old, new, deleted in _SED.findall(text) if re.search(r"\b(sed|perl) ", text) else ():
        yield Edit.of(old or deleted, new)


def edits_of_diff(diff: str) -> Iterator[Edit]:
    for is_marked, run in groupby(diff.split("\n"), lambda line: line.startswith(("-", "+"))):
        if is_marked:
            lines = list(run)
            old, new = ("\n".join(each for each in lines if each[0] == mark) for mark in "-+")
            yield Edit.of(old, new)


def _replacements(arguments: Any) -> Iterator[Edit]:
    if isinstance(arguments, dict):
        for old, new in _OLD_AND_NEW:
            if old in arguments:
                yield Edit.of(str(arguments[old]), str(arguments.get(new, "")))
        arguments = list(arguments.values())
    for each in arguments if isinstance(arguments, list) else ():
        yield from _replacements(each)


def _unescaped(text: str) -> str:
    def meant(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else "\n" if found[2] == "n" else "\t"

    return _ESCAPE.sub(meant, text)
