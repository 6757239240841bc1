"""A corpus as miners read it: its own source files, by diff and by tree."""

import fnmatch
import functools
import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from outcome_bench.design import Corpus
from outcome_bench.history.patch import Change, changes
from outcome_bench.history.repository import Repository
from outcome_bench.records import digest
from outcome_bench.suites.git import outline
from outcome_bench.suites.git.languages import Language, language_of
from outcome_bench.suites.git.outline import Outline
from outcome_bench.suites.git.outliner import Outliner, Source

_ASSIGNMENT = re.compile(
    r"(?:#\s*define\s+(\w+)\s+|\b(\w+)(?: ?:[^=\n]{1,60}?| \w+)? ?= ?)([-+(]*[\d'\"`TtFf][^,;\n]*)"
)


class Hints(NamedTuple):
    """What a commit's diff suggests about source files. Nothing here is proven."""

    patch: str
    inverse: str
    """The fingerprint that a patch undoing this one would have."""
    size: int
    dropped: list[str]
    """Names whose definition it removes."""
    reassigned: list[str]
    """Names that it gives another literal."""


class Sources:
    def __init__(self, corpus: Corpus, repository: Repository) -> None:
        self.corpus = corpus
        self.repository = repository
        self._excluded = re.compile("|".join(map(path_pattern, corpus.exclude)) or r"(?!)")
        self.language = functools.cache(self._language)
        self.all_changes = functools.lru_cache(256)(self._all_changes)
        self.outliner = Outliner(repository)
        self._source = functools.lru_cache(4096)(self._find_source)

    def _language(self, path: str) -> Language | None:
        """The language of `path`, if it is a source file that questions may be about."""
        return None if self._excluded.match(path) else language_of(path)

    def _all_changes(self, commit: str) -> list[Change]:
        return changes(self.repository.archive.patch(commit))

    def changes(self, commit: str) -> list[Change]:
        """What `commit` did to source files."""
        return [change for change in self.all_changes(commit) if self.language(change.path)]

    def text(self, commit: str, path: str) -> str:
        blob = self.repository.blob(f"{commit}:{path}")
        return blob[1].decode(errors="replace") if blob else ""

    def tree(self, commit: str) -> dict[str, Source]:
        """The source files of a commit, by path."""
        files = self.repository.files(commit).items()
        return {path: (blob, language) for path, blob in files if (language := self.language(path))}

    def outline(self, commit: str, path: str) -> Outline:
        """The outline of a source file at a commit; empty if there is none."""
        source = self._source(commit, path)
        return self.outliner.of(source) if source else Outline([], [], [])

    def expect(self, commits: Iterable[str], paths: Iterable[str]) -> None:
        """Start on outlines that are about to be needed."""
        sources = itertools.starmap(self._source, itertools.product(commits, paths))
        self.outliner.expect(filter(None, sources))

    def _find_source(self, commit: str, path: str) -> Source | None:
        language = self.language(path)
        blob = language and self.repository.blob_id(commit, path)
        return (blob, language) if blob and language else None

    @functools.cached_property
    def hints(self) -> dict[str, Hints]:
        """Of every commit but the merges."""
        commits = (c.id for c in self.repository.commits.values() if len(c.parents) < 2)
        topic = f"hints {outline.VERSION} {digest(*self.corpus.exclude)[:16]}"
        notes = self.repository.notes.of(topic, commits, self._hints)
        return {commit: Hints(*note) for commit, note in notes.items()}

    def _hints(self, commit: str) -> Hints:
        files = [(c.path, c.added, c.removed) for c in self.changes(commit)]
        dropped: set[str] = set()
        reassigned: set[str] = set()
        for path, added, removed in files:
            language = self.language(path)
            if language and removed:
                if gone := language.declared(removed):
                    dropped |= gone - language.declared(added)
                if before := _assignments(removed):
                    after = _assignments(added)
                    reassigned |= {n for n, _ in before - after} & {n for n, _ in after - before}
        undone = [(path, removed, added) for path, added, removed in files]
        return Hints(
            patch=digest(*(part for file in files for part in file))[:20],
            inverse=digest(*(part for file in undone for part in file))[:20],
            size=sum(len(lines.splitlines()) for file in files for lines in file[1:]),
            dropped=sorted(dropped),
            reassigned=sorted(reassigned),
        )


def _assignments(lines: str) -> set[tuple[str, str]]:
    return {
        (macro or name, value.rstrip("): ")) for macro, name, value in _ASSIGNMENT.findall(lines)
    }


def path_pattern(glob: str) -> str:
    """A glob with a slash inside it starts at the top; any other matches at every depth."""
    anchored = "/" in glob.rstrip("/")
    glob = glob.lstrip("/") + ("*" if glob.endswith("/") else "")
    return ("" if anchored else "(?:.*/)?") + fnmatch.translate(glob)
