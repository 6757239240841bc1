"""Has DuckDB read the columns that we use from a CSV, JSON or Parquet file, as text."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.unpacking import PARQUET, mend_json, start_of, unpack
from outcome_bench.errors import InputError

REQUIRED = ("task", "arm", "correct")
USED = (*REQUIRED, "repeat", "cluster", "turns", "tokens", "family", "corpus", "apart")
MEASURED = ("cost", "seconds")
"""Taken only if they can be read, since a table is of use without them."""
_TITLE_ROWS = 50
_SPACES = " \t\u00a0"
# In bytes. DuckDB sizes its buffers by the longest row that it must expect.
_USUAL_ROW, _LONGEST_ROW = 2 << 20, 1 << 30
_END = "the end of the table"
_OTHER_QUOTING = ({"escape": "\\"}, {"quote": "", "escape": ""})


@dataclass(frozen=True)
class TableFile:
    """A call of one of DuckDB's readers, and the names of the columns that it gives."""

    reader: str
    options: Mapping[str, object]
    header: Sequence[str]

    @property
    def decimal_point(self) -> bool:
        """Whether a dot is surely the decimal mark."""
        return self.options.get("delim", ",") == ","

    @property
    def names(self) -> list[str]:
        return list(map(_plain, self.header))

    @property
    def call(self) -> str:
        named = "".join(f", {name} = ${name}" for name in self.options if name != "path")
        return f"{self.reader}($path{named})"

    def cell(self, name: str) -> str:
        return _trimmed(self.names.index(name))

    def but(self, **options: object) -> "TableFile":
        return replace(self, options={**self.options, **options})

    def rows_of(self, database: Database, task: str) -> list[dict[str, Any]]:
        """The first rows of one task, with the start of each cell in every column."""
        cells = ", ".join(f"left(#{at}::VARCHAR, 80)" for at in range(1, len(self.header) + 1))
        rows = database.connection.execute(
            f"SELECT {cells} FROM {self.call} WHERE {self.cell('task')} = $task LIMIT 500",
            {**self.options, "task": task},
        ).fetchall()
        return [dict(zip(self.names, row, strict=True)) for row in rows]


def read_table(database: Database, path: Path) -> TableFile:
    """Make the table `given`, with those of the columns that we use which the file has."""
    local = database.folder / "table"  # DuckDB would take * or [ in a user's path for a pattern.
    try:
        unpack(path, local)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    start = start_of(local)
    is_json = start.lstrip().startswith((b"{", b"["))
    read = _parquet if start.startswith(PARQUET) else _json if is_json else _csv
    try:
        return read(database, path, local)
    except duckdb.Error as error:
        said = re.split(r"\n\n|\nPossible", str(error))[0].replace(str(local), path.name)
        reason = " ".join(re.sub(r"(?s)Original Line:.*\n", "", said).split())
        raise InputError(f"Cannot read {path}: {reason[:300]}") from None


def _parquet(database: Database, path: Path, local: Path) -> TableFile:
    header = database.column("DESCRIBE FROM read_parquet(?)", str(local))
    return _load(database, path, TableFile("read_parquet", {"path": str(local)}, header))


def _json(database: Database, path: Path, local: Path) -> TableFile:
    with suppress(duckdb.InvalidInputException):
        return _json_within(database, path, local, _USUAL_ROW)
    mend_json(local)
    return _json_within(database, path, local, _whole(local))


def _json_within(database: Database, path: Path, local: Path, longest: int) -> TableFile:
    """Any row may bring a new key. Asking for keys is much faster than having types guessed."""
    options = {"path": str(local), "format": "auto", "maximum_object_size": longest}
    objects = TableFile("read_json_objects", options, ())
    found = database.connection.execute(
        f"SELECT DISTINCT unnest(json_keys(json)) FROM {objects.call} ORDER BY 1", options
    ).fetchall()
    used = [key for (key,) in found if _plain(key) in USED + MEASURED]
    # The others serve only to explain duplicates, so those that DuckDB might refuse are left out.
    others = {key.lower(): key for (key,) in found[:200] if re.fullmatch(r"\w[\w .-]*", key)}
    header = list(dict.fromkeys([*used, *others.values()]))
    options |= {"records": "true", "columns": dict.fromkeys(header, "VARCHAR")}
    return _load(database, path, TableFile("read_json", options, header))


def _csv(database: Database, path: Path, local: Path) -> TableFile:
    skip, delimiter, header = _csv_header(path, local)
    with local.open("a") as copy:  # DuckDB drops all that follows a quote which is never closed.
        copy.write(f"\n{delimiter * len(header)}{_END}\n")
    options = {
        "path": str(local),
        "auto_detect": False,
        "header": False,
        "skip": skip,
        "delim": delimiter,
        "quote": '"',
        "escape": '"',
        "columns": {f"column {at}": "VARCHAR" for at in range(len(header) + 1)},
        "null_padding": True,
        "parallel": False,
    }
    usual = TableFile("read_csv", options, header)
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
    cells = ", ".join(name for name in USED if name in file.names)
    return bool(
        database.column(
            f"FROM given WHERE task || arm IS NULL OR contains(concat({cells}), ?) LIMIT 1", '"'
        )
    )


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


def _csv_header(path: Path, local: Path) -> tuple[int, str, list[str]]:
    """The header is the first row that, split by some delimiter, names the required columns.

    DuckDB's sniffer goes by the shape of the rows alone, and takes a padded title for the header.
    """
    with local.open(encoding="utf-8") as file:
        lines = file.read(_USUAL_ROW).replace("\0", "").split("\n")

    def rows() -> Iterator[tuple[int, str, list[str]]]:
        for delimiter in ",;\t|":
            reader = csv.reader(lines, delimiter=delimiter)
            with suppress(csv.Error):  # A huge cell, which comes after any header.
                for skip, row in zip(range(1, _TITLE_ROWS + 1), reader, strict=False):
                    yield skip, delimiter, row

    best = max(
        rows(),
        key=lambda row: (len(set(map(_plain, row[2])) & set(REQUIRED)), -row[0]),
        default=(0, ",", []),
    )
    if set(REQUIRED) - set(map(_plain, best[2])) and any(x.startswith('{"') for x in lines):
        raise InputError(
            f"{path} looks like JSON Lines, but does not start with JSON. Remove every line that "
            "is not a record, such as a comment or a code fence."
        )
    return best


def _load(database: Database, path: Path, file: TableFile, **more: str) -> TableFile:
    _check_header(path, file.header)
    wanted = (name for name in USED + MEASURED if file.names.count(name) == 1)
    cells = {name: file.cell(name) for name in wanted} | more
    selected = ", ".join(f'{cell} AS "{name}"' for name, cell in cells.items())
    database.connection.execute("DROP TABLE IF EXISTS given")
    database.connection.execute(
        f"CREATE TABLE given AS FROM (SELECT {selected} FROM {file.call}) "
        f"WHERE coalesce({', '.join([*REQUIRED, *more])}) IS NOT NULL",
        file.options,
    )
    return file


def _check_header(path: Path, header: Sequence[str]) -> None:
    names = list(map(_plain, header))
    if missing := [name for name in REQUIRED if name not in names]:
        raise InputError(
            f"{path} has no column {' or '.join(missing)}. It needs {', '.join(REQUIRED)}."
        )
    if twice := [name for name in USED if names.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}. Keep one.")


def _whole(local: Path) -> int:
    """Room for a row that is as long as the file."""
    return min(local.stat().st_size + _USUAL_ROW, _LONGEST_ROW)


def _plain(header: str) -> str:
    return header.strip().strip("\"'").strip().lower()


def _trimmed(index: int) -> str:
    """SQL for a cell without the spaces around it. `trim` is slow, and few cells need it."""
    cell = f"#{index + 1}::VARCHAR"
    spaced = " OR ".join(f"contains({cell}, '{space}')" for space in _SPACES)
    return f"nullif(if({spaced}, trim({cell}, '{_SPACES}'), {cell}), '')"
