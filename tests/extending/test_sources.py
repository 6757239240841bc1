"""A memory source can make one trial's snapshot from the result of another."""

from datetime import UTC, datetime

import pytest

from outcome_bench.memory.sources.protocol import SnapshotRef
from outcome_bench.memory.sources.registry import SOURCES
from tests.support.arms import class_arm
from tests.support.command import lines, run
from tests.support.provider import give_up


class Chain:
    """Each task's memory holds the journal's word on the task before it."""

    label = "replayed"

    def __init__(self, filling):
        self.filling, self.order = filling, sorted(task.id for task in filling.tasks)

    def prepare(self):
        return []

    def depends_on(self, task, repeat):
        before = self.order[: self.order.index(task.id)]
        return [(name, self.filling.arm, repeat) for name in before[-1:]]

    def snapshot(self, task, repeat):
        journal = {trial.slot: trial for trial in self.filling.run.trials()}
        earlier = [journal[slot] for slot in self.depends_on(task, repeat)]
        (state := self.filling.run.path.absolute().parent / "states" / task.id).mkdir(parents=True)
        (state / "notes").write_text("".join(f"{t.task} was {t.status}" for t in earlier) or "new")
        return SnapshotRef(state=state, time=datetime.now(UTC), size=1, evidence_stored=None)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_trial_waits_for_the_one_that_it_depends_on_and_gets_its_snapshot(
    sample, provider, monkeypatch, jobs
):
    monkeypatch.setitem(SOURCES, "replayed", Chain)
    provider.script = give_up
    run(sample, provider, arms=class_arm(""), limit=4, repeats=1, jobs=jobs)

    order = [trial["task"] for trial in lines("run/trials.jsonl") if trial["arm"] == "own"]
    assert order == sorted(task["id"] for task in lines("run/tasks.jsonl"))
    openings = [request["messages"][1]["content"] for request in provider.requests]
    pushed = [text.partition("From your memory:\n")[2] for text in openings]
    assert list(filter(None, pushed)) == ["new", *(f"{name} was answered" for name in order[:3])]
