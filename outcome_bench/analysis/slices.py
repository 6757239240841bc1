"""Brings the tasks of each slice from DuckDB to the estimators, a bounded number at a time."""

from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np

from outcome_bench.analysis.between_lives import BetweenLives
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import NO_LIVES, Clusters, Lives

_TASKS_AT_ONCE = 500_000


class SliceKey(NamedTuple):
    arm: str
    control: str
    metric: str
    dimension: str
    """Empty for the whole run."""
    label: str


def each_slice(database: Database, *, has_lives: bool) -> Iterator[tuple[SliceKey, Clusters]]:
    """In the order of their keys. A caller that keeps the clusters keeps a value for each task."""
    rows = database.rows("slices")
    ends = accumulate(row["tasks"] for row in rows)
    for _, batch in groupby(zip(rows, ends, strict=True), lambda it: it[1] // _TASKS_AT_ONCE):
        yield from _fetched(database, [row for row, _ in batch], has_lives)
    database.connection.execute("DROP TABLE sliced; DROP TABLE slices")


def _fetched(
    database: Database, rows: list[dict[str, Any]], has_lives: bool
) -> Iterator[tuple[SliceKey, Clusters]]:
    span = {"first": rows[0]["slice"], "last": rows[-1]["slice"]}
    columns = database.columns("sliced", **span)
    lived = database.columns("lived", **span) if has_lives else None
    start = 0
    for row in rows:
        own = {name: values[start : start + row["tasks"]] for name, values in columns.items()}
        start += row["tasks"]
        if own["clusters"].max() > 10 * row["tasks"]:  # Or each would count through all clusters.
            own["clusters"] = np.unique(own["clusters"], return_inverse=True)[1]
        clusters = Clusters.of_tasks(
            **own, lives=_lives(lived, row["slice"]) if lived else NO_LIVES
        )
        yield SliceKey(*(row[name] for name in SliceKey._fields)), clusters


def _lives(lived: dict[str, Any], number: int) -> Lives:
    start, end = np.searchsorted(lived["slice"], [number, number + 1])
    middle = start + np.searchsorted(lived["side"][start:end], 1)
    arm, control = (
        BetweenLives.of_trials(*(lived[n][side] for n in ("stretches", "tasks", "lives", "values")))
        for side in (slice(start, middle), slice(middle, end))
    )
    return arm, control
