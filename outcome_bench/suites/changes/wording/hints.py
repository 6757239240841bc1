"""What `--hints` adds to a statement: the failing tests' names, and what they said."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from outcome_bench.base.text import count, shorten
from outcome_bench.corpus.history.patch import changes
from outcome_bench.environments.reports import name_of
from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.wording.redaction import assertions

_MUST_PASS = "now and must pass"
_FAILURES, _FAILURE_LINES, _TESTS_NAMED = 8, 12, 20


def has_hints(statement: str) -> bool:
    return bool(re.search(rf"\d of them fails? {_MUST_PASS}", statement))


def hints(validation: Validation, test_patch: str) -> str:
    told = [_failing(validation, test_patch)]
    if len(validation.failures) < len(
        validation.fail_to_pass
    ):  # A test that did not load said nothing.
        checks = "\n".join(_quoted("\n".join(assertions(test_patch))))
        told += [f"These are some of their checks:\n{checks}"] * bool(checks)
    return "\n\n".join(told)


def _failing(validation: Validation, test_patch: str) -> str:
    tests = validation.fail_to_pass
    lines = [
        f"{count(len(tests), 'of them fails', 'of them fail')} {_MUST_PASS}, "
        "and the tests that pass now must go on passing."
    ]
    said: dict[str, str] = {}
    for test in _most_telling(tests, test_patch):
        if len(said) < _FAILURES and (message := validation.failures.get(test)):
            said.setdefault(message, test)
    for message, test in said.items():
        lines += ["", shorten(test, 200), *_quoted(message)]
    if rest := [test for test in tests if test not in said.values()]:
        lines += ["", *(shorten(test, 200) for test in rest[:_TESTS_NAMED])]
        lines += [f"and {len(rest) - _TESTS_NAMED} more"] * (len(rest) > _TESTS_NAMED)
    if len(validation.failures) < len(tests) and validation.errors:
        lines += ["", "Their file does not load or build yet:", *_quoted(validation.errors[0])]
    return "\n".join(lines)


def _most_telling(tests: Sequence[str], test_patch: str) -> list[str]:
    """One case of each test before a second of any, and new tests before those that were edited."""
    added, cases = "\n".join(change.added for change in changes(test_patch)), Counter[str]()

    def place(test: str) -> tuple[int, bool]:
        name = name_of(test)
        cases[name] += 1
        return cases[name], name not in added

    return sorted(tests, key=place)


def _quoted(message: str) -> Iterator[str]:
    lines = [line for line in textwrap.dedent(message).split("\n") if line.strip()]
    yield from (f"    {shorten(line.rstrip(), 300)}" for line in lines[:_FAILURE_LINES])
    if len(lines) > _FAILURE_LINES:
        yield f"    [cut: {count(len(lines) - _FAILURE_LINES, 'more line')}]"
