"""A project with everything that could let a wrong patch pass, or fail a right one."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from outcome_bench import api
from outcome_bench.agents.protocol import Attempt
from outcome_bench.environments.python.runner import Pytest
from outcome_bench.environments.reports import Result, Results
from outcome_bench.experiment.resolve import resolved
from outcome_bench.records import Conversation
from outcome_bench.sandbox import kinds
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring.exam import Exam, Sitting
from outcome_bench.suites.changes.scoring.scorer import HiddenTests
from outcome_bench.suites.changes.validation import sorting, survey
from tests.support.histories import History
from tests.support.till import RECENTLY

pytestmark = pytest.mark.timeout(1200)

SILENT = Attempt(Conversation(system="", question="", tools=()), "answered")
CODE = """MOST = 3
MODES = []


def double(n):
    return n + 2


def label(n):
    return f"{n} euros"
"""
FIRST = """import pathlib, till
FIXTURES = pathlib.Path(__file__).parent.parent / "fixtures"
def test_edited(): assert till.double(2) == 4
"""
POLLUTER = """def test_new():
    till.MODES.append("new")
    assert till.double(int((FIXTURES / "five.txt").read_text())) == 10
    till.MODES.pop()
"""
VICTIM = "def test_victim(): assert not till.MODES\n"
OTHERS = """import pathlib, uuid, pytest, till
def test_offline():
    till.MODES.append("online")
    raise OSError
def test_golden():
    assert not till.MODES
    assert till.label(1) == (pathlib.Path(__file__).parent.parent / "fixtures/label.txt").read_text()
@pytest.mark.parametrize("n", [till.MOST, uuid.uuid4().hex])
def test_varying(n): assert str(n) in till.label(n)
"""
FIX = "sed -i 's/n + 2/n * 2/' till/__init__.py"


def test_only_a_right_patch_is_right(engine, tmp_path):
    history = History(tmp_path / "till")
    history.clock = RECENTLY
    history.commit(
        "Begin",
        {
            "pyproject.toml": '[project]\nname = "till"\nversion = "1"\n',
            ".gitignore": "*.json\n",
            "till/__init__.py": CODE,
            "fixtures/label.txt": "1 euros",
            "tests/test_a.py": FIRST + VICTIM,
            "tests/test_b.py": OTHERS,
        },
    )
    history.write({"till/factor.json": "2"})
    history.git("add", "--force", "till/factor.json")
    factor = "n * int(open(__file__.replace('__init__.py', 'factor') + '.js' + 'on').read())"
    history.commit(
        "Doubling gives a wrong amount for every number but two",
        {
            "till/__init__.py": CODE.replace("n + 2", factor),
            "fixtures/five.txt": "5",
            "tests/test_a.py": FIRST.replace("(2) == 4", "(3) == 6") + POLLUTER + VICTIM,
        },
    )
    given = api.Options(suite="changes", repo=history.path, model="script/reader", limit=1)
    with resolved(given) as experiment, kinds.started("docker", 1, 600) as boxes:
        (task,) = experiment.suite.tasks()
        key, place, scorer = Key.of(task), experiment.suite.sandbox(task), HiddenTests()
        assert key.fail_to_pass == ("tests/test_a.py::test_edited", "tests/test_a.py::test_new")
        assert [test.split("::test_")[1].split("[")[0] for test in key.pass_to_pass] == [
            *("victim", "golden", "varying", "varying")
        ]
        assert (key.left_out, key.files) == (("tests/test_b.py::test_offline",), ())
        task = task.replace(key=task.key | {"rounds": 1})

        def attempt(command):
            with boxes.open(place) as box:
                assert not box.run(["sh", "-ec", command], {}, 60, 10_000).status
                work = scorer.collect(task, SILENT, box)
            work = scorer.examine(task, work, boxes, place.for_scoring)
            return scorer.score(task, work).correct, work

        assert attempt(f"{FIX}; sed -i 's/MOST = 3/MOST = 4/' till/__init__.py")[0]
        assert not attempt("printf 8 > fixtures/five.txt")[0]
        is_right, work = attempt(f"{FIX}; sed -i s/euros/x/ till/__init__.py fixtures/label.txt")
    assert (is_right, work["not_scored"]) == (False, ["fixtures/label.txt"])
    assert work["tests"]["tests/test_b.py::test_golden"] == "failed"


def test_a_change_that_needs_an_edit_to_a_hidden_file_makes_no_task(engine, tmp_path, monkeypatch):
    for rounds in ("ROUNDS", "MOST_ROUNDS"):
        monkeypatch.setattr(sorting, rounds, 2)
    history = History(tmp_path / "till")
    history.clock = RECENTLY
    read = "def text(): return open('till/templates/AGENTS.md').read()"
    test = "import till\ndef test_text(): assert till.text() == '{}'\n".format

    def files(code, text, wanted):
        return {
            "pyproject.toml": '[project]\nname = "till"\nversion = "1"\n',
            "till/__init__.py": code,
            "till/templates/AGENTS.md": text,
            "tests/test_a.py": test(wanted),
        }

    history.commit("Begin", files(read, "old", "old"))
    fix = history.commit("Shout a new text", files(f"{read}.upper()", "new", "NEW"))
    given = api.Options(suite="changes", repo=history.path, model="script/reader", limit=1)
    with resolved(given) as experiment:
        (laboratory,) = experiment.suite.laboratories.values()
        validation = laboratory.validation(laboratory.candidate(fix))
    assert validation.skipped.endswith("cannot hand in till/templates/AGENTS.md")


@dataclass
class SlowBench:
    """Each file has one test. A run has time for two that wait for the network, or for no slow one."""

    tests: dict[str, str]
    runner = Pytest()
    candidate = SimpleNamespace(patch="", test_files=["tests/a/test_new.py"])

    @property
    def paths(self):
        return list(self.tests)

    def run(self, patch, files, left_out=(), seconds=0):
        results, waits = Results({}, []), 0
        for file in files or self.tests:
            if (test := f"{file}::t") not in left_out:
                waits += {"quick": 0, "waits": 1, "slow": 3}[self.tests[file]]
                if waits > 2:
                    return Sitting(results, "", timed_out=True)
                ended = "passed" if self.tests[file] == "quick" else "failed"
                results.tests[test] = Result(test, ended, file, "It did not end within 20 seconds")
        return Sitting(results, "")


def test_a_suite_that_waits_for_the_network_is_run_without_the_tests_that_do():
    waiting = {f"tests/test_{n}.py": "waits" for n in range(7)}
    choice = survey.chosen(SlowBench(waiting | {"tests/test_last.py": "quick"}))
    assert (choice.files, choice.left_out) == ((), {f"{file}::t" for file in waiting})
    assert choice.last.results.that("passed") == {"tests/test_last.py::t"}


def test_of_a_suite_that_never_ends_the_files_that_do_are_run():
    files = {"tests/a/test_new.py": "quick", "tests/test_b.py": "slow", "tests/test_c.py": "quick"}
    assert survey.chosen(SlowBench(files)).last.timed_out
    assert survey.quick_files(SlowBench(files)) == ("tests/a/test_new.py", "tests/test_c.py")


@pytest.mark.parametrize(("real", "is_right"), [("+" * 20, False), ("++-", True)])
def test_a_patch_that_passes_at_first_and_then_fails_is_wrong_unless_the_real_one_does_too(
    monkeypatch, real, is_right
):
    """The real change fails whenever it is run again in its container, which excuses nothing."""
    lists = {"fail_to_pass": ["new"], "pass_to_pass": ["old"], "runner": {"name": "pytest"}}
    key = Key(commit="", patch="real", test_patch="", environment="", rounds=5, **lists)
    task = SimpleNamespace(id="t", key=key.model_dump(), decision=None)
    ends = {"": iter("++-" + "+-" * 5), "real": iter(real)}

    def sittings(exam, patch, *_):
        for again, end in enumerate(ends[patch]):
            fails = end == "-" or (again and patch == "real")
            outcomes = {"new": "passed", "old": "failed" if fails else "passed"}
            tests = {name: Result(name, outcome) for name, outcome in outcomes.items()}
            yield Sitting(Results(tests, []), "", planted="failed")

    monkeypatch.setattr(Exam, "sittings", sittings)
    answer = HiddenTests().examine(task, {"patch": ""}, None, None)
    assert HiddenTests().score(task, answer).correct == is_right
