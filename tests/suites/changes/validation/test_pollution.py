"""Validation of suites whose tests spoil each other or change their ids. The runs are simulated."""

from types import SimpleNamespace

import pytest

from outcome_bench.environments.own import Command
from outcome_bench.environments.python.runner import Pytest
from outcome_bench.environments.reports import Result, Results
from outcome_bench.suites.changes.scoring import judging
from outcome_bench.suites.changes.scoring.exam import Exam, Sitting
from outcome_bench.suites.changes.validation import sorting
from outcome_bench.suites.changes.validation.bench import Bench


def victims(file, number, word="victim"):
    return [f"{file}::{word}_{n}" for n in range(number)]


def validated(tests, runner, monkeypatch, tmp_path):
    """The commit adds the `new` tests to a.py. Those, and `old` ones, need its fix.

    Any test that fails leaves a mess, in which each later one fails. A `once` test leaves
    a file, and so fails if it is run again in its container.
    """

    def sittings(exam, patch, *_):
        results, is_dirty = Results({}, []), False
        for test in tests:
            file, name = test.split("::")
            is_chosen = file in (exam.files or [file]) and test not in exam.left_out
            if is_chosen and (exam.test_patch or not name.startswith("new")):
                is_dirty |= name.startswith(("new", "old")) and not patch
                results.tests[test] = Result(test, "failed" if is_dirty else "passed", file)
        yield Sitting(results, "")
        again = {t: r._replace(outcome="failed") for t, r in results.tests.items() if "once" in t}
        while True:
            yield Sitting(Results(results.tests | again, []), "")

    return simulated(sittings, tests, runner, monkeypatch, tmp_path)


def simulated(sittings, tests, runner, monkeypatch, tmp_path):
    monkeypatch.setattr(Exam, "sittings", sittings)
    candidate = SimpleNamespace(
        patch="the fix",
        test_patch="".join(f"+def {test[6:]}():\n" for test in tests if "::new" in test),
        test_files=["a.py"],
        project=SimpleNamespace(runner=runner),
    )
    return sorting.validate(Bench(candidate, None, SimpleNamespace(workspace=tmp_path), ()))


SUITES = {
    "itself": ["a.py::once", "a.py::new_once"],
    "in its file": ["a.py::new", *victims("a.py", 200)],
    "in other files": ["a.py::new", *victims("b.py", 200), *victims("c.py", 52)],
    "after many": [*victims("a.py", 30, "new"), *victims("a.py", 200)],
    "among many": [t for n in range(30) for t in (f"a.py::new_{n}", *victims("a.py", 5, f"v{n}"))],
}


@pytest.mark.parametrize("runner", [Pytest(), Command(test="check {files}")], ids=lambda r: r.name)
@pytest.mark.parametrize("suite", SUITES)
def test_what_a_new_test_spoils_is_pass_to_pass(suite, runner, monkeypatch, tmp_path):
    tests = SUITES[suite]
    validation = validated(tests, runner, monkeypatch, tmp_path)
    new = {test for test in tests if "::new" in test}
    assert (set(validation.fail_to_pass), set(validation.pass_to_pass)) == (new, set(tests) - new)


@pytest.mark.parametrize(
    ("old", "to_mend", "left_out"),
    [("a.py::old", ("a.py::old",), ()), ("b.py::old", (), ("b.py::old",))],
)
def test_what_an_old_test_spoils_is_pass_to_pass_or_there_is_no_task(
    old, to_mend, left_out, monkeypatch, tmp_path
):
    spoiled = [*victims("b.py", 100), *victims("c.py", 100)]
    tests = ["a.py::new", old, *spoiled]
    validation = validated(tests, Pytest(), monkeypatch, tmp_path)
    assert set(validation.pass_to_pass) == set(spoiled)
    assert (validation.fail_to_pass, validation.left_out) == (("a.py::new", *to_mend), left_out)
    assert "may spoil" in validated(tests, Command(test="check"), monkeypatch, tmp_path).skipped


def test_a_patch_may_make_fewer_cases_only_where_the_real_change_replaced_them(
    monkeypatch, tmp_path
):
    def ran(sizes, formats="ab", **ends):
        cases = [*(f"size[{n}]" for n in sizes), *(f"format[{name}]" for name in formats)]
        return {f"a.py::{test}": ends.get(test, "passed") for test in ("new", *cases)}

    def sittings(exam, patch, *_):
        ends = ran("456") if patch else ran("123", new="failed")
        while True:
            yield Sitting(Results({t: Result(t, ends[t], "a.py") for t in ends}, []), "")

    validation = simulated(sittings, ["a.py::new"], Pytest(), monkeypatch, tmp_path)

    def is_right(outcomes):
        required = (*validation.fail_to_pass, *validation.pass_to_pass)
        found = judging.matched(outcomes, required, validation.unscored, Pytest.kinship)
        return set(found.values()) == {"passed"}

    assert all(map(is_right, (ran("456"), ran("9"), ran("4"), ran("6789"))))
    assert not any(is_right(ran("456", **{f"size[{n}]": "failed"})) for n in "456")
    assert not any(map(is_right, (ran(""), ran("456", "a"))))
