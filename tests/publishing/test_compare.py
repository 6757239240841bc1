"""Two runs side by side, baselines, and the gate for a pull request."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.conftest import CHECKOUT
from tests.support.command import bench, run
from tests.support.lives import workshop

READING = {"model": "script/reader", "history": "none", "families": "introduced", "repeats": 1}


def test_compare_lists_differences_and_fails_only_on_shown_harm(sample):
    run(sample, families="introduced", out="good")
    run(sample, families="introduced", out="bad", model="script/guess", max_turns=9)
    worse = bench("compare", "good", "bad", "--fail-if-worse", status=1).stdout
    assert "new recall: model script/guess, limit on turns 9." in worse
    assert "hurt: the agent got 0.0% of tasks right with it, and 100.0% with old recall." in worse
    assert "not interleaved" in worse
    assert "is a script, not a model" in worse
    assert "Differs: model.name was script/git, and is script/guess." in worse
    assert "Differs: limits.turns was 15, and is 9." in worse
    bench("compare", "good", "bad")
    assert not api.is_worse(api.compare("good", "good"))
    run(sample, families="constant", out="other")
    with pytest.raises(InputError, match="share no task"):
        api.compare("good", "other")


def test_a_loss_that_is_too_small_a_run_to_judge_passes_no_programs_gate(sample):
    run(sample, families="introduced", limit=3, repeats=1, out="good")
    run(sample, families="introduced", limit=3, repeats=1, out="bad", model="script/guess")
    with pytest.raises(InputError, match="new recall did worse, but there is no verdict"):
        api.is_worse(api.compare("good", "bad"))
    assert not api.is_worse(api.compare("bad", "good"))


def test_a_baseline_compares_as_its_run_does_and_a_damaged_one_is_named(sample):
    run(sample, out="old", **READING)
    run(sample, out="new", **READING | {"model": "script/guess"})
    api.export("old", "baseline.json")
    kept, whole = api.compare("baseline.json", "new"), api.compare("old", "new")
    assert kept.comparisons == whole.comparisons
    assert {s.tasks for s in kept.slices if s.dimension == "family"} == {kept.comparisons[0].tasks}
    new, old = kept.arms
    assert (new, old.lookups, old.capped, old.seconds) == (whole.arms[0], None, None, None)
    assert [(m.cuts, m.latency_p50 is None) for m in kept.memories] == [
        (whole.memories[0].cuts, False),
        (whole.memories[1].cuts, True),
    ]
    Path("baseline.json").write_text(Path("baseline.json").read_text()[:-20])
    with pytest.raises(InputError, match=r"baseline\.json is damaged"):
        api.compare("baseline.json", "new")


def test_the_example_workflow_passes_the_same_memory_and_fails_a_worse_one(tmp_path):
    shop = workshop(tmp_path / "shop")
    Path("corpora").mkdir()
    Path("corpora/cobra.toml").write_text(f'url = "{shop.path}"\ncommit = "{shop.head}"')
    for name in ("notes.py", "memory-gate.toml"):
        shutil.copy(CHECKOUT / "examples" / name, name)
    with Path("memory-gate.toml").open("a") as config:
        config.write('limit = 12\nfamilies = "introduced"\n')
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    def shell(script):
        env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
        return subprocess.run(["bash", "-ec", script], env=env, capture_output=True).returncode

    comments = Path("memory-gate.toml").read_text().splitlines()
    assert shell("\n".join(x[1:] for x in comments if x.startswith("#   outcome-bench"))) == 0
    baseline = Path("memory-baseline.json").read_text()
    assert len(baseline) < 10_000
    assert not any(text in baseline for text in ("use_tool", str(tmp_path)))

    workflow = yaml.safe_load((CHECKOUT / "examples/memory-gate.yml").read_text())
    _, *steps = (step["run"] for step in workflow["jobs"]["gate"]["steps"] if "run" in step)
    assert shell("\n".join(["rm -r runs", *steps])) == 0
    only_subjects = Path("notes.py").read_text().replace("in note for", "in note[:40] for")
    Path("notes.py").write_text(only_subjects)
    assert shell("\n".join(["rm -r runs summary.md", *steps])) == 1
    summary = Path("summary.md").read_text()
    assert "**new Notes hurt: the agent got 0.0% of tasks right" in summary
    assert "| new Notes | lost | use_tool_" in summary
    assert "not retrieved" in summary
