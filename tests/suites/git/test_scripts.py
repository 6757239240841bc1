import pytest

from outcome_bench import api
from tests.support.command import lines, run, write_lines


def every_task(sample, model):
    api.mine(api.Options(repo=sample.path, out="tasks.jsonl"), everything=True)
    return run(sample, model=model, tasks="tasks.jsonl", repeats=1).report


def test_a_search_reaches_every_key_but_that_of_a_change_described_in_other_words(longer):
    report = every_task(longer, "script/git")
    assert {t["family"] for t in lines("run/trials.jsonl") if not t["correct"]} == {"described"}
    assert (report.arms[0].repeated_failure_rate, report.arms[0].false_stop_rate) == (0, 0)
    assert any("is a script, not a model" in note for note in report.notes)


def test_the_tree_alone_gives_values_but_never_a_commit(longer):
    report = every_task(longer, "script/guess")
    fields = {measure.metric: measure.control_mean for measure in report.measures}
    assert (fields["field:commit"], fields["field:value"]) == (0, 1)
    solved = {t["variant"] for t in lines("run/trials.jsonl") if t["correct"]}
    assert solved == {"go", "kept"}
    assert (report.arms[0].repeated_failure_rate, report.arms[0].false_stop_rate) == (1, 0)


def test_a_search_of_messages_finds_a_commit_only_by_words_that_its_message_has(longer, engine):
    api.mine(api.Options(repo=longer.path, families="described,introduced", out="tasks.jsonl"))
    given = {"tasks": "tasks.jsonl", "model": "script/keywords", "repeats": 1}
    with pytest.raises(api.InputError, match="--tools shell"):
        run(longer, out="guided", **given)
    asked = lines("tasks.jsonl")[0] | {"proven": False}
    write_lines(
        "tasks.jsonl", [asked, asked | {"id": "easy", "question": "Which?\n> Sweep it all."}]
    )
    run(longer, sandbox="docker", tools="shell", **given)
    assert {t["task"] for t in lines("run/trials.jsonl") if t["correct"]} == {"easy"}
