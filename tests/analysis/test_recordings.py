"""The script in studies/recordings/, on made-up recordings."""

import gzip
import json
import runpy
from pathlib import Path

import pytest

from tests.conftest import CHECKOUT

SCRIPT = CHECKOUT / "studies/recordings/analyse.py"


def one_pass(steps):
    outcomes = [
        {"instance_id": f"task-{n}", "success": n % 3 > 0, "metadata": {"steps": steps + n % 2}}
        | {"cost_usd": 0.25, "latency_seconds": 1.26}
        for n in range(12)
    ]
    return {"instance_outcomes": outcomes}


def record(system, *steps):
    lives = [one_pass(each) | {"run_index": n} for n, each in enumerate(steps)]
    path = Path(f"clone/final_results/runs/{system}/tasks/codebase_adaptation.json.gz")
    path.parent.mkdir(parents=True)
    summary = {"baseline": one_pass(20), "runs": lives}
    path.write_bytes(gzip.compress(json.dumps({"summary": summary}).encode()))


def analyse(monkeypatch):
    monkeypatch.setattr("sys.argv", [str(SCRIPT), "clone", "out"])
    runpy.run_path(str(SCRIPT), run_name="__main__")


def test_a_saving_survives_only_if_enough_lives_agree_on_it(monkeypatch, capsys):
    record("steady", 9, 10, 10, 10, 11)
    record("uneven", 4, 6, 10, 14, 16)
    record("once", 10)
    analyse(monkeypatch)
    rows = Path("out/trials.csv").read_text().splitlines()
    assert (len(rows), rows[-1]) == (1 + 14 * 12, "uneven,memory,4,11,task-11,1,17,0.25,1.3")
    printed = capsys.readouterr().out
    # With a variance of 26 between lives, t(n - 1) * sqrt(26 / n) is first below 10 at n = 6.
    for system, steps in (
        ("steady", "**0.51x**"),
        ("uneven", "0.51x † (6 lives)"),
        ("once", "0.51x"),
    ):
        assert f"| `{system}` | +0 | {steps} | 1.00x |" in printed
    assert "Steps: of 2, 2 look clear, 2 once lives are counted, and 1 among all" in printed


def test_a_folder_without_recordings_is_refused(monkeypatch, capsys):
    with pytest.raises(SystemExit):
        analyse(monkeypatch)
    assert "clone has no final_results/runs/" in capsys.readouterr().err
