"""Reads go.mod and go.work files."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

_WORD = re.compile(r'"([^"]*)"|`([^`]*)`|(//.*)|(=>|[()]|(?:(?!//|=>)[^\s()])+)')
_ABOUT_DEPENDENCIES = ("module", "go", "godebug", "require", "replace", "exclude", "use")
_OLDEST = (1, 16)
"""What Go assumes of a file that states no version."""


class Directive(NamedTuple):
    verb: str
    words: tuple[str, ...]
    is_indirect: bool

    def __str__(self) -> str:
        words = (f'"{word}"' if re.search(r"[\s()]|//", word) else word for word in self.words)
        return " ".join([self.verb, *words, *["// indirect"] * self.is_indirect])


class Manifest(NamedTuple):
    path: str
    directives: tuple[Directive, ...]

    @classmethod
    def parse(cls, path: str, text: str) -> "Manifest":
        kept = (each for each in _directives(text) if each.verb in _ABOUT_DEPENDENCIES)
        return cls(path, tuple(each for each in kept if each.words))

    def __str__(self) -> str:
        return "".join(f"{directive}\n" for directive in self.directives)

    def all(self, verb: str) -> list[Directive]:
        return [directive for directive in self.directives if directive.verb == verb]

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path) or "."

    @property
    def module(self) -> str:
        return next((directive.words[0] for directive in self.all("module")), "")

    @property
    def go(self) -> tuple[int, ...]:
        for directive in self.all("go"):
            if found := re.match(r"1\.\d{1,3}(\.\d{1,3})?", directive.words[0]):
                return tuple(map(int, found[0].split(".")))
        return _OLDEST

    @property
    def used(self) -> list[str]:
        """The folders of a workspace's modules."""
        return [self._from_root(directive.words[0]) for directive in self.all("use")]

    @property
    def replaced(self) -> dict[str, str]:
        """The folders that stand in for modules, by module."""
        return {
            words[0]: self._from_root(words[-1])
            for _, words, _ in self.all("replace")
            if words[-1].startswith(".")
        }

    def _from_root(self, folder: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, folder))


def _directives(text: str) -> Iterator[Directive]:
    block: list[str] = []
    for line in text.split("\n"):
        found = _WORD.findall(line)
        words = [word for a, b, _, c in found if (word := a or b or c)]
        if words[-1:] == ["("]:
            block = words[:1]
        elif words[-1:] == [")"]:
            block = []
        elif words:
            verb, *rest = block + words
            is_indirect = bool(re.match(r"//\s*indirect", found[-1][2]))
            yield Directive(verb, tuple(rest), is_indirect)
