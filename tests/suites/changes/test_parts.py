"""Patches, reports, candidates and the reading of outcomes."""

import json

import pytest

from outcome_bench.environments import reports
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Skip
from outcome_bench.suites.changes.mining import marks
from tests.support.commits import PYTHON, newest


@pytest.mark.parametrize("patch", [b"+plain\n", "+é\r\n".encode(), b"+caf\xe9 \0 \0e9\n"])
def test_any_bytes_survive_json(patch):
    assert patches.as_bytes(json.loads(json.dumps(patches.as_text(patch)).encode())) == patch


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
    ("files", "cause"),
    [
        ({"shop.py": "A = 1\n"}, "changes no test"),
        ({"tests/test_a.py": "A = 1\n", "docs/conf.py": "A = 1\n"}, "but no code"),
        ({"tests/test_a.py": "A = 1\n", "shop.py": "A = 1\n" * 301}, "over 300 lines"),
    ],
)
def test_a_commit_needs_a_little_code_and_a_test(history, files, cause):
    history.commit("Begin", PYTHON | {"tests/test_a.py": ""})
    history.commit("Change", files)
    with pytest.raises(Skip, match=cause), newest(history):
        pass


@pytest.mark.parametrize("is_split", [True, False])
def test_a_merge_is_one_change_only_if_none_of_its_commits_is(history, is_split):
    start = history.commit("Begin", PYTHON | {"tests/test_a.py": ""})
    history.branch("work")
    history.commit("Count from one", {"shop.py": "A = 1\n"})
    history.commit("Test it", {"tests/test_a.py": "A = 1\n"} | ({} if is_split else {"b.py": ""}))
    history.switch()
    history.merge("work")
    if is_split:
        with newest(history) as (_, found):
            assert (found.checkpoint, patches.paths(found.patch)) == (start, ["shop.py"])
            assert "Count from one" in found.message
    else:
        with pytest.raises(Skip, match="one by one"), newest(history):
            pass


@pytest.mark.parametrize(
    ("beside", "counts"),
    [
        ({"tests/test_a.py": "A = 1\n"}, True),
        ({"tests/test_a.py": "A = 1\n", "too_long_for_a_task.py": "A = 1\n" * 400}, True),
        ({"README": "No test."}, False),
    ],
)
def test_a_precedent_is_any_change_of_code_and_tests_that_wrote_the_lines(history, beside, counts):
    history.commit("Begin", PYTHON | {"tests/test_a.py": ""})
    earlier = history.commit("Count from one", {"shop.py": "A = 1\n"} | beside)
    history.commit("Count from two", {"shop.py": "A = 2\n", "tests/test_a.py": "A = 2\n"})
    with newest(history) as (repository, found):
        assert marks.precedents(repository, found) == (earlier,) * counts
