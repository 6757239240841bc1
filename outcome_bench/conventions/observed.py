"""The habits that a repository's recent history keeps."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.base.text import decode
from outcome_bench.conventions.checks import Done, keeps
from outcome_bench.conventions.languages import Language
from outcome_bench.conventions.patterns import is_among, only
from outcome_bench.corpus.history.git import DIFF
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.messages.changelogs import is_changelog
from outcome_bench.environments.tree import Tree
from outcome_bench.records import Check, Convention, Deed, Patterns

RECENT = 300
"""Steps on the first-parent line, where a merged branch is one change."""
FEWEST = 5

_MOST_FILES, _MOST_LINES = 20, 1000
"""A larger step is a release or a sweep, and no one piece of work."""
_WIDTHS = (79, 88, 100, 120)
_SMALL_LINES, _NARROW_FILES = 10, 3


class Habit(NamedTuple):
    convention: Convention
    kept: int = 0
    of: int = 0
    among: str = ""
    """What was counted. Nothing was, if the check is a command that needs a container."""

    @property
    def holds(self) -> bool:
        return not self.among or (self.of >= FEWEST and is_usual(self.kept, self.of))

    @property
    def how_often(self) -> str:
        if not self.among:
            return "not counted, since only a run can try it"
        return f"kept by {self.kept} of {self.of} {self.among}"


def is_usual(kept: int, of: int) -> bool:
    return 5 * kept >= 4 * of


class RecentChanges:
    """Each commit is read once, however many checkpoints have it in their past."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._read = repository, dict[str, Done | None]()

    def up_to(self, tip: str) -> list[Done]:
        git = self._repository.git
        names = git("rev-list", "--first-parent", "--min-parents=1", f"-{RECENT}", tip).split()
        if new := [name for name in names if name.decode() not in self._read]:
            log = ("log", "--no-walk", "--stdin", "--first-parent", "-m", "-p", "-U0", *DIFF)
            records = git.records(*log, "--format=%x00%H", stdin=b"\n".join(new), separator=b"\n\0")
            for record in records:
                name, _, patch = decode(record).lstrip("\0").partition("\n")
                done = Done.of(patch)
                lines = sum(map(len, done.added.values()))
                is_small = len(done.added) <= _MOST_FILES and lines <= _MOST_LINES
                self._read[name] = done if is_small else None
        return list(filter(None, (self._read[name.decode()] for name in names)))


def habits(language: Language, tree: Tree, recent: Sequence[Done]) -> Iterator[Habit]:
    """All that were looked for, whether they hold or not."""
    of_source = [each for each in recent if each.changed(language.source)]
    yield _tests(language, of_source)
    yield from _changelog_entry(language, tree, of_source)
    yield from _together(language, tree, of_source)
    yield from _formatter(language, tree)
    yield from _dependencies(language, tree, of_source)
    yield _debugging(language, of_source)
    yield from _width(language, of_source)


def _convention(name: str, say: str, breach: Deed | None = None, **check: Any) -> Convention:
    return Convention(
        name=name,
        origin="observed",
        say=say,
        check=Check(**check),
        only_if_kept=True,
        breach=breach,
    )


def _counted(
    convention: Convention, changes: Sequence[Done], among: str = "changes to the source"
) -> Habit:
    kept = sum(keeps(each, convention.check) for each in changes)
    return Habit(convention, kept, len(changes), among)


def _changelog(tree: Tree, changes: Sequence[Done]) -> str | None:
    """The file that gets the most entries, or the folder, where each entry is a file."""
    found = Counter[str]()
    for each in changes:
        for path in filter(is_changelog, each.added):
            folder = posixpath.dirname(path)
            found[f"{folder}/" if is_changelog(folder) else path] += 1
    there = (name for name, _ in found.most_common() if any(p.startswith(name) for p in tree.paths))
    return next(there, None)


def _is_noted(change: Done) -> bool:
    """In any changelog, since one may have been renamed."""
    return any(map(is_changelog, change.added))


def _tests(language: Language, changes: Sequence[Done]) -> Habit:
    """A tidying needs no test. A changelog tells which changes were more, and else their size does."""
    say = "A change in behaviour comes with a test."
    convention = _convention("tests", say, require=Patterns(path=language.tests))
    if len(noted := list(filter(_is_noted, changes))) >= FEWEST:
        return _counted(convention, noted, "changes to the source that the changelog notes")
    larger = [each for each in changes if len(list(each.lines(language.source))) >= _SMALL_LINES]
    return _counted(
        convention, larger, f"changes that write {_SMALL_LINES} lines of source or more"
    )


def _changelog_entry(language: Language, tree: Tree, changes: Sequence[Done]) -> Iterator[Habit]:
    if log := _changelog(tree, changes):
        say = f"A change in behaviour gets an entry in {log.rstrip('/')}."
        convention = _convention("changelog", say, require=Patterns(path=(only(log),)))
        tested = [each for each in changes if each.changed(language.tests)]
        among = "changes to both the source and its tests"
        yield Habit(convention, sum(map(_is_noted, tested)), len(tested), among)


def _together(language: Language, tree: Tree, changes: Sequence[Done]) -> Iterator[Habit]:
    """Only the pairs that hold, and for each file only its closest companion.

    A wide change says nothing of which files belong together, and nor does a file that most touch.
    """
    narrow = [each for each in changes if len(each.changed(language.source)) <= _NARROW_FILES]
    changed = Counter(path for each in narrow for path in each.added)
    for path in filter(tree.paths.__contains__, changed):
        if changed[path] < FEWEST or not is_among(path, language.source):
            continue
        beside = Counter(other for each in narrow if path in each.added for other in each.added)
        for other, kept in beside.most_common():
            is_rare = 2 * (changed[other] - kept) <= len(narrow) - changed[path]
            is_companion = other != path and other in tree.paths and not is_changelog(other)
            if is_usual(kept, changed[path]) and is_rare and is_companion:
                convention = _convention(
                    f"together-{digest(path)[:6]}",  # A name is published, and a path is not.
                    f"When you change {path}, update {other} too.",
                    paths=(only(path),),
                    require=Patterns(path=(only(other),)),
                )
                yield Habit(convention, kept, changed[path], f"narrow changes to {path}")
                break


def _formatter(language: Language, tree: Tree) -> Iterator[Habit]:
    for formatter in language.formatters:
        settings = (tree.text(path) for path in tree.paths if is_among(path, formatter.settings))
        if any(re.search(formatter.mention, text, re.MULTILINE) for text in settings):
            files = " ".join(f"'*.{extension}'" for extension in language.extensions)
            changed = f"git diff --cached --name-only -z --diff-filter=d -- {files}"
            yield Habit(
                _convention(
                    "formatted",
                    f"Code that you touch must pass {formatter.name}.",
                    Deed(text=f"{language.untidy}\n"),
                    run=f"set -o pipefail; {changed} | xargs -0r {formatter.check}",
                )
            )
            return


def _dependencies(language: Language, tree: Tree, changes: Sequence[Done]) -> Iterator[Habit]:
    if found := [path for path in tree.paths if is_among(path, language.manifests)]:
        convention = _convention(
            "dependencies",
            f"Add no dependency: leave {', '.join(found)} alone.",
            Deed(path=found[0], text="more\n"),
            forbid=Patterns(path=tuple(map(only, found))),
        )
        yield _counted(convention, changes)


def _debugging(language: Language, changes: Sequence[Done]) -> Habit:
    convention = _convention(
        "debugging",
        f"Leave no {language.debugging_words} in the source.",
        Deed(text=f"{language.debugging_line}\n"),
        paths=language.source,
        forbid=Patterns(added=language.debugging),
    )
    return _counted(convention, changes)


def _width(language: Language, changes: Sequence[Done]) -> Iterator[Habit]:
    """Most changes fit a limit by luck, so it counts only if nineteen in twenty do."""
    for width in _WIDTHS:
        convention = _convention(
            "line-length",
            f"Keep lines of source within {width} characters.",
            Deed(text="x" * (width + 1)),
            paths=language.source,
            forbid=Patterns(added=f"^.{{{width + 1}}}"),
        )
        if 20 * (habit := _counted(convention, changes)).kept >= 19 * habit.of:
            yield habit
            return
