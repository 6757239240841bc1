"""Lives under a script: a usual one from start to report, and one of a thousand steps."""

import json
import shutil
import sys
from collections.abc import Iterator

from benchmarks.measure import CHILDREN, OURS, Bench, Measured, Row

_SECONDS = 30


def scripted(bench: Bench) -> Iterator[Row]:
    """With the default sandbox and jobs. Only the first run mines, and makes the checkouts."""
    root, commit = bench.corpus("click")
    life = ("--memory-from", "experience", "--limit", 27, "--model", "script/reader")

    def anew() -> Measured:
        shutil.rmtree(bench.folder / "run", ignore_errors=True)
        where = ("--repo", root, "--rev", commit, "--out", "run")
        return bench.run(*OURS, "run", *where, *life, registries=True)

    first = anew()
    (again,) = bench.in_turns(anew)
    trials = len((bench.folder / "run/trials.jsonl").read_bytes().splitlines())
    yield Row(
        f"a scripted life of {trials} question trials",
        again.seconds,
        "with an empty cache",
        first.seconds,
        f"at most {_SECONDS} s",
        again.seconds <= _SECONDS,
    )


def lives(bench: Bench) -> Iterator[Row]:
    root, _ = bench.corpus("cobra")
    found = json.loads(bench.run(sys.executable, CHILDREN / "life.py", root).output)
    early, late = (1000 * found[name] for name in ("early", "late"))
    yield Row(
        "the harness's time for step 1,000 of a life",
        late,
        "for step 10",
        early,
        "at most 1.25x",
        late <= 1.25 * early,
        "ms",
    )
    peak, final = (found[name] / 1e6 for name in ("peak", "final"))
    yield Row(
        "its disk at the most",
        peak,
        "its final store",
        final,
        "at most 3x",
        peak <= 3 * final,
        "MB",
    )
