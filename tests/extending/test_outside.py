"""Another package adds a suite and an agent, and changes nothing of ours."""

import ast
import json
import os
import shutil
from pathlib import Path

from tests.support import outside
from tests.support.command import bench, lines
from tests.support.provider import Raw

ENTRY_POINTS = """
[outcome_bench.suites]
lockers = gym:Lockers
[outcome_bench.agents]
last-word = gym:LastWord
"""


def test_the_package_imports_nothing_of_ours_but_api():
    nodes = ast.walk(ast.parse(Path(outside.__file__).read_text()))
    imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    assert [i for i in imports if "outcome_bench" in i] == ["from outcome_bench import api"]


def echo(request):
    said = {"role": "assistant", "content": request["messages"][-1]["content"]}
    return Raw({"choices": [{"message": said}]})


def test_its_suite_and_its_agent_run_together_and_give_a_report(provider, tmp_path):
    (info := tmp_path / "site/gym-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: gym\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    shutil.copy(outside.__file__, info.parent / "gym.py")
    installed = os.environ | {"PYTHONPATH": str(info.parent)}
    provider.script = echo

    bench(
        *("run", "--suite", "lockers", "--lockers", 12, "--agent", "last-word"),
        *("--arms", "oracle,none", "--out", "run", "--max-tokens", 10**9),
        *("--model", "openai-compatible/m", "--base-url", provider.url),
        env=installed,
    )

    trials = lines("run/trials.jsonl")
    assert len(trials) == len(provider.requests) == 24
    assert {(t["agent"], t["arm"], t["correct"], t["turns"]) for t in trials} == {
        ("last-word", "oracle", True, 1),
        ("last-word", "none", False, 1),
    }
    report = json.loads(bench("report", "run", "--json", env=installed).stdout)
    accuracy = next(each for each in report["comparisons"] if each["metric"] == "correct")
    assert (accuracy["tasks"], accuracy["delta"], accuracy["verdict"]) == (12, 1, "helps")
