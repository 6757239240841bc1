"""Turns the text of each cell into its value, or says what is wrong with it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.tables.columns import MEASURED, USED
from outcome_bench.analysis.tables.files import TableFile
from outcome_bench.errors import InputError

_DOLLARS = r"\s*(US\$|\$|USD)\s*"
_TRUTHS = ("correct", "apart", "has_life", "intake_incomplete", "partly_counted", "cost_is_bound")
# The unit that a cell may have, what the column holds, and what others call it.
_MEASURES = {
    "cost": (_DOLLARS, "a trial's cost in US dollars", r"cost|usd"),
    "cold_cost": (_DOLLARS, "a trial's cost without another's cache", r"^cold_cost$"),
    "intake_cost": (_DOLLARS, "what a memory spent in US dollars", r"^intake_cost$"),
    "seconds": (r"\s*(s|secs?|seconds?)$", "a trial's seconds", r"seconds|duration|elapsed|time$"),
}


def typed_columns(database: Database, path: Path, file: TableFile) -> Iterator[tuple[str, str]]:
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
        elif name in _TRUTHS:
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
        elif name == "conventions_kept":
            value = f"amount({name}, true)"
            bad = f"if({value} BETWEEN 0 AND 1, false, NOT is_blank({name}))"
            refuse(name, bad, "but must be a share from 0 to 1, such as 0.75")
            value = f"nullif({value}, 'nan'::DOUBLE)"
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


def cost_and_time(database: Database, file: TableFile) -> tuple[dict[str, str], list[str]]:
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
    if cold := values.pop("cold_cost", None):  # As in a journal, it is there where it differs.
        values["cost"] = f"coalesce({cold}, {values.get('cost', 'NULL')})"
    return values, notes
