"""Reads a test runner's report: JUnit XML, or JSON Lines from one of our own reporters.

    {"test": "tests/test_a.py::test_b", "file": "tests/test_a.py", "outcome": "failed", "message": "…"}

A line without `test` says that a file did not load or build. This module uses only the standard
library, because exported tasks carry a copy.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

PASSED, SKIPPED, FAILED, MISSING = "passed", "skipped", "failed", "missing"
_WORST_LAST = (PASSED, SKIPPED, FAILED)


class Result(NamedTuple):
    test: str
    outcome: str
    file: str = ""
    message: str = ""


class Results(NamedTuple):
    tests: dict[str, Result]
    errors: list[Result]
    """Of files that did not load or build."""

    def outcome(self, test: str) -> str:
        return self.tests[test].outcome if test in self.tests else MISSING

    def that(self, outcome: str) -> set[str]:
        return {test for test, result in self.tests.items() if result.outcome == outcome}


def read(report: str) -> Results:
    """Tests that share an id pass only together. What cannot be read did not pass."""
    found = Results({}, [])
    entries = _junit(report) if report.lstrip().startswith("<") else _lines(report)
    for result in sorted(entries, key=lambda result: _WORST_LAST.index(result.outcome)):
        if result.test:
            found.tests[result.test] = result
        else:
            found.errors.append(result)
    return found


def _lines(report: str) -> Iterator[Result]:
    for line in report.split("\n"):
        with suppress(ValueError, AttributeError, RecursionError):  # A kill may cut the last one.
            entry = json.loads(line)
            texts = (str(entry.get(name) or "") for name in Result._fields)
            result = Result(*(text.encode(errors="replace").decode() for text in texts))
            yield result if result.outcome in _WORST_LAST else result._replace(outcome=FAILED)


def _junit(report: str) -> Iterator[Result]:
    """Several reports may follow each other, with a null byte between two."""
    for document in report.split("\0"):
        with suppress(ElementTree.ParseError):
            yield from map(_case, ElementTree.fromstring(document.strip()).iter("testcase"))


def _case(case: ElementTree.Element) -> Result:
    test = "::".join(filter(None, [case.get("classname"), case.get("name")]))
    file = case.get("file", "")
    for problem in (*case.iter("failure"), *case.iter("error")):
        return Result(test, FAILED, file, problem.get("message") or problem.text or "")
    return Result(test, PASSED if case.find("skipped") is None else SKIPPED, file)
