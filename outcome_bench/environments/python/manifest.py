"""What a project declares about itself, in whichever of its files."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from outcome_bench.environments.parsing import Table, lines


@dataclass
class Manifest:
    """Requirements are lines, as in a requirements file. Paths start at `folder`."""

    folder: str
    name: str = ""
    python: str = ""
    """The versions that it supports, such as ">=3.9"."""
    dependencies: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    """Requirements of its developers."""
    entry_points: dict[str, dict[str, str]] = field(default_factory=dict)
    roots: list[str] = field(default_factory=list)
    """Folders that hold its packages."""
    version_files: list[str] = field(default_factory=list)
    """Files that may state its version."""
    generated: list[str] = field(default_factory=list)
    """Files into which a build writes its version."""

    def add_extras(self, extras: Table) -> None:
        for name in extras:
            # For setuptools, "name:marker" is an extra under a condition, and ":marker" is no extra.
            extra, _, marker = name.partition(":")
            found = [f"{line}; {marker}" if marker else line for line in lines(extras, name)]
            (self.extras.setdefault(plain(extra), []) if extra else self.dependencies).extend(found)

    def add_group(self, name: str, requirements: list[str]) -> None:
        self.groups.setdefault(plain(name), []).extend(requirements)

    def add_entry_points(self, groups: Table) -> None:
        """Each is a table of names, or lines of "name = target"."""
        for group, entries in groups.items():
            if isinstance(entries, dict):
                entries = [f"{k}={v}" for k, v in entries.items() if isinstance(v, str)]
            for line in lines(entries):
                if found := re.match(r"(\w[\w.-]*)\s*=\s*([\w.]+(:[\w.]+)?)", line):
                    self.entry_points.setdefault(group, {})[found[1]] = found[2]


def plain(name: str) -> str:
    return canonicalize_name(name.strip())


def requirements(texts: Iterable[str]) -> Iterator[Requirement]:
    for each in texts:
        with suppress(ValueError, RecursionError):
            requirement = Requirement(each.partition(" #")[0])
            requirement.name = plain(requirement.name)
            yield requirement
