"""Another package adds a suite and an agent, and changes nothing of ours."""

import ast
import json
from pathlib import Path

from tests.support import outside
from tests.support.command import bench, lines
from tests.support.packages import echo, outside_package


def test_the_package_imports_nothing_of_ours_but_api():
    nodes = ast.walk(ast.parse(Path(outside.__file__).read_text()))
    imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    assert [i for i in imports if "outcome_bench" in i] == ["from outcome_bench import api"]


def test_its_suite_and_its_agent_run_together_and_give_a_report(provider, tmp_path):
    installed = outside_package(outside.__file__, tmp_path / "site")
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
