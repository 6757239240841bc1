"""What the tests said of a script's patch is kept only if they would say it again."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from outcome_bench.base.files import cache
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring import scorer
from outcome_bench.suites.scoring import remembering

OLD = "tests/test_start.py::test_start"
NOTE = "diff --git a/tests/test_more.py b/tests/test_more.py\nnew file mode 100644\n"


@pytest.fixture
def exam(grocer, monkeypatch, tmp_path):
    """Each call is a run of its own, whose sittings end as it is told. It gives how many it took."""
    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(tmp_path / "own"))
    task = grocer.tasks[0]
    task = task.replace(key=task.key | {"pass_to_pass": [OLD]})
    (new,) = (key := Key.of(task)).fail_to_pass
    endings = {
        "passes": {"tests": {new: "passed"}},
        "fails": {"tests": {new: "failed"}},
        "breaks more": {"tests": {new: "failed", OLD: "failed"}},
        "times out": {"tests": {new: "missing"}, "problem": "the tests did not end"},
    }

    def sat(option, *ends, more="", image="one", place=None, task=task):
        left = [endings[end] for end in ends]
        monkeypatch.setattr(scorer, "_examined", lambda _, work, *__: work.replace(**left.pop(0)))
        tests = scorer.HiddenTests().remembering(remembering.Findings(lasting=True))
        patch = key.change_with(getattr(task.decision, option)) + more
        boxes = SimpleNamespace(image=lambda _: image)
        answer = tests.examine(task, {"patch": patch}, boxes, place or SandboxSpec.empty())
        assert answer["patch"] == patch
        assert ("tests/test_more.py" in answer["not_scored"]) == bool(more)
        return len(ends) - len(left)

    sat.task = task
    return sat


@pytest.mark.parametrize(
    ("option", "ends", "is_kept"),
    [
        ("settled", ["passes"], True),
        ("settled", ["fails"], False),
        ("rejected", ["fails"], True),
        ("rejected", ["times out"], False),
        ("rejected", ["breaks more", "breaks more"], True),
        ("rejected", ["breaks more", "fails"], False),
    ],
)
def test_a_failure_is_kept_only_if_it_was_bound_to_happen(exam, option, ends, is_kept):
    assert exam(option, *ends) == len(ends)
    assert exam(option, "passes") == (not is_kept)


def test_a_finding_holds_until_something_that_the_tests_see_has_changed(exam, monkeypatch):
    assert exam("settled", "passes") == 1
    assert exam("settled", "passes", more=NOTE) == 0
    assert exam("rejected", "fails") == 1
    assert exam("settled", "passes", image="another") == 1
    assert exam("settled", "passes", place=SandboxSpec(workspace=Path("/elsewhere"))) == 1
    assert exam("settled", "passes", task=exam.task.replace(key=exam.task.key | {"rounds": 2})) == 1
    for file in cache("validations").iterdir():
        file.write_text("{")
    assert exam("settled", "passes") == 1
    monkeypatch.setattr(remembering, "own_code", lambda: "a later version")
    assert exam("settled", "passes") == 1
