"""A run as data for another tool."""

import json
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.support.command import bench, run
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
