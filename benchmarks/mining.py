"""Mining redis, beside one pass of `git log -p`."""

import shutil
from collections.abc import Iterator

from benchmarks.measure import OURS, Bench, Measured, Row

_PASS = "one git log -p pass"


def mine(bench: Bench) -> Iterator[Row]:
    clone, commit = bench.corpus("redis")

    def one_pass() -> Measured:
        return bench.run("git", "-C", clone, "log", "-p", "-U0", "--no-merges", commit, quiet=True)

    def standard(rev: str) -> Measured:
        where = ("--corpus", f"redis={clone}", "--rev", rev)
        return bench.run(*OURS, "mine", *where, "--tasks", "standard", "--out", "tasks.jsonl")

    def cold(rev: str = commit) -> Measured:
        shutil.rmtree(bench.folder / "cache", ignore_errors=True)
        return standard(rev)

    def again() -> Measured:
        cold(f"{commit}~10")
        return standard(commit)

    floor, first, second = bench.in_turns(one_pass, cold, again)
    yield Row(
        "mine standard on redis, cold",
        first.seconds,
        _PASS,
        floor.seconds,
        "at most 2.2x, under 800 MB",
        first.seconds <= 2.2 * floor.seconds and first.megabytes < 800,
        note=f"{first.megabytes:.0f} MB",
    )
    yield Row(
        "the same after ten new commits",
        second.seconds,
        _PASS,
        floor.seconds,
        "at most 0.3x",
        second.seconds <= 0.3 * floor.seconds,
    )
