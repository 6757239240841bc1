"""A repository's own instruction files: which they are, and what one said at a checkpoint."""

import io
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.files import OR_WINDOWS_1252, decoded
from outcome_bench.corpus.agent_files.instruction_file import (
    MAX_BYTES,
    InstructionFile,
    Project,
    too_long,
)
from outcome_bench.corpus.history.hiding import LINK, Version, object_id
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.history.workspace import Content, content
from outcome_bench.errors import InputError

PLACES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
"""The first of these that has any text is the repository's instruction file."""
MOST_LINKS = 40
_HASH = re.compile(r"\b[0-9a-fA-F]{7,64}\b")


class Hindsight(NamedTuple):
    """What can be told of when an instruction file was written, against a task's checkpoint."""

    is_of_its_time: bool = False
    """The repository had exactly this text then."""
    later: frozenset[str] = frozenset()
    """The commits that it names from outside the checkpoint's past."""


def text_of(repository: Repository, blob: str) -> str:
    """Nobody can save a past file again, so none is refused for its encoding."""
    found = repository.blob(blob)
    return decoded(io.BytesIO(found[1] if found else b""), OR_WINDOWS_1252).read()


def link_target(repository: Repository, path: str, link: Version) -> str:
    return os.path.normpath(Path(path).parent / text_of(repository, link.blob))


class AtCheckpoint:
    def __init__(
        self, repository: Repository, commit: str, read: Callable[[Project, str], InstructionFile]
    ) -> None:
        self._repository, self._commit, self._read = repository, commit, read
        self._own_files: dict[str | None, InstructionFile | None] = {}
        self._hindsight: dict[str, Hindsight] = {}
        self._entries: dict[str, Version] = {}
        for entry in repository.git("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
            details, _, path = os.fsdecode(entry).partition("\t")
            mode, kind, blob = details.split()
            if kind == "blob":
                self._entries[path] = Version(mode, blob)

    @property
    def paths(self) -> Iterable[str]:
        return self._entries

    def content(self, path: str) -> Content:
        mode, blob = self._entries[path]
        return content(mode, (self._repository.blob(blob) or ("", b""))[1])

    def has_saved(self, data: bytes) -> bool:
        """Whether any of its files has exactly these bytes."""
        return object_id(self._repository, "blob", data) in self._blobs

    @cached_property
    def _blobs(self) -> set[str]:
        return {each.blob for each in self._entries.values()}

    def text_at(self, path: str) -> str:
        """With links followed. It is empty if there is no such file."""
        return self.text(real) if (real := self.find(path)) else ""

    def own_file(self, first: str | None = None) -> InstructionFile | None:
        """`first` is the name that the agent looks for."""
        if first not in self._own_files:
            self._own_files[first] = self._first_of((first, *PLACES) if first else PLACES)
        return self._own_files[first]

    def _first_of(self, places: Iterable[str]) -> InstructionFile | None:
        for place in places:
            alike = (path for path in self._entries if path.lower() == place.lower())
            for path in filter(None, map(self.find, (place, *alike))):
                if self.text(path).strip():
                    return self._read(self, path)
        return None

    def hindsight(self, text: str, paths: Iterable[str]) -> Hindsight:
        """`paths` are those at which the repository may have had `text`."""
        if text not in self._hindsight:
            past = self._repository.graph(self._commit)
            named = filter(None, map(self._repository.commit_id, set(_HASH.findall(text))))
            self._hindsight[text] = Hindsight(
                is_of_its_time=any(self._gives(path, text) for path in paths),
                later=frozenset(commit for commit in named if commit not in past),
            )
        return self._hindsight[text]

    def _gives(self, path: str, text: str) -> bool:
        with suppress(InputError):  # Then it differs from a text that could be read.
            return bool((real := self.find(path)) and self._read(self, real).text == text)
        return False

    def find(self, path: str) -> str | None:
        for _ in range(MOST_LINKS):
            steps = map(str, (*reversed(Path(path).parents), path))
            if not (step := next((each for each in steps if each in self._entries), None)):
                return None
            if self._entries[step].mode != LINK:
                return path if step == path else None
            target = link_target(self._repository, step, self._entries[step])
            path = os.path.normpath(target + path.removeprefix(step))
        return None

    def text(self, path: str) -> str:
        if len(text := text_of(self._repository, self._entries[path].blob)) > MAX_BYTES:
            raise too_long(f"{path} at {self._commit[:7]}")
        return text


@dataclass(frozen=True)
class Overlaid:
    """The user's own files, amid those of a checkpoint."""

    own: InstructionFile
    checkpoint: AtCheckpoint
    is_committed: Callable[[str], bool]
    """Whether a path is the checkpoint's to fill, even if it has no such file."""

    def find(self, path: str) -> str | None:
        real = self.own.real_paths.get(path)
        if self.is_committed(real or path):
            real = self.checkpoint.find(real or path)
            return real if real and (self.is_committed(real) or real in self.own.files) else None
        return real

    def text(self, path: str) -> str:
        return self.checkpoint.text(path) if self.is_committed(path) else self.own.files[path]
