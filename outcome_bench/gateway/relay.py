"""Passes a call to the provider and its response back, and reads the reply as it goes by."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from pydantic_core import to_json

from outcome_bench.base.text import decode
from outcome_bench.errors import BenchError, Fault, InputError
from outcome_bench.gateway import events
from outcome_bench.gateway.connections import JSON, Exchange
from outcome_bench.gateway.dialects.protocol import Dialect, Progress
from outcome_bench.gateway.outlet import Outlet
from outcome_bench.gateway.request import Json, Request, decoded
from outcome_bench.models import truncation
from outcome_bench.models.concessions import Offer
from outcome_bench.models.failures import Failure
from outcome_bench.models.line import Line, Response
from outcome_bench.models.protocol import Transient
from outcome_bench.models.sdk import GARBLED, given
from outcome_bench.records import ModelSpec, Reply

_OF_ONE_HOP = (
    *("host", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"),
    *("expect", "content-length", "content-encoding", "accept-encoding", "alt-svc", "location"),
)
_QUERY = re.compile(r"[\w=&.-]{1,200}", re.ASCII)
_OF_THE_ACCOUNT = ("auth", "key", "cookie", "organization", "project", "workspace")
"""Words in the names of headers that say who pays."""


class Rejected(InputError):
    """The provider would not take the request. The agent may know how to do without something."""


class _Cut(Fault):
    """The agent has seen the start of a response, so no retry would be clean."""


class Relay:
    """One call. A stream is held until it has content, so that an early failure can be tried again
    unseen. The end of any response is held until `finish`, so that it is counted first."""

    def __init__(
        self, line: Line, spec: ModelSpec, dialect: Dialect, request: Request, client: Exchange
    ) -> None:
        self._line, self._spec, self._dialect = line, spec, dialect
        self._request, self._client = request, client
        self._outlet = Outlet(client, request.streamed, dialect.ping)
        self._status, self._headers, self._held = 200, JSON, bytearray()
        self._progress, self._is_holding = Progress.NOTHING, False

    @property
    def can_repeat(self) -> bool:
        return not self._outlet.shown

    def keep_waiting(self) -> None:
        self._outlet.keep_waiting(is_held=self._is_holding)

    def attempt(self, cap: int, check: Callable[[], None]) -> Reply:
        names = self._dialect.cap_names
        body = {name: value for name, value in self._request.body.items() if name not in names}
        body |= given(service_tier=self._spec.traits.service_tier)
        try:
            reply = self._line.concessions(names).negotiate(body, cap, partial(self._post, check))
        except BenchError as error:
            error.maybe_billed |= bool(self._progress)
            raise self._final(error) from None
        finally:
            self._is_holding = True
        if reply.stop != "refusal" and not self._can_be_given:
            raise self._too_late(f"HTTP {self._status}")
        if self._line.endpoint.may_cut_prompts and truncation.is_near_a_window(reply.usage):
            truncation.check(self._request.conversation(), reply.usage)
        return reply

    def finish(self) -> None:
        self._outlet.end(self._status, bytes(self._held), self._headers)

    @property
    def _can_be_given(self) -> bool:
        return self._outlet.can_give(self._status, _is_stream(self._headers))

    def _final(self, error: BenchError) -> BenchError:
        final: BenchError
        if isinstance(error, Transient) and self._outlet.shown:
            final = _Cut(f"a reply broke off in the middle: {error}")
        elif isinstance(error, InputError) and not self._can_be_given:
            final = self._too_late(str(error))
        elif isinstance(error, InputError) and not 300 <= self._status < 400:
            final = Rejected(str(error))
        else:
            return error
        final.maybe_billed = error.maybe_billed
        return final

    def _too_late(self, what: str) -> _Cut:
        error = _Cut(f"after a long wait, a response could no longer be passed on: {what}")
        error.maybe_billed = self._status == 200
        return error

    def _post(self, check: Callable[[], None], offer: Offer) -> Reply:
        dialect, client = self._dialect, self._client
        cap = min([offer.cap, *self._own_caps])
        settings = dialect.settings(offer.request, self._spec, cap)
        body = to_json(offer.request | settings | {offer.cap_name: cap})
        path = dialect.path + (f"?{client.query}" if _QUERY.fullmatch(client.query) else "")
        self._held, self._progress = bytearray(), Progress.NOTHING

        def waiting() -> None:
            check()
            self.keep_waiting()

        headers = _outward(self._line, dialect, client)
        with self._line.post(path, headers, body, waiting) as response:
            self._status, self._headers = response.status, self._inward(response.headers)
            try:
                return dialect.read(self._whole(response))
            except Failure as failure:
                failure.follows_output = bool(self._progress)
                raise
            except GARBLED as error:
                raise Transient.unreadable(error) from None

    @property
    def _own_caps(self) -> list[int]:
        """An agent that asks for just the run's cap has been told it, and would take a higher one."""
        asked = (self._request.body.get(name) for name in self._dialect.cap_names)
        return [n for n in asked if type(n) is int and 0 < n != self._spec.max_output_tokens]

    def _whole(self, response: Response) -> Json:
        if response.status == 200 and _is_stream(response.headers):
            return self._streamed(response)
        data = self._line.without_key(b"".join(response.chunks))
        if response.status != 200:
            self._held += data.replace(self._line.endpoint.api_key.encode(), b"[key]")
            raise Failure(response.status, decode(self._held), response.headers)
        self._held += data
        body = decoded(data)
        return dict(body[0] if isinstance(body, list) else body)

    def _streamed(self, response: Response) -> Json:
        """It is read to its end even if the agent hangs up, as only the end tells what it cost."""
        seen: list[Json] = []
        self._is_holding = True
        failure: Exception = Transient("the stream ended early", maybe_billed=True)
        try:
            self._pass_on(response, seen)
        except (Transient, *GARBLED) as error:
            failure = error
        # A reply may be whole, although what should follow it never comes.
        if (body := self._dialect.assembled(seen)) is None:
            raise failure
        return body

    def _pass_on(self, response: Response, seen: list[Json]) -> None:
        # A reply that meets the cap can be made again only if the agent has seen none of it.
        holds_all = self._dialect.cut_is_fatal and self._spec.output_ceiling
        for batch in events.batches(response.chunks):
            for raw in map(self._line.without_key, batch):
                if event := events.data_of(raw):
                    seen.append(event)
                if not self._dialect.is_unasked(event, self._request):
                    self._held += raw
                if self._dialect.is_last(event):
                    return
                self._progress = max(self._progress, self._dialect.progress(event))
            if self._progress is Progress.CONTENT and not holds_all:
                self._outlet.show(bytes(self._held), self._headers)
                self._held.clear()

    def _inward(self, headers: Mapping[str, str]) -> dict[str, str]:
        key = self._line.endpoint.api_key
        return {name: value for name, value in _passable(headers).items() if key not in value}


def counted_tokens(
    line: Line, dialect: Dialect, request: Request, client: Exchange, check: Callable[[], None]
) -> int | None:
    """The provider's count of a request's input, which is free. None if it gives none."""
    path, headers = f"{dialect.path}/count_tokens", _outward(line, dialect, client)
    with (
        suppress(Transient, *GARBLED),
        line.post(path, headers, to_json(request.body), check) as response,
    ):
        return int(decoded(b"".join(response.chunks))["input_tokens"])
    return None


def _is_stream(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").startswith(events.CONTENT_TYPE)


def _outward(line: Line, dialect: Dialect, client: Exchange) -> dict[str, str]:
    theirs = {name: value for name, value in _passable(client.headers).items() if value.isascii()}
    return theirs | JSON | {"accept-encoding": "identity"} | line.key_headers(dialect.path)


def _passable(headers: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in headers.items()
        if name not in _OF_ONE_HOP and not any(word in name for word in _OF_THE_ACCOUNT)
    }
