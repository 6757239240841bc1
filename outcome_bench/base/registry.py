"""Finds a part by name: a shipped one, or one that another package registers by an entry point."""

import functools
import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from pathlib import Path
from typing import Generic, TypeVar, cast

from outcome_bench.errors import InputError, unknown

T = TypeVar("T")


def registered(group: str) -> EntryPoints:
    return _on_path(group, *sys.path)


@functools.cache
def _on_path(group: str, *path: str) -> EntryPoints:
    """Once, since it reads a file of every installed package."""
    return entry_points(group=group)


@dataclass(frozen=True)
class Registry(Generic[T]):
    noun: str
    group: str
    """Of entry points."""
    base: type
    shipped: Mapping[str, str]
    """Each as an entry point would give it, MODULE:CLASS, so that only the one in use is imported."""

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.shipped, *sorted(registered(self.group).names)]))

    def load(self, name: str) -> type[T]:
        if name in self.shipped:
            return cast(type[T], EntryPoint(name, self.shipped[name], self.group).load())
        for entry in registered(self.group).select(name=name):
            try:
                found = entry.load()
            except Exception as error:
                raise InputError(
                    f"The {self.noun} {name!r} ({entry.value}) does not load: {error}"
                ) from error
            if not (isinstance(found, type) and issubclass(found, self.base)):
                raise InputError(f"{entry.value} must be a subclass of {self.base.__name__}.")
            return cast(type[T], found)
        raise unknown(self.noun, name, self.names())

    def described(self) -> dict[str, str]:
        """Each name, with the first line of its class's docstring."""
        return {name: (self.load(name).__doc__ or "").partition("\n")[0] for name in self.names()}

    def own_file(self, name: str) -> Path | None:
        """The module of a part that is not shipped, which can change between two commands."""
        return None if name in self.shipped else Path(inspect.getfile(self.load(name)))
