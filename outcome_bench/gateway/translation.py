"""Answers a request in its own dialect, from a model that does not speak it."""

from collections.abc import Callable
from concurrent.futures import wait
from functools import partial
from typing import NamedTuple, Protocol, runtime_checkable

from pydantic_core import to_json

from outcome_bench.base.clock import GLANCE, begun
from outcome_bench.gateway import events
from outcome_bench.gateway.connections import JSON, Exchange
from outcome_bench.gateway.dialects.protocol import Dialect, error_body
from outcome_bench.gateway.request import Request
from outcome_bench.models.protocol import Model
from outcome_bench.records import Reply

_FULL = error_body(
    400, "prompt is too long: it exceeds the context window", "context_length_exceeded"
)


@runtime_checkable
class Scripted(Protocol):
    understudy: Model
    """Takes a memory's calls, which may quote the task and are no attempt at it."""


class Rendered(NamedTuple):
    reply: Reply
    """With the ids that its calls were given."""
    status: int
    headers: dict[str, str]
    pieces: list[bytes]
    """The body: an event each, if it is a stream."""


def rendered(reply: Reply, dialect: Dialect, request: Request) -> Rendered:
    if reply.stop == "context":
        return Rendered(reply, 400, JSON, [_FULL])
    response = dialect.response(reply, request)
    # A script numbers its calls from 0 in each conversation, and an agent needs them to differ.
    reply = reply.replace(calls=dialect.read(response).calls)
    if not request.streamed:
        return Rendered(reply, 200, JSON, [to_json(response)])
    pieces = [events.encoded(event) for event in dialect.events(response, request)]
    return Rendered(reply, 200, {"content-type": events.CONTENT_TYPE}, pieces)


class Translation:
    """One call. Nothing reaches the agent before `finish`."""

    can_repeat = True

    def __init__(self, model: Model, dialect: Dialect, request: Request, client: Exchange) -> None:
        self._model, self._dialect, self._request, self._client = model, dialect, request, client

    def keep_waiting(self) -> None:
        """A model of this kind is never overloaded."""

    def attempt(self, cap: int, check: Callable[[], None]) -> Reply:
        """Such a model keeps to its own output cap, which is never raised."""
        outcome = begun(partial(self._model.reply, self._request.conversation()))
        while not wait([outcome], GLANCE).done:
            check()
        self._rendered = rendered(outcome.result(), self._dialect, self._request)
        return self._rendered.reply

    def finish(self) -> None:
        _, status, headers, pieces = self._rendered
        self._client.respond(status, b"".join(pieces), headers)
