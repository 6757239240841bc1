"""Follows one constant or default back through history."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from outcome_bench.base.text import whole
from outcome_bench.corpus.code.outline import Setting
from outcome_bench.corpus.code.values import same
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records import Subject


def word_of(subject: Subject) -> str:
    """The word on the line that holds the value: a constant's name, or a parameter's."""
    return subject.name.rstrip(")").rpartition("(")[2]


def assignment(word: str) -> re.Pattern[str]:
    """Finds a line that may give `word` a value."""
    pattern = whole(word).pattern
    return re.compile(rf"{pattern}.*=|define\s+{pattern}", re.ASCII)


class Step(NamedTuple):
    """A commit after which the setting had another value, or none."""

    commit: str
    path: str
    after: Setting | None
    old_path: str
    before: Setting | None


class Trail:
    """One setting, followed back through the commits that touch its line, and through moves."""

    def __init__(self, past: Past, subject: Subject) -> None:
        self.past = past
        self.name = subject.name
        self.word = word_of(subject)
        self.paths: set[str] = set()
        self._assigned = assignment(self.word)
        self._touched = functools.cache(self._paths_touched)
        self._commits = past.candidates(self.word)

    def read(self, commit: str, path: str) -> Setting | None:
        if self._is_still_to_come(commit, path):
            return None
        found = [s for s in self.past.sources.outline(commit, path).settings if s.name == self.name]
        if any(not _alike(setting, found[0]) for setting in found):
            return Setting(self.name, " or ".join(setting.text for setting in found), None, "")
        return found[0] if found else None

    def _is_still_to_come(self, commit: str, path: str) -> bool:
        """Whether the file lacks the word, and so needs no parsing. Diffs say where to look."""
        if any(self.past.graph.is_ancestor(each, commit) for each in self._commits):
            return False
        return self.word not in self.past.sources.text(commit, path)

    def _paths_touched(self, commit: str) -> list[str]:
        return [change.path for change in self.past.changing(commit, self._assigned, self.word)]

    def walk(self, path: str) -> Iterator[Step]:
        """The changes of value, newest first. A respelling or a move is not one."""
        self.paths.add(path)
        for commit in reversed(self._commits):
            if path not in (touched := self._touched(commit)):
                continue
            parents = self.past.graph[commit].parents
            after, old_path = self.read(commit, path), path
            if after and len(parents) == 1 and not self.read(parents[0], path):
                left = [p for p in touched if self.read(parents[0], p) and not self.read(commit, p)]
                old_path = left[0] if len(left) == 1 else path
            befores = [self.read(parent, old_path) for parent in parents] or [None]
            if not any(_alike(before, after) for before in befores):
                yield Step(commit, path, after, old_path, befores[0])
            path = old_path
            self.paths.add(path)

    def prove(self, step: Step, now: Setting, earlier: list[Step]) -> None:
        """Raise Skip unless diffs and trees agree that `step` alone decided the value."""
        past = self.past
        parent = past.parent(step.commit)
        if not step.after or not _alike(step.after, now):
            raise Skip("the trees disagree with the diff")
        if step.before and step.before.value is None:
            raise Skip("the previous value is not one literal")
        diffs = {change.path: change for change in past.changing(step.commit, self._assigned)}
        if step.after.text not in diffs[step.path].added or (
            step.before and step.before.text not in diffs[step.old_path].removed
        ):
            raise Skip("the trees disagree with the diff")
        if not step.before:
            self._prove_new(step.commit, parent, step.after, earlier)
        if any(self._rivals(step.commit)):
            raise Skip("changed on parallel branches")
        for tree, expected in zip(
            past.around_landing(step.commit), (step.before, now), strict=True
        ):
            found = [setting for path in self.paths if (setting := self.read(tree, path))]
            if not all(_alike(s, expected) for s in found) or (expected and not found):
                raise Skip("not kept by the merge that brought it in")

    def _rivals(self, key: str) -> Iterator[str]:
        """Commits outside the past of `key` that give the setting another value."""
        graph = self.past.graph
        for commit in self._commits:
            if not graph.is_ancestor(commit, key):
                for path in self.paths.intersection(self._touched(commit)):
                    after = self.read(commit, path)
                    befores = [self.read(parent, path) for parent in graph[commit].parents]
                    moved = graph.is_ancestor(key, commit) and not (after and any(befores))
                    if not moved and not any(_alike(before, after) for before in befores):
                        yield commit

    def _prove_new(self, commit: str, parent: str, new: Setting, earlier: list[Step]) -> None:
        """A value has had no other only if the setting did not exist before, in any form."""
        sources = self.past.sources
        for change in sources.changes(commit):
            if self._assigned.search(change.removed):
                raise Skip("likely a rename or a rewording")
            if new.text in change.removed:
                before = sources.outline(parent, change.path).settings
                alike = {setting.name for setting in before if _alike(setting, new)}
                if alike and alike - {
                    s.name for s in sources.outline(commit, change.path).settings
                }:
                    raise Skip("likely a rename or a rewording")
        older = (c for c in self._commits if self.past.graph.is_ancestor(c, parent))
        if earlier or any(self.read(c, path) for c in older for path in self._touched(c)):
            raise Skip("it existed earlier, here or in another file")


def _alike(one: Setting | None, other: Setting | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.text == other.text if one.value is None else same(one.value, other.value)
