"""Explains two rows of one trial, which mostly differ in a column that we were not told of."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.tables.files import TableFile
from outcome_bench.errors import InputError

_REPEAT_NAMES = re.compile(
    r"(epoch|seed|run|trial|attempt|rep(eat|etition|licate|lica)?|iter(ation)?|round|sample)s?"
    r"[ _.-]?(id|idx|index|no|num|number)?"
)


def check_repeats(database: Database, path: Path, file: TableFile) -> None:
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
