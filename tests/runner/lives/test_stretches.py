"""Tasks are cut into stretches, and each has enough lives for a verdict."""

import shlex
from collections import Counter
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.experiment import images
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records.tasks import Subject, Task
from tests.support.command import lines, options, run, write_lines
from tests.support.lives import LIFE, episodes_in, trials_of

USUAL = LIFE | {"repeats": None, "families": "introduced"}


def cut(subjects, steps):
    """Each letter is a task about that subject."""
    same = {"family": "f", "corpus": "c", "checkpoint": "", "cluster": "", "fields": (), "key": {}}
    tasks = [
        Task(id=str(at), question=name, subject=Subject(name=name), **same)
        for at, name in enumerate(subjects)
    ]
    return ["".join(task.question for task in each.tasks) for each in stretches(tasks, steps)]


@pytest.mark.parametrize(
    ("subjects", "steps", "parts"),
    [
        ("abcdefg", None, "abcdefg"),
        ("abcdefg", 7, "abcdefg"),
        ("abcdefg", 6, "abcd efg"),
        ("abcdefg", 3, "abc de fg"),
        ("abcdeafb", 4, "abab cdef"),
        ("abbccd", 3, "abb ccd"),
        ("aabbcd", 3, "aac bbd"),
        ("abcabc", 3, "aa bb cc"),
        ("aaab", 2, "aaa b"),
    ],
)
def test_stretches_are_equal_and_a_revisit_stays_with_its_subject(subjects, steps, parts):
    assert cut(subjects, steps) == parts.split()


def test_each_stretch_is_lived_from_a_fresh_store_as_often_as_a_verdict_needs(tools):
    given = USUAL | {"limit": 12, "life_steps": 3, "revisit": 0.25}
    report = run(tools, **given).report
    assert report.comparison("recall", "correct").verdict
    trials = trials_of("recall")
    assert Counter((t["life"]["stretch"], t["repeat"], t["step"]) for t in trials) == Counter(
        (stretch, repeat, step) for stretch in range(4) for repeat in (0, 1) for step in range(3)
    )
    assert all(trial["memory"]["store_size"] == trial["step"] for trial in trials)
    at = {(t["life"]["stretch"], t["step"]): t for t in trials}
    revisits = [trial for trial in trials if trial["encounter"] != "first"]
    assert len(revisits) == 6
    for trial in revisits:
        assert at[trial["life"]["stretch"], trial["life"]["earlier"]]["cluster"] == trial["cluster"]
    stored = [e.id for store in Path("run/lives").glob("*/*/final") for e in episodes_in(store)]
    assert len(set(stored)) == len(stored) == 24


def test_with_history_a_stretch_starts_with_all_before_it_which_is_read_once(tools, unreported):
    given = LIFE | {"memory_from": "history,experience", "families": "introduced"}
    run(tools, **given, limit=4, life_steps=2)
    firsts = [trial for trial in trials_of("recall") if trial["step"] == 0]
    pasts = [int(tools.git("rev-list", "--count", trial["checkpoint"])) for trial in firsts]
    assert [trial["memory"]["store_size"] for trial in firsts] == pasts
    assert [each["offered"] for each in lines("run/ingestion.jsonl")] == pasts
    assert pasts[0] < pasts[1]


@pytest.mark.parametrize(
    ("given", "repeats", "is_warned"),
    [
        ({"limit": 10}, 5, False),
        ({"limit": 10, "life_steps": 5}, 3, False),
        ({"limit": 1000}, 3, False),  # There are 87.
        ({"limit": 1000, "life_steps": 100}, 9, False),
        ({"limit": 10, "repeats": 2}, 2, True),
        ({"limit": 10, "tasks": "own.toml"}, 4, True),
        ({"limit": 4}, 5, True),
    ],
)
def test_the_default_repeats_give_a_verdict_and_a_choice_stands(
    tools, caplog, given, repeats, is_warned
):
    Path("own.toml").write_text("repeats = 4")
    planned = api.plan_run(options(tools, **USUAL | given))
    assert lines(planned / "tasks.jsonl")
    assert f'"repeats": {repeats},' in (planned / "manifest.json").read_text()
    assert ("will give no verdict" in caplog.text) == is_warned


def test_the_default_repeats_are_for_the_tasks_that_the_images_leave(tools, caplog, monkeypatch):
    def copies(experiment, tasks):
        return {task.id: ["/usr/bin/tool"] for task in tasks[5:]}

    monkeypatch.setattr(images, "_copies", copies)
    given = options(tools, **USUAL | {"limit": 10, "life_steps": 5})  # Two stretches need 3.
    planned = api.plan_run(given)
    assert len(lines(planned / "tasks.jsonl")) == 5
    assert '"repeats": 5,' in (planned / "manifest.json").read_text()
    assert "lives differ" not in caplog.text
    assert caplog.text.count("Left out 5 of 10 tasks") == 1
    assert api.plan_run(given) == planned


def test_the_flag_that_a_life_prints_scores_none_of_its_tasks_again(tools, caplog, unreported):
    caplog.set_level("INFO", "outcome_bench")
    given = LIFE | {"families": "introduced", "limit": 5, "checkpoints": 1}

    def printed():
        return shlex.split(caplog.text.rpartition("--store ")[2].partition("\n")[0])[0]

    def subjects(folder):
        return {task["subject"]["name"] for task in lines(f"{folder}/tasks.jsonl")}

    run(tools, **given)
    first = printed()
    run(tools, **given, store=first, out="second")
    plain = given | {"memory_from": "history", "checkpoints": None}
    run(tools, **plain, store=printed(), out="third")
    assert len(subjects("run") | subjects("second") | subjects("third")) == 15

    mixed = write_lines("mixed.jsonl", lines("run/tasks.jsonl")[:1] + lines("third/tasks.jsonl"))
    run(tools, **plain | {"limit": None}, tasks=mixed, store=first, out="given")
    report = api.report("given")
    assert report.comparison("recall", "correct").tasks == 5
    assert any("already holds" in note for note in report.notes)
