"""Proves by trees that one commit undid another's change, or that a change still stands."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.messages.changelogs import is_changelog
from outcome_bench.corpus.past import Past
from outcome_bench.corpus.sources import Sources

_TRAILER = re.compile(
    r"\b(?:revert(?:s|ed|ing)?(?:\s+(?:of|commit))*|undo(?:es)?)\s+([0-9a-f]{7,64})\b", re.I
)
_QUOTED_SUBJECT = re.compile(r'^(?:\* )?(?:\w+: )?Revert:? "(.*)"', re.M | re.I)
_NUMBER = re.compile(r"\breverts?(?: pr| pull request)? (?:[\w.-]+/[\w.-]+)?#(\d+)", re.I)
_WORD = re.compile(r"\w")
_VERSION = re.compile(r"(?:version|release)\w*\W.*\d|^\W*v?\d+\.\d+\.\d+\S*$", re.I)


def claims(past: Past) -> dict[str, list[str]]:
    """For each commit, those that say or seem to have undone it. Nothing here is proven."""
    return past.sources.kept(("claims", past.checkpoint), lambda: _claims(past))


def _claims(past: Past) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {}
    for commit in past.graph:
        for target in _named_by(past, commit) if says_revert(commit) else ():
            if target != commit.id and past.graph.is_ancestor(target, commit.id):
                found.setdefault(target, {})[commit.id] = None
    for revert in (each for reverts in past.reverts.values() for each in reverts):
        if past.graph[revert.tip].parents[:1] == (revert.base,):
            found.setdefault(revert.tip, {})[revert.commit] = None
    return {target: list(commits) for target, commits in found.items()}


def _named_by(past: Past, commit: Commit) -> Iterator[str]:
    """By hash, by subject, or by pull request. After a rebase, only the last two lead anywhere."""
    if len(commit.parents) != 1:
        return
    named = [past.sources.repository.commit_id(each) for each in _TRAILER.findall(commit.message)]
    for subject in _QUOTED_SUBJECT.findall(commit.message):
        named += past.by_subject.get(subject, [])
    for number in _NUMBER.findall(commit.message):
        named += [other.id for other in past.sources.by_number.get(number, ())]
    yield from (each for each in named if each and each in past.graph)


def says_revert(commit: Commit) -> bool:
    message = commit.message.lower()
    return "revert" in message or "undo" in message


def is_a_release(files: list[Change]) -> bool:
    """Whether a change only moves version numbers of the project's own."""
    lines = [line for f in files for line in f"{f.added}\n{f.removed}".split("\n") if line.strip()]
    return bool(lines) and all(map(_VERSION.search, lines))


class Effect:
    """The lines that a commit added to its files and took from them. Of a merge, all of its branch's.

    If it changed source files, only those count unless it is `whole`: a revert often keeps the tests.
    """

    def __init__(self, sources: Sources, commit: str, *, whole: bool = False) -> None:
        self._sources, self._commit = sources, commit
        self._base = sources.repository.commits[commit].parents[0]
        is_merge = commit not in sources.hints
        if is_merge:
            found = changes(sources.repository.diff(self._base, commit))
        else:
            found = sources.all_changes(commit)
        self.code = [change for change in found if sources.language(change.path)]
        every = [change for change in found if not is_changelog(change.path)]
        self.files = self.code if self.code and not whole else every

    @cached_property
    def lines(self) -> dict[tuple[str, str], int]:
        """By path and line, how many more there were afterwards."""
        net: Counter[tuple[str, str]] = Counter()
        for change in self.files:
            net.update((change.path, line) for line in _lines(change.added))
            net.subtract((change.path, line) for line in _lines(change.removed))
        return {place: more for place, more in net.items() if more}

    def share_in(self, tree: str) -> float:
        """Of its lines, those that stand in `tree` as it left them."""
        now, before = self._counts(tree), self._before
        return sum(
            (now[place] - before[place]) * more > 0 for place, more in self.lines.items()
        ) / len(self.lines)

    def share_undone_by(self, commit: str) -> float:
        """Of its lines, those that `commit` took out again or put back, wherever else they are."""
        files = self._sources.all_changes(commit)
        net = Counter(line for change in files for line in _lines(change.added))
        net.subtract(line for change in files for line in _lines(change.removed))
        return sum(net[line] * more < 0 for (_, line), more in self.lines.items()) / len(self.lines)

    def is_gone_after(self, commit: str) -> bool:
        """Whether each line is as before the change: undone by `commit`, or by work in between."""
        own = {c.path: c for c in self._sources.all_changes(commit)}
        now, before = self._counts(commit), self._before
        return all(
            (now[path, line] - before[path, line]) * more <= 0
            or (path in own and line in _lines(own[path].removed if more > 0 else own[path].added))
            for (path, line), more in self.lines.items()
        )

    @cached_property
    def _before(self) -> Counter[tuple[str, str]]:
        return self._counts(self._base)

    def _counts(self, tree: str) -> Counter[tuple[str, str]]:
        there: dict[str, Counter[str]] = {}
        asked = {line for _, line in self.lines}
        for path in {path for path, _ in self.lines}:
            lines = map(str.strip, self._sources.text(tree, path).split("\n"))
            there[path] = Counter(filter(asked.__contains__, lines))
        return Counter({(path, line): there[path][line] for path, line in self.lines})


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if _WORD.search(line)]
