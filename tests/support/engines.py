"""What a process has on the Docker engine, which other tests use at the same time."""

import os
import socket

from outcome_bench.sandbox.inside import KEEPER

SHARED = os.environ.get("OUTCOME_BENCH_TEST_SHARED")
"""If set, the only folder of ours that the engine sees. `.ci/run` starts such an engine."""


def _of(pid):
    return {"label": f"outcome-bench.owner={socket.gethostname()} {pid or os.getpid()}"}


def running(engine, pid=None):
    return {found["Id"] for found in engine.api.containers(filters=_of(pid))}


def containers(engine, pid=None):
    return {found["Id"] for found in engine.api.containers(all=True, filters=_of(pid))}


def volumes(engine, pid=None):
    return {found["Name"] for found in engine.api.volumes(_of(pid))["Volumes"] or ()}


def signal_channel(engine, container, name):
    script = f"kill -{name} $(grep -lx channel /proc/*/comm | cut -d/ -f3)"
    engine.api.exec_start(engine.api.exec_create(container, ["sh", "-c", script], user=KEEPER))
