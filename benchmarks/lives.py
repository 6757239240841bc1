"""A life of a thousand steps: the harness's own time for a step, and the disk that it takes."""

import json
import sys
from collections.abc import Iterator

from benchmarks.measure import CHILDREN, Bench, Row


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
