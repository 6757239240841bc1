"""Server-sent events. A relay needs each event's own bytes, which a client's parser does not keep."""

import re
from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from outcome_bench.gateway.dialects.protocol import DONE
from outcome_bench.gateway.request import Json, decoded

CONTENT_TYPE = "text/event-stream"
_END = re.compile(rb"\n\r?\n")


def batches(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The events that each chunk completes."""
    pending = bytearray()
    for chunk in chunks:
        searched = max(0, len(pending) - 2)
        pending += chunk
        ends = [found.end() for found in _END.finditer(pending, searched)]
        if ends:
            yield [bytes(pending[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
            del pending[: ends[-1]]
    if pending.strip():
        yield [bytes(pending)]


def data_of(event: bytes) -> Json:
    """Empty for a comment, which only keeps the connection alive."""
    data = b"\n".join(line[5:] for line in event.splitlines() if line.startswith(b"data:")).strip()
    if data == b"[DONE]":
        return DONE
    return dict(decoded(data)) if data else {}


def of_error(body: bytes) -> bytes:
    """The body of an error's response, as the event that ends a stream."""
    return b"event: error\n" + b"".join(b"data: %s\n" % line for line in body.splitlines()) + b"\n"


def encoded(event: Json) -> bytes:
    name = f"event: {event['type']}\n".encode() if "type" in event else b""
    return name + b"data: " + (b"[DONE]" if event is DONE else to_json(event)) + b"\n\n"
