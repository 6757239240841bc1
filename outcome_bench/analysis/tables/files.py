"""Has DuckDB read the columns that we use from a CSV, JSON or Parquet file, as text."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.setups import COUNTED_BY
from outcome_bench.analysis.tables.columns import MEASURED, REQUIRED, USED, Columns, plain
from outcome_bench.analysis.tables.csv_header import Header, find_header
from outcome_bench.analysis.tables.unpacking import is_parquet, mend_json, start_of, unpack
from outcome_bench.errors import InputError

_SPACES = " \t\u00a0"
# In bytes. DuckDB sizes its buffers by the longest row that it must expect.
_USUAL_ROW, _LONGEST_ROW = 2 << 20, 1 << 30
_JSON = re.compile(rb'\s*(\[\s*[{\]]|\{\s*["}])')
_END = "the end of the table"
_OTHER_QUOTING = ({"escape": "\\"}, {"quote": "", "escape": ""})


@dataclass(frozen=True)
class TableFile:
    """A call of one of DuckDB's readers, and the names of the columns that it gives."""

    reader: str
    options: Mapping[str, object]
    header: Sequence[str]
    columns: Columns

    @property
    def decimal_point(self) -> bool:
        """Whether a dot is surely the decimal mark."""
        return self.options.get("delim", ",") == ","

    @property
    def names(self) -> list[str]:
        """Ours, for each column that the file has once."""
        return [
            name for name in USED + MEASURED if len(self.columns.places(name, self.header)) == 1
        ]

    @property
    def others(self) -> dict[str, int]:
        """Where each column is that we do not use."""
        used = {self.columns.source(n) for n in self.names if n not in COUNTED_BY.values()}
        return {plain(each): at for at, each in enumerate(self.header) if plain(each) not in used}

    @property
    def call(self) -> str:
        named = "".join(f", {name} = ${name}" for name in self.options if name != "path")
        return f"{self.reader}($path{named})"

    def cell(self, name: str) -> str:
        return _trimmed(*self.columns.places(name, self.header))

    def but(self, **options: object) -> "TableFile":
        return replace(self, options={**self.options, **options})

    def rows_of(self, database: Database, task: str) -> list[tuple[Any, ...]]:
        """The first rows of one task, with the start of each cell in every column."""
        cells = ", ".join(f"left(#{at}::VARCHAR, 80)" for at in range(1, len(self.header) + 1))
        return database.connection.execute(
            f"SELECT {cells} FROM {self.call} WHERE {self.cell('task')} = $task LIMIT 500",
            {**self.options, "task": task},
        ).fetchall()


def read_table(database: Database, path: Path, columns: Columns) -> TableFile:
    """Make the table `given`, with those of the columns that we use which the file has."""
    local = database.folder / "table"  # DuckDB would take * or [ in a user's path for a pattern.
    try:
        unpack(path, local)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    start = start_of(local)
    try:
        if is_parquet(start):
            return _parquet(database, path, local, columns)
        header = find_header(local, columns)
        # A title may start as JSON does, so a header below it decides.
        if _JSON.match(start) and not header.is_whole:
            return _json(database, path, local, columns)
        return _csv(database, path, local, columns, header)
    except duckdb.Error as error:
        said = re.split(r"\n\n|\nPossible", str(error))[0].replace(str(local), path.name)
        reason = " ".join(re.sub(r"(?s)Original Line:.*\n", "", said).split())
        raise InputError(f"Cannot read {path}: {reason[:300]}") from None


def _parquet(database: Database, path: Path, local: Path, columns: Columns) -> TableFile:
    header = database.column("DESCRIBE FROM read_parquet(?)", str(local))
    return _load(database, path, TableFile("read_parquet", {"path": str(local)}, header, columns))


def _json(database: Database, path: Path, local: Path, columns: Columns) -> TableFile:
    with suppress(duckdb.InvalidInputException):
        return _json_within(database, path, local, columns, _USUAL_ROW)
    mend_json(local)
    return _json_within(database, path, local, columns, _whole(local))


def _json_within(
    database: Database, path: Path, local: Path, columns: Columns, longest: int
) -> TableFile:
    """Any row may bring a new key. Asking for keys is much faster than having types guessed."""
    options = {"path": str(local), "format": "auto", "maximum_object_size": longest}
    objects = TableFile("read_json_objects", options, (), columns)
    found = database.connection.execute(
        f"SELECT DISTINCT unnest(json_keys(json)) FROM {objects.call} ORDER BY 1", options
    ).fetchall()
    sources = set(map(columns.source, USED + MEASURED)) - {""}
    used = [key for (key,) in found if plain(key) in sources]
    # The others serve only to explain duplicates, so those that DuckDB might refuse are left out.
    others = {key.lower(): key for (key,) in found[:200] if re.fullmatch(r"\w[\w .-]*", key)}
    header = list(dict.fromkeys([*used, *others.values()]))
    options |= {"records": "true", "columns": dict.fromkeys(header, "VARCHAR")}
    return _load(database, path, TableFile("read_json", options, header, columns))


def _csv(database: Database, path: Path, local: Path, columns: Columns, found: Header) -> TableFile:
    header, delimiter = found.names, found.delimiter
    if found.among_records and not found.is_whole:
        raise InputError(
            f"{path} looks like JSON Lines, but does not start with JSON. Remove every line that "
            "is not a record, such as a comment or a code fence."
        )
    columns.check(path, header)
    with local.open("r+b") as copy:
        copy.write(b"\n" * found.end)  # Whatever a title holds, DuckDB never sees it.
        # DuckDB drops all that follows a quote which is never closed.
        copy.seek(0, os.SEEK_END)
        copy.write(f"\n{delimiter * len(header)}{_END}\n".encode())
    options = {
        "path": str(local),
        "auto_detect": False,
        "header": False,
        "delim": delimiter,
        "quote": '"',
        "escape": '"',
        "columns": {f"column {at}": "VARCHAR" for at in range(len(header) + 1)},
        "null_padding": True,
        "parallel": False,
    }
    usual = TableFile("read_csv", options, header, columns)
    with suppress(duckdb.InvalidInputException, InputError):
        return _load_csv(database, path, usual)
    roomy = usual.but(max_line_size=_whole(local), buffer_size=_whole(local))
    try:
        return _load_csv(database, path, roomy)
    except (duckdb.InvalidInputException, InputError):
        for quoting in _OTHER_QUOTING:
            with suppress(duckdb.InvalidInputException, InputError):
                file = _load_csv(database, path, roomy.but(**quoting))
                if not _looks_torn(database, file):
                    return file
        raise


def _looks_torn(database: Database, file: TableFile) -> bool:
    """Whether `given` shows that quoted cells were taken apart."""
    cells = ", ".join(name for name in USED if name in file.names and name != "run_plan")
    query = f"FROM given WHERE task || arm IS NULL OR contains(concat({cells}), ?) LIMIT 1"
    return bool(database.column(query, '"'))


def _load_csv(database: Database, path: Path, file: TableFile) -> TableFile:
    _load(database, path, file, beyond=_trimmed(len(file.header)))
    found = database.connection.execute(
        "SELECT rowid + 1, beyond FROM given WHERE beyond IS NOT NULL ORDER BY rowid LIMIT 1"
    ).fetchone()
    if not found:
        (last,) = database.column("SELECT count(*) FROM given")
        raise InputError(f"{path} has a quote that is never closed, near row {last}. Close it.")
    if found[1] != _END:
        raise InputError(
            f"{path}, row {found[0]} has more cells than the header. Quote any that hold a comma."
        )
    database.connection.execute(
        "DELETE FROM given WHERE beyond IS NOT NULL; ALTER TABLE given DROP beyond"
    )
    return file


def _load(database: Database, path: Path, file: TableFile, **more: str) -> TableFile:
    file.columns.check(path, file.header)
    cells = {name: file.cell(name) for name in file.names} | more
    selected = ", ".join(f'{cell} AS "{name}"' for name, cell in cells.items())
    database.connection.execute("DROP TABLE IF EXISTS given")
    database.connection.execute(
        f"CREATE TABLE given AS FROM (SELECT {selected} FROM {file.call}) "
        f"WHERE coalesce({', '.join([*REQUIRED, *more])}) IS NOT NULL",
        file.options,
    )
    return file


def _whole(local: Path) -> int:
    """Room for a row that is as long as the file."""
    return min(local.stat().st_size + _USUAL_ROW, _LONGEST_ROW)


def _trimmed(index: int) -> str:
    """SQL for a cell without the spaces around it. `trim` is slow, and few cells need it."""
    cell = f"#{index + 1}::VARCHAR"
    spaced = " OR ".join(f"contains({cell}, '{space}')" for space in _SPACES)
    return f"nullif(if({spaced}, trim({cell}, '{_SPACES}'), {cell}), '')"
