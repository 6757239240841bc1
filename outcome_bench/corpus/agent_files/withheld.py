"""What no arm may find, in a workspace or in an episode: the repository's agent files."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from outcome_bench.base.record import digest
from outcome_bench.corpus.agent_files import committed
from outcome_bench.corpus.agent_files.instruction_file import (
    MAX_BYTES,
    InstructionFile,
    with_imports,
)
from outcome_bench.corpus.agent_files.instructions import AtCheckpoint, Overlaid, text_of
from outcome_bench.corpus.history.hiding import LINK, Hidden, Version, every_version, object_id
from outcome_bench.corpus.history.workspace import Content
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import Episode, Task

_RUN_OF_WORDS = 5
_LINE_END = re.compile(r"(\n|\\n)")  # A tool's arguments are JSON.
_WORD = re.compile(r"[^\W\d_]+")


class Withheld:
    with_imports = staticmethod(with_imports)
    is_guidance = staticmethod(committed.is_guidance)

    def __init__(
        self, sources: Sources, given: Sequence[InstructionFile] = (), others: Sequence[Path] = ()
    ) -> None:
        """The repository may hold the user's `given` files under any name. `others` stay in place."""
        self._others, self.committed_at = others, cache(self._committed_at)
        self.sources, self._repository, self._given = sources, sources.repository, given
        self.at = cache(partial(AtCheckpoint, sources.repository, read=self.with_imports))
        self._imports = [
            (file.root, path)
            for file in given
            for path in file.files
            if path != file.path and self.is_guidance(path)
        ]
        self._on_disk = [Path(f.root, f.path) for f in given] + [Path(*i) for i in self._imports]

    @cached_property
    def root(self) -> Path:
        return self._repository.location.root.resolve()

    @property
    def given_paths(self) -> list[str]:
        """Those of the user's files and folders that lie in the repository's folder."""
        inside = (p for p in (*self._on_disk, *self._others) if p.is_relative_to(self.root))
        return sorted({str(path.relative_to(self.root)) for path in inside})

    @cached_property
    def files(self) -> Hidden:
        # An import from elsewhere will take the same place in the workspace.
        places = sorted({*self.given_paths, *(path for _, path in self._imports)})
        return committed.in_history(self._repository, places, sorted(self._given_blobs()))

    @cached_property
    def key(self) -> str | None:
        """Stands for all that is taken out of episodes, if anything is."""
        given = sorted(file.sha256 for file in self._given)
        return digest(self.files.key, *given) if given or self.files.versions else None

    @property
    def paths(self) -> Collection[str]:
        """The files that are no part of any task: not of its subject, its solution or its work."""
        return self.files.versions

    def as_found(self, file: InstructionFile, commit: str) -> InstructionFile:
        """Today's README or source file may know the future, and the agent imports the checkout's."""

        def is_committed(path: str) -> bool:
            return path != file.path and path in self._ever and path not in self.files.versions

        found = with_imports(Overlaid(file, self.at(commit), is_committed), file.path)
        return found.replace(root=file.root, committed=tuple(filter(is_committed, found.files)))

    def episode(self, commit: str) -> Episode:
        """A commit without its changes to those files."""
        episode = self._repository.episode(commit)
        if not self.files.versions:
            return episode
        return episode.replace(detail=self.files.from_patch(episode.detail))

    def from_session(self, episode: Episode) -> Episode:
        """Without the lines of those files that a tool read or wrote. What people said stays."""
        if not self._phrases:
            return episode
        lines = (
            line if self._phrases.isdisjoint(_phrases(line)) else "[withheld]"
            for line in _LINE_END.split(episode.detail)
        )
        return episode.replace(detail="".join(lines))

    def is_subject_of(self, task: Task) -> bool:
        """Whether a question was mined from hidden code, such as a hook's."""
        if not (task.proven and any(map(self.sources.language, paths := self.paths))):
            return False
        if task.subject.path:
            return task.subject.path in paths
        commits = filter(self._repository.commits.__contains__, task.evidence)
        changes = [change for commit in commits for change in self.sources.changes(commit)]
        if naming := [change for change in changes if task.subject.name in change.body]:
            return all(change.path in paths for change in naming)
        return any(change.path in paths for change in changes)

    def holds_evidence(self, task: Task) -> bool:
        """Whether a person's own task points to one of these files, or to a change in one."""
        if task.proven or not (paths := self.files.versions):
            return False
        return any(path in (task.recorded_in or "") for path in paths) or any(
            change.path in paths
            for commit in filter(self._repository.commits.__contains__, task.evidence)
            for change in self.sources.all_changes(commit)
        )

    def _committed_at(self, commit: str) -> dict[str, Content]:
        """Without what is hidden only because an arm measures it."""
        then, own = self.at(commit), committed.in_history(self._repository).versions
        return {path: then.content(path) for path in then.paths if path in own}

    @cached_property
    def _ever(self) -> dict[str, set[Version]]:
        return every_version(self._repository)

    @cached_property
    def _phrases(self) -> set[tuple[str, ...]]:
        versions = (version for each in self.files.versions.values() for version in each)
        texts = [text_of(self._repository, v.blob) for v in versions if v.mode != LINK]
        lines = {
            line for text in (*texts, *(f.text for f in self._given)) for line in text.split("\n")
        }
        phrases = {phrase for line in lines for phrase in _phrases(line)}
        for line in self._common_lines() if phrases else ():
            phrases -= _phrases(line)
        return phrases

    def _common_lines(self) -> Iterable[str]:
        """Those of the files that stay. A hook's `import json` says nothing about the hook."""
        for path, blob in self._repository.files(self.sources.corpus.commit).items():
            text = "" if path in self.files.versions else text_of(self._repository, blob)
            if len(text) <= MAX_BYTES and "\0" not in text:
                yield from set(text.split("\n"))

    def _given_blobs(self) -> Iterator[str]:
        for path in self._on_disk:
            with suppress(OSError):
                saved = path.read_bytes()
                for data in filter(bytes.strip, (saved, saved.replace(b"\r\n", b"\n"))):
                    yield object_id(self._repository, "blob", data)


def _phrases(line: str) -> set[tuple[str, ...]]:
    """Each run of its words, or all of a short line. Numbers and marks vary with who quotes it."""
    words = _WORD.findall(line)
    starts = range(max(1, len(words) - _RUN_OF_WORDS + 1)) if len(words) > 1 else ()
    return {tuple(words[start : start + _RUN_OF_WORDS]) for start in starts}
