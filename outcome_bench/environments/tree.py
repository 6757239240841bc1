"""The files of one commit, read from git."""

import functools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.repository import Repository


@dataclass(frozen=True)
class Tree:
    """Each read is a git process of its own, so that many threads may share a repository."""

    repository: Repository
    commit: str

    @property
    def paths(self) -> Collection[str]:
        return self.repository.files(self.commit).keys()

    def content(self, path: str) -> bytes:
        blob = self.repository.files(self.commit).get(path)
        return _content(self.repository, blob) if blob else b""

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return decode(self.content(path)).removeprefix("\ufeff")

    def lines(self, pattern: str) -> Iterator[tuple[str, str]]:
        """Each line that an extended regular expression finds, after its file's path."""
        for line in self.grep("-iE", "-e", pattern).split("\n")[:-1]:
            place, _, text = line.partition("\0")
            yield place.partition(":")[2], text

    def grep(self, *arguments: str) -> str:
        """In its text files. Each path follows the commit and a colon, and ends with a null."""
        return decode(self.repository.git("grep", "-Iz", *arguments, self.commit, passing=(0, 1)))

    def last_changed(self, paths: Iterable[str]) -> datetime:
        seconds = self.repository.git("log", "-1", "--format=%ct", self.commit, "--", *paths)
        return datetime.fromtimestamp(int(seconds or 0), UTC)


@functools.lru_cache(256)
def _content(repository: Repository, blob: str) -> bytes:
    return repository.git("cat-file", "blob", blob)
