"""Gives a table the form of a journal."""

from pathlib import Path

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.tables.cells import cost_and_time, typed_columns
from outcome_bench.analysis.tables.columns import Columns
from outcome_bench.analysis.tables.duplicates import check_repeats
from outcome_bench.analysis.tables.files import read_table
from outcome_bench.errors import InputError

# DuckDB moves what does not fit to the scratch folder.
_WORKING_BYTES, _BYTES_PER_ROW = 300 << 20, 30
_MOST_THREADS = 4
_MOST_GROUPS = 10_000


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
    stored = dict(typed_columns(database, path, file))
    crowded = [
        name for name in ("family", "corpus") if name in stored and _is_crowded(database, name)
    ]
    measured, notes = cost_and_time(database, file)
    kept = {name: stored[name] for name in stored if name not in crowded}
    _make_attempts(database, kept | measured)
    check_repeats(database, path, file)
    return notes + [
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
