"""`report --json` on many trials, beside DuckDB reading and grouping the same file."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import generated
from benchmarks.measure import OURS, Bench, Row
from benchmarks.trials import small_run

ROWS = 1_000_000
_FLOOR = """
import duckdb, sys
duckdb.execute(f'''
    CREATE TABLE means AS SELECT task, arm, avg(correct::INTEGER), avg(turns), avg(tokens)
    FROM '{sys.argv[1]}' GROUP BY ALL''')
"""


def report(bench: Bench) -> Iterator[Row]:
    run = large_run(bench, ROWS)
    inputs = {"a run": (run, run / "trials.jsonl")}
    for kind in ("csv", "jsonl", "parquet"):
        table = generated.table(bench.folder / f"table.{kind}", ROWS)
        inputs[f"a .{kind} table"] = table, table
    for what, (path, file) in inputs.items():
        ours, floor = bench.in_turns(
            partial(bench.run, *OURS, "report", path, "--json"),
            partial(bench.run, sys.executable, "-c", _FLOOR, file),
        )
        assert json.loads(ours.output)["trials"] == ROWS
        yield Row(
            f"report on {what} of a million trials",
            ours.seconds,
            "bare DuckDB",
            floor.seconds,
            "at most 3x, under 1 GB",
            ours.seconds <= 3 * floor.seconds and ours.megabytes < 1000,
            note=f"{ours.megabytes:.0f} MB",
        )


def large_run(bench: Bench, rows: int) -> Path:
    """A real run directory, with a made-up journal in place of its own."""
    bench.run(*OURS, *small_run(bench, 4), "--model", "script/guess", "--sandbox", "host")
    run = (bench.folder / "run").rename(bench.folder / f"run-of-{rows}")
    generated.journal(run / "trials.jsonl", rows)
    return run
