import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

from outcome_bench.errors import InputError
from tests.conftest import CHECKOUT
from tests.support.command import COMMAND, bench, flags, lines, run


def test_results_go_to_stdout_and_progress_to_stderr(sample):
    done = bench(*flags(sample))
    assert done.stdout.startswith("What differs between the arms\n  recall: a built-in memory")
    assert "\nrecall made no clear difference: the agent got 100.0% of tasks" in done.stdout
    assert "only a huge effect" in done.stdout
    assert "Found 6 tasks: 2 introduced, 2 attempt, 2 constant." in done.stderr
    assert "Trials: 24/24, " in done.stderr
    assert done.stderr.splitlines()[-2].startswith("Against none, recall (replayed) changed")
    assert "\x1b" not in done.stdout + done.stderr
    assert json.loads(Path("run/report.json").read_text()) == json.loads(
        bench("report", "run", "--json").stdout
    )
    assert "| recall | accuracy | inconclusive |" in Path("run/report.md").read_text()
    assert len(duckdb.connect("run/results.duckdb").sql("FROM pairs").fetchall()) == 12


def test_a_terminal_gets_a_live_bar(sample):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [*COMMAND, *flags(sample)], stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert all(part.encode() in shown for part in ("Trials ", "━", "24/24", " left ", " tokens"))


def test_without_an_engine_auto_takes_the_host_and_says_so(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    assert (
        "Sandbox: host, as no Docker engine answers."
        in bench(*flags(sample, sandbox="auto", limit=1)).stderr
    )
    with pytest.raises(InputError, match="No Docker engine answers"):
        run(sample, sandbox="docker")


def test_the_same_command_resumes_and_another_is_refused_by_name(sample, provider):
    first = run(sample, provider, out=None)
    journal = first.path / "trials.jsonl"
    assert first.path.parent == Path("runs")
    journal.write_text("".join(journal.read_text().splitlines(True)[:-3]))
    assert (
        run(sample, provider, out=None, jobs=2, max_tokens=10**8).report.comparisons
        == first.report.comparisons
    )
    assert (len(provider.requests), len(lines(journal))) == (27, 24)
    with pytest.raises(InputError, match=r"limits\.turns is 15, not 9"):
        run(sample, provider, out=first.path, max_turns=9)


def test_a_folder_that_holds_something_else_is_left_alone(sample):
    Path("run").mkdir()
    Path("run/tasks.jsonl").write_text("mine")
    with pytest.raises(InputError, match="something other than a run"):
        run(sample)
    assert [path.read_text() for path in Path("run").iterdir()] == ["mine"]


def test_flags_override_a_config_file(sample):
    Path("c.toml").write_text(
        f'repo = "{sample.path}"\nmodel = "script/git"\nsandbox = "host"\nlimit = 2\nMax-Turns = 7\n'
    )
    bench("run", "--config", "c.toml", "--limit", 1, "--out", "run")
    design = json.loads(Path("run/manifest.json").read_text())["design"]
    assert (design["task_set"]["count"], design["limits"]["turns"]) == (1, 7)


def test_the_installed_wheel_runs_from_another_folder(sample, tmp_path):
    def python(*args, **more):
        return subprocess.run(
            [sys.executable, *args], check=True, capture_output=True, text=True, **more
        ).stdout

    # The wheel is built from the sdist.
    python("-m", "build", "--no-isolation", "--outdir", "dist", CHECKOUT)
    (wheel,) = tmp_path.glob("dist/*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "-t", "site", wheel)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    shipped = python(
        "-c", "from outcome_bench.base.catalog import shipped; print(shipped(''))", env=env
    ).strip()
    assert Path(shipped) == tmp_path / "site/outcome_bench/shipped"
    assert {path.name for path in Path(shipped).iterdir()} == {
        "agents",
        "analysis",
        "arms",
        "containers",
        "corpora",
        "tasks",
    }
    assert not Path(shipped, "analysis/results").exists()
    args = ("run", "--model", "script/git", "--sandbox", "host", "--out", tmp_path / "run")
    said = python(tmp_path / "site/bin/outcome-bench", *args, env=env, cwd=sample.path)
    assert said.startswith("What differs between the arms")
    assert "\nrecall made no clear difference" in said
