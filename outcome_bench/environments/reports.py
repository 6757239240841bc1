"""Reads a test runner's report: JUnit XML, or JSON Lines from one of our own reporters.

    {"test": "tests/test_a.py::test_b", "file": "tests/test_a.py", "outcome": "failed", "message": "…"}

A line without `test` says that a file did not load or build. This module uses only the standard
library, because exported tasks carry a copy.
"""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

PASSED, SKIPPED, FAILED, MISSING = "passed", "skipped", "failed", "missing"
BETWEEN = "<!-- the next report -->"
"""Parts one file of JUnit XML from the next, whatever their encodings."""

_WORST_LAST = (PASSED, SKIPPED, FAILED)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_START = re.compile(r"<(\w+:)?test(suite|case)|<\w[^<>]*\sxmlns")
# Runners copy what tests print, such as colour codes, into their reports.
_NOT_XML = re.compile(
    r"<\?xml\s[^>]*>|[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(0*([0-8]|1[124-9]|2\d|3[01])|x0*([0-8bcef]|1[\da-f]|d[89a-f][\da-f]{2}|fff[ef]));",
    re.IGNORECASE,
)
_FAILURES = ("failure", "error", "flakyFailure", "flakyError")
_NOT_RUN = ("notrun", "disabled", "skipped")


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

    @property
    def outcomes(self) -> dict[str, str]:
        return {test: result.outcome for test, result in self.tests.items()}


def name_of(test: str) -> str:
    """A test's function or title as its file spells it: without its place, and without its case."""
    last = re.split("::| > ", re.sub(r"(?s)(::\w+)\[.*", r"\1", test))[-1]
    return re.sub(r"(?s)^(\w+)[\[(/].*", r"\1", last)


def read(report: bytes) -> Results:
    """Tests that share an id pass only together. What cannot be read did not pass."""
    found = Results({}, [])
    entries = _lines(report) if report.lstrip().startswith(b"{") else _junit(report)
    for result in sorted(entries, key=lambda result: _WORST_LAST.index(result.outcome)):
        if result.test:
            found.tests[result.test] = result
        else:
            found.errors.append(result)
    return found


def _lines(report: bytes) -> Iterator[Result]:
    for line in report.decode(errors="replace").split("\n"):
        with suppress(ValueError, AttributeError, RecursionError):  # A kill may cut the last one.
            entry = json.loads(line)
            texts = (str(entry.get(name) or "") for name in Result._fields)
            result = Result(*(text.encode(errors="replace").decode() for text in texts))
            yield result if result.outcome in _WORST_LAST else result._replace(outcome=FAILED)


def _junit(report: bytes) -> Iterator[Result]:
    """A file may hold several documents and other output, or be cut short."""
    for text in map(_decoded, report.split(BETWEEN.encode())):
        if start := _START.search(text):
            parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser()
            with suppress(ElementTree.ParseError):
                parser.feed(f"<all>{_NOT_XML.sub('', text[start.start() :])}</all>")
                for *_, element in parser.read_events():
                    if isinstance(element, ElementTree.Element) and _tag(element) == "testcase":
                        yield _case(element)


def _decoded(document: bytes) -> str:
    for encoding in _WIDE:
        if document.startswith(("\ufeff".encode(encoding), "<".encode(encoding))):
            return document.decode(encoding, "replace")
    # A report that went through a shell may declare an encoding that it no longer has.
    with suppress(UnicodeError):
        return document.decode()
    with suppress(LookupError, UnicodeError):
        if declared := _DECLARED.match(document.removeprefix(codecs.BOM_UTF8)):
            text = document.decode(declared[1].decode(), "replace")
            return text if "<?xml" in text else document.decode(errors="replace")
    return document.decode(errors="replace")


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _case(case: ElementTree.Element) -> Result:
    test = "::".join(filter(None, [case.get("classname"), case.get("name")]))
    file, status = case.get("file", ""), case.get("status", "").lower()
    for problem in case.iter():
        if _tag(problem) in _FAILURES:
            return Result(test, FAILED, file, problem.get("message") or problem.text or "")
    if status.startswith(("fail", "error")):
        return Result(test, FAILED, file)
    is_skipped = status in _NOT_RUN or "skipped" in map(_tag, case)
    return Result(test, SKIPPED if is_skipped else PASSED, file)
