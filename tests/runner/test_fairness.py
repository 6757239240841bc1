"""Arms differ only in memory, are interleaved, and know nothing of the future."""

import json
import sqlite3
import zlib
from collections import Counter
from pathlib import Path

import pytest

from outcome_bench.store.run_dir import RunDir
from tests.support.command import lines, run
from tests.support.provider import chat, give_up, question_of, turn_of


def test_the_requests_of_two_arms_differ_only_in_the_memorys_tool_and_text(sample, provider):
    provider.script = lambda r: (
        give_up(r) if turn_of(r) else chat("search_history", {"name": "till"})
    )
    run(sample, provider, effort="low", temperature=0.5)
    with_memory, without = [], []
    for request in provider.requests:
        shared = [tool for tool in request["tools"] if tool["function"]["name"] != "recall"]
        if shared == request["tools"]:
            without.append(json.dumps(request))
        else:
            request["messages"][1]["content"] = question_of(request)
            with_memory.append(json.dumps(request | {"tools": shared}))
    assert len(without) == 24
    assert with_memory == without
    assert len({request["seed"] for request in provider.requests}) == 12


def test_the_arms_of_a_pair_run_together_and_take_turns_to_go_first(sample):
    run(sample, arms="recall,placebo,none", repeats=3)
    trials = lines("run/trials.jsonl")
    units = [trials[start : start + 3] for start in range(0, len(trials), 3)]
    assert all(len({(t["task"], t["repeat"], t["seed"]) for t in unit}) == 1 for unit in units)
    assert Counter(unit[0]["arm"] for unit in units) == {"recall": 6, "placebo": 6, "none": 6}
    assert [unit[0]["task"] for unit in units[::3]] != [
        task["id"] for task in lines("run/tasks.jsonl")
    ]


def test_each_snapshot_holds_exactly_the_past_of_its_checkpoint(sample, scratch_cache):
    run(sample, checkpoints=3, limit=12, repeats=1)
    folders = list((scratch_cache / "snapshots").glob("*/ingestion.json"))
    assert len(folders) == 3
    for path in folders:
        checkpoint = json.loads(path.read_text())["checkpoint"]
        stored = (
            sqlite3.connect(path.parent / "state/recall.sqlite")
            .execute("SELECT * FROM episodes")
            .fetchall()
        )
        assert [name for name, _ in stored] == sample.git(
            "rev-list", "--reverse", checkpoint
        ).split()
        text = b"".join(zlib.decompress(episode) for _, episode in stored)
        assert (b"close_till" in text) == (checkpoint == sample.head)
        assert b"Which commit" not in text
    for trial in lines("run/trials.jsonl"):
        if trial["memory"]:
            assert trial["memory"]["store_size"] == int(
                sample.git("rev-list", "--count", trial["checkpoint"])
            )


def test_neither_tools_nor_memory_show_an_agent_the_future(sample, provider):
    calls = [
        chat("recall", {"query": "refund_order"}),
        chat("search_history", {"name": "refund_order"}),
        chat("show_commit", {"commit": sample.marks["refund_order"]}),
    ]
    provider.script = lambda r: calls[turn_of(r)] if turn_of(r) < 3 else give_up(r)
    run(sample, provider, checkpoints=2, families="introduced", limit=2, repeats=1)
    directory = RunDir(Path("run"))
    for trial in (trial for trial in directory.trials() if trial.arm == "recall"):
        steps = directory.transcript(trial).conversation.steps[:3]
        seen = [sample.marks["refund_order"][:7] in step.results[0].text for step in steps]
        assert seen == [trial.checkpoint == sample.head] * 3
    assert len({trial.checkpoint for trial in directory.trials()}) == 2


def test_a_run_leaves_the_users_repository_untouched(sample):
    def state():
        return {path: path.stat().st_mtime_ns for path in sample.path.rglob("*")}

    before = state()
    run(sample)
    assert state() == before


def test_results_do_not_depend_on_the_number_of_jobs(sample):
    one, many = (run(sample, jobs=jobs, out=f"run{jobs}").report for jobs in (1, 5))
    assert (one.comparisons, one.slices, one.noise) == (many.comparisons, many.slices, many.noise)


def test_without_history_the_control_cannot_know_and_the_report_says_so(sample):
    report = run(sample, history="none", families="introduced").report
    assert report.arms[1].accuracy == 0
    assert any("cannot know most keys" in note for note in report.notes)


@pytest.mark.parametrize("name", ["PAGE_SIZE", "cache_prices"])
def test_without_history_a_search_says_so_and_does_not_contradict_a_memory(sample, provider, name):
    provider.script = lambda r: give_up(r) if turn_of(r) else chat("search_history", {"name": name})
    run(sample, provider, history="none", tools="guided", limit=1, repeats=1)
    results = {r["messages"][-1]["content"] for r in provider.requests if turn_of(r)}
    assert results == {"This checkout has no history to search."}
