"""Finds the commits that undid earlier work, whether or not they say so."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from outcome_bench.corpus.history.graph import Graph
from outcome_bench.corpus.history.patch import Change
from outcome_bench.corpus.sources import Sources

_TRAILER = re.compile(r"This\s+reverts\s+commit\s+([0-9a-f]{7,64})\b")
_NOT_CODE = re.compile(r"#|//|/\*|\*|(import|from|use|package)\b")


class Revert(NamedTuple):
    """`commit` undid the change from `base` to `tip`, or claims to have."""

    commit: str
    base: str
    tip: str


def find_reverts(sources: Sources, graph: Graph) -> dict[str, list[Revert]]:
    """By reverting commit: those with a trailer, an inverse patch, or an earlier tree."""
    by_prefix: dict[str, list[str]] = defaultdict(list)
    by_patch: dict[str, list[str]] = defaultdict(list)
    by_tree: dict[str, list[str]] = defaultdict(list)
    reverts = {}

    def nearest(commits: list[str], descendant: str) -> list[str]:
        return next(([c] for c in reversed(commits) if graph.is_ancestor(c, descendant)), [])

    for commit in graph:
        hints = sources.hints.get(commit.id)
        if hints and hints.size and commit.parents:
            parent = commit.parents[0]
            targets = nearest(by_patch.get(hints.inverse, []), parent)
            for named in _TRAILER.findall(commit.message):
                targets += nearest([c for c in by_prefix[named[:7]] if c.startswith(named)], parent)
            spans = [(graph[c].parents[0], c) for c in targets if graph[c].parents]
            if not spans:
                spans = [(base, parent) for base in nearest(by_tree.get(commit.tree, []), parent)]
            if spans:
                reverts[commit.id] = [Revert(commit.id, *span) for span in dict.fromkeys(spans)]
            by_patch[hints.patch].append(commit.id)
        by_prefix[commit.id[:7]].append(commit.id)
        by_tree[commit.tree].append(commit.id)
    return reverts


def distinctive_lines(text: str) -> list[str]:
    """The lines of code that could be asked about, those with the longest words first."""
    lines = dict.fromkeys(line.strip() for line in text.split("\n"))
    fit = [
        line
        for line in lines
        if 20 <= len(line) <= 100 and line.isascii() and line.isprintable() and "`" not in line
        if re.search(r"\w\(| = |:=", line) and not _NOT_CODE.match(line)
    ]
    return sorted(fit, key=lambda line: -sum(len(word) ** 2 for word in re.findall(r"\w+", line)))


def new_lines(files: Sequence[Change]) -> list[str]:
    """The distinctive lines that a patch adds, and does not only move."""
    removed = "\n".join(file.removed for file in files)
    added = distinctive_lines("\n".join(file.added for file in files))
    return [line for line in added if line not in removed]


def undone_in(sources: Sources, revert: Revert, line: str) -> str | None:
    """The file in which, going by trees alone, `line` came with the change and went with `revert`."""
    parent = sources.repository.commits[revert.commit].parents[0]
    for change in sources.changes(revert.commit):
        if line in change.removed:
            trees = (revert.base, revert.tip, parent, revert.commit)
            there = [line in sources.text(tree, change.path) for tree in trees]
            if there == [False, True, True, False]:
                return change.path
    return None
