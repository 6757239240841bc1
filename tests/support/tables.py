"""A small table of trials, such as another harness writes."""

import functools
from pathlib import Path

from outcome_bench import api

HEADER = ["task", "arm", "repeat", "correct", "turns", "tokens"]
ROWS = [
    [
        f"té{task}",
        arm,
        repeat,
        int((task + repeat + len(arm)) % 3 > 0),
        2.5 + task % 3,
        1200 * len(arm) + task**3,
    ]
    for task in range(8)
    for arm in ("recall", "none")
    for repeat in range(2)
]


def csv(rows=ROWS, header=HEADER, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in [header, *rows])


def report(content, name="trials.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return api.report(name, **options)


@functools.cache
def plain_report():
    """What every other way to save the same table must give."""
    return report(csv())


def with_column(name, change):
    at = HEADER.index(name)
    return [[*row[:at], change(row[at]), *row[at + 1 :]] for row in ROWS]
