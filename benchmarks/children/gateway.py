"""Serves so many trials' gateways until its input ends, under a cap that is kept on disk."""

import json
import os
import socket
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from outcome_bench.gateway.server import serving
from outcome_bench.models.meter import Meter
from outcome_bench.models.providers import open_model
from outcome_bench.records.design import Limits, ModelSpec
from outcome_bench.runner.budget import Budget
from outcome_bench.store.run_dir import RunDir

run, name, address, trials = sys.argv[1:]
os.environ["DUMMY_KEY"] = "sk-of-the-benchmark"
spec = ModelSpec(name=name, base_url=address, api_key_env="DUMMY_KEY")
limits = Limits(turns=10**6, tokens=10**12)
with ExitStack() as stack:
    model, _ = stack.enter_context(open_model(spec))
    budget = stack.enter_context(closing(Budget(RunDir(Path(run)), 10**9, None)))
    doors, began = [], time.perf_counter()
    for _trial in range(int(trials)):
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind("")  # The system picks a name.
        listener.listen()
        meter = Meter(model, spec, limits, threading.Event(), budget, "benchmark")
        gateway = stack.enter_context(serving(listener, meter, stop_status=402, on_end=sys.exit))
        doors.append((listener.getsockname().decode(), gateway.token))
    print(json.dumps({"doors": doors, "seconds": (time.perf_counter() - began) / len(doors)}))
    sys.stdout.flush()
    sys.stdin.read()
