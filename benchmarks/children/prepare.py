"""Opens one trial's workspace and built-in memory many times, and prints the cost of once."""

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

TIMES = 200


def moved() -> int:
    counters = psutil.Process().io_counters()
    return int(counters.read_chars + counters.write_chars)


options = Options(corpus=(sys.argv[1],), families=("introduced",), limit=1, sandbox="host")
with resolved(options) as experiment, scratch("benchmark") as folder, ExitStack() as stack:
    group = prepare(experiment, Chosen(experiment), RunDir(folder), "benchmark").groups[0]
    trial = next(trial for trial in group.trials if trial.snapshot)
    trial = trial.replace(briefing="")  # A search is the memory's own work, not preparation.
    sandbox = stack.enter_context(sandboxes(experiment.design, 1))
    assert trial.sandbox
    before, started = moved(), time.perf_counter()
    for _ in range(TIMES):
        with sandbox.open(trial.sandbox), attached(trial):
            pass
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds / TIMES, "bytes": (moved() - before) / TIMES}))
