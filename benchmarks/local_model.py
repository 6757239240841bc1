"""The default model beside one busy process, and with the machine to itself."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from benchmarks.measure import Bench, Row
from outcome_bench.base.processes import stop, tethered
from outcome_bench.models import llama, weights
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.records.providers import DEFAULT_MODEL

_CALL = {
    "prompt": " ".join(f"Line {n} of the file is short." for n in range(20)),
    "max_tokens": 48,
    "ignore_eos": True,
    "cache_prompt": False,
}
_SPEEDS = {"reads": "prompt_per_second", "writes": "predicted_per_second"}


def beside_a_busy_process(bench: Bench) -> Iterator[Row]:
    name = DEFAULT_MODEL.partition("/")[2]
    idle, shared = [], []
    with llama.serve(weights.gguf_path(name), name) as server:
        for _ in range(bench.rounds):
            idle.append(_timings(server))
            with _busy():
                shared.append(_timings(server))
    for work, speed in _SPEEDS.items():
        ours, alone = (statistics.median(each[speed] for each in runs) for runs in (shared, idle))
        yield Row(
            f"{name} {work} beside one busy process",
            ours,
            "idle",
            alone,
            "at least a third",
            ours >= alone / 3,
            unit="tokens/s",
        )


def _timings(server: Endpoint) -> dict[str, float]:
    """By the server's own clock."""
    response = httpx2.post(
        f"{server.base_url}/completions",
        json=_CALL,
        headers={"authorization": f"Bearer {server.api_key}"},
        trust_env=False,
        timeout=None,
    )
    return dict(response.raise_for_status().json()["timings"])


@contextmanager
def _busy() -> Iterator[None]:
    process = subprocess.Popen(tethered([sys.executable, "-c", "while True: pass"]))
    try:
        yield
    finally:
        stop(process)
