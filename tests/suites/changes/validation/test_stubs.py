"""A change whose tests would accept a stub makes no task."""

import subprocess
import sys

import pytest

from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.code.outline import syntax_tree
from outcome_bench.environments import reports
from outcome_bench.suites.changes.scoring.exam import Sitting
from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.validation.stubs import is_barely_checked
from tests.support.commits import GO, JAVASCRIPT, PYTHON, newest
from tests.support.histories import History


class Desk:
    """A bench without a container. `passes` judges the checkout with each patch in it."""

    def __init__(self, history, candidate, passes):
        self.history, self.candidate, self.passes = history, candidate, passes

    def run(self, patch, files, left_out):
        self.history.git("reset", "-q", "--hard", self.candidate.checkpoint)
        self.history.git("clean", "-qfd")
        self.history.git("apply", stdin=self.candidate.test_patch + patch)
        outcome = "passed" if self.passes(self.history.path) else "failed"
        never_loads = reports.Result("", "failed", "tests/test_windows.py")
        return Sitting(reports.Results({"t": reports.Result("t", outcome)}, [never_loads]), "")


def barely_checked(folder, before, after, passes):
    history = History(folder / "shop")
    history.commit("Begin", before)
    history.commit("Change", after)
    with newest(history) as (repository, found):
        desk = Desk(history, found, passes)
        return is_barely_checked(repository, desk, Validation(fail_to_pass=("t",)))


def python_passes(folder):
    command = [sys.executable, "-BS", "-m", "tests.test_fee"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert not ran.returncode or "AssertionError" in ran.stderr
    return not ran.returncode


TWO_ZONES = "assert fee(0) == 5\nassert fee(1) == 6"


def fee(zones):
    steps = "".join(f"    if zone == {n}:\n        return {n + 5}\n" for n in range(zones))
    return f"def fee(zone):\n{steps}    return 0\n"


@pytest.mark.parametrize(
    ("old", "zones", "check", "expected"),
    [
        ("", 2, "fee(1)", True),
        ("", 2, "assert fee(1)", True),
        ("", 2, TWO_ZONES, False),
        ("", 80, TWO_ZONES, True),
        (fee(0), 80, TWO_ZONES, True),
        ("", 80, "assert all(fee(n) == n + 5 for n in range(80))", False),
    ],
    ids=[
        "only called",
        "any value",
        "short",
        "long and new",
        "long in an old function",
        "long and tested",
    ],
)
def test_the_tests_must_notice_what_is_left_out(tmp_path, old, zones, check, expected):
    before = PYTHON | {"shop/fee.py": old, "tests/test_fee.py": ""}
    after = {"shop/fee.py": fee(zones), "tests/test_fee.py": f"from shop.fee import fee\n{check}\n"}
    assert barely_checked(tmp_path, before, after, python_passes) is expected


SAID = """import contextlib, io
def said(zone):
    with contextlib.redirect_stdout(io.StringIO()) as out: fee(zone)
    return out.getvalue()
def refuses(zone):
    try: fee(zone)
    except KeyError: return True
"""
GREETS = "def fee(zone):\n    print(f'Zone {zone}')\n"
REFUSES = "def fee(zone):\n    if zone < 0:\n        raise KeyError(zone)\n    return zone\n"


@pytest.mark.parametrize(
    ("code", "check", "expected"),
    [
        (fee(2), "assert fee(1) == 6", True),
        (fee(2), "assert 2 == 2\nassert fee(1) == 6", True),
        ("def fee(zone):\n    return 6\n", "assert fee(1) == 6", False),
        (GREETS, r"assert said(1) == 'Zone 1\n'", True),
        (GREETS, "assert said(1) != said(2)", False),
        (REFUSES, "assert refuses(-1)", True),
        (REFUSES, "assert refuses(-1) and not refuses(1)", False),
    ],
)
def test_the_tests_must_notice_a_constant_in_place_of_the_change(tmp_path, code, check, expected):
    before = PYTHON | {
        "shop/fee.py": fee(0),
        "tests/test_fee.py": f"from shop.fee import fee\n{SAID}",
    }
    after = {"shop/fee.py": code, "tests/test_fee.py": f"{before['tests/test_fee.py']}{check}\n"}
    assert barely_checked(tmp_path, before, after, python_passes) is expected


@pytest.mark.parametrize(
    ("before", "after", "stub"),
    [
        (
            GO | {"fee.go": "package shop\n"},
            {
                "fee.go": "package shop\n\nfunc Fee(zone int) (int, error) {\n\treturn 5, nil\n}\n",
                "fee_test.go": "package shop\n\nfunc TestFee(t *testing.T) { Fee(1) }\n",
            },
            "return *new(int), *new(error)",
        ),
        (
            GO | {"fee.go": "package shop\n"},
            {
                "fee.go": "package shop\n\nfunc Fee() (f *Sum, ok bool) {\n\treturn find()\n}\n",
                "fee_test.go": "package shop\n\nfunc TestFee(t *testing.T) { Fee() }\n",
            },
            "return new(Sum), true",
        ),
        (
            JAVASCRIPT | {"fee.js": "\n"},
            {
                "fee.js": "exports.fee = zone => zone + 5\n",
                "test/fee.js": "it('is', () => fee(1))\n",
            },
            "zone => undefined",
        ),
        (
            GO | {"fee.go": "package shop\n\nfunc Fee(n int) (int, error) { return 0, nil }\n"},
            {
                "fee.go": "package shop\n\nfunc Fee(n int) (int, error) { return n + 5, nil }\n",
                "fee_test.go": "package shop\n\nfunc TestFee(t *testing.T) { want := 6 }\n",
            },
            "return 6, *new(error)",
        ),
    ],
    ids=["go", "go with values", "javascript", "a constant in go"],
)
def test_a_stub_is_sound_code_in_other_languages(tmp_path, before, after, stub):
    def is_the_stub(folder):
        source = (folder / (path := next(iter(after)))).read_text()
        return stub in source and not syntax_tree(source.encode(), language_of(path)).has_error

    assert barely_checked(tmp_path, before, after, is_the_stub)
