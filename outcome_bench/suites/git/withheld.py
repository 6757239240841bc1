"""What no arm may find while an instruction file is measured, in a workspace or in an episode."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from outcome_bench.history.hiding import LINK, Hidden, Version, every_version, object_id
from outcome_bench.memory.instruction_file import InstructionFile, imported_by, is_markdown
from outcome_bench.records import Episode, Task, digest
from outcome_bench.suites.git.instructions import LOADED, AtCheckpoint, link_target, text_of
from outcome_bench.suites.git.sources import Sources
from outcome_bench.text import count, shorten

log = logging.getLogger(__name__)

_RUN_OF_WORDS = 5
_LINE_END = re.compile(r"(\n|\\n)")  # A tool's arguments are JSON.
_WORD = re.compile(r"[^\W\d_]+")


class Withheld:
    def __init__(self, sources: Sources, given: Sequence[InstructionFile]) -> None:
        """`given` are the user's own files, which the repository may hold under any name."""
        self._sources, self._repository, self._given = sources, sources.repository, given
        self.at = cache(partial(AtCheckpoint, sources.repository))
        self._on_disk = [
            Path(path) for file in given for path in (file.path, *filter(is_markdown, file.imports))
        ]

    @property
    def given_paths(self) -> list[str]:
        """Those of the user's files that lie in the repository's folder."""
        root = self._repository.location.root.resolve()
        return sorted({str(p.relative_to(root)) for p in self._on_disk if p.is_relative_to(root)})

    @cached_property
    def files(self) -> Hidden:
        """Instruction files, what they link to, the Markdown that they import, and exact copies."""
        ever = every_version(self._repository)
        given = self.given_paths
        paths = [path for path in ever if LOADED.fullmatch(path) or path in given]
        for path in paths:
            named = {each for version in ever[path] for each in self._named(path, version)}
            paths += [each for each in named if each in ever and each not in paths]
        blobs = {version.blob for path in paths for version in ever[path]}
        blobs = {blob for blob in blobs if text_of(self._repository, blob).strip()}
        blobs.update(self._given_blobs())
        paths += [p for p, versions in ever.items() if any(v.blob in blobs for v in versions)]
        # Mined tasks are about source files, and must stay answerable.
        return Hidden({path: ever[path] for path in paths if not self._sources.language(path)})

    @cached_property
    def key(self) -> str:
        """Stands for all that is taken out of episodes."""
        return digest(self.files.key, *sorted(file.sha256 for file in self._given))

    def from_commit(self, episode: Episode) -> Episode:
        return episode.replace(detail=self.files.from_patch(episode.detail))

    def from_session(self, episode: Episode) -> Episode:
        """Without the lines of those files that a tool read or wrote. What people said stays."""
        lines = (
            line if self._phrases.isdisjoint(_phrases(line)) else "[withheld]"
            for line in _LINE_END.split(episode.detail)
        )
        return episode.replace(detail="".join(lines))

    def holds_evidence(self, task: Task) -> bool:
        """Whether a person's own task points to one of these files, or to a change in one."""
        if task.proven:
            return False
        paths, commits = self.files.versions, self._repository.commits
        return any(path in (task.recorded_in or "") for path in paths) or any(
            change.path in paths
            for commit in filter(commits.__contains__, task.evidence)
            for change in self._sources.all_changes(commit)
        )

    @cached_property
    def _phrases(self) -> set[tuple[str, ...]]:
        versions = (version for each in self.files.versions.values() for version in each)
        texts = [text_of(self._repository, v.blob) for v in versions if v.mode != LINK]
        lines = {
            line for text in (*texts, *(f.text for f in self._given)) for line in text.split("\n")
        }
        return {phrase for line in lines for phrase in _phrases(line)}

    def _named(self, path: str, version: Version) -> Iterable[str]:
        if version.mode == LINK:
            return [link_target(self._repository, path, version)]
        return filter(is_markdown, imported_by(path, text_of(self._repository, version.blob)))

    def _given_blobs(self) -> Iterator[str]:
        for path in self._on_disk:
            with suppress(OSError):
                saved = path.read_bytes()
                for data in filter(bytes.strip, (saved, saved.replace(b"\r\n", b"\n"))):
                    yield object_id(self._repository, "blob", data)


def hiding_caveats(corpora: Mapping[str, Withheld], tasks: Sequence[Task]) -> Iterator[str]:
    if paths := sorted(path for each in corpora.values() for path in each.files.versions):
        log.info("Hidden from every arm: %s.", shorten(", ".join(paths), 1000))
        yield (
            f"Every arm's workspace and episodes lacked {count(len(paths), 'file')} of the "
            "repository: its instruction files, and their imports and copies. An arm was given "
            "only its own."
        )
    if pointing := sum(corpora[task.corpus].holds_evidence(task) for task in tasks):
        yield (
            f"The evidence of {pointing} of {count(len(tasks), 'task')} is in a hidden file or a "
            "change to one, which no memory or tool could show."
        )


def _phrases(line: str) -> set[tuple[str, ...]]:
    """Each run of its words, or all of a short line. Numbers and marks vary with who quotes it."""
    words = _WORD.findall(line)
    starts = range(max(1, len(words) - _RUN_OF_WORDS + 1)) if len(words) > 1 else ()
    return {tuple(words[start : start + _RUN_OF_WORDS]) for start in starts}
