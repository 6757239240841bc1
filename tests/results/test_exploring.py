import json
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.support.command import bench, lines, run, write_lines
from tests.support.provider import chat, turn_of


@pytest.mark.parametrize("name", ["trials.csv", "trials.parquet"])
def test_an_export_reports_like_its_run_and_overwrites_nothing(sample, name):
    report = run(sample).report
    assert api.export("run", name) == 24
    assert api.report(name).comparisons == report.comparisons
    with pytest.raises(InputError, match="exists"):
        api.export("run", name)


def test_a_trajectory_numbers_its_steps_and_counts_cached_tokens_in_the_prompt(sample, provider):
    look = chat("search_code", {"text": "till"})
    look.body["usage"]["prompt_tokens_details"] = {"cached_tokens": 60}
    provider.script = lambda request: (
        chat("answer", {"commit": "0000000"}) if turn_of(request) else look
    )
    run(sample, provider, limit=1, repeats=1)
    bench("export", "run", "--format", "atif", "--out", "out")
    found = json.loads(next(Path("out").iterdir()).read_text())
    assert found["schema_version"] == "ATIF-v1.7"
    assert [(step["step_id"], step["source"]) for step in found["steps"]] == [
        (1, "system"),
        (2, "user"),
        (3, "agent"),
        (4, "agent"),
    ]
    step = found["steps"][2]
    assert step["metrics"] == {"prompt_tokens": 100, "completion_tokens": 10, "cached_tokens": 60}
    assert (
        step["observation"]["results"][0]["source_call_id"] == step["tool_calls"][0]["tool_call_id"]
    )
    assert found["final_metrics"]["total_prompt_tokens"] == 200


def test_sql_reads_every_documented_view_and_no_file(sample):
    run(sample, model="script/guess")
    for view in ("trials", "attempts", "tasks", "pairs", "task_means", "measures", "diagnosis"):
        assert api.sql("run", f"FROM {view}").rows
    said = bench(
        "sql", "run", "SELECT count(*) AS n FROM pairs JOIN tasks USING (task)", "--json"
    ).stdout
    assert json.loads(said) == [{"n": 12}]
    for query in ("SELEC 1", "", "COPY trials TO 'run/trials.jsonl'"):
        with pytest.raises(InputError, match="The query failed"):
            api.sql("run", query)


def test_rescoring_grades_stored_answers_and_leaves_the_journal(sample):
    run(sample)
    write_lines(
        "run/trials.jsonl", [trial | {"correct": False} for trial in lines("run/trials.jsonl")]
    )
    rescored = api.report("run", rescore=True)
    assert (rescored.arms[0].accuracy, api.report("run").arms[0].accuracy) == (1, 0)
    assert "changed 24 trials" in rescored.notes[0]


def test_show_gives_question_key_proof_and_transcripts(sample):
    run(sample, families="constant")
    said = bench("show", "run", "PAGE_SIZE").stdout
    assert all(
        part in said
        for part in (
            "What is the value",
            "value: 50",
            "git grep",
            "none, repeat 1: correct",
            "search_history",
        )
    )
    with pytest.raises(InputError, match="ambiguous task 'constant'"):
        api.show("run", "constant")


def test_a_loss_that_is_too_small_a_run_to_judge_passes_no_programs_gate(sample):
    run(sample, families="introduced", limit=3, repeats=1, out="good")
    run(sample, families="introduced", limit=3, repeats=1, out="bad", model="script/guess")
    with pytest.raises(InputError, match="new recall did worse, but there is no verdict"):
        api.is_worse(api.compare("good", "bad"))
    assert not api.is_worse(api.compare("bad", "good"))


def test_compare_lists_differences_and_fails_only_on_shown_harm(sample):
    run(sample, families="introduced", out="good")
    run(sample, families="introduced", out="bad", model="script/guess", max_turns=9)
    worse = bench("compare", "good", "bad", "--fail-if-worse", status=1).stdout
    assert worse.startswith(
        "new recall hurt: the agent got 0.0% of tasks right with it, and 100.0% with old recall."
    )
    assert "not interleaved" in worse
    assert "is a script, not a model" in worse
    assert "Differs: model.name was script/git, and is script/guess." in worse
    assert "Differs: limits.turns was 15, and is 9." in worse
    bench("compare", "good", "bad")
    assert not api.is_worse(api.compare("good", "good"))
    run(sample, families="constant", out="other")
    with pytest.raises(InputError, match="share no task"):
        api.compare("good", "other")
