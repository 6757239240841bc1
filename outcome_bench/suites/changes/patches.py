"""Patches as text, and their parts."""

import difflib
import io
import re
from collections.abc import Callable, Iterator
from typing import Literal

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.git import DIFF, Git
from outcome_bench.corpus.history.patch import Change, path_of, sections

FORM = ("--binary", "--ignore-submodules", *DIFF)


def as_text(patch: bytes) -> str:
    """A source file may be in any encoding, and JSON holds only Unicode.

    So a byte that is no UTF-8 is written as a null character and two hex digits. git calls any
    file with a null binary, and so never writes one into a patch.
    """
    text = patch.decode(errors="surrogateescape")
    return re.sub("[\0\udc80-\udcff]", lambda found: f"\0{ord(found[0]) & 0xFF:02x}", text)


def as_bytes(patch: str) -> bytes:
    return re.sub(b"\0([0-9a-f]{2})", lambda found: bytes([int(found[1], 16)]), patch.encode())


def readable(patch: str) -> str:
    """For people and models, with a replacement character for each byte that is no UTF-8."""
    return decode(as_bytes(patch))


def between(git: Git, base: str, tip: str) -> str:
    return as_text(git("diff", *FORM, base, tip))


def from_to(path: str, old: bytes, new: bytes) -> str:
    """Of one text file that is there before and after."""
    names = f"a/{path}".encode(), f"b/{path}".encode()
    sides = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    body = b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in difflib.diff_bytes(difflib.unified_diff, *sides, *names)
    )
    return as_text(body and b"diff --git %s %s\n" % names + body)


def only(patch: str, keep: Callable[[str], bool]) -> str:
    """The part of a patch about the paths that `keep` takes."""
    return "".join(section for section in sections(patch) if section and keep(path_of(section)))


def paths(patch: str) -> list[str]:
    return list(dict.fromkeys(path_of(section) for section in sections(patch) if section))


def added(patch: str) -> list[str]:
    """The paths of the files that it makes."""
    return [path_of(each) for each in sections(patch) if "\nnew file mode " in each]


def numbered(change: Change, side: Literal["-", "+"]) -> Iterator[tuple[int, str]]:
    """The lines that it shows of the old file or the new, each with its number and its mark."""
    _, *parts = re.split(rf"\n@@[^@]* [{side}](\d+)[^\n]*", change.body)
    for start, hunk in zip(parts[::2], parts[1::2], strict=True):
        yield from enumerate((n for n in hunk.split("\n") if n[:1] in (side, " ")), int(start))
