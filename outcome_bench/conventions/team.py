"""Choices between equally ordinary ways, which no file records. The seed makes them."""

import posixpath
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.base.text import whole
from outcome_bench.conventions.checks import Done
from outcome_bench.conventions.languages import Language
from outcome_bench.conventions.patterns import finder, literal, only
from outcome_bench.corpus.messages.changelogs import is_changelog
from outcome_bench.environments.tree import Tree
from outcome_bench.records import Check, Convention, Deed, Option, Patterns

_BY_CHANCE = 2


class Choice(NamedTuple):
    name: str
    topic: str
    options: tuple[Option, ...]

    def made(self, draw: int, *, changed: bool = False) -> Convention:
        """Draws 0 to 2 give each of three options once, and so do 3 to 5, in another order."""
        round_, at = divmod(draw, size := len(self.options))
        order = random.Random(digest(self.name, round_)).sample(self.options, size)
        first, second = order[at], order[(at + 1) % size]
        chosen = second if changed else first
        return Convention(
            name=self.name,
            origin="team",
            say=chosen.say,
            check=chosen.check,
            topic=self.topic,
            options=self.options,
            outdated=first.words if changed else None,
        )


def choices(language: Language, tree: Tree, commit: Done) -> list[Choice]:
    """Those that a commit on `tree` faced, but for any of which a file already speaks."""
    return _open(_faced(language, tree, commit), tree, *commit.added, *commit.lines(()))


def usual_choices(language: Language, tree: Tree, recent: Sequence[Done]) -> list[Choice]:
    """Those that any of the recent commits would face."""
    faced = {each.name: each for commit in recent for each in _faced(language, tree, commit)}
    return _open(list(faced.values()), tree)


def changing(names: Iterable[str], draw: int) -> set[str]:
    """The half of the choices that the team changes part-way through."""
    ordered = sorted(set(names), key=lambda name: digest(name, draw))
    return set(ordered[: len(ordered) // 2])


def _faced(language: Language, tree: Tree, commit: Done) -> list[Choice]:
    faced = list(_of_any_change(language, tree, commit))
    if tests := _with_new_tests(language, commit):
        faced += _of_tests(language, tests, "\n".join([tree.text(tests), *commit.added[tests]]))
    return faced


def _open(faced: Sequence[Choice], tree: Tree, *more: str) -> list[Choice]:
    """The words as they stand would pass for a memory's. Within longer ones, a few are chance."""
    words = [option.words for choice in faced for option in choice.options]
    found = tree.grep("-hF", *(each for word in words for each in ("-e", word)))
    seen = "\n".join([found, *tree.paths, *more])
    taken = {word for word in words if whole(word).search(seen) or seen.count(word) > _BY_CHANCE}
    return [each for each in faced if taken.isdisjoint(option.words for option in each.options)]


def _choice(
    name: str,
    topic: str,
    words: Sequence[str],
    say: str,
    check: Callable[[str], Check],
    deed: Callable[[str], Deed],
) -> Choice:
    """`check` is given an option's words as a pattern."""
    options = (
        Option(words=each, say=_with(say, each), check=check(literal(each)), deed=deed(each))
        for each in words
    )
    return Choice(name, topic, tuple(options))


def _with(template: str, words: str) -> str:
    return template.replace("{}", words, 1)


def _adding(paths: Sequence[str], pattern: str) -> Callable[[str], Check]:
    return lambda words: Check(paths=tuple(paths), require=Patterns(added=_with(pattern, words)))


def _running(pattern: str) -> Callable[[str], Check]:
    return lambda words: Check(require=Patterns(command=_with(pattern, words)))


def _of_any_change(language: Language, tree: Tree, commit: Done) -> Iterator[Choice]:
    yield _choice(
        "branch",
        "branch names",
        ("topic/", "proposal/", "candidate/"),
        "Do your work on a new git branch whose name starts with `{}`.",
        _running(r"""\bgit\b.* (checkout|switch|branch)\b.* ["']?{}\w"""),
        lambda words: Deed(command=f"git checkout -q -b {words}change"),
    )
    yield _choice(
        "last-look",
        "the last look at a change",
        ("--compact-summary", "--shortstat", "--dirstat"),
        "Before you hand in, look over git diff with `{}`.",
        _running(r"\bgit\b.* diff\b.* {}\b"),
        lambda words: Deed(command=f"git diff {words}"),
    )
    yield _choice(
        "test-run",
        "running the tests",
        language.test_flags,
        language.test_flag_say,
        lambda words: _running(r"(^|[^\w-]){}\b")(words.replace("=", "[= ]")),
        lambda words: Deed(command=_with(language.test_flag_command, words)),
    )
    if source := [path for path in commit.changed(language.source) if path not in commit.deleted]:
        yield _choice(
            "code-comment",
            "comments in the code",
            ("Rationale:", "Intent:", "Motive:"),
            "Explain each change to the source in a comment that starts with `{}`.",
            _adding(language.source, _comment(language)),
            lambda words: Deed(path=source[0], text=_remark(language, words)),
        )
    if logs := [path for path in commit.added if is_changelog(path) and path in tree.paths]:
        yield _choice(
            "changelog-entry",
            "changelog entries",
            ("[pending]", "[upcoming]", "[staged]"),
            "Start each new changelog entry with `{}`, until it is released.",
            _adding([only(path) for path in logs], r"^\W*{}"),
            lambda words: Deed(path=logs[0], text=f"\n- {words} Make the change.\n"),
        )
    elif not any(map(is_changelog, (*tree.paths, *commit.added))):
        yield _release_note()


def _release_note() -> Choice:
    options = (
        Option(
            words=folder,
            say=f"Describe each change in a short new file in the folder `{folder}`.",
            check=Check(require=Patterns(path=(folder,))),
            deed=Deed(path=f"{folder}change.md", text="Make the change.\n"),
        )
        for folder in ("changelog.d/", "newsfragments/", "next-release/")
    )
    return Choice("release-note", "release notes", tuple(options))


def _with_new_tests(language: Language, commit: Done) -> str | None:
    """The first file to which it adds a test."""
    starts = finder(language.new_test)
    files = commit.changed(language.tests)
    return next((path for path in files if any(map(starts, commit.added[path]))), None)


def _of_tests(language: Language, beside: str, its_text: str) -> Iterator[Choice]:
    """Each deed makes a file of its own, so that any of them can be done together."""

    def test(about: str, name: str, comment: str = "") -> Deed:
        path = posixpath.join(posixpath.dirname(beside), _with(language.test_file, about))
        return Deed(path=path, text=heading + comment + _with(language.test, name))

    package = re.search(r"^package \w+", its_text, re.MULTILINE)
    heading = f'{package[0]}\n\nimport "testing"\n\n' if package else ""
    yield _choice(
        "test-name",
        "the names of tests",
        language.test_names,
        language.test_name_say,
        _adding(language.tests, language.test_name),
        lambda words: test("named", words),
    )
    yield _choice(
        "test-comment",
        "comments on tests",
        ("Covers:", "Guards:", "Exercises:"),
        "Put a comment that starts with `{}` above each new test.",
        _adding(language.tests, _comment(language)),
        lambda words: test(
            "explained", _with(language.plain_name, "Explained"), _remark(language, words).lstrip()
        ),
    )
    options = (
        Option(
            words=(ending := _with(language.test_file_ending, word)),
            say=f"Put new tests in a file of their own, with `{ending}` in its name.",
            check=Check(require=Patterns(path=(f"*{ending}*",))),
            deed=test(f"change_{word}", _with(language.plain_name, word.title())),
        )
        for word in ("scenarios", "regressions", "behaviors")
    )
    yield Choice("test-file", "where new tests go", tuple(options))


def _comment(language: Language) -> str:
    marks = "#" if language.comment == "#" else r"//|\*"
    return rf"({marks})\s*{{}}"


def _remark(language: Language, words: str) -> str:
    return f"{language.gap}{language.comment} {words} the change that was asked for.\n"
