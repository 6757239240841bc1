"""Tasks that change code: scoring a patch, and mining a second time."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import CHILDREN, OURS, Bench, Row

_TASKS = 2


def changes(bench: Bench) -> Iterator[Row]:
    root, commit = bench.corpus("click")
    wanted = ("--repo", root, "--rev", commit, "--limit", _TASKS, "--out", "tasks.jsonl")
    mine = (*OURS, "mine", "--suite", "changes", *wanted)
    first = bench.run(*mine, registries=True)
    verdicts = _verdicts(bench)
    again = bench.run(*mine)
    redone = len(_verdicts(bench) - verdicts)
    yield Row(
        f"mining {_TASKS} changes again",
        again.seconds,
        "the first time",
        first.seconds,
        "no commit is validated again",
        not redone,
    )
    score = (sys.executable, CHILDREN / "scoring.py", root, "tasks.jsonl")
    ours, by_hand = bench.in_turns(
        lambda: bench.self_timed(*score, "ours"), lambda: bench.self_timed(*score, "by hand")
    )
    yield Row(
        "scoring a patch on click",
        ours.seconds,
        "its tests by hand, as often, in a new container",
        by_hand.seconds,
        "at most 1.2x",
        ours.seconds <= 1.2 * by_hand.seconds,
    )


def _verdicts(bench: Bench) -> set[tuple[Path, int]]:
    files = (bench.folder / "cache/outcome-bench/validations").glob("*.json")
    return {(file, file.stat().st_mtime_ns) for file in files}
