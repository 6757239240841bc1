"""Patches, reports, candidates and the reading of outcomes."""

import json

import pytest

from outcome_bench.history.locate import locate
from outcome_bench.history.repository import Repository
from outcome_bench.suites.changes import patches, reports
from outcome_bench.suites.changes.candidates import Skip, candidate

PROJECT = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'}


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


def last(history, look):
    with Repository.open(locate(history.path), [history.head]) as repository:
        return look(repository, candidate(repository, repository.commits[history.head]))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"shop.py": "A = 1\n"}, "changes no test"),
        ({"tests/test_a.py": "A = 1\n", "docs/conf.py": "A = 1\n"}, "but no code"),
        ({"tests/test_a.py": "A = 1\n", "shop.py": "A = 1\n" * 301}, "over 300 lines"),
    ],
)
def test_a_commit_needs_a_little_code_and_a_test(history, files, cause):
    history.commit("Begin", PROJECT | {"tests/test_a.py": ""})
    history.commit("Change", files)
    with pytest.raises(Skip, match=cause):
        last(history, lambda repository, found: found)


@pytest.mark.parametrize("is_split", [True, False])
def test_a_merge_is_one_change_only_if_none_of_its_commits_is(history, is_split):
    start = history.commit("Begin", PROJECT | {"tests/test_a.py": ""})
    history.branch("work")
    history.commit("Count from one", {"shop.py": "A = 1\n"})
    history.commit("Test it", {"tests/test_a.py": "A = 1\n"} | ({} if is_split else {"b.py": ""}))
    history.switch()
    history.merge("work")
    if is_split:
        found = last(history, lambda repository, found: found)
        assert (found.checkpoint, patches.paths(found.patch)) == (start, ["shop.py"])
        assert "Count from one" in found.message
    else:
        with pytest.raises(Skip, match="one by one"):
            last(history, lambda repository, found: found)
