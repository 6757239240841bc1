"""Loads another harness's table of trials, as people and spreadsheets save one."""

import re
import shlex
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from outcome_bench.analysis.columns import MEASURED, USED, Columns
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.study import NO_MEMORY, PLACEBO, Study
from outcome_bench.analysis.table_file import TableFile, read_table
from outcome_bench.errors import InputError

_REPEAT_NAMES = re.compile(
    r"(epoch|seed|run|trial|attempt|rep(eat|etition|licate|lica)?|iter(ation)?|round|sample)s?"
    r"[ _.-]?(id|idx|index|no|num|number)?"
)
# DuckDB moves what does not fit to the scratch folder.
_WORKING_BYTES, _BYTES_PER_ROW = 300 << 20, 30
_MOST_THREADS = 4
_MOST_GROUPS = 10_000
# The unit that a cell may have, what the column holds, and what others call it.
_DOLLARS = r"\s*(US\$|\$|USD)\s*"
_MEASURES = {
    "cost": (_DOLLARS, "a trial's cost in US dollars", r"cost|usd"),
    "intake_cost": (_DOLLARS, "what a memory spent in US dollars", r"^intake_cost$"),
    "seconds": (r"\s*(s|secs?|seconds?)$", "a trial's seconds", r"seconds|duration|elapsed|time$"),
}


def study_table(
    database: Database, path: Path, control: str | None, columns: Columns
) -> tuple[Study, list[str]]:
    """Load a table, and return what to compare, with notes for the reader of the report."""
    notes = load_table(database, path, columns)
    arms = _arms(database, path)
    known = arms.get(NO_MEMORY) or (arms.get(PLACEBO) if len(arms) == 2 else None)
    chosen = arms.get(_loosely(control), control) if control else known
    study = Study(str(path), list(arms.values()), chosen)
    if arms and not chosen:
        notes.append(
            f"No arm is named {NO_MEMORY}, so the last one, {study.control}, was taken as the "
            "control. If that is the wrong way round, name the control with --control."
        )
    study = _with_lives(database, study, arms.get(NO_MEMORY))
    if study.living and study.control in study.living:
        notes.append(
            f"The repeats of {study.control} have steps, so they were taken as lives too. If it has "
            f"no memory, name it {NO_MEMORY}, or leave its steps empty."
        )
    return study, notes


def _with_lives(database: Database, study: Study, no_memory: str | None) -> Study:
    """The repeats of an arm with steps are lives, unless it has no memory."""
    arms = database.rows("table_lives")

    def has_lives(arm: str, repeats: int, said: bool | None, **_: object) -> bool:
        if said is not None:
            return said
        return arm != no_memory if no_memory else arm != study.control or repeats > 1

    living = [each for each in arms if has_lives(**each)]
    return replace(
        study,
        living=[each["arm"] for each in living],
        lives_span_corpora=not any(each["steps_recur"] for each in living),
    )


def load_table(database: Database, path: Path, columns: Columns) -> list[str]:
    """Make `attempts`, and return notes on what was left out."""
    if not path.is_file():
        raise InputError(f"Found no {path}. Give a run directory, or a CSV, JSONL or Parquet file.")
    database.connection.execute(f"SET threads = least(current_setting('threads'), {_MOST_THREADS})")
    file = read_table(database, path, columns)
    (rows,) = database.column("SELECT count(*) FROM given")
    database.connection.execute(
        f"SET memory_limit = '{max(_WORKING_BYTES, rows * _BYTES_PER_ROW)}B'"
    )
    database.rows("cells")
    stored = dict(_typed_columns(database, path, file))
    crowded = [
        name for name in ("family", "corpus") if name in stored and _is_crowded(database, name)
    ]
    measured, notes = _cost_and_time(database, file)
    kept = {name: stored[name] for name in stored if name not in crowded}
    _make_attempts(database, kept | measured)
    _check_repeats(database, path, file)
    return notes + [
        f"The column {name} has over {_MOST_GROUPS:,} values, so the results are not split by it."
        for name in crowded
    ]


def _cost_and_time(database: Database, file: TableFile) -> tuple[dict[str, str], list[str]]:
    """SQL for those of the columns that can be read, and notes on the others."""
    values, notes = {}, []
    for name in MEASURED:
        unit, meaning, alike = _MEASURES[name]
        value = f"amount(regexp_replace({name}, '{unit}', '', 'gi'), {file.decimal_point})"
        if name not in file.names:
            alikes = [each for each in file.others if re.search(alike, each)]
            for other in alikes[:1] if name not in file.columns.theirs else ():
                notes.append(
                    f"The column {other} was not used. If it holds {meaning}, let it alone be "
                    f"named {name}, or give --columns {shlex.quote(f'{name}={other}')}."
                )
        elif unreadable := database.column(
            f"SELECT left({name}, 80) FROM given "
            f"WHERE if({value} BETWEEN 0 AND 1e100, false, NOT is_blank({name})) LIMIT 1"
        ):
            notes.append(
                f"The column {file.columns.source(name)} was left out: {unreadable[0]!r} is not "
                f"plainly {meaning}."
            )
        else:
            values[name] = f"nullif({value}, 'nan'::DOUBLE)"
    return values, notes


def _is_crowded(database: Database, column: str) -> bool:
    return bool(database.column(f"SELECT count(DISTINCT {column}) FROM given")[0] > _MOST_GROUPS)


def _loosely(name: str) -> str:
    """A name without what typing changes: letter case and width, and a full stop at its end."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _arms(database: Database, path: Path) -> dict[str, str]:
    """Each arm as the file spells it, by its loose name."""
    arms: dict[str, str] = {}
    for arm in database.column("SELECT arm FROM attempts GROUP BY arm ORDER BY min(rowid)"):
        if (other := arms.setdefault(_loosely(arm), arm)) != arm:
            raise InputError(
                f"{path} has the arms {other!a} and {arm!a}. Spell one arm in one way."
            )
    return arms


def _make_attempts(database: Database, stored: dict[str, str]) -> None:
    """Only the file's own columns are stored. A view adds the rest of a journal's, as nulls."""
    database.connection.execute(
        f"CREATE TABLE typed AS SELECT {_selected(stored)} FROM given; DROP TABLE given"
    )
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


def _typed_columns(database: Database, path: Path, file: TableFile) -> Iterator[tuple[str, str]]:
    """SQL for the value of each column, once every cell of it is known to have one."""

    def refuse(column: str, where: str, problem: str) -> None:
        for row, cell in database.connection.execute(
            f"SELECT rowid + 1, {column} FROM given WHERE {where} ORDER BY rowid LIMIT 1"
        ).fetchall():
            shown = "empty." if cell is None else f"{cell[:80]!r},"
            name = file.columns.source(column)
            raise InputError(f"{path}, row {row}: {name} is {shown} {problem}.")

    for name in filter(file.names.__contains__, USED):
        value = name
        if name in ("task", "arm"):
            refuse(name, f"{name} IS NULL", "Fill it in, or remove the row")
        elif name in ("correct", "apart", "has_life", "intake_incomplete"):
            value = f"truth({name})"
            refuse(
                name,
                f"if({value} IS NULL, NOT is_blank({name}), false)",
                "but must be true or false, yes or no, 1 or 0, or empty for a lost trial",
            )
        elif name in ("turns", "tokens", "intake_tokens"):
            value = f"nullif(amount({name}, {file.decimal_point}), 'nan'::DOUBLE)"
            bad = f"if({value} BETWEEN 0 AND 1e100, false, NOT is_blank({name}))"
            if database.column(f"FROM given WHERE {bad} LIMIT 1"):
                refuse(
                    name,
                    f"{bad} AND has_two_readings({name})",
                    "which could have decimals or thousands. Write it without grouping",
                )
                refuse(name, f"{bad} AND {value} IS NULL", "which is not a number")
                refuse(name, bad, "but must be zero or more, and finite")
        elif name == "step":
            value = "try_cast(ordinal(step) AS BIGINT)"
            refuse(
                name,
                f"{value} IS NULL AND NOT is_blank(step)",
                "but must be a task's place in its life, as a whole number. If the table has no "
                "lives, give --columns step=",
            )
        # Repeats may be labels. Among numbers, though, a stray one would be a life of its own.
        elif name == "repeat" and database.column(
            "FROM given WHERE regexp_full_match(repeat, '[0-9]+') LIMIT 1"
        ):
            value = "ordinal(repeat)"
            refuse(
                name, f"repeat IS NOT NULL AND {value} IS NULL", "but the others are whole numbers"
            )
        yield name, value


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
