import shutil
import socket
import subprocess
import sys
from pathlib import Path

from outcome_bench import api
from outcome_bench.base.catalog import shipped
from tests.support.command import bench, run


def test_doctor_names_each_gap_and_what_mends_it(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(tmp_path / "empty"))
    shutil.copytree(shipped("arms"), "arms")  # As in a clone, beside an installed copy.
    Path("arms/placebo.toml").write_text('extends = "recall"')
    done = bench("doctor")
    assert done.stderr.splitlines() == [
        "Using your arms/placebo.toml in place of the shipped one.",
        "",
        "Questions can be asked here. Changes and real agents need an engine.",
    ]
    said = dict(line.split("  ", 1) for line in done.stdout.splitlines())
    assert "git version" in said["git"]
    assert said["engine"].endswith("or set DOCKER_HOST")
    assert "not downloaded" in said["model"]
    assert said["arm mem0"].endswith("outcome-bench preflight --arms mem0,none")
    assert said["arm recall"].strip() == "ready"


def test_clean_removes_only_containers_of_ours_whose_run_has_ended(engine):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    owners = (
        f"{socket.gethostname()} {ended.pid}",
        f"{socket.gethostname()} 1",
        f"elsewhere {ended.pid}",
    )
    labels = [{"outcome-bench.owner": owner} for owner in owners] + [{}]
    made = [
        engine.api.create_container(engine.image(), ["true"], labels=each)["Id"] for each in labels
    ]
    try:
        api.clean()
        left = {found["Id"] for found in engine.api.containers(all=True)}
        assert [name in left for name in made] == [False, True, True, True]
    finally:
        for name in made[1:]:
            engine.api.remove_container(name)


def test_clean_empties_the_cache_on_request_and_keeps_runs_and_strangers(sample, scratch_cache):
    done = run(sample, out=None, limit=1)
    for name in ("not-ours", "models"):
        (scratch_cache / name).mkdir()
    api.clean()
    assert (scratch_cache / "snapshots").exists()
    assert "snapshots" in bench("clean", "--cache").stdout
    assert {"snapshots", "workspaces", "not-ours", "models"} & {
        p.name for p in scratch_cache.iterdir()
    } == {"not-ours", "models"}
    said = bench("list").stdout
    assert all(
        name in said
        for name in (str(done.path), "4 of 4 trials", "placebo", "redis", "standard", "proposal")
    )
