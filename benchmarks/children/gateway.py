"""Serves so many trials' gateways until its input ends, under a cap that is kept on disk.

Each has a container in which caller.py runs. A line of input is an order for the first so many callers.
"""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from outcome_bench.agents.external.launch import GATEWAY_PORT
from outcome_bench.agents.external.program import read_program
from outcome_bench.base.listening import next_caller
from outcome_bench.gateway.server import serving
from outcome_bench.models.meter import Meter
from outcome_bench.models.providers import open_model
from outcome_bench.records.design import Limits, ModelSpec
from outcome_bench.runner.budget import Budget
from outcome_bench.sandbox.docker import docker_sandboxes
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.store.run_dir import RunDir

ORDERS_PORT, SECONDS = GATEWAY_PORT + 1, 3600
START = f'exec python3 /repo/caller.py {GATEWAY_PORT} "$1" /repo <>/dev/tcp/127.0.0.1/{ORDERS_PORT} >&0 2>&0'

run, name, address, trials, agent, folder = sys.argv[1:]
os.environ["DUMMY_KEY"] = "sk-of-the-benchmark"
spec = ModelSpec(name=name, base_url=address, api_key_env="DUMMY_KEY")
limits = Limits(turns=10**6, tokens=10**12)
place = SandboxSpec(
    workspace=Path(folder),
    layers=read_program(Path(agent)).layers,
    sockets=(GATEWAY_PORT, ORDERS_PORT),
)
with ExitStack() as stack:
    model, _ = stack.enter_context(open_model(spec))
    budget = stack.enter_context(closing(Budget(RunDir(Path(run)), 10**9, None)))
    boxes = stack.enter_context(docker_sandboxes(int(trials), SECONDS))
    pool, callers = stack.enter_context(ThreadPoolExecutor(int(trials))), []
    for _trial in range(int(trials)):
        box = stack.enter_context(boxes.open(place))
        meter = Meter(model, spec, limits, threading.Event(), budget, "benchmark")
        gateway = stack.enter_context(
            serving(box.listener(GATEWAY_PORT), meter, stop_status=402, on_end=box.interrupt)
        )
        pool.submit(box.run, ["bash", "-c", START, "bash", gateway.token], {}, SECONDS, 1000)
        orders = next_caller(box.listener(ORDERS_PORT), 60)
        assert orders
        callers.append(stack.enter_context(stack.enter_context(orders).makefile("rw")))
    for line in sys.stdin:
        *order, count = json.loads(line)
        for caller in callers[:count]:
            print(json.dumps(order), file=caller, flush=True)
        print("\t".join(caller.readline().strip() for caller in callers[:count]), flush=True)
