"""The instrument finds a known effect at its known size, and finds none where there is none."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from tests.conftest import CHECKOUT
from tests.support.command import bench, flags, lines, run
from tests.support.histories import History, function

TASKS = 60
TWO_IN_FIVE = """
class Some:
    def __init__(self, state):
        self.folder = state

    def ingest(self, episode):
        stored = episode.message.endswith(("0", "1", "5", "6"))
        if stored:
            (self.folder / episode.id).write_text(episode.text)
        return stored

    def recall(self, query):
        words = query.split("`")[1] if "`" in query else query
        return [text for path in self.folder.iterdir() if words in (text := path.read_text())]
"""


@pytest.fixture(scope="module")
def sixty(tmp_path_factory, scrubbed_environment):
    """One definition in each commit, so that every task is a cluster of its own."""
    history = History.started(tmp_path_factory.mktemp("sixty") / "shop")
    for n in range(10, 10 + TASKS):
        history.commit(f"Add step {n}", {f"step{n}.py": function(f"do_step_{n}")})
    history.commit("Tidy", {"README": "Steps.\n"})
    return history


def measured(repository, arms, **more):
    """The comparisons against `none` that the real command reports, by arm and metric."""
    usual = {"model": "script/reader", "families": "introduced", "limit": TASKS, "repeats": 1}
    bench(*flags(repository, arms=arms, **usual | more))
    found = json.loads(bench("report", "run", "--json").stdout)["comparisons"]
    assert {each["tasks"] for each in found} == {TASKS}
    return {(each["arm"], each["metric"]): each for each in found if each["control"] == "none"}


def test_without_history_the_oracle_helps_accuracy_and_the_placebo_does_not(sixty):
    found = measured(sixty, "oracle,placebo,none", history="none")
    assert [found["oracle", "correct"][name] for name in ("verdict", "delta")] == ["helps", 1]
    assert [found["placebo", "correct"][n] for n in ("verdict", "delta")] == ["inconclusive", 0]
    assert all(t["memory"]["pushed"] for t in lines("run/trials.jsonl") if t["arm"] == "placebo")


def test_with_history_the_oracle_saves_a_turn_and_the_placebo_does_not(sixty):
    found = measured(sixty, "oracle,placebo,none")
    assert [found["oracle", "turns"][name] for name in ("verdict", "delta")] == ["helps", -1]
    assert found["placebo", "turns"]["delta"] == found["placebo", "correct"]["delta"] == 0
    assert found["oracle", "correct"]["control_mean"] == 1


@pytest.mark.parametrize("history", ["full", "none"])
def test_two_identical_arms_get_no_verdict(sixty, history):
    for name in ("twin", "none"):  # Both have a memory. The second only has the control's name.
        Path(f"{name}.toml").write_text('builtin = "recall"')
    found = measured(sixty, "twin.toml,none.toml", history=history)
    assert [(each["verdict"], each["delta"]) for each in found.values()] == [
        ("inconclusive", 0)
    ] * 3


def test_a_memory_with_the_evidence_of_two_tasks_in_five_gains_forty_points(sixty):
    Path("some.py").write_text(TWO_IN_FIVE)
    found = measured(sixty, "some.py:Some,none", history="none")["Some", "correct"]
    low, high = found["interval"]
    assert (found["delta"], found["verdict"]) == (pytest.approx(0.4), "helps")
    assert 0.2 < low < 0.4 < high < 0.6


def test_the_gate_fails_a_memory_that_got_worse(sixty):
    given = {"model": "script/reader", "families": "introduced", "limit": 30, "history": "none"}
    command = flags(sixty, arms="some.py:Some,none", repeats=1, out=None, **given)
    Path("some.py").write_text(TWO_IN_FIVE.replace('("0", "1", "5", "6")', '""'))
    for out in ("released", "candidate"):
        bench(*command, "--out", out)
    Path("some.py").write_text(TWO_IN_FIVE)
    bench(*command, "--out", "candidate", status=2)
    bench(*command, "--out", "candidate-2")
    bench("compare", "released", "candidate-2", "--fail-if-worse", status=1)


@pytest.mark.parametrize("arm", ["oracle", "notes.py:Notes", "as-json.toml", "tool-only.toml"])
def test_the_reader_understands_each_family_in_each_form(sample, arm):
    shutil.copy(CHECKOUT / "examples/notes.py", "notes.py")
    Path("wrapped.py").write_text(
        "from notes import Notes\n\nclass Wrapped(Notes):\n"
        "    def recall(self, query):\n"
        '        return [{"score": 1, "text": text} for text in super().recall(query)]\n'
    )
    Path("as-json.toml").write_text('python.class = "wrapped.py:Wrapped"')
    Path("tool-only.toml").write_text('python.class = "notes.py:Notes"\ndelivery = "tool"')
    api.mine(api.Options(repo=sample.path, out="tasks.jsonl", rev="HEAD"), everything=True)
    given = {"model": "script/reader", "tasks": "tasks.jsonl", "repeats": 1, "history": "none"}
    run(sample, arms=f"{arm},none", **given)
    wrong = [t for t in lines("run/trials.jsonl") if t["memory"] and not t["correct"]]
    # A class is asked a proposal's whole patch, and finds nothing by it.
    assert {t["variant"] for t in wrong} <= (
        {"stop"} if arm.endswith(("Notes", "json.toml")) else set()
    )
    assert sum(not t["correct"] for t in lines("run/trials.jsonl")) >= 8
