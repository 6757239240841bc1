"""Calls of 100 KB through the gateway, beside the same calls straight to a provider on loopback."""

import json
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.measure import CHILDREN, OURS, Bench, Row, Unavailable
from benchmarks.trials import small_run
from outcome_bench.base.processes import scrubbed
from outcome_bench.gateway.dialects.messages import Messages
from outcome_bench.gateway.translation import rendered
from outcome_bench.records.chat import Reply
from outcome_bench.records.usage import Usage

_MODEL = "claude-sonnet-4-5"  # It has listed prices, which take time to work out.
_CALLS, _TRIALS, _CALLS_A_TRIAL, _SLOW_SECONDS, _DELTAS = 100, 32, 8, 1, 50
_STREAM_SECONDS = 0.02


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


def gateway(bench: Bench) -> Iterator[Row]:
    bench.run(*OURS, *small_run(bench, 4), "--sandbox", "host", "--model", "script/guess")
    with _Provider(("127.0.0.1", 0), _Handler) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        with _gateways(bench, provider.server_port) as (doors, start):
            with closing(HTTPConnection("127.0.0.1", provider.server_port)) as direct:
                yield from _added(bench, doors[0], (direct, "none"))
            provider.seconds = _SLOW_SECONDS
            yield _many(bench, doors, start)
        provider.shutdown()


Door = tuple[HTTPConnection, str]


def _added(bench: Bench, *doors: Door) -> Iterator[Row]:
    for work, streamed, which in (
        ("a call", False, 1),
        ("the first streamed byte", True, 0),
        ("the last streamed byte", True, 1),
    ):
        calls = range(_CALLS * bench.rounds)
        rounds = [[_call(door, streamed)[which] for door in doors] for _ in calls]
        ours, direct = (1000 * statistics.median(each) for each in zip(*rounds, strict=True))
        target, added = "at most 5 ms more", f"{ours - direct:.1f} ms more"
        yield Row(
            work, ours, "without the gateway", direct, target, ours - direct <= 5, "ms", added
        )


def _many(bench: Bench, doors: list[Door], start: float) -> Row:
    def once() -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(len(doors)) as pool:
            list(pool.map(lambda door: [_call(door, True) for _ in range(_CALLS_A_TRIAL)], doors))
        return time.perf_counter() - began

    ours = statistics.median(once() for _ in range(bench.rounds))
    ideal = _CALLS_A_TRIAL * _SLOW_SECONDS
    note = f"{ideal / ours:.0%} of its speed; a gateway starts in {1000 * start:.1f} ms"
    work = f"{_TRIALS} gateways in one process"
    return Row(work, ours, "the ideal", ideal, "at least 90%", ideal / ours >= 0.9, note=note)


def _call(door: Door, streamed: bool) -> tuple[float, float]:
    """Seconds to the first byte of the body, and to the last."""
    (connection, token), began = door, time.perf_counter()
    headers = {"x-api-key": token} | ({"x-streamed": "yes"} if streamed else {})
    connection.request("POST", "/v1/messages", _BODIES[streamed], headers)
    response = connection.getresponse()
    said, first = response.read(1), time.perf_counter()
    said += response.read()
    if response.status != 200:
        raise Unavailable(f"the gateway answered {response.status}: {said!r}")
    return first - began, time.perf_counter() - began


@contextmanager
def _gateways(bench: Bench, port: int) -> Iterator[tuple[list[Door], float]]:
    """In a process of their own. Also the seconds that one took to start."""
    run = next(bench.folder.rglob("manifest.json")).parent
    given = (run, f"anthropic/{_MODEL}", f"http://127.0.0.1:{port}", str(_TRIALS))
    with subprocess.Popen(
        [sys.executable, CHILDREN / "gateway.py", *given],
        env=scrubbed(bench.folder),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as child:
        assert child.stdout
        if not (line := child.stdout.readline()):
            raise Unavailable("the gateways did not start.")
        started = json.loads(line)
        doors = [(HTTPConnection("gateway"), token) for _, token in started["doors"]]
        for (connection, _), (name, _) in zip(doors, started["doors"], strict=True):
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(name)
        yield doors, started["seconds"]
        for connection, _ in doors:
            connection.close()
