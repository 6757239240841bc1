"""Finds the libraries that were copied into a repository, by the history of their folders.

A copy often has no header and no licence, and gains files long after the commit that brought it.
"""

import functools
import posixpath
import re

from outcome_bench.corpus.code.ownership import BRINGS_A_COPY
from outcome_bench.corpus.history.graph import Graph
from outcome_bench.corpus.sources import Sources

_ONLY_FOR_COPIES = re.compile(
    r"_*(?:vendored|bundled|extern|(?:third|3rd)[-_]?party|godeps|bower_components)", re.I
)
_OFTEN_FOR_COPIES = re.compile(r"(?:.+/packages|(?:.+/)?_?(?:externals?|libs|ext|vendors))", re.I)
_NO_LIBRARYS_NAME = re.compile(r"src|lib|source|pkg|internal|include|app|core|main|index|__init__")
_MANIFEST = re.compile(
    r"(?:^|/)(?:setup\.(?:py|cfg)|pyproject\.toml|requirements[\w-]*\.(?:txt|in)|Pipfile"
    r"|package\.json|go\.mod|Cargo\.toml|pom\.xml|build\.gradle|\.gitmodules)$"
)
_VERSION = r"v?\d+(?:\.\d+)+"
_SAYS_SO = r"""
      \b(?:embed|(?:un|de|re)?-?(?:vendor|bundl)|internali[sz])\w*\ (?:in\ )?(?:the\ |our\ )?NAME
      (?:\W*$|,|\ (?:in|into|as|from|and|with|for|to|so|instead|again|library|package|module|v?\d))
    | \b(?:embedded|vendored|vendori[sz]ed|bundled|in-tree|upstream|(?:copy|fork|snapshot)\ of)
      \ (?:the\ )?NAME
    | \b(?:import|includ|inlin|ship|cop[yi]|(?:pull|bring|brought|check)\w*\ in)\w*\ (?:the\ )?NAME
      (?:\ (?:library|sources?|from\ (?:upstream|https?:)|in(?:to)?\ the\ (?:tree|repo))|\W*VERSION)
"""
_UPDATES = r"""
    \b(?:updat|upgrad|sync|refresh|bump)\w*\ (?:(?:to|the|latest)\ )*NAME
    \ (?:(?:to|with|from)\ )?(?:the\ |version\ )?(?:VERSION|latest|upstream|master|[0-9a-f]{7,}\b)
"""
_A_LIBRARY, _MORE_THAN_A_VERSION = 500, 10
"""In lines."""


class Copies:
    def __init__(self, sources: Sources, graph: Graph) -> None:
        self._sources, self._graph = sources, graph
        self._commits = functools.cache(self._changing)
        self._is_a_copy = functools.cache(self._came_from_elsewhere)

    def __contains__(self, path: str) -> bool:
        """The file need not be there any more."""
        return any(self._is_a_copy(path[: end.start()]) for end in re.finditer("/|$", path))

    def _came_from_elsewhere(self, place: str) -> bool:
        """`place` is a folder or a file."""
        name = posixpath.basename(place)
        if _ONLY_FOR_COPIES.fullmatch(name):
            return True
        if self._sources.language(place):
            name = posixpath.splitext(name)[0]
        commits = self._commits(place)
        if not commits or _NO_LIBRARYS_NAME.fullmatch(name) or self._began_the_project(commits[0]):
            return False
        if former := self._former_place(place):
            return former in self or self._is_called_a_copy(place, name)
        return (
            self._is_called_a_copy(place, name)
            or self._arrived_as_one(place)
            or self._stood_for_a_dependency(place, name)
            or self._is_kept_for_copies(place)
        )

    def _is_kept_for_copies(self, place: str) -> bool:
        """A folder such as `shop/packages` that is known to have two has others as well."""
        if "/" not in place or not _OFTEN_FOR_COPIES.fullmatch(place):
            return False
        child = re.compile(rf"{re.escape(place)}/[^/]+")
        children = {found[0] for found in map(child.match, self._sources.touching) if found}
        return sum(map(self._is_a_copy, children)) >= 2

    def _changing(self, place: str) -> list[str]:
        """The commits that changed its source files, parents first."""
        touching = self._sources.touching
        near = (path for path in touching if path.startswith(place))
        paths = (path for path in near if _is_in(path, place) and self._sources.language(path))
        return self._graph.sorted({commit for path in paths for commit in touching[path]})

    def _began_the_project(self, commit: str) -> bool:
        hints = self._sources.hints
        return commit == next(c for c in self._graph.order if c in hints and hints[c].size)

    def _former_place(self, place: str) -> str | None:
        """Where it was under the same name, if its first commit moved it."""
        first, name = self._commits(place)[0], posixpath.basename(place)
        named = re.compile(rf"(?:.*/)?{re.escape(name)}(?=/|$)")
        found = (named.match(c.path) for c in self._sources.changes(first) if not c.added)
        others = (each[0] for each in found if each and not _is_in(each[0], place))
        return next((other for other in others if self._commits(other)[0] != first), None)

    def _is_called_a_copy(self, place: str, name: str) -> bool:
        """By a commit that changes it. One that also changes a manifest may update an adapter."""
        for commit in self._commits(place):
            subject = self._graph[commit].subject.replace("`", "")
            if name.lower() in subject.lower() and (
                _about(_SAYS_SO, name).search(subject)
                or (
                    _about(_UPDATES, name).search(subject)
                    and self._lines(commit, place) > _MORE_THAN_A_VERSION
                    and not any(map(_MANIFEST.search, self._sources.hints[commit].paths))
                )
            ):
                return True
        return False

    def _arrived_as_one(self, place: str) -> bool:
        """By a commit that brings a copy, or all at once where projects tend to keep copies."""
        first = self._commits(place)[0]
        return bool(BRINGS_A_COPY.search(self._graph[first].subject)) or (
            bool(_OFTEN_FOR_COPIES.fullmatch(posixpath.dirname(place)))
            and self._lines(first, place) >= _A_LIBRARY
        )

    def _stood_for_a_dependency(self, place: str, name: str) -> bool:
        """It came as a dependency of its name was dropped, or went little changed as one was added."""
        first, last = self._commits(place)[0], self._commits(place)[-1]
        if self._listings_gained(first, name) < 0:
            return True
        if self._listings_gained(last, name) <= 0:
            return False
        part = posixpath.basename(place)
        is_gone = not any(
            c.added and part in c.path.split("/") for c in self._sources.changes(last)
        )
        return is_gone and self._lines(last, place) <= 2 * self._lines(first, place)

    def _listings_gained(self, commit: str, name: str) -> int:
        """How many more manifests list `name`. As a part of a path or a module it is no dependency."""
        if not any(map(_MANIFEST.search, self._sources.hints[commit].paths)):
            return 0
        listed = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w./-])", re.I)
        manifests = (c for c in self._sources.all_changes(commit) if _MANIFEST.search(c.path))
        return sum(bool(listed.search(c.added)) - bool(listed.search(c.removed)) for c in manifests)

    def _lines(self, commit: str, place: str) -> int:
        changes = self._sources.changes(commit)
        return sum(change.body.count("\n") for change in changes if _is_in(change.path, place))


def _is_in(path: str, place: str) -> bool:
    return path == place or path.startswith(f"{place}/")


def _about(words: str, name: str) -> re.Pattern[str]:
    named = rf"(?:lib|py|python-|node-)?{re.escape(name)}(?:\.\w\w)?\b"
    return re.compile(words.replace("VERSION", _VERSION).replace("NAME", named), re.I | re.X)
