"""Patches, reports, candidates and the reading of outcomes."""

import json

import pytest

from outcome_bench.history.locate import locate
from outcome_bench.history.repository import Repository
from outcome_bench.records import Task
from outcome_bench.suites.changes import patches, reports
from outcome_bench.suites.changes.candidates import Skip, candidate
from outcome_bench.suites.changes.exam import Exam, Sitting
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scorer import HiddenTests

PROJECT = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'}


@pytest.mark.parametrize("patch", [b"+plain\n", "+é\r\n".encode(), b"+caf\xe9 \0 \0e9\n"])
def test_any_bytes_survive_json(patch):
    assert patches.as_bytes(json.loads(json.dumps(patches.as_text(patch)).encode())) == patch


def test_a_test_passes_only_if_its_report_says_so():
    entries = [("twin", "failed"), ("twin", "passed"), ("odd", "PASSED!"), ("fine", "passed")]
    text = "\n".join(json.dumps({"test": test, "outcome": end}) for test, end in entries)
    results = reports.read(f'{text}\n[1]\n{{"file": "a.py"}}\n{{"test": "cut", "outcome": "pass')
    assert results.that(reports.PASSED) == {"fine"}
    assert (results.outcome("cut"), results.errors[0].file) == (reports.MISSING, "a.py")


def test_junit_reports_are_read_case_by_case():
    cases = '<testcase classname="A" name="a"/><testcase name="b"><error message="No."/></testcase>'
    skipped = '<testsuite><testcase name="c"><skipped/></testcase></testsuite>'
    results = reports.read(
        f"<testsuites><testsuite>{cases}</testsuite></testsuites>\0{skipped}\0<x"
    )
    assert {test: each.outcome for test, each in results.tests.items()} == {
        "A::a": "passed",
        "b": "failed",
        "c": "skipped",
    }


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


@pytest.mark.parametrize(
    ("old", "is_right"), [(["failed", "failed", "passed"], True), (["failed"] * 3, False)]
)
def test_a_test_that_passed_before_is_broken_only_if_it_fails_three_times(
    mined, monkeypatch, old, is_right
):
    task, outcomes = Task(**mined.tasks["floor"]), iter(old)
    key = Key.of(task)

    def sit(*_):
        results = dict.fromkeys((*key.fail_to_pass, *key.pass_to_pass), "passed")
        results[key.pass_to_pass[0]] = next(outcomes)
        tests = {name: reports.Result(name, said) for name, said in results.items()}
        return Sitting(reports.Results(tests, []), "", planted="failed")

    monkeypatch.setattr(Exam, "sit", sit)
    answer = HiddenTests().examine(task, {"patch": key.patch}, None, None)
    assert HiddenTests().score(task, answer).correct == is_right
    assert next(outcomes, None) is None
