"""All that can be known at one checkpoint."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from outcome_bench.base.text import whole
from outcome_bench.corpus.code.copies import Copies
from outcome_bench.corpus.code.outline import Outline
from outcome_bench.corpus.code.outliner import Source
from outcome_bench.corpus.code.ownership import Ownership
from outcome_bench.corpus.history.graph import Graph
from outcome_bench.corpus.history.patch import Change
from outcome_bench.corpus.reverts import Revert, find_reverts
from outcome_bench.corpus.sources import Sources

_SPACES = bytes(code for code in range(128) if chr(code).isspace())
_STEPS = (32, 8, 2, 1)


class Skip(Exception):
    """A candidate has no sound key. The message is the cause under which it is counted."""


class Past:
    def __init__(self, sources: Sources, checkpoint: str, later: "Past | None" = None) -> None:
        """`later` has the checkpoint on its first-parent line. It only saves time."""
        self.sources = sources
        self.checkpoint = checkpoint
        self._later = later

    @cached_property
    def graph(self) -> Graph:
        return self.sources.repository.graph(self.checkpoint)

    # By tree.

    @cached_property
    def files(self) -> dict[str, str]:
        """The text of every file at the checkpoint that is not binary."""
        blobs = self.sources.repository.files(self.checkpoint).items()
        texts = ((path, self.sources.content(blob)) for path, blob in blobs)
        return {path: text for path, text in texts if text is not None}

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        return {path: self.sources.outliner.of(source) for path, source in self._tree.items()}

    @cached_property
    def _tree(self) -> dict[str, Source]:
        return self.sources.tree(self.checkpoint)

    def outlines_with(self, text: str) -> list[Outline]:
        """Of the source files that hold `text`. No other file is parsed."""
        language, outline = self.sources.language, self.sources.outline
        paths = (path for path, content in self.files.items() if text in content and language(path))
        return [outline(self.checkpoint, path) for path in paths]

    def declared_in(self, path: str) -> list[str]:
        """The names that a source file seems to define, without parsing it."""
        blob, language = self._tree[path]
        return self.sources.kept(
            ("declared", blob, language.grammar),
            lambda: sorted(language.declared(self.sources.content(blob) or "")),
        )

    def defines(self, name: str) -> bool:
        paths = filter(self.sources.language, self.files_with(name))
        return any(name in self.sources.outline(self.checkpoint, p).definitions for p in paths)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.sources, self.graph)

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.sources, self.graph)

    def why_not_own(self, path: str, words: str = "") -> str | None:
        """Why the file, or `words` in it, are not the project's own code. None if they are."""
        about = "ownership", self.checkpoint, path, words
        return self.sources.kept(about, lambda: self.ownership.why_not(path, words))

    def files_with(self, text: str) -> list[str]:
        def search() -> list[str]:
            pattern, files = whole(text), self.files.items()
            return [path for path, content in files if text in content and pattern.search(content)]

        return self.sources.kept(("files with", self.checkpoint, text), search)

    def has_in_any_spacing(self, text: str) -> bool:
        return _unspaced(text) in self._all_unspaced

    @cached_property
    def _all_unspaced(self) -> bytes:
        return b"\0".join(map(_unspaced, self.files.values()))

    # By diff.

    @cached_property
    def reverts(self) -> dict[str, list[Revert]]:
        if self._later:
            return {c: found for c, found in self._later.reverts.items() if c in self.graph}
        return find_reverts(self.sources, self.graph)

    @cached_property
    def messages(self) -> str:
        return "\0".join(commit.message for commit in self.graph)

    @cached_property
    def by_subject(self) -> dict[str, list[str]]:
        """The commits with each subject line."""
        commits = defaultdict(list)
        for commit in self.graph:
            commits[commit.subject].append(commit.id)
        return dict(commits)

    def candidates(self, text: str) -> list[str]:
        """Commits that may have changed a line with `text`, parents first. None is left out."""
        return self.graph.sorted(self.sources.repository.archive.with_words(text))

    def adding(self, commit: str, text: str) -> list[Change]:
        """The changes, to any file, by which `commit` adds a line with `text`."""
        return self._with(commit, text, lambda change: change.added)

    def removing(self, commit: str, text: str) -> list[Change]:
        """The changes, to any file, by which `commit` removes a line with `text`."""
        return self._with(commit, text, lambda change: change.removed)

    def _with(self, commit: str, text: str, lines: Callable[[Change], str]) -> list[Change]:
        pattern = whole(text)
        changes = self.sources.all_changes(commit)
        return [c for c in changes if text in c.body and pattern.search(lines(c))]

    def changing(self, commit: str, pattern: re.Pattern[str], word: str = "") -> list[Change]:
        """The changes to source files by which `commit` adds or removes a matching line.

        `word` is something that every match holds. It only saves time.
        """
        return [
            change
            for change in self.sources.changes(commit)
            if word in change.body
            and pattern.search(change.body)
            and pattern.search(f"{change.added}\n{change.removed}")
        ]

    def first_to_add(self, text: str) -> str:
        """The commit that adds `text` and is an ancestor of every other one that does."""
        commits = iter(self.candidates(text))
        first = next((commit for commit in commits if self.adding(commit, text)), None)
        if first is None:
            raise Skip("no diff adds it")
        if any(not self.graph.is_ancestor(first, c) and self.adding(c, text) for c in commits):
            raise Skip("added on parallel branches")
        return first

    def last_to_change(self, text: str) -> str:
        """The commit that changes a source line with `text` and descends from all that do."""
        pattern = whole(text)
        commits = reversed(self.candidates(text))
        last = next((commit for commit in commits if self.changing(commit, pattern, text)), None)
        if last is None:
            raise Skip("no diff changes it")
        beside = (commit for commit in commits if not self.graph.is_ancestor(commit, last))
        if any(self.changing(commit, pattern, text) for commit in beside):
            raise Skip("changed on parallel branches")
        return last

    def parent(self, commit: str) -> str:
        """The one parent of a key commit. A merge or a root is never a key."""
        parents = self.graph[commit].parents
        if len(parents) != 1:
            raise Skip("changed only in a merge" if parents else "there from the first commit")
        return parents[0]

    def around_landing(self, commit: str) -> tuple[str, str]:
        """The first-parent line just before and just after `commit` was brought into it.

        A change that does not show between these two was discarded or overruled by a merge.
        """
        landing = self.graph.landing(commit)
        return self.graph[landing].parents[0], landing

    def soon_after(self, commit: str) -> Iterator["Past"]:
        """Some checkpoints after `commit` landed, from the farthest to the very next."""
        line = self.graph.line
        later = line[line.index(self.graph.landing(commit)) + 1 :]
        for steps in (steps for steps in _STEPS if steps <= len(later)):
            yield Past(self.sources, later[steps - 1], self)


def _unspaced(text: str) -> bytes:
    if text.isascii():  # The same, many times as fast.
        return text.encode().translate(None, _SPACES)
    return "".join(text.split()).encode()
