"""`--help`, beside a Python that does nothing."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.measure import OURS, Bench, Row


def help_text(bench: Bench) -> Iterator[Row]:
    ours, floor = replace(bench, rounds=5 * bench.rounds).in_turns(
        lambda: bench.run(*OURS, "--help"), lambda: bench.run(sys.executable, "-c", "pass")
    )
    more = ours.seconds - floor.seconds
    yield Row(
        "--help",
        ours.seconds,
        "python -c pass",
        floor.seconds,
        "under 0.3 s more",
        more < 0.3,
        note=f"{more:.2f} s more",
    )
