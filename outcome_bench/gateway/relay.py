"""Passes a call to the provider and its response back, and reads the reply as it goes by."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from pydantic_core import to_json

from outcome_bench.chat import Reply
from outcome_bench.design import ModelSpec
from outcome_bench.errors import BenchError, Fault, InputError
from outcome_bench.gateway import events
from outcome_bench.gateway.connections import JSON, Exchange
from outcome_bench.gateway.dialects.protocol import Dialect
from outcome_bench.gateway.request import Json, Request, decoded
from outcome_bench.models import truncation
from outcome_bench.models.concessions import Offer
from outcome_bench.models.failures import Failure
from outcome_bench.models.line import Line, Response
from outcome_bench.models.protocol import Transient
from outcome_bench.models.sdk import GARBLED
from outcome_bench.text import decode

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
    """The agent has seen part of a reply and may have acted on it, so no retry would be clean."""

    maybe_billed = True


class Relay:
    """One call. The end of its response is held until `finish`, so that it is counted first."""

    def __init__(
        self, line: Line, spec: ModelSpec, dialect: Dialect, request: Request, client: Exchange
    ) -> None:
        self._line, self._spec, self._dialect = line, spec, dialect
        self._request, self._client = request, client
        self._status, self._headers, self._held = 200, JSON, b""

    def attempt(self, check: Callable[[], None]) -> Reply:
        concessions = self._line.concessions(self._dialect.cap_names)
        body = {k: v for k, v in self._request.body.items() if k not in self._dialect.cap_names}
        while True:
            offer = concessions.offer(body)
            try:
                reply = self._post(offer, check)
            except Failure as failure:
                if not self._client.begun and concessions.make(offer, failure):
                    continue
                if not (ending := failure.ending):
                    error = failure.error(self._spec.name, self._line.endpoint)
                    raise self._final(error) from None
                reply = ending
            except Transient as error:
                raise self._final(error) from None
            if self._line.endpoint.may_cut_prompts and truncation.is_near_a_window(reply.usage):
                truncation.check(self._request.conversation(), reply.usage)
            return reply.replace(adjustments=offer.adjustments)

    def finish(self) -> None:
        if self._client.begun:
            self._client.end(self._held)
        else:
            self._client.respond(self._status, self._held, self._headers)

    def _final(self, error: BenchError) -> BenchError:
        if not self._client.begun:
            rejected = isinstance(error, InputError) and self._status >= 400
            return Rejected(str(error)) if rejected else error
        if isinstance(error, Transient):
            return _Cut(f"a reply broke off in the middle: {error}")
        error.maybe_billed = True
        return error

    def _post(self, offer: Offer, check: Callable[[], None]) -> Reply:
        dialect, client = self._dialect, self._client
        asked = [self._request.body.get(name) for name in dialect.cap_names]
        cap = min([offer.cap, *(each for each in asked if type(each) is int and each > 0)])
        settings = dialect.settings(offer.request, self._spec, cap)
        body = to_json(offer.request | settings | {offer.cap_name: cap})
        path = dialect.path + (f"?{client.query}" if _QUERY.fullmatch(client.query) else "")
        with self._line.post(path, _outward(self._line, dialect, client), body, check) as response:
            self._status, self._headers = response.status, self._inward(response.headers)
            try:
                return dialect.read(self._whole(response))
            except GARBLED as error:
                reason = f"unreadable response ({type(error).__name__})"
                raise Transient(reason, maybe_billed=True) from None

    def _whole(self, response: Response) -> Json:
        streamed = response.headers.get("content-type", "").startswith(events.CONTENT_TYPE)
        if response.status == 200 and streamed:
            return self._stream(response)
        self._held = self._line.without_key(b"".join(response.chunks))
        if response.status != 200:
            self._held = self._held.replace(self._line.endpoint.api_key.encode(), b"[key]")
            raise Failure(response.status, decode(self._held), response.headers)
        body = decoded(self._held)
        return dict(body[0] if isinstance(body, list) else body)

    def _stream(self, response: Response) -> Json:
        """It is read to its end even if the agent hangs up, as only the end tells what it cost."""
        seen: list[Json] = []
        for batch in events.batches(response.chunks):
            passed = []
            for raw in map(self._line.without_key, batch):
                if event := events.data_of(raw):
                    seen.append(event)
                if not self._dialect.is_unasked(event, self._request):
                    passed.append(raw)
                if last := self._dialect.is_last(event):
                    break
            self._held = b"".join(passed)
            if last:
                break
            if not self._client.begun:
                self._client.begin(response.status, self._headers)
            self._client.write(self._held)
            self._held = b""
        if (body := self._dialect.assembled(seen)) is None:
            raise Transient("the stream ended early", maybe_billed=True)
        return body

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


def _outward(line: Line, dialect: Dialect, client: Exchange) -> dict[str, str]:
    theirs = {name: value for name, value in _passable(client.headers).items() if value.isascii()}
    return theirs | JSON | {"accept-encoding": "identity"} | line.key_headers(dialect.path)


def _passable(headers: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in headers.items()
        if name not in _OF_ONE_HOP and not any(word in name for word in _OF_THE_ACCOUNT)
    }
