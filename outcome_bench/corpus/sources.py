"""A corpus as miners read it: its own source files, by diff and by tree."""

import fnmatch
import functools
import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from pydantic import JsonValue

from outcome_bench.base.own_code import own_code
from outcome_bench.base.record import digest
from outcome_bench.corpus.code import outline
from outcome_bench.corpus.code.languages import Language, language_of
from outcome_bench.corpus.code.outline import Outline
from outcome_bench.corpus.code.outliner import Outliner, Source
from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.messages import numbers
from outcome_bench.records import Corpus

_ASSIGNMENT = re.compile(
    r"(?:#\s*define\s+(\w+)\s+|\b(\w++)(?: ?:[^=\n]{1,60}?| \w++)? ?= ?)([-+(]*[\d'\"`TtFf][^,;\n]*)"
)

_MOST_TEXTS = 100_000
T = TypeVar("T")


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
    paths: Sequence[str] = ()
    """Of every file that it changed, source or not."""


class Sources:
    def __init__(self, corpus: Corpus, repository: Repository) -> None:
        self.corpus = corpus
        self.repository = repository
        self._excluded = re.compile("|".join(map(path_pattern, corpus.exclude)) or r"(?!)")
        self.language = functools.cache(self._language)
        self.all_changes = functools.lru_cache(256)(self._all_changes)
        self.changes = functools.lru_cache(1024)(self._changes)
        self.content = functools.lru_cache(_MOST_TEXTS)(self._content)
        self.outliner = Outliner(repository)
        self._source = functools.lru_cache(4096)(self._find_source)

    def _language(self, path: str) -> Language | None:
        """The language of `path`, if it is a source file that questions may be about."""
        return None if self._excluded.match(path) else language_of(path)

    def _all_changes(self, commit: str) -> list[Change]:
        return changes(self.repository.archive.patch(commit))

    def _changes(self, commit: str) -> list[Change]:
        """What `commit` did to source files."""
        return [change for change in self.all_changes(commit) if self.language(change.path)]

    def text(self, commit: str, path: str) -> str:
        blob = self.repository.blob(f"{commit}:{path}")
        return blob[1].decode(errors="replace") if blob else ""

    def _content(self, blob: str) -> str | None:
        """None if it is binary. Checkpoints share most of their files, and so these texts."""
        found = self.repository.blob(blob)
        return found[1].decode(errors="replace") if found and b"\0" not in found[1][:8000] else None

    def tree(self, commit: str) -> dict[str, Source]:
        """The source files of a commit, by path."""
        files = self.repository.files(commit).items()
        return {path: (blob, language) for path, blob in files if (language := self.language(path))}

    def outline(self, commit: str, path: str) -> Outline:
        """The outline of a source file at a commit; empty if there is none."""
        source = self._source(commit, path)
        return self.outliner.of(source) if source else Outline([], [], [])

    def _find_source(self, commit: str, path: str) -> Source | None:
        language = self.language(path)
        blob = language and self.repository.blob_id(commit, path)
        return (blob, language) if blob and language else None

    @functools.cached_property
    def hints(self) -> dict[str, Hints]:
        """Of every commit but the merges."""
        commits = dict.fromkeys(
            c.id for c in self.repository.commits.values() if len(c.parents) < 2
        )
        fresh: dict[str, Hints] = {}

        def read(commit: str, patch: str) -> None:
            if commit in commits:
                fresh[commit] = self._hints(changes(patch))

        self.repository.read_new_patches(read)
        topic = f"hints and paths {outline.VERSION} {digest(*self.corpus.exclude)[:16]}"
        notes = self.repository.notes.of(
            topic, commits, lambda c: fresh.pop(c, None) or self._hints(self._all_changes(c))
        )
        return {commit: Hints(*note) for commit, note in notes.items()}

    @functools.cached_property
    def touching(self) -> dict[str, list[str]]:
        """By path, the commits that changed it, in no order. Merges are not among them."""
        commits = defaultdict(list)
        for commit, hints in self.hints.items():
            for path in hints.paths:
                commits[path].append(commit)
        return dict(commits)

    @functools.cached_property
    def by_number(self) -> dict[str, list[Commit]]:
        """The commits that name each issue or pull request."""
        commits = self.repository.commits
        named = self.repository.notes.of(
            f"numbers {own_code()}", commits, lambda c: numbers.named_in(commits[c].message)
        )
        return numbers.by_number(commits.values(), lambda commit: named[commit.id])

    def kept(self, about: Sequence[JsonValue], work_out: Callable[[], T]) -> T:
        """Plain data that depends on `about` alone, from an earlier command if one worked it out.

        Name commits in `about` by id. Another version of the program works it out again.
        """
        name = digest(self.corpus.name, self.corpus.url, list(self.corpus.exclude), *about)
        found: T = self.repository.notes.one(f"kept {own_code()}", name, work_out)
        return found

    def _hints(self, changed: list[Change]) -> Hints:
        files = [(c.path, c.added, c.removed) for c in changed if self.language(c.path)]
        dropped: set[str] = set()
        reassigned: set[str] = set()
        for path, added, removed in files:
            language = self.language(path)
            if language and removed:
                if gone := language.declared(removed):
                    dropped |= gone - language.declared(added)
                if added and (before := _assignments(removed)):
                    after = _assignments(added)
                    reassigned |= {n for n, _ in before - after} & {n for n, _ in after - before}
        return Hints(
            patch=_fingerprint(files),
            inverse=_fingerprint((path, removed, added) for path, added, removed in files),
            size=sum(len(lines.splitlines()) for file in files for lines in file[1:]),
            dropped=sorted(dropped),
            reassigned=sorted(reassigned),
            paths=[change.path for change in changed],
        )


def _fingerprint(files: Iterable[tuple[str, str, str]]) -> str:
    text = "".join(f"{len(part)} {part}" for file in files for part in file)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]


def _assignments(lines: str) -> set[tuple[str, str]]:
    return {
        (macro or name, value.rstrip("): ")) for macro, name, value in _ASSIGNMENT.findall(lines)
    }


def path_pattern(glob: str) -> str:
    """A glob with a slash inside it starts at the top; any other matches at every depth."""
    anchored = "/" in glob.rstrip("/")
    glob = glob.lstrip("/") + ("*" if glob.endswith("/") else "")
    return ("" if anchored else "(?:.*/)?") + fnmatch.translate(glob)
