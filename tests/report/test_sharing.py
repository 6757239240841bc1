"""Verdicts in words, figures, baselines, and the gate for a pull request."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.report.verdicts import verdicts
from tests.conftest import CHECKOUT
from tests.support.command import bench, flags, run
from tests.support.lives import workshop
from tests.support.provider import chat

READING = {"model": "script/reader", "history": "none", "families": "introduced", "repeats": 1}


def table(**right):
    """Of 40 tasks, each arm gets the first so many right."""
    rows = (f"t{n},{arm},{n < most},100" for n in range(40) for arm, most in right.items())
    Path("t.csv").write_text("\n".join(["task,arm,correct,tokens", *rows]))
    return "t.csv"


def test_a_memory_that_beats_only_the_placebo_is_not_said_to_help():
    mine, placebo = verdicts(api.report(table(mine=20, placebo=5, none=35)))
    assert mine.sentence.startswith("mine hurt: the agent got 50.0% of tasks right with it, and 87")
    assert "So both did harm, and the placebo more." in mine.context[0]
    assert placebo.is_check
    assert "help" not in " ".join([mine.sentence, mine.sureness, *mine.context])


def test_a_result_that_could_be_chance_says_so():
    (mine,) = verdicts(api.report(table(mine=21, none=20)))
    assert mine.sentence.startswith("mine made no clear difference")
    assert "includes zero" in mine.sureness


@pytest.mark.parametrize(
    ("header", "cell", "note"),
    [("cost", "cheap", "'cheap' is not plainly"), ("cost_usd", "1", "cost_usd was not used")],
)
def test_a_cost_that_cannot_be_taken_is_named_and_refuses_no_table(header, cell, note):
    Path("t.csv").write_text(f"task,arm,correct,{header}\na,x,1,{cell}\na,none,0,{cell}\n")
    found = api.report("t.csv")
    assert (found.arms[0].cost, note in found.notes[0]) == (None, True)


@pytest.mark.parametrize(
    ("ending", "start"), [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_a_figure_comes_in_the_format_of_its_name_and_the_same_each_time(ending, start):
    source = table(**{"$mine^{": 30, "none": 10})
    for name in ("a", "b"):
        api.export(source, f"{name}.{ending}")
    drawn = Path(f"a.{ending}").read_bytes()
    assert (drawn.startswith(start), drawn) == (True, Path(f"b.{ending}").read_bytes())
    assert ending != "svg" or b"with 75.0%" in drawn


def test_a_memory_that_saves_tokens_by_being_wrong_is_never_repaid(sample, provider):
    def script(request):
        has_memory = "recall" in json.dumps(request["tools"])
        return chat("answer", {"value": "2" if has_memory else "1"}, (100 - 50 * has_memory, 0))

    provider.script = script
    Path("own.json").write_text(json.dumps([{"question": "How many?", "key": {"value": 1}}]))
    assert run(sample, provider, tasks="own.json").report.memories[0].break_even is None
    assert "never: less accurate" in bench("report", "run").stdout


def test_the_terminal_says_where_memory_lost_and_names_the_tasks_that_flipped(sample):
    said = bench(*flags(sample, limit=3, **READING)).stdout
    assert said.startswith("recall has no verdict: the agent got 100.0% of tasks right")
    assert "Where the memory lost" in said
    (flips,) = api.report("run").flips
    assert (flips.gained, flips.tasks) == (True, 3)
    for flip in flips.examples:
        assert (flip.subject in said, flip.task in said) == (True, False)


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


def test_a_baseline_compares_as_its_run_does_and_a_damaged_one_is_named(sample):
    run(sample, out="old", **READING)
    run(sample, out="new", **READING | {"model": "script/guess"})
    api.export("old", "baseline.json")
    kept, whole = api.compare("baseline.json", "new"), api.compare("old", "new")
    assert kept.comparisons == whole.comparisons
    new, old = kept.arms
    assert (new, old.lookups, old.capped, old.seconds) == (whole.arms[0], None, None, None)
    assert [(m.cuts, m.latency_p50 is None) for m in kept.memories] == [
        (whole.memories[0].cuts, False),
        (whole.memories[1].cuts, True),
    ]
    Path("baseline.json").write_text(Path("baseline.json").read_text()[:-20])
    with pytest.raises(InputError, match=r"baseline\.json is damaged"):
        api.compare("baseline.json", "new")
