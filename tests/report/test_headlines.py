"""What a report opens with: verdicts in words, and the picture."""

import json
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.report.headlines import headlines
from tests.support.command import bench, flags, run
from tests.support.provider import chat

READING = {"model": "script/reader", "history": "none", "families": "introduced", "repeats": 1}


def table(**right):
    """Of 40 tasks, each arm gets the first so many right."""
    rows = (f"t{n},{arm},{n < most},100" for n in range(40) for arm, most in right.items())
    Path("t.csv").write_text("\n".join(["task,arm,correct,tokens", *rows]))
    return "t.csv"


def test_a_memory_that_beats_only_the_placebo_is_not_said_to_help():
    mine, placebo = headlines(api.report(table(mine=20, placebo=5, none=35)))
    assert mine.sentence.startswith("mine hurt: the agent got 50.0% of tasks right with it, and 87")
    assert "So both did harm, and the placebo more." in mine.context[0]
    assert placebo.is_check
    assert "help" not in " ".join([mine.sentence, mine.sureness, *mine.context])


def test_a_result_that_could_be_chance_says_so():
    (mine,) = headlines(api.report(table(mine=21, none=20)))
    assert mine.sentence.startswith("mine made no clear difference")
    assert "includes zero" in mine.sureness


@pytest.mark.parametrize(("model", "is_said"), [("openai/m", True), ("script/git", False)])
def test_only_a_models_seconds_are_compared(model, is_said):
    rows = (f"t{n},{arm},1,{model},2" for n in range(6) for arm in ("mine", "none"))
    Path("t.csv").write_text("\n".join(["task,arm,correct,model,seconds", *rows]))
    (mine,) = headlines(api.report("t.csv"))
    assert ("A task took 2.0 seconds" in mine.cost) == is_said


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
    assert "\nrecall has no verdict: the agent got 100.0% of tasks right" in said
    assert "Where the memory lost" in said
    (flips,) = api.report("run").flips
    assert (flips.gained, flips.tasks) == (True, 3)
    for flip in flips.examples:
        assert (flip.subject in said, flip.task in said) == (True, False)
