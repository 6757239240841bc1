"""Patches, reports, statements and the reading of outcomes."""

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
from outcome_bench.suites.changes.statements import statement
from outcome_bench.suites.changes.validation import Verdict

PROJECT = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'}
FAILING = Verdict(fail_to_pass=("t",), failures={"t": "assert 1 == 2"})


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


def test_a_statement_gives_what_cannot_be_guessed_and_nothing_else(history):
    before = "class Cart:\n    def __init__(self, size):\n        self.size = size\n"
    history.commit("Begin", PROJECT | {"shop.py": before, "tests/test_a.py": ""})
    after = (
        "MOST_ITEMS = 9\n\n\nclass Cart:\n    def __init__(self, size, strict=False):\n"
        "        self.size = _bounded(size)\n        self.is_full = size == MOST_ITEMS\n"
        '        if strict:\n            raise ValueError(f"A cart holds {size} too many")\n\n'
        "    def empty(self, *, keep: int = 0) -> None:\n        self.size = keep\n\n\n"
        "def _bounded(size):\n    return min(size, MOST_ITEMS)\n"
    )
    test = (
        "def test_it():\n    assert Cart(shop.MOST_ITEMS).is_full\n    Cart(1).empty()\n"
        '    with raises(ValueError, match="cart holds"):\n        Cart(1, strict=True)\n'
    )
    history.commit(
        "Bound carts (#12)\n\nBy self.size = _bounded(size), of course.\n\nFixes #3\n"
        "Signed-off-by: Test <test@example.invalid>",
        {
            "shop.py": after,
            "tests/test_a.py": test,
            "CHANGES.md": "## 2.0\n\n- Carts can\n  fill.\n",
        },
    )
    text = last(history, lambda repository, found: statement(repository, found, FAILING))
    assert text.startswith(
        "Bound carts\n\nBy […], of course.\n\nFor the changelog: Carts can fill."
    )
    assert [line for line in text.split("\n") if line.startswith("- ")] == [
        "- the parameter `strict=False` of `Cart.__init__`",
        "- `Cart.empty(self, *, keep: int = 0) -> None`, in shop.py",
        "- `MOST_ITEMS`, in shop.py",
        "- `is_full`, in shop.py",
        "- cart holds",
    ]
    assert "\nt\n    assert 1 == 2\n" in text
    assert "_bounded" not in text


def test_words_in_a_docstring_are_no_part_of_the_fix(history):
    before = 'def total():\n    """Adds up.\n\n    """\n    return 1\n'
    history.commit("Begin", PROJECT | {"shop.py": before, "tests/test_a.py": ""})
    said = "Works for `refunds` and vouchers."
    after = before.replace("\n\n", f"\n\n    {said}\n").replace("1", "2")
    history.commit(said, {"shop.py": after, "tests/test_a.py": 'def test_a(): f("refunds")\n'})
    text = last(history, lambda repository, found: statement(repository, found, FAILING))
    assert text.startswith(said)
    assert "word for word" not in text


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


def test_a_new_tests_failure_is_shown_before_those_of_edited_tests(history):
    history.commit("Begin", PROJECT | {"tests/test_a.py": ""})
    history.commit("Change", {"shop.py": "A = 1\n", "tests/test_a.py": "def test_zero(): pass\n"})
    failures = {f"tests/test_a.py::test_old_{n}": f"Old {n}." for n in range(20)}
    failures["tests/test_a.py::test_zero"] = "The new one."
    verdict = Verdict(fail_to_pass=tuple(failures), failures=failures)
    assert "The new one." in last(history, lambda repo, found: statement(repo, found, verdict))


def test_tests_that_do_not_build_give_their_names_and_checks(history):
    old = {
        "go.mod": "module shop\n",
        "a.go": "package shop\nvar ID = 1\n",
        "a_test.go": "package shop\n",
    }
    history.commit("Begin", old)
    code = "const usualSize = 3\ntype Group struct {\n\tID string\n}\n"
    test = 'func TestA(t *testing.T) {\n\tcheck(t, Group{ID: "a"}, usualSize)\n}\n'
    history.commit("Group", {"a.go": old["a.go"] + code, "a_test.go": old["a_test.go"] + test})
    verdict = Verdict(fail_to_pass=("TestA",), errors=("undefined: usualSize",))
    text = last(history, lambda repository, found: statement(repository, found, verdict))
    assert '\n    check(t, Group{ID: "a"}, usualSize)\n' in text
    assert [line for line in text.split("\n") if line.startswith("- ")] == [
        "- `Group`, in a.go",
        "- `usualSize`, in a.go",
        "- the field `ID` of `Group`",
    ]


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
