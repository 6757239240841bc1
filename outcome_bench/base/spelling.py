"""Keeps a container's files apart on a disk that, like a Mac's, takes README and readme for one.

Such a disk also takes the two Unicode spellings of é for one, and refuses a name that is not UTF-8.
A name that it cannot hold is stored under an alias, and gets its own back on the way to a container.
"""

import functools
import os
import re
import tempfile
import unicodedata
from pathlib import Path

_ALIAS = ".outcome-bench-alias-"


class Spelling:
    """Where files that are about to be written go in `folder`, which exists."""

    def __init__(self, folder: Path) -> None:
        self.folds = _folds(folder.parent)  # A probe in the folder itself could reach a trial.
        self._folder = folder
        self._taken: dict[str, dict[str, str]] = {}

    def stored(self, path: str) -> str:
        if not self.folds:
            return path
        above = ""
        for name in path.split("/"):
            is_free = self._names_in(above).setdefault(_folded(name), name) == name
            above += f"{name if is_free and _is_utf8(name) else _alias(name)}/"
        return above[:-1]

    def _names_in(self, below: str) -> dict[str, str]:
        if below not in self._taken:
            self._taken[below] = {_folded(name): name for name in _listed(self._folder / below)}
        return self._taken[below]


def true_path(stored: str) -> str:
    alias = rf"(?<![^/]){re.escape(_ALIAS)}((?:[0-9a-f]{{2}})+)(?![^/])"
    return re.sub(alias, lambda found: os.fsdecode(bytes.fromhex(found[1])), stored)


def has(folder: Path, path: str) -> bool:
    """Whether a container would find something at `path`, spelled just so."""
    return os.path.lexists(folder / Spelling(folder).stored(path))


@functools.cache
def _folds(folder: Path) -> bool:
    whole, in_parts = "\u00e9".encode(), "e\u0301".encode()
    with tempfile.NamedTemporaryFile(prefix=b".probe" + whole, dir=os.fsencode(folder)) as probe:
        top, _, name = os.fsencode(probe.name).rpartition(b"/")
        others = name.upper(), name.replace(whole, in_parts)
        return any(os.path.lexists(top + b"/" + other) for other in others)


def _listed(folder: Path) -> list[str]:
    return [each.name for each in folder.iterdir()] if folder.is_dir() else []


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def _is_utf8(name: str) -> bool:
    return not re.search("[\ud800-\udfff]", name)


def _alias(name: str) -> str:
    return _ALIAS + os.fsencode(name).hex()
