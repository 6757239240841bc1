"""Says what is wrong or wanted, from a commit's words and its failing tests, without its code."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from outcome_bench.history.patch import changes
from outcome_bench.history.repository import Repository
from outcome_bench.suites import prose
from outcome_bench.suites.changes.candidates import Candidate, CommitTree
from outcome_bench.suites.changes.interface import Interface, written
from outcome_bench.suites.changes.validation import Verdict
from outcome_bench.text import clip, count, printable, shorten

HIDDEN_TESTS = "Hidden tests will check your change."
"""What follows this sentence is the same whoever wrote what comes before it."""

_CHANGELOG = re.compile(r"(?i)(^|/)(changes|changelog|history|news|release.?notes)\b|\.changeset/")
_NO_PROSE = re.compile(r"^\W*$|^#|^(version |v)?\d+\.\d+|^unreleased|^released ", re.I)
_LINKS = re.compile(
    r"(?im)^(closes?|fix(es)?|refs?|resolves?|see|pr-url)\b:? *(\S*#\d+|https?://\S+|[ ,]|and)+\W*$"
    r"|^Merge (pull request #\d+ from|branch) .*"
    r"| ?\(#\d+\)| ?( by )?[:{](issue|pr)[:}]`[^`]*`"
)
_WANTED_CHARACTERS, _FAILURES, _FAILURE_LINES, _TESTS_NAMED = 2000, 8, 12, 20
_SHORTEST_LINE = 12
"""A shorter line of code, such as `return None`, gives nothing away."""


def statement(repository: Repository, candidate: Candidate, verdict: Verdict) -> str:
    interface, fix = Interface(repository, candidate), lines_of_the_fix(repository, candidate)
    told = [_wanted(candidate), _failing(verdict, candidate.test_patch)]
    if len(verdict.failures) < len(verdict.fail_to_pass):  # A test that did not load said nothing.
        checks = "\n".join(_quoted("\n".join(interface.assertions())))
        told += [f"These are some of their checks:\n{checks}"] * bool(checks)
    parts = [
        *(without(fix, text) for text in told),
        _listed(
            "They use these names, which you must add:", interface.names("\n".join(verdict.errors))
        ),
        _listed("They expect these texts, word for word:", interface.texts()),
        f"To run the tests that you can see: {candidate.project.runner.by_hand}",
    ]
    return printable("\n\n".join(filter(None, parts)))


def lines_of_the_fix(repository: Repository, candidate: Candidate) -> list[str]:
    """The lines of code that the commit wrote, and did not only move. Longest first."""
    before = CommitTree(repository, candidate.checkpoint)
    after = CommitTree(repository, candidate.commit.id)
    lines = {
        line
        for change in candidate.code
        for line in map(str.strip, written(change, after).split("\n"))
        if len(line) >= _SHORTEST_LINE and line not in before.text(change.path)
    }
    return sorted(lines, key=lambda line: (-len(line), line))


def without(lines: Iterable[str], text: str) -> str:
    for line in lines:
        text = re.sub(r"\s+".join(map(re.escape, line.split())), "[…]", text)
    return text


def _wanted(candidate: Candidate) -> str:
    logs = (change for change in changes(candidate.patch) if _CHANGELOG.search(change.path))
    entry = " ".join(
        line.lstrip("-* ")
        for change in logs
        for line in map(str.strip, change.added.split("\n"))
        if not _NO_PROSE.match(line)
    )
    message = prose.without_boilerplate(_LINKS.sub("", candidate.message))
    parts = [message, f"For the changelog: {_LINKS.sub('', entry)}" if entry else ""]
    return "\n\n".join(clip(part, _WANTED_CHARACTERS).text for part in parts if part)


def _failing(verdict: Verdict, test_patch: str) -> str:
    tests = verdict.fail_to_pass
    lines = [
        f"{HIDDEN_TESTS} {count(len(tests), 'of them fails', 'of them fail')} now and must pass, "
        "and the tests that pass now must go on passing."
    ]
    said: dict[str, str] = {}
    for test in _most_telling(tests, test_patch):
        if len(said) < _FAILURES and (message := verdict.failures.get(test)):
            said.setdefault(message, test)
    for message, test in said.items():
        lines += ["", shorten(test, 200), *_quoted(message)]
    if rest := [test for test in tests if test not in said.values()]:
        lines += ["", *(shorten(test, 200) for test in rest[:_TESTS_NAMED])]
        lines += [f"and {len(rest) - _TESTS_NAMED} more"] * (len(rest) > _TESTS_NAMED)
    if len(verdict.failures) < len(tests) and verdict.errors:
        lines += ["", "Their file does not load or build yet:", *_quoted(verdict.errors[0])]
    return "\n".join(lines)


def _most_telling(tests: Sequence[str], test_patch: str) -> list[str]:
    """One case of each test before a second of any, and new tests before those that were edited."""
    added, cases = "\n".join(change.added for change in changes(test_patch)), Counter[str]()

    def place(test: str) -> tuple[int, bool]:
        name = re.split("::| > ", re.sub(r"\[.*", "", test))[-1].partition("/")[0]
        cases[name] += 1
        return cases[name], name not in added

    return sorted(tests, key=place)


def _quoted(message: str) -> Iterator[str]:
    lines = [line for line in textwrap.dedent(message).split("\n") if line.strip()]
    yield from (f"    {shorten(line.rstrip(), 300)}" for line in lines[:_FAILURE_LINES])
    if len(lines) > _FAILURE_LINES:
        yield f"    [cut: {count(len(lines) - _FAILURE_LINES, 'more line')}]"


def _listed(heading: str, items: list[str]) -> str:
    return "\n".join([heading, *(f"- {item}" for item in items)]) if items else ""
