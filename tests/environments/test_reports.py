"""Reading a runner's report."""

import json

import pytest

from outcome_bench.environments import reports


def test_a_test_passes_only_if_its_report_says_so():
    entries = [("twin", "failed"), ("twin", "passed"), ("odd", "PASSED!"), ("fine", "passed")]
    text = "\n".join(json.dumps({"test": test, "outcome": end}) for test, end in entries)
    results = reports.read(
        f'{text}\n[1]\n{{"file": "a.py"}}\n{{"test": "cut", "outcome": "pass'.encode()
    )
    assert results.that(reports.PASSED) == {"fine"}
    assert (results.outcome("cut"), results.errors[0].file) == (reports.MISSING, "a.py")


SUITE = (
    '<testsuite><testcase classname="A" name="café"/>'
    '<testcase name="b"><error message="No."/></testcase>'
    '<testcase name="c"><skipped/></testcase></testsuite>'
)


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\r\n{SUITE}'


@pytest.mark.parametrize(
    "report",
    [
        SUITE.encode(),
        declared("UTF-8").encode("utf-8-sig"),
        *(declared(name).encode(name) for name in ("utf-16", "utf-16-be", "utf-32", "cp1252")),
        f"\ufeff{SUITE}".encode("utf-16-be"),
        declared("UTF-16").encode(),
        declared("no-such-encoding").encode(),
        f"Running <3> tests & more\n{SUITE}\nDone <ok".encode(),
        SUITE.replace("No.", "\x1b[31m&#27;&#x0;").encode(),
        SUITE.replace("<testsuite>", '<testsuite xmlns="urn:junit">').encode(),
        SUITE.removesuffix("</testsuite>").encode(),
        SUITE.replace(
            "/><testcase", '/></testsuite><?xml version="1.0"?><testsuite><testcase'
        ).encode(),
        SUITE.replace("error", "flakyFailure").encode(),
        SUITE.replace('"c"><skipped/>', '"c" status="notrun">').encode(),
    ],
)
def test_junit_reports_are_read_however_they_are_written(report):
    another = '<testsuite><testcase name="d"/></testsuite>'.encode("utf-16")
    results = reports.read(reports.BETWEEN.encode().join([report, b"<x", another, b""]))
    assert results.outcomes == {"A::café": "passed", "b": "failed", "c": "skipped", "d": "passed"}


@pytest.mark.parametrize(
    ("test", "name"),
    [
        ("t.py::Till::test_sum[::1 > a]", "test_sum"),
        ("shop/bill::TestSum/of_two", "TestSum"),
        ("pages/[id].test.js::res > .send(String) > answers GET / (v2)", "answers GET / (v2)"),
        ("TillTest::holds(int)[1] 3", "holds"),
    ],
)
def test_a_name_is_what_the_tests_file_spells(test, name):
    assert reports.name_of(test) == name
