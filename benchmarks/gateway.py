"""Calls of 100 KB from a container, through its channel and gateway to a provider on loopback.

Beside them, the same program makes the same calls from this machine, straight to the provider.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.agents import SMALL_AGENT, installed
from benchmarks.measure import CHILDREN, OURS, Bench, Row, Unavailable
from benchmarks.trials import small_run
from outcome_bench.base.processes import scrubbed
from outcome_bench.gateway.dialects.messages import Messages
from outcome_bench.gateway.translation import rendered
from outcome_bench.records.chat import Reply
from outcome_bench.records.usage import Usage

_MODEL = "claude-sonnet-4-5"  # It has listed prices, which take time to work out.
_CALLS, _TRIALS, _CALLS_A_TRIAL, _SLOW_SECONDS, _DELTAS = 100, 32, 8, 1, 50
_STREAM_SECONDS, _CALLS_AT_A_GO = 0.02, 10


def _request(streamed: bool) -> dict[str, Any]:
    """The size and shape of a coding agent's: long tools, a long prompt, and ten turns."""
    words = "Some words, of the usual length.\n"
    schema = {"properties": {f"p{n}": {"type": "string", "description": words} for n in range(8)}}
    said: list[Any] = [{"role": "user", "content": "Why?"}]
    for n in range(10):
        call = {"type": "tool_use", "id": f"c{n}", "name": "t0", "input": {"p0": words}}
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": words * 70}
        said += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    tools = [
        {"name": f"t{n}", "description": words * 70, "input_schema": schema} for n in range(20)
    ]
    prompt = {"system": words * 500, "tools": tools, "messages": said}
    return {"model": _MODEL, "max_tokens": 4096, "stream": streamed, **prompt}


_BODIES = {each: json.dumps(_request(each)).encode() for each in (False, True)}
_REPLY = Reply(text="Because.", usage=Usage(input=500, cache_read=25_000, output=200))
_ANSWERS = {e: rendered(_REPLY, Messages(), Messages().request(_request(e))) for e in _BODIES}


class _Provider(ThreadingHTTPServer):
    request_queue_size = 256
    seconds = _STREAM_SECONDS
    """From the first event of a stream to the last."""


class _Handler(BaseHTTPRequestHandler):
    server: _Provider
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        began, answer = time.monotonic(), _ANSWERS["x-streamed" in self.headers]
        pieces = answer.pieces
        if len(pieces) > 1:
            pieces = [*pieces[:2], *pieces[2:3] * _DELTAS, b"".join(pieces[3:])]
        self.send_response(200)
        self.send_header("Content-Type", answer.headers["content-type"])
        self.send_header("Content-Length", str(sum(map(len, pieces))))
        self.end_headers()
        for number, piece in enumerate(pieces):
            due = began + self.server.seconds * number / max(1, len(pieces) - 1)
            time.sleep(max(0, due - time.monotonic()))
            self.wfile.write(piece)

    def log_message(self, format: str, *args: Any) -> None:
        pass


Times = list[tuple[float, float]]
"""Of one caller's calls: the seconds to the first byte of the body, and to the last."""
Callers = Callable[..., list[Times]]


def gateway(bench: Bench) -> Iterator[Row]:
    installed(bench, SMALL_AGENT)  # Its image has Python.
    bench.run(*OURS, *small_run(bench, 4), "--sandbox", "host", "--model", "script/guess")
    run = next(bench.folder.rglob("manifest.json")).parent
    (folder := bench.folder / "caller").mkdir()
    shutil.copy(CHILDREN / "caller.py", folder)
    for streamed, body in _BODIES.items():
        (folder / f"streamed-{streamed}").write_bytes(body)
    with _Provider(("127.0.0.1", 0), _Handler) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        port = provider.server_port
        given = (run, f"anthropic/{_MODEL}", f"http://127.0.0.1:{port}", _TRIALS, SMALL_AGENT)
        with (
            _callers(bench, "gateway.py", *given, folder) as ours,
            _callers(bench, "caller.py", port, "none", folder) as direct,
        ):
            yield from _added(bench, ours, direct)
            provider.seconds = _SLOW_SECONDS
            yield _many(bench, ours)
        provider.shutdown()


def _added(bench: Bench, through: Callers, straight: Callers) -> Iterator[Row]:
    times: dict[bool, tuple[Times, Times]] = {False: ([], []), True: ([], [])}
    for streamed, (ours, direct) in times.items():
        for _ in range(_CALLS * bench.rounds // _CALLS_AT_A_GO):
            ours += through(streamed, _CALLS_AT_A_GO, 1)[0]
            direct += straight(streamed, _CALLS_AT_A_GO)[0]
    for work, streamed, which in (
        ("a call", False, 1),
        ("the first streamed byte", True, 0),
        ("the last streamed byte", True, 1),
    ):
        slow, fast = (1000 * statistics.median(t[which] for t in each) for each in times[streamed])
        target, added = "at most 5 ms more", f"{slow - fast:.1f} ms more"
        yield Row(
            work, slow, "straight to the provider", fast, target, slow - fast <= 5, "ms", added
        )


def _many(bench: Bench, callers: Callers) -> Row:
    def once() -> float:
        began = time.perf_counter()
        callers(True, _CALLS_A_TRIAL, _TRIALS)
        return time.perf_counter() - began

    ours = statistics.median(once() for _ in range(bench.rounds))
    ideal = _CALLS_A_TRIAL * _SLOW_SECONDS
    work, note = f"{_TRIALS} gateways in one process", f"{ideal / ours:.0%} of its speed"
    return Row(work, ours, "the ideal", ideal, "at least 90%", ideal / ours >= 0.9, note=note)


@contextmanager
def _callers(bench: Bench, script: str, *given: object) -> Iterator[Callers]:
    """A process that takes orders to make calls."""
    of_docker = {name: value for name, value in os.environ.items() if name.startswith("DOCKER_")}
    with subprocess.Popen(
        [sys.executable, CHILDREN / script, *map(str, given)],
        env=scrubbed(bench.folder) | of_docker,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as child:

        def order(*what: object) -> list[Times]:
            assert child.stdout
            print(json.dumps(what), file=child.stdin, flush=True)
            answer = child.stdout.readline()
            try:
                return [json.loads(each) for each in answer.split("\t")]
            except ValueError:
                raise Unavailable(f"{script} made no calls. {answer}") from None

        yield order
