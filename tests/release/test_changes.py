"""changes.jsonl is what commit 08a0b09 mined from the history below. It is never regenerated."""

import tempfile
from pathlib import Path

import pytest

from outcome_bench import api
from tests.support.command import bench, flags, lines, write_lines
from tests.support.engines import SHARED
from tests.support.histories import History
from tests.support.release import using
from tests.support.sharing import link_downloads

STORED = Path(__file__).with_name("changes.jsonl")


def scales(path):
    history = History(path)
    history.clock = 1_760_000_000
    code, tests = "", "from till import weigh\n"
    history.write({"pyproject.toml": '[project]\nname = "till"\nversion = "1"\n'})
    for unit, grams in (("grams", 1), ("kilos", 1000), ("tonnes", 10**6)):
        code += f"def from_{unit}(amount):\n    return amount * {grams}\n\n\n"
        tests += f"\n\ndef test_{unit}():\n    assert weigh.from_{unit}(2) == {2 * grams}\n"
        files = {"till/__init__.py": "", "till/weigh.py": code, "tests/test_weigh.py": tests}
        history.commit(f"Weigh in {unit}", files)
    return history


@pytest.fixture
def mountable_cache(monkeypatch):
    """That release needs an engine that sees its cache."""
    with tempfile.TemporaryDirectory(dir=SHARED) as folder:
        link_downloads(Path(folder, "outcome-bench"))
        monkeypatch.setenv("OUTCOME_BENCH_CACHE", folder)
        yield


@pytest.mark.timeout(1200)
def test_stored_tasks_keep_their_statements_and_a_half_finished_run_of_them_goes_on(
    engine, latest, tmp_path, mountable_cache
):
    history = scales(tmp_path / "till")
    given = {"suite": "changes", "sandbox": "docker", "tasks": STORED, "repeats": 1, "out": None}
    command = flags(history, model="script/reader", arms="oracle,none", **given)
    bench(*command, env=using(latest))
    (journal,) = Path("runs").glob("*/trials.jsonl")
    write_lines(journal, lines(journal)[:2])

    bench(*command)
    assert list(Path("runs").iterdir()) == [journal.parent]
    outcomes = sorted((trial["arm"], trial["correct"]) for trial in lines(journal))
    assert outcomes == [("none", False)] * 2 + [("oracle", True)] * 2

    bench(*command, "--out", "new")
    asked = {task["id"]: task["question"] for task in lines("new/tasks.jsonl")}
    assert asked == {task["id"]: task["question"] for task in lines(STORED)}
    assert sorted((t["arm"], t["correct"]) for t in lines("new/trials.jsonl")) == outcomes
    found = api.verify(STORED, api.Options(repo=history.path))
    assert (found.checked, found.problems) == (2, ())
