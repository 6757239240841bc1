"""Opens one trial's container and built-in memory many times, and prints the cost of once."""

import json
import sys
import time
from contextlib import ExitStack

import psutil

from outcome_bench.base.files import scratch
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.prepare import prepare
from outcome_bench.experiment.resolve import resolved
from outcome_bench.runner.services import sandboxes
from outcome_bench.runner.trial import attached
from outcome_bench.store.run_dir import RunDir

TIMES = 20


def moved() -> int:
    """All that goes to the engine is first read here."""
    counters = psutil.Process().io_counters()
    return int(counters.read_chars + counters.write_chars)


options = Options(corpus=(sys.argv[1],), families=("introduced",), limit=1, sandbox="docker")
with resolved(options) as experiment, scratch("benchmark") as folder, ExitStack() as stack:
    group = prepare(experiment, Chosen(experiment), RunDir(folder), "benchmark").groups[0]
    trial = next(trial for trial in group.trials if trial.snapshot)
    trial = trial.replace(briefing="")  # A search is the memory's own work, not preparation.
    sandbox = stack.enter_context(sandboxes(experiment.design, 1))

    def cost(times: int) -> dict[str, float]:
        assert trial.sandbox
        before, started = moved(), time.perf_counter()
        for _ in range(times):
            with sandbox.open(trial.sandbox), attached(trial):
                pass
        seconds = time.perf_counter() - started
        return {"seconds": seconds / times, "bytes": (moved() - before) / times}

    print(json.dumps({"first": cost(1), "later": cost(TIMES)}))
