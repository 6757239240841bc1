"""A slow memory starts ahead of its trial, and no result can tell."""

import time
from pathlib import Path

import pytest

from outcome_bench.errors import Stopped
from outcome_bench.runner.executors import prefetch
from outcome_bench.runner.schedule import run_groups
from tests.support.arms import processes_using
from tests.support.command import lines, run
from tests.support.provider import Raw, give_up

CLASS = """
import fcntl, time
from pathlib import Path

class Slow:
    def __init__(self, state):
        self.file = state / "notes"
        self.only_one = open("{folder}/lock", "w")
        if {jealous}:
            fcntl.flock(self.only_one, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def ingest(self, episode):
        self.file.open("a").write(episode.id + " ")
        return True

    def recall(self, query):
        before = self.file.read_text()
        self.file.write_text(before + "read ")
        if query.startswith("Which"):
            time.sleep(0.2)
            Path("{folder}/pushes").open("a").write("x")
        return before
"""


@pytest.fixture
def slow(sample, provider, tmp_path, monkeypatch, unreported):
    monkeypatch.setattr(prefetch, "SLOW_SECONDS", 0.2)

    def counted_from_here(*arguments):
        Path("pushes").write_text("")  # The probes before the trials ask the questions too.
        run_groups(*arguments)

    monkeypatch.setattr("outcome_bench.commands.run.run_groups", counted_from_here)

    def start(jealous=False, settings="", **more):
        Path("slow.py").write_text(CLASS.format(folder=tmp_path, jealous=jealous))
        Path("slow.toml").write_text(f'{settings}\npython.class = "slow.py:Slow"')
        run(sample, provider, arms="slow.toml,none", families="introduced", repeats=1, **more)
        return [trial for trial in lines("run/trials.jsonl") if trial["memory"]]

    return start


def pushes():
    return len(Path("pushes").read_text())


def test_the_next_copy_is_ready_while_a_trial_runs_and_no_trial_sees_another(slow, provider):
    ahead = []

    def script(request):
        if "recall" in str(request["tools"]):
            trial, deadline = len(ahead) + 1, time.monotonic() + 20
            while trial in (2, 3) and pushes() == trial and time.monotonic() < deadline:
                time.sleep(0.05)
            ahead.append(pushes() - trial)
        return give_up(request)

    provider.script = script
    trials = slow(limit=4)
    assert ahead == [0, 1, 1, 0]
    assert not any("read " in request["messages"][1]["content"] for request in provider.requests)
    assert all(trial["seconds"] >= trial["memory"]["seconds"][0] >= 0.2 for trial in trials)


def test_a_memory_that_allows_one_copy_at_a_time_loses_nothing(slow, provider):
    provider.script = lambda request: time.sleep(0.3) or give_up(request)
    trials = slow(jealous=True, limit=5)
    assert [(t["memory"]["pushed"], t["memory"]["errors"]) for t in trials] == [(True, 0)] * 5


def test_a_memory_that_is_not_relocatable_is_never_started_early(slow, provider):
    counts = []
    provider.script = lambda request: time.sleep(0.3) or counts.append(pushes()) or give_up(request)
    slow(settings="relocatable = false", limit=3)
    assert counts == [1, 1, 1, 2, 3, 3]


def test_a_run_that_stops_leaves_no_early_copy_behind(slow, provider, scratch_cache):
    provider.script = lambda r: Raw({}, 401) if len(provider.requests) > 3 else give_up(r)
    with pytest.raises(Stopped):
        slow(limit=5)
    assert pushes() == 3
    assert not processes_using(scratch_cache, patience=0)
    assert not list((scratch_cache / "scratch").iterdir())
