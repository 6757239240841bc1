"""`python -m benchmarks [NAME ...] [--corpus NAME=PATH ...]`. Run it on an idle machine."""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import (
    agents,
    changes,
    coder,
    gateway,
    jobs,
    lives,
    local_model,
    mining,
    preparing,
    reporting,
    scale,
    startup,
    trials,
)
from benchmarks.measure import Bench, Row, Unavailable
from outcome_bench.errors import BenchError

BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "mine": mining.mine,
    "container": trials.container,
    "host": trials.host,
    "jobs": jobs.many_jobs,
    "gateway": gateway.gateway,
    **{name: partial(agents.beside_by_hand, name) for name in agents.MODELS},
    "programs": agents.many_at_once,
    "changes": changes.changes,
    "coder": coder.coder,
    "life": lives.scripted,
    "lives": lives.lives,
    "model": local_model.beside_a_busy_process,
    "prepare": preparing.prepare,
    "report": reporting.report,
    "help": startup.help_text,
    "scale": scale.ten_times,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument(
        "--corpus", action="append", default=[], metavar="NAME=PATH", help="an existing clone"
    )
    parser.add_argument("--rounds", type=int, default=3, help="the median of so many is reported")
    given = parser.parse_args()
    if unknown := set(given.names) - BENCHMARKS.keys():
        parser.error(f"no benchmark {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    clones = {entry.partition("=")[0]: entry for entry in given.corpus}
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    unmeasured = 0
    for name in given.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="outcome-bench-") as folder:
            try:
                for row in BENCHMARKS[name](Bench(Path(folder), clones, max(1, given.rounds))):
                    print(row, flush=True)
            except (Unavailable, BenchError) as error:
                print(f"{name}: not measured: {error}", flush=True)
                unmeasured += 1
    return 1 if unmeasured else 0  # A missed target is a finding, not a failure.


sys.exit(main())
