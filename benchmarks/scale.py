"""Mining, ingestion and reporting at ten times the size. Each is its own floor."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from benchmarks import generated
from benchmarks.measure import OURS, Bench, Measured, Row
from benchmarks.reporting import large_run
from outcome_bench.store.run_dir import RunDir

_COMMITS, _ROWS = 10_000, 100_000


def ten_times(bench: Bench) -> Iterator[Row]:
    bench = replace(bench, rounds=1)
    small, large = (_measured(bench, times) for times in (1, 10))
    for (tenth, usual), (work, ours) in zip(small.items(), large.items(), strict=True):
        yield Row(
            work,
            ours.seconds,
            tenth,
            usual.seconds,
            "at most 10x in both",
            ours.seconds <= 10 * usual.seconds and ours.megabytes <= 10 * usual.megabytes,
            note=f"{ours.megabytes:.0f} MB against {usual.megabytes:.0f} MB",
        )


def _measured(bench: Bench, times: int) -> dict[str, Measured]:
    commits, rows = times * _COMMITS, times * _ROWS
    where = ("--repo", generated.history(bench.folder / f"{commits}.git", commits))
    mined = bench.run(*OURS, "mine", *where, "--tasks", "standard", "--out", "tasks.jsonl")

    shutil.rmtree(bench.folder / "run", ignore_errors=True)
    free = ("--model", "script/guess", "--sandbox", "host", "--history", "none", "--limit", 2)
    ran = bench.run(*OURS, "run", *where, *free, "--out", "run")
    (ingestion,) = RunDir(bench.folder / "run").ingestions()
    assert ingestion.stored == commits

    return {
        f"mining {commits:,} commits": mined,
        f"ingesting {commits:,} commits": ran._replace(seconds=ingestion.seconds),
        f"reporting {rows:,} trials": bench.run(*OURS, "report", large_run(bench, rows), "--json"),
    }
