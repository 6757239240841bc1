"""Loads another harness's table of trials, as people and spreadsheets save one."""

import codecs
import csv
import re
from collections.abc import Callable
from pathlib import Path

import duckdb

from outcome_bench.analysis.cells import loosely, number, ordinal, truth
from outcome_bench.analysis.database import Database
from outcome_bench.errors import InputError

REQUIRED = ("task", "arm", "correct")
OPTIONAL = ("repeat", "cluster", "turns", "tokens", "family", "corpus", "apart")
MAX_BYTES = 8 << 30
_TITLE_ROWS = 50
_SPACES = " \t\u00a0"
_SPILL = "cell after the last column"


def load_table(database: Database, path: Path) -> None:
    """Make the table `attempts`. Only the cells that are not in the plain form reach Python."""
    if not path.is_file():
        raise InputError(f"Found no {path}. Give a run directory, or a CSV, JSONL or Parquet file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES >> 30} GB. Keep only its needed columns."
        )
    database.load_journal(None)
    try:
        decimal_point = _read(database, path)
    except duckdb.Error as error:
        reason = " ".join(
            str(error).split("\n\n")[0].replace(str(database.folder / "table"), path.name).split()
        )
        raise InputError(f"Cannot read {path}: {reason[:300]}") from None
    for row in database.column(f'SELECT rowid + 1 FROM given WHERE "{_SPILL}" IS NOT NULL LIMIT 1'):
        raise InputError(
            f"{path}, row {row} has more cells than the header. Quote any that hold a comma."
        )
    for column in ("task", "arm"):
        for row in database.column(f"SELECT rowid + 1 FROM given WHERE {column} IS NULL LIMIT 1"):
            raise InputError(
                f"{path}, row {row}: {column} is empty. Fill it in, or remove the row."
            )
    spellings: dict[str, str] = {}
    for arm in database.column("SELECT arm FROM given GROUP BY arm ORDER BY min(rowid)"):
        if (other := spellings.setdefault(loosely(arm), arm)) != arm:
            raise InputError(
                f"{path} has the arms {other!a} and {arm!a}. Spell one arm in one way."
            )
    # Repeats may be labels. Among numbers, though, a stray one would silently lose its pair.
    if database.column("SELECT 1 FROM given WHERE regexp_full_match(repeat, '[0-9]+') LIMIT 1"):
        _rewrite(database, path, "repeat", "0|[1-9][0-9]*", ordinal)
    for column in ("correct", "apart"):
        _rewrite(database, path, column, "0|1|true|false", truth)
    for column in ("turns", "tokens"):
        _rewrite(database, path, column, r"[0-9]{1,15}", lambda cell: number(cell, decimal_point))
    database.connection.execute(
        """INSERT INTO attempts BY NAME
        SELECT task, arm, coalesce(repeat, '0') AS repeat, coalesce(cluster, 'task ' || task) AS cluster,
            correct::BOOLEAN AS correct, turns::DOUBLE AS turns, tokens::DOUBLE AS tokens,
            family, corpus, apart::BOOLEAN AS apart
        FROM given; DROP TABLE given"""
    )


def _read(database: Database, path: Path) -> bool:
    """Make the table `given`, all of it text. Returns whether a dot is surely the decimal mark."""
    with path.open("rb") as file:
        start = file.read(65_536)
    local = database.folder / "table"  # DuckDB would take * or [ in a user's path for a pattern.
    options: dict[str, object] = {"path": str(local)}
    if start.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a spreadsheet or an archive. Save it as CSV.")
    if start.startswith(b"PAR1"):
        local.symlink_to(path.absolute())
        source = "read_parquet($path)"
    elif _as_utf8(path, start, local).lstrip().startswith(("{", "[")):
        options["columns"] = _json_columns(database, path, local)
        source = "read_json($path, format = 'auto', records = true, columns = $columns)"
    else:
        options |= _csv_layout(path, local)
        source = (
            "read_csv($path, auto_detect = false, header = false, delim = $delim, skip = $skip, "
            "columns = $columns, quote = '\"', escape = '\"', null_padding = true, parallel = false)"
        )
    names = [
        row[0] for row in database.connection.execute(f"DESCRIBE FROM {source}", options).fetchall()
    ]
    found = _positions(path, [name.partition("\x1f")[0] for name in names])
    cells = ", ".join(
        f'{_trimmed(found[name]) if name in found else "NULL::VARCHAR"} AS "{name}"'
        for name in (*REQUIRED, *OPTIONAL, _SPILL)
    )
    database.connection.execute(
        f"CREATE TABLE given AS FROM (SELECT {cells} FROM {source}) "
        "WHERE coalesce(task, arm, correct) IS NOT NULL",
        options,
    )
    return options.get("delim", ",") == ","


def _trimmed(index: int) -> str:
    """SQL for a cell without the spaces around it. `trim` is slow, and few cells need it."""
    cell = f"#{index + 1}::VARCHAR"
    spaced = " OR ".join(f"contains({cell}, '{space}')" for space in _SPACES)
    return f"nullif(if({spaced}, trim({cell}, '{_SPACES}'), {cell}), '')"


def _as_utf8(path: Path, start: bytes, target: Path) -> str:
    """Copy `path` as UTF-8 with plain line ends, and return its beginning."""
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            with (
                path.open(encoding=encoding) as source,
                target.open("w", encoding="utf-8", newline="") as copy,
            ):
                copy.write(beginning := source.read(1 << 20))
                while chunk := source.read(1 << 20):
                    copy.write(chunk)
            return beginning
        except UnicodeError:
            continue
    raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")


def _json_columns(database: Database, path: Path, local: Path) -> dict[str, str]:
    """Any row may bring a new key. Asking for keys is much faster than having types guessed."""
    names = database.column(
        "SELECT DISTINCT unnest(json_keys(json)) FROM read_json_objects(?, format = 'auto')",
        str(local),
    )
    _positions(path, names)
    return {name: "VARCHAR" for name in names if _plain(name) in REQUIRED + OPTIONAL}


def _csv_layout(path: Path, local: Path) -> dict[str, object]:
    """The header is the first row that, split by some delimiter, names the required columns."""
    with local.open(encoding="utf-8") as file:
        lines = [file.readline(100_000).replace("\0", "") for _ in range(_TITLE_ROWS)]
    rows = [
        (skip, d, next(csv.reader([line], delimiter=d), []))
        for skip, line in enumerate(lines, 1)
        for d in ",;\t|"
    ]
    skip, delimiter, header = max(
        rows, key=lambda row: len(set(map(_plain, row[2])) & set(REQUIRED))
    )
    if not set(REQUIRED) <= set(map(_plain, header)) and any(x.startswith('{"') for x in lines):
        raise InputError(
            f"{path} looks like JSON Lines, but does not start with JSON. Remove every line that "
            "is not a record, such as a comment or a code fence."
        )
    _positions(path, header)
    columns = {f"{name}\x1f{index}": "VARCHAR" for index, name in enumerate(header)}
    return {"delim": delimiter, "skip": skip, "columns": columns | {_SPILL: "VARCHAR"}}


def _plain(header: str) -> str:
    return re.sub(r"""^[\s"']+|[\s"']+$""", "", header).lower()


def _positions(path: Path, header: list[str]) -> dict[str, int]:
    names = list(map(_plain, header))
    if missing := [name for name in REQUIRED if name not in names]:
        raise InputError(
            f"{path} has no column {' or '.join(missing)}. It needs {', '.join(REQUIRED)}."
        )
    if twice := [name for name in REQUIRED + OPTIONAL if names.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}. Keep one.")
    return {name: index for index, name in enumerate(names)}


def _rewrite(
    database: Database, path: Path, column: str, plain: str, read: Callable[[str], object]
) -> None:
    odd = database.connection.execute(
        f"SELECT {column}, min(rowid) + 1 AS first FROM given "
        f"WHERE NOT regexp_full_match({column}, ?) GROUP BY ALL ORDER BY first",
        [plain],
    ).fetchall()
    meanings = []
    for cell, row in odd:
        try:
            meanings.append(None if (value := read(cell)) is None else str(value))
        except ValueError as error:
            raise InputError(f"{path}, row {row}: {column} is {cell!r}, {error}.") from None
    if odd:
        database.connection.execute(
            f"UPDATE given SET {column} = meaning "
            f"FROM (SELECT unnest(?) AS cell, unnest(?::VARCHAR[]) AS meaning) WHERE {column} = cell",
            [[cell for cell, _ in odd], meanings],
        )
