"""A trial's clock covers everything that happens in the trial."""

import time
from pathlib import Path

import pytest

from tests.support.command import lines, run
from tests.support.provider import chat, give_up

pytestmark = pytest.mark.usefixtures("unreported")
SLEEPER = """
import time

class Sleeper:
    def __init__(self, state):
        self.file = state / "ids"

    def ingest(self, episode):
        self.file.open("a").write(episode.id + " ")
        return True

    def recall(self, query):
        time.sleep(50 * query.startswith("{slow}"))
        return self.file.read_text()
"""


def timed_out(sample, provider, **options):
    """Each trial's ending under a limit of two seconds, which none may overrun by much."""
    usual = {"families": "introduced", "limit": 1, "repeats": 1, "trial_seconds": 2}
    started = time.monotonic()
    run(sample, provider, model="ollama/free", **usual | options)
    assert time.monotonic() - started < 40
    trials = lines("run/trials.jsonl")
    assert all(trial["seconds"] < 4 for trial in trials)
    return [trial["status"] for trial in trials]


def test_many_quick_turns(sample, provider):
    provider.script = lambda request: time.sleep(0.4) or chat("search_code", {"text": "till"})
    assert timed_out(sample, provider) == ["time_limit"] * 2


def test_an_answer_that_comes_too_late(sample, provider):
    provider.script = lambda request: time.sleep(6) or give_up(request)
    assert timed_out(sample, provider) == ["time_limit"] * 2
    assert [(t["turns"], t["tokens"]) for t in lines("run/trials.jsonl")] == [(1, None)] * 2


@pytest.mark.parametrize("slow", ["Which commit", "later"], ids=["its push", "its tool"])
def test_a_slow_memory(sample, provider, slow):
    Path("sleeper.py").write_text(SLEEPER.format(slow=slow))
    provider.script = lambda r: (
        chat("recall", {"query": "later"}) if "recall" in str(r["tools"]) else give_up(r)
    )
    assert timed_out(sample, provider, arms="sleeper.py:Sleeper,none") == ["time_limit", "answered"]


def test_a_slow_command(sample, provider, engine):
    engine.image()
    provider.replies(chat("shell", {"command": "sleep 50"}))
    assert timed_out(sample, provider, sandbox="docker", tools="shell") == ["time_limit"] * 2
