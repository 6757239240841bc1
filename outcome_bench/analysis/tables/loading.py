"""Gives a table the form of a journal."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.tables.cells import cost_and_time, typed_columns
from outcome_bench.analysis.tables.columns import OF_THE_RUN, Columns
from outcome_bench.analysis.tables.files import TableFile, read_table
from outcome_bench.analysis.tables.plans import RunPlan, load_plan
from outcome_bench.errors import InputError

# DuckDB moves what does not fit to the scratch folder.
_WORKING_BYTES, _BYTES_PER_ROW = 300 << 20, 30
_MOST_THREADS = 4
_MOST_GROUPS = 10_000
_REPEAT_NAMES = re.compile(
    r"(epoch|seed|run|trial|attempt|rep(eat|etition|licate|lica)?|iter(ation)?|round|sample)s?"
    r"[ _.-]?(id|idx|index|no|num|number)?"
)


def load_table(database: Database, path: Path, columns: Columns) -> tuple[RunPlan, list[str]]:
    """Make `attempts`, and return its plan, with notes on what was left out."""
    if not path.is_file():
        raise InputError(f"Found no {path}. Give a run directory, or a CSV, JSONL or Parquet file.")
    database.connection.execute(f"SET threads = least(current_setting('threads'), {_MOST_THREADS})")
    file = read_table(database, path, columns)
    if "sections_given" in file.others:
        raise InputError(
            f"{path} has the column sections_given, so it is of an ablation, whose two arms cannot "
            "be compared. Give the run's folder."
        )
    (rows,) = database.column("SELECT count(*) FROM given")
    database.connection.execute(
        f"SET memory_limit = '{max(_WORKING_BYTES, rows * _BYTES_PER_ROW)}B'"
    )
    database.rows("cells")
    stored = dict(typed_columns(database, path, file))
    plan = load_plan(database, path, file)
    crowded = [
        name for name in ("family", "corpus") if name in stored and _is_crowded(database, name)
    ]
    measured, notes = cost_and_time(database, file)
    kept = {name: stored[name] for name in stored if name not in (*crowded, *OF_THE_RUN)}
    _make_attempts(database, kept | measured)
    _check_repeats(database, path, file)
    return plan, notes + [
        f"The column {name} has over {_MOST_GROUPS:,} values, so the results are not split by it."
        for name in crowded
    ]


def _is_crowded(database: Database, column: str) -> bool:
    return bool(database.column(f"SELECT count(DISTINCT {column}) FROM given")[0] > _MOST_GROUPS)


def _make_attempts(database: Database, stored: dict[str, str]) -> None:
    """Only the file's own columns are stored. A view adds the rest of a journal's, as nulls."""
    database.connection.execute(
        f"CREATE TABLE typed AS SELECT {_selected(stored)} FROM given; DROP TABLE given"
    )
    database.stored = "typed"
    database.load_journal(None)
    journal = database.connection.execute("DESCRIBE attempts").fetchall()
    kinds = {name: kind for name, kind, *_ in journal} | {"has_life": "BOOLEAN"}
    columns = {
        name: f'"{name}"' if name in stored else f"NULL::{kind}" for name, kind in kinds.items()
    }
    columns["repeat"] = f"coalesce({columns['repeat']}, '0')"
    columns["cluster"] = f"coalesce({columns['cluster']}, 'task ' || task)"
    database.connection.execute(
        f"DROP TABLE attempts; CREATE VIEW attempts AS SELECT rowid, {_selected(columns)} FROM typed"
    )


def _selected(columns: dict[str, str]) -> str:
    return ", ".join(f'{value} AS "{name}"' for name, value in columns.items())


def _check_repeats(database: Database, path: Path, file: TableFile) -> None:
    """Refuse trials that are there twice because their repeat has another name in this file."""
    scored = "FROM attempts WHERE correct IS NOT NULL"
    if database.column(f"SELECT count(DISTINCT hash(task, arm, repeat)) = count(*) {scored}")[0]:
        return
    for task, arm, first, last in database.connection.execute(
        f"SELECT task, arm, min(rowid) + 1 AS first, max(rowid) + 1 {scored} "
        "GROUP BY task, arm, repeat HAVING count(*) > 1 ORDER BY first LIMIT 1"
    ).fetchall():
        rows = []
        with suppress(duckdb.Error):  # A column that we do not use may be unreadable.
            rows = file.rows_of(database, task)
        same = f"{path}: rows {first} and {last} are the same trial (task {task}, arm {arm})"
        column = _telling_apart(rows, arm, file)
        if column and "repeat" in file.names:
            raise InputError(
                f"{same} and the same repeat, but differ in the column {column}. "
                f"Give each its own repeat, or keep one {column} in a table."
            )
        if column:
            raise InputError(
                f"{same}, but differ in the column {column}. "
                f"If {column} tells the repeats apart, give --columns {shlex.quote(f'repeat={column}')}, "
                "or rename it to repeat."
            )
        if "repeat" not in file.names:
            raise InputError(f"{same}. Number them in a column named repeat, or remove one.")


def _telling_apart(rows: Sequence[tuple[Any, ...]], arm: str, file: TableFile) -> str | None:
    """The unused column that most looks as if it numbered the repeats in these rows of one task."""
    (arm_at,), repeat_at = (file.columns.places(name, file.header) for name in ("arm", "repeat"))
    own = [row for row in rows if (row[arm_at] or "").strip() == arm]
    others = [row for row in rows if (row[arm_at] or "").strip() != arm]

    def different(*places: int) -> int:
        return len({tuple(row[at] for at in (*repeat_at, *places)) for row in own})

    likeness = {}
    for name, at in file.others.items():
        apart, named = different(at), bool(_REPEAT_NAMES.fullmatch(name))
        paired = {row[at] for row in own} == {row[at] for row in others}
        if name and apart > different() and (named or (paired and apart == len(own))):
            likeness[name] = (named, apart, paired)
    return max(likeness, key=likeness.__getitem__, default=None)
