"""Reads git's patch output as the lines that each file gained and lost."""

import codecs
import re
from typing import NamedTuple

from outcome_bench.base.text import decode

# Content lines always start with a marker, so none of them can be taken for this header.
_FILE = re.compile(r"\ndiff --(?=git |cc )")


class Change(NamedTuple):
    path: str
    body: str
    """Hunk headers and marked lines, each after a newline."""
    parents: int

    @property
    def added(self) -> str:
        """The added lines. Of a merge, only those that no parent had."""
        return self._marked(r"\+")

    @property
    def removed(self) -> str:
        return self._marked("-")

    def _marked(self, marker: str) -> str:
        return "\n".join(re.findall(rf"\n{marker * self.parents}(.*)", self.body))


def changes(patch: str) -> list[Change]:
    found = []
    for section in _FILE.split("\n" + patch)[1:]:
        start = section.find("\n@@")
        if start < 0:
            continue  # A binary file, an empty one, or a change of mode.
        old, new = (line[4:] for line in section[:start].rsplit("\n", 2)[1:])
        body = section[start:].replace("\r\n", "\n").removesuffix("\r")
        parents = body.index(" ") - 2
        found.append(Change(unquote(old if new == "/dev/null" else new)[2:], body, parents))
    return found


def unquote(path: str) -> str:
    path = path.removesuffix("\t")
    if path.startswith('"'):
        return decode(codecs.escape_decode(path[1:-1].encode())[0])
    return path


def sections(patch: str) -> list[str]:
    """One for each file, after whatever stands before the first."""
    return re.split(r"(?m)^(?=diff --(?:git|cc) )", patch)


def path_of(section: str) -> str:
    header = section.partition("\n")[0]
    if header.startswith("diff --cc "):
        return unquote(header.removeprefix("diff --cc "))
    both = header.removeprefix("diff --git ")  # Without renames, the two are the same.
    return unquote(both[: len(both) // 2])[2:]
