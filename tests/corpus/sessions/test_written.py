"""Sessions that are written by rule reach every memory, at their place and no sooner."""

import random
from contextlib import ExitStack
from pathlib import Path

import pytest

from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sessions.written import moments, with_sessions
from outcome_bench.records.tasks import AnswerField, Subject, Task
from outcome_bench.store.redaction import public_task
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.repositories.opening import open_inputs
from tests.support.command import options, run, write_lines
from tests.support.histories import DAY
from tests.support.lives import LIFE, episodes_in, final_store, memory

pytestmark = pytest.mark.usefixtures("unreported")


def past_of(history, tip):
    with Repository.open(locate(history.path), [tip]) as repository:
        return repository.graph(tip)


def told(history, word, seed=0):
    """A task at the head, whose answer was first said to be another."""
    first, second = moments(past_of(history, history.head), random.Random(seed), 2)
    task = Task(
        id=word,
        family="own",
        corpus="repo",
        checkpoint=history.head,
        cluster=word,
        question=f"Which colour is the `{word}`?",
        subject=Subject(name=word),
        fields=(AnswerField(name="colour", kind="text"),),
        key={"colour": "blue"},
    )
    return with_sessions(
        task, [second.session(f"Make {word} blue")], [first.session(f"Make {word} red")]
    )


def as_file(tasks):
    return write_lines("tasks.jsonl", [task.model_dump(mode="json") for task in tasks])


@pytest.fixture
def tasks(history):
    """The second is on a branch that lands after the third."""
    history.commit("One")
    door = told(history, "door")
    history.branch("side")
    for n in range(25):
        history.commit(f"Aside {n}")
    gate = told(history, "gate", seed=3)
    history.switch()
    for n in range(30):
        history.commit(f"Onwards {n}")
    roof = told(history, "roof")
    history.git("merge", "-q", "--no-ff", "-m", "Land", "side")
    return door, gate, roof


def test_a_revision_lies_on_a_later_day_and_all_within_twenty_steps(history):
    for n in range(24):
        history.clock -= DAY * (1 + n % 2)
        history.commit(f"Dated backwards {n}")
    past, steps = past_of(history, history.head), set()
    for seed in range(200):
        first, second = moments(past, random.Random(seed), 2)
        assert first.time.date() < second.time.date()
        assert second.time < past[past.tip].time
        assert past.is_ancestor(first.before, second.before)
        steps |= {past.line[::-1].index(each.before) + 1 for each in (first, second)}
    assert (min(steps), max(steps)) == (1, 20)


def test_each_stands_before_its_commit_in_every_timeline_that_has_that(history, tasks):
    choice = options(history, tasks=str(as_file(tasks))).repository_choice
    with ExitStack() as stack:
        inputs = open_inputs(choice, [], stack, None, Chronology())
        for timeline in inputs.repositories.timelines.of(inputs.given):
            ids = [name for stage in timeline for name in stage.ids]
            for old, new in (task.sessions for task in tasks):
                assert ids.count(new.id) == (new.before in ids)
                if new.id in ids:
                    assert ids.index(old.id) < ids.index(new.id) < ids.index(new.before)


def pushed(arm):
    stored = RunDir.existing(Path("run"))
    trials = [trial for trial in stored.trials() if trial.arm == arm]
    return {t.task: (t.memory, stored.transcript(t).conversation.pushed) for t in trials}


def test_a_memory_stores_them_and_the_placebo_never_shows_them(history, tasks):
    few = [tasks[0].replace(question="Which `colour`, `One`?"), *tasks[1:]]
    run(history, tasks=str(as_file(few)), arms="recall,placebo", model="script/reader", repeats=1)
    use, text = pushed("recall")["gate"]
    assert (use.evidence_stored, use.evidence_recalled) == (True, True)
    assert "Make gate blue" in text
    assert not any(f"Make {word}" in text for word, (_, text) in pushed("placebo").items())


@pytest.mark.parametrize("source", ["experience", "history,experience"])
def test_a_life_has_each_in_time_for_its_task(history, tasks, source):
    run(history, tasks=str(as_file(tasks)), arms="recall,none", **LIFE | {"memory_from": source})
    for word, (use, text) in pushed("recall").items():
        assert use.evidence_stored
        assert f"Make {word} blue" in text
    kinds = [episode.kind for episode in episodes_in(final_store("recall"))]
    assert (kinds.count("session"), "commit" in kinds) == (6, "history" in source)


@pytest.mark.parametrize("source", ["history", "experience"])
def test_the_copy_of_a_store_gets_those_in_a_tasks_past_and_no_commit(
    history, tasks, tmp_path, source
):
    (store := tmp_path / "store").mkdir()
    (store / "0000").write_text("A note.")
    stop = tasks[0].checkpoint
    arm = memory("mine", "return self.notes", "if 'roof blue' in episode.text: return False")
    given = {"tasks": str(as_file(task.replace(remembered_at=stop) for task in tasks))}
    given |= {"store": (f"mine={store}@{stop}",), "memory_from": source, "min_survival": 0}
    run(history, arms=f"{arm},recall", model="script/reader", repeats=1, **given)
    found = pushed("mine")
    for word, (use, text) in found.items():
        assert "A note." in text
        assert "Make door blue" in text
        assert (f"Make {word} red" in text, use.evidence_stored) == (True, word != "roof")
        assert "commit" not in text
    assert "Make gate" not in found["door"][1]
    assert "Make roof" not in found["gate"][1]
    assert "Make roof blue" in pushed("recall")["roof"][1]
    assert [path.name for path in store.iterdir()] == ["0000"]


def test_their_words_are_not_published(history):
    assert "Make door" not in public_task(told(history, "door")).model_dump_json()
