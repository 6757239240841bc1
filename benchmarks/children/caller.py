"""Calls a port as an agent would. Each line of its input is an order, and is answered with the times."""

import json
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

port, token, folder = sys.argv[1:]
bodies = {each: Path(folder, f"streamed-{each}").read_bytes() for each in (False, True)}


def call(connection: HTTPConnection, streamed: bool) -> tuple[float, float]:
    """Seconds to the first byte of the body, and to the last."""
    headers = {"x-api-key": token} | ({"x-streamed": "yes"} if streamed else {})
    began = time.perf_counter()
    connection.request("POST", "/v1/messages", bodies[streamed], headers)
    response = connection.getresponse()
    said, first = response.read(1), time.perf_counter()
    said += response.read()
    if response.status != 200:
        sys.exit(f"The answer was {response.status}: {said!r}")
    return first - began, time.perf_counter() - began


for order in sys.stdin:
    streamed, count = json.loads(order)
    connection = HTTPConnection("127.0.0.1", int(port))
    connection.connect()
    print(json.dumps([call(connection, streamed) for _ in range(count)]), flush=True)
    connection.close()
