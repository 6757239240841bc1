import json

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.support.command import bench, lines, run, write_lines


def test_sql_reads_every_documented_view_and_no_file(sample):
    run(sample, model="script/guess")
    for view in ("trials", "attempts", "tasks", "pairs", "task_means", "measures", "diagnosis"):
        assert api.sql("run", f"FROM {view}").rows
    said = bench(
        "sql", "run", "SELECT count(*) AS n FROM pairs JOIN tasks USING (task)", "--json"
    ).stdout
    assert json.loads(said) == [{"n": 12}]
    for query in ("SELEC 1", "", "COPY trials TO 'run/trials.jsonl'"):
        with pytest.raises(InputError, match="The query failed"):
            api.sql("run", query)


def test_rescoring_grades_stored_answers_and_leaves_the_journal(sample):
    run(sample)
    write_lines(
        "run/trials.jsonl", [trial | {"correct": False} for trial in lines("run/trials.jsonl")]
    )
    rescored = api.report("run", rescore=True)
    assert (rescored.arms[0].accuracy, api.report("run").arms[0].accuracy) == (1, 0)
    assert "changed 24 trials" in rescored.notes[0]


def test_show_gives_question_key_proof_and_transcripts(sample):
    run(sample, families="constant")
    said = bench("show", "run", "PAGE_SIZE").stdout
    assert all(
        part in said
        for part in (
            "What is the value",
            "value: 50",
            "git grep",
            "none, repeat 1: correct",
            "search_history",
        )
    )
    with pytest.raises(InputError, match="ambiguous task 'constant'"):
        api.show("run", "constant")
