"""What the gateway needs to know of a dialect."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any

from pydantic_core import to_json

from outcome_bench.gateway.request import DEARER, RUN_THERE, Json, Refused, Request
from outcome_bench.records import ModelSpec, Reply

DONE: Json = {"done": True}
"""Stands for the event `[DONE]`, which is no JSON."""
_OF_ROUTERS = {"models": "other models", "fallbacks": "other models", "plugins": RUN_THERE}
_USUAL_TIERS = (None, "auto", "default", "standard_only")
_ERRORS = {401: "authentication_error", 402: "billing_error", 404: "not_found_error"}


class Progress(IntEnum):
    """How far an event shows a reply to have come."""

    NOTHING = 0
    THOUGHT = 1
    """Output that is billed, and that an agent does not act on."""
    CONTENT = 2


class Dialect(ABC):
    path: str
    """After /v1."""
    cap_names: tuple[str, ...]
    """What it calls the output cap. A later name is for servers that refuse the first."""
    prompt_fields: tuple[str, ...]
    """Those that `take_apart` goes through."""
    forbidden: Mapping[str, str]
    """Fields that change the price or reach beyond the trial, and what each asks for."""
    ping = b": waiting\n\n"
    """An event that says nothing."""
    cut_is_fatal = False
    """Whether its clients take a reply that met the output cap for a failure, and give up."""

    def request(self, body: Json) -> Request:
        """Raises Refused for what must not reach the provider."""
        for name, what in {**_OF_ROUTERS, **self.forbidden}.items():
            if body.get(name) or body.get(name) == {}:
                raise Refused(f"{what} ({name})")
        if body.get("service_tier") not in _USUAL_TIERS:
            raise Refused(f"{DEARER} (service_tier)")
        _drop_lifetimes(body)
        request = Request(body)
        self.take_apart(request)
        request.carry({k: v for k, v in body.items() if k not in self.prompt_fields})
        return request

    @abstractmethod
    def take_apart(self, request: Request) -> None:
        """Fill in the parts and the tools from the body."""

    @abstractmethod
    def settings(self, body: Json, spec: ModelSpec, cap: int) -> Json:
        """The fields that the gateway sets in a request on its way to the provider."""

    @abstractmethod
    def read(self, body: Json) -> Reply:
        """Take a response apart. Raise Failure if it tells of one."""

    @abstractmethod
    def is_last(self, event: Json) -> bool:
        """Whether a stream ends with this, well or badly."""

    @abstractmethod
    def progress(self, event: Json) -> Progress:
        """Events that only open a reply, or a part of it, show nothing."""

    def is_unasked(self, event: Json, request: Request) -> bool:
        """Whether only the gateway asked for this event."""
        return False

    @abstractmethod
    def assembled(self, events: list[Json]) -> Json | None:
        """The response that a stream amounts to, or None if it is not whole."""

    @abstractmethod
    def response(self, reply: Reply, request: Request) -> Json:
        """A reply from a model that does not speak this dialect."""

    @abstractmethod
    def events(self, response: Json, request: Request) -> Iterator[Json]:
        """The same as a stream."""


def _drop_lifetimes(body: Json) -> None:
    """A cache that is kept for longer has a higher price. Routers take its mark in any dialect."""
    # A call's arguments are the model's own words.
    for each in objects_in(body, but_in="tool_use"):
        for name in ("cache_control", "prompt_cache_options"):
            if isinstance(mark := each.get(name), dict) and isinstance(mark.get("ttl"), str):
                del mark["ttl"]


def objects_in(value: Any, but_in: str | None = None) -> Iterator[Json]:
    """At every depth, but for what lies within an object of the type `but_in`."""
    if isinstance(value, dict):
        yield value
        value = [] if but_in and value.get("type") == but_in else list(value.values())
    for each in value if isinstance(value, list) else ():
        if not isinstance(each, str):
            yield from objects_in(each, but_in)


def error_body(status: int, message: str, code: str | None = None) -> bytes:
    """In a shape that the clients of every dialect read."""
    kind = _ERRORS.get(status, "invalid_request_error")
    return to_json({"type": "error", "error": {"type": kind, "message": message, "code": code}})


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def listed(content: Any) -> list[Json]:
    """Content as a list of blocks, where plain text is short for one block."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []
