"""Which tests a patch has failed, from the outcomes of runs."""

import itertools
import random

import pytest

from outcome_bench.environments.registry import RUNNERS
from outcome_bench.suites.changes.scoring import judging
from outcome_bench.suites.changes.validation.sorting import ROUNDS

PASSED, FAILED = "passed", "failed"


@pytest.mark.parametrize(
    ("runner", "was", "now"),
    [
        ("pytest", "t.py::test_limit[3]", "t.py::test_limit[40-x]"),
        ("pytest", "t.py::Made::test_utf8", "t.py::Made::test_utf_8"),
        ("go", "pkg::TestLimit/3", "pkg::TestLimit/0xc000012345"),
        ("go", "TestLimit/a/b", "TestLimit/c"),
        ("mocha", "t.js::limit > is 3", "t.js::limit > is 4"),
        ("jest", "t.js::with 3 > works", "t.js::with 4 > works"),
        ("own", "LimitTest::holds(int)[1] 3", "LimitTest::holds(int)[1] 4"),
        ("own", "src/lib.rs - add (line 12)", "src/lib.rs - add (line 14)"),
        ("own", "limit is 3::limit is 3", "limit is 4::limit is 4"),
    ],
)
def test_a_case_whose_id_changed_still_counts(runner, was, now):
    def outcome(outcomes, others=()):
        return judging.matched(outcomes, [was], others, RUNNERS[runner].kinship)[was]

    assert outcome({now: PASSED}) == PASSED
    assert outcome({now: FAILED}) == outcome({now: "skipped"}) == FAILED
    assert outcome({}) == outcome({now: PASSED}, others=[now]) == "missing"
    assert outcome({was: PASSED, now: FAILED}) == FAILED
    assert outcome({was: PASSED, now: FAILED}, others=[now]) == PASSED


def test_a_case_cannot_be_dropped_or_made_up_for_elsewhere():
    required, kinship = ["a.py::t[json]", "a.py::t[yaml]"], RUNNERS["pytest"].kinship
    for ran in (["a.py::t[json]"], ["a.py::t[xml]"], ["a.py::t[json]", "b.py::t[yaml]"]):
        found = judging.matched(dict.fromkeys(ran, PASSED), required, (), kinship)
        assert found["a.py::t[yaml]"] == "missing"


def times_wrong(with_the_patch, with_the_real_one, rounds=ROUNDS):
    """Of 1,000 scorings, if a test fails with these chances."""
    dice = random.Random(0)

    def runs(chance):
        return ({"t"} if dice.random() < chance else set() for _ in itertools.count())

    patched, real = runs(with_the_patch), runs(with_the_real_one)
    return sum(bool(judging.broken(patched, patched, real, rounds)) for _ in range(1000))


def test_a_break_that_shows_half_of_the_time_is_found_and_a_rare_race_is_forgiven():
    assert (times_wrong(0, 0), times_wrong(1, 0)) == (0, 1000)
    assert times_wrong(0.5, 0) > 940
    assert times_wrong(0.02, 0.02) <= 2
    assert times_wrong(0.1, 0.1) < 20


@pytest.mark.parametrize(("last", "broken"), [({"t"}, {"t"}), (set(), set())])
def test_a_key_of_one_round_needs_one_pass_in_three_runs(last, broken):
    runs = iter([{"t"}, {"t"}, last])
    assert judging.broken(runs, runs, iter(()), 1) == broken
