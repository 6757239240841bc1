"""Commits and their ancestry. Dates are carried along, but never decide what came first."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.git import Git
from outcome_bench.errors import InputError

MAX_COMMITS = 500_000
_LAST_SECOND = 253402300799  # Of the year 9999. git accepts later dates; datetime does not.


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    tree: str
    seconds: int
    authored: int
    author: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def time(self) -> datetime:
        """The committer's time."""
        return _time(self.seconds)

    @property
    def written(self) -> datetime:
        """When the work was done. A rebase moves only the committer's time."""
        return _time(min(self.seconds, self.authored))


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(min(max(seconds, 0), _LAST_SECOND), UTC)


def read_commits(git: Git, tips: Iterable[str]) -> dict[str, Commit]:
    """Every ancestor of `tips`, by id."""
    log = git(
        "log",
        "-z",
        "--format=%H%n%P%n%T%n%ct%n%at%n%ae%n%B",
        f"--max-count={MAX_COMMITS + 1}",
        "--stdin",
        stdin="\n".join(tips).encode(),
    )
    commits = {}
    if log.count(b"\0") > MAX_COMMITS:
        raise InputError(
            f"This history is over the limit of {MAX_COMMITS:,} commits. Give an earlier --rev."
        )
    for record in log.split(b"\0")[:-1]:
        name, parents, tree, seconds, authored, author, message = decode(record).split("\n", 6)
        commits[name] = Commit(
            name,
            tuple(parents.split()),
            tree,
            int(seconds or 0),
            int(authored or 0),
            author,
            message.strip(),
        )
    return commits


class Graph:
    """Every ancestor of one tip, parents before children.

    The order is that of a depth-first walk that takes first parents first. So the past of a commit
    on the tip's first-parent line is exactly the commits that stand before it.
    """

    def __init__(self, commits: dict[str, Commit], tip: str, near: "Graph | None" = None) -> None:
        """With `near`, the past that the two tips share is not walked again."""
        self.tip = tip
        self._commits = commits
        self.order: list[str] = []
        self._position: dict[str, int] = {}
        # The walk finishes these commits while inside each one: all of them are its ancestors.
        self._first_below: dict[str, int] = {}
        if near:
            self._start_from(near)
        stack = [tip]
        while stack:
            commit = stack[-1]
            if commit not in self._first_below:
                self._first_below[commit] = len(self.order)
                parents = reversed(commits[commit].parents)
                stack.extend(parent for parent in parents if parent not in self._first_below)
            elif stack.pop() not in self._position:
                self._position[commit] = len(self.order)
                self.order.append(commit)

    def _start_from(self, other: "Graph") -> None:
        """Take the order up to where the two first-parent lines meet, which is the same in both."""
        meeting = self.tip
        while other._first_below.get(meeting) != 0:  # As it is on that line alone.
            if not (parents := self[meeting].parents):
                return
            meeting = parents[0]
        shared = other._position[meeting] + 1
        self.order = other.order[:shared]
        self._position, self._first_below = other._position.copy(), other._first_below.copy()
        for commit in other.order[shared:]:
            del self._position[commit], self._first_below[commit]

    def __contains__(self, commit: str) -> bool:
        return commit in self._position

    def __getitem__(self, commit: str) -> Commit:
        return self._commits[commit]

    def __iter__(self) -> Iterator[Commit]:
        return map(self._commits.__getitem__, self.order)

    def __len__(self) -> int:
        return len(self.order)

    def sorted(self, commits: Iterable[str]) -> list[str]:
        """Those of `commits` that are in this graph, parents first."""
        return sorted(filter(self._position.__contains__, commits), key=self._position.__getitem__)

    def count(self, commits: Iterable[str]) -> int:
        """How many of `commits` are in this graph."""
        return sum(map(self._position.__contains__, commits))

    @cached_property
    def line(self) -> list[str]:
        """The tip's first-parent line, oldest first."""
        line = [self.tip]
        while parents := self[line[-1]].parents:
            line.append(parents[0])
        return line[::-1]

    def landing(self, commit: str) -> str:
        """The commit on the first-parent line that brought `commit` in."""
        at = self._position
        return self.line[bisect.bisect_left(self.line, at[commit], key=at.__getitem__)]

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Whether `older` is `newer` or one of its ancestors."""
        target = self._position[older]
        stack, seen = [newer], {newer}
        while stack:
            commit = stack.pop()
            if self._position[commit] < target:
                continue
            if self._first_below[commit] <= target:
                return True
            fresh = [parent for parent in reversed(self[commit].parents) if parent not in seen]
            seen.update(fresh)
            stack.extend(fresh)
        return False
