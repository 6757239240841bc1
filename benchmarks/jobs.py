"""Many jobs against a provider on loopback that takes one second over every call."""

import json
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.measure import OURS, Bench, Measured, Row
from benchmarks.trials import FILE, small_run

_JOBS, _TRIALS, _CALLS_A_TRIAL, _SECONDS_A_CALL = 64, 640, 4, 1


class _Provider(ThreadingHTTPServer):
    request_queue_size = 256
    daemon_threads = True
    calls: list[float]
    """When each began."""


class _Handler(BaseHTTPRequestHandler):
    server: _Provider
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.server.calls.append(began := time.monotonic())
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn = 1 + sum(message["role"] == "assistant" for message in request["messages"])
        name, given = (
            ("read_file", {"path": FILE})
            if turn < _CALLS_A_TRIAL
            else ("answer", {"commit": "0" * 7})
        )
        call = {"id": "c", "function": {"name": name, "arguments": json.dumps(given)}}
        reply = {
            "choices": [{"message": {"role": "assistant", "tool_calls": [call]}}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 20},
        }
        body = json.dumps(reply).encode()
        time.sleep(max(0, began + _SECONDS_A_CALL - time.monotonic()))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def many_jobs(bench: Bench) -> Iterator[Row]:
    ideal = _TRIALS * _CALLS_A_TRIAL * _SECONDS_A_CALL / _JOBS
    whole_commands = []
    with _Provider(("127.0.0.1", 0), _Handler) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()

        def run() -> Measured:
            provider.calls = []
            found = bench.run(
                *(*OURS, *small_run(bench, _TRIALS), "--sandbox", "host", "--jobs", _JOBS),
                *("--model", "openai-compatible/slow", "--max-tokens", 10**10),
                *("--looks", 1),  # Each look waits for its last trial, while other jobs are idle.
                *("--base-url", f"http://127.0.0.1:{provider.server_port}/v1"),
            )
            assert len(provider.calls) == _TRIALS * _CALLS_A_TRIAL
            whole_commands.append(found.seconds)
            return found._replace(
                seconds=max(provider.calls) + _SECONDS_A_CALL - min(provider.calls)
            )

        (ours,) = bench.in_turns(run)
        provider.shutdown()
    whole = sorted(whole_commands)[len(whole_commands) // 2]
    yield Row(
        f"{_JOBS} jobs, from the first call to the last",
        ours.seconds,
        "the ideal",
        ideal,
        "at least 85%",
        ideal / ours.seconds >= 0.85,
        note=f"{ideal / ours.seconds:.0%} of its speed; the whole command {whole:.1f} s",
    )
