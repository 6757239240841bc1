import json
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.suites.tasks.files import read_tasks
from tests.support.command import lines, run, write_lines
from tests.support.provider import chat

OWN = {
    "question": "How many rows does a page show?",
    "key": {"value": 50},
    "recorded_in": "docs/adr/3.md",
}


def test_a_persons_questions_run_like_mined_ones_and_are_marked(sample, provider):
    commit = sample.marks["resized"]
    second = {"question": "Who raised it?", "checkpoint": "HEAD~1", "key": {"commit": commit[:8]}}
    provider.replies(chat("answer", {"value": "5 * 10", "commit": commit[:7]}))
    report = run(sample, provider, tasks=write_lines("own.jsonl", [OWN, second])).report
    assert [arm.accuracy for arm in report.arms] == [1, 1]
    assert "2 of 2 keys were given by the user, not proven from git." in report.notes
    frozen = lines("run/tasks.jsonl")
    assert [task["checkpoint"] for task in frozen] == [
        sample.head,
        sample.git("rev-parse", "HEAD~1"),
    ]
    assert (frozen[1]["key"], frozen[1]["evidence"]) == ({"commit": commit}, [commit])
    assert (api.verify("run").checked, api.verify("run").unproven) == (0, 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b"\xef\xbb\xbf\r\n" + json.dumps(OWN).encode() + b"\r\n\r\n"),
        ("a.jsonl", f"# My questions\n{json.dumps(OWN, indent=2)}".encode("utf-16")),
        ("a.json", json.dumps([{name.title(): value for name, value in OWN.items()}]).encode()),
        (
            "a.toml",
            b'\xef\xbb\xbfrecorded-in = "docs/adr/3.md"\r\n[[Task]]\r\n'
            b'question = "How many rows does a page show?"\r\nkey.value = 50\r\n',
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(name, content):
    Path(name).write_bytes(content)
    assert read_tasks(Path(name)) == read_tasks(write_lines("plain.jsonl", [OWN]))


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ([OWN, {"question": "Why?"}], "line 2: a task needs a question, and a key"),
        ([OWN, OWN], "line 2: the task .* is there twice"),
        ([OWN | {"chekpoint": "HEAD"}], "chekpoint: no such setting"),
        ([OWN | {"checkpoint": "nowhere"}], "no repository here has its checkpoint"),
        ([OWN | {"checkpoint": "HEAD~2", "key": {"commit": "HEAD"}}], "not in the past"),
        ([OWN | {"key": {"db": "a"}, "choices": {"db": ["b", "c"]}}], "not among its choices"),
        ([OWN | {"key": {"value": [1, 2]}}], "no answer can match"),
        ([OWN | {"format": 2}], "upgrade outcome-bench"),
        ([OWN | {"choices": {"valeu": [50, 60]}}], "choices has valeu, .* Choose from: value"),
        ([OWN | {"superseded": {"valeu": [40]}}], "superseded has valeu"),
        ([OWN | {"Question": "Why?"}], "question is given twice"),
        ([], "has no tasks"),
    ],
)
def test_a_mistake_is_named(sample, tasks, said):
    with pytest.raises(InputError, match=said):
        run(sample, tasks=write_lines("own.jsonl", tasks))
    assert not Path("run").exists()


def test_a_date_where_a_revision_belongs_is_named():
    Path("own.toml").write_text(
        '[[task]]\nquestion = "Why?"\nkey.value = 1\ncheckpoint = 2024-03-01\n'
    )
    with pytest.raises(InputError, match="task 1: checkpoint: must be text, in quotes"):
        read_tasks(Path("own.toml"))


def toml_tasks(text):
    Path("own.toml").write_text(text)
    return read_tasks(Path("own.toml"))


def test_numbers_and_single_items_need_no_quotes_or_brackets():
    task = '[[task]]\nquestion = "Which port?"\ncheckpoint = {}\nevidence = {}\n'
    task += "key.port = {}\nchoices.port = {}\nsuperseded.port = {}\n"
    assert toml_tasks(task.format("3.10", '"HEAD"', 443, [80, 443], '"80"')) == toml_tasks(
        task.format('"3.10"', ["HEAD"], '"443"', ["80", "443"], ["80"])
    )


SHARED_CHOICES = """
choices.NAME = ["kafka", "sqs"]
[[task]]
question = "Which queue and database?"
key = { queue = "sqs", db = "a" }
choices.db = ["a", "b"]
[[task]]
question = "How many?"
key.value = 3
"""


def test_choices_at_the_top_serve_each_task_that_has_the_field():
    first, second = toml_tasks(SHARED_CHOICES.replace("NAME", "queue"))
    assert [field.choices for field in first.fields] == [("kafka", "sqs"), ("a", "b")]
    assert second.fields[0].choices == ()


def test_choices_at_the_top_that_serve_no_task_are_named():
    with pytest.raises(InputError, match=r"choices has qeue, .* Choose from: db, queue, value"):
        toml_tasks(SHARED_CHOICES.replace("NAME", "qeue"))


def test_a_name_twice_in_json_is_refused():
    Path("own.jsonl").write_text('{"question": "Why?", "key": {"value": 1, "value": 2}}')
    with pytest.raises(InputError, match="line 1: value is given twice"):
        read_tasks(Path("own.jsonl"))
