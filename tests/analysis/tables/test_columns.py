"""Another harness's table is read as it is: under its own names, and below any title."""

import json
from pathlib import Path

import duckdb
import pytest

from outcome_bench import api
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.tables.columns import Columns
from outcome_bench.analysis.tables.loading import load_table
from outcome_bench.errors import InputError
from tests.support.command import bench
from tests.support.tables import HEADER, ROWS, csv, report

THEIRS = ["Task Name", "agent", "epoch", "reward", "steps, in all", "correct", "cost_usd"]
COLUMNS = (
    "task=task name, arm=Agent,repeat=epoch,correct=reward,turns=steps, in all,"
    "tokens=correct,cost=cost_usd"
)
PRICED = [[*row[:3], float(row[3]), *row[4:], 0.25] for row in ROWS]


def loaded(text, columns=None):
    Path("trials.csv").write_text(text)
    with Database.open() as database:
        load_table(database, Path("trials.csv"), Columns.of(columns))
        return database.column("SELECT (task, arm, repeat, correct, turns, tokens) FROM attempts")


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_columns_may_have_other_names(kind):
    expected = report(csv(PRICED, [*HEADER, "cost"]))
    Path("given.csv").write_text(csv(PRICED, THEIRS, ";"))
    duckdb.execute(f"COPY (FROM 'given.csv') TO 'theirs.{kind}'")
    assert api.report(f"theirs.{kind}", columns=COLUMNS) == expected


def test_every_command_that_reads_a_table_takes_them():
    Path("theirs.csv").write_text(csv().replace("correct", "reward"))
    said = bench("report", "theirs.csv", "--columns", "correct=reward", "--json").stdout
    assert json.loads(said)["comparisons"][2]["delta"] == 2400
    given = {"correct": "reward"}
    assert api.export("theirs.csv", "effect.svg", columns=given) == 1
    assert "recall made no" in api.page("theirs.csv", columns=given).read_text()
    with pytest.raises(InputError, match="is for a table"):
        api.report(".", columns=given)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        (None, "no column correct. It has task, arm, reward, x, x. .* --columns correct=NAME"),
        ("reward", "write it as in correct=reward"),
        ("reward=correct", "our name first: correct=reward"),
        ("corect=reward", "corect"),
        ("correct=score", "no column score"),
        ("correct=reward,cost=usd", "no column usd"),
        ("correct=reward,correct=x", "gives correct twice"),
        ("correct=reward,cost=x", "two columns named x"),
        ("correct=reward", "row 1: reward is '0.5'"),
    ],
)
def test_a_name_that_cannot_be_used_is_refused_with_the_cause(columns, said):
    with pytest.raises(InputError, match=said):
        loaded("task,arm,reward,x,x\nt,a,0.5,1,1\n", columns)


@pytest.mark.parametrize(
    "title",
    [
        "[Draft] week 12",
        "[]",
        '{"run": 12}',
        "{team} results;;;",
        '"Week 12, unfinished',
        '"Week" 12\n\n# by task, arm',
        '"Two\nlines",,',
        "PAR1 against PAR2",
        "sep=,",
    ],
)
def test_a_title_may_start_with_any_character(title):
    table = csv([[1, *row] for row in ROWS], ["n", '"task"', *HEADER[1:]])
    expected = [(task, arm, str(repeat), *rest) for task, arm, repeat, *rest in ROWS]
    assert loaded(f"{title}\n{table}") == expected


@pytest.mark.parametrize(
    ("header", "cell", "note"),
    [("cost", "cheap", "'cheap' is not plainly"), ("cost_usd", "1", "cost_usd was not used")],
)
def test_a_cost_that_cannot_be_taken_is_named_and_refuses_no_table(header, cell, note):
    Path("t.csv").write_text(f"task,arm,correct,{header}\na,x,1,{cell}\na,none,0,{cell}\n")
    found = api.report("t.csv")
    assert (found.arms[0].cost, note in found.notes[0]) == (None, True)
