"""What the SDK adapters share: one billed request for each call, within the call's time."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Self

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal

from outcome_bench.base.text import well_formed_data
from outcome_bench.models import truncation
from outcome_bench.models.concessions import Concessions
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.failures import Failure
from outcome_bench.models.line import Line
from outcome_bench.models.protocol import Transient
from outcome_bench.records.chat import Conversation, Reply
from outcome_bench.records.design import ModelSpec

Create = Callable[..., Awaitable[Any]]
"""The method of an SDK that posts a request and gives the raw response."""
GARBLED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""The SDKs do not validate a response, so a garbled one fails as it is taken apart."""


class SdkModel(ABC):
    """A model behind the openai or the anthropic SDK, whose clients and errors have one shape.

    The clients are the asynchronous ones: a blocking client times each read, not the whole call,
    and cannot be made to hang up.
    """

    sdk: ModuleType
    client: Any
    cap_names: tuple[str, ...]
    """What the dialect calls the output cap. A later name is for servers that refuse the first."""
    api_root = ""
    """What the SDK puts between the base URL and a path such as /messages."""
    relays = True
    """Whether an outside agent's requests can go to the server as they are."""

    def __init__(self, endpoint: Endpoint, spec: ModelSpec, portal: BlockingPortal) -> None:
        self.endpoint, self.spec, self._portal = endpoint, spec, portal
        self._concessions = Concessions(self.cap_names)
        # A proxy from the environment cannot reach this machine's own loopback.
        self._http = self.sdk.DefaultAsyncHttpxClient(trust_env=not endpoint.on_this_machine)
        self.line = Line(endpoint, spec, self.api_root, self._http, portal)

    @classmethod
    @contextmanager
    def opened(cls, endpoint: Endpoint, spec: ModelSpec) -> Iterator[Self]:
        with start_blocking_portal() as portal:
            model = cls(endpoint, spec, portal)
            try:
                yield model
            finally:
                portal.call(model.client.close)
                portal.call(portal.stop, True)

    @abstractmethod
    def send(self, conversation: Conversation) -> Reply:
        """Put the conversation into the dialect, and `exchange` it."""

    @abstractmethod
    def read(self, body: dict[str, Any]) -> Reply:
        """Take a response apart. Raise Failure if it tells of one."""

    def client_options(self) -> dict[str, Any]:
        # Left to themselves, the SDKs take keys and addresses from the environment, and retry
        # unseen. The one retry policy is in `meter.py`.
        return {
            "http_client": self._http,
            "api_key": self.endpoint.api_key,
            "base_url": self.endpoint.base_url,
            "timeout": self.spec.call_seconds,
            "max_retries": 0,
        }

    def reply(self, conversation: Conversation) -> Reply:
        reply = self.send(conversation)
        if self.endpoint.may_cut_prompts:
            truncation.check(conversation, reply.usage)
        return reply

    def exchange(self, create: Create, cap: int | None, **request: Any) -> Reply:
        """Post the request, and again with less for as long as that is what the server refuses."""
        deadline = time.monotonic() + self.spec.call_seconds
        request = {"model": self.endpoint.model, **request}
        while True:
            offer = self._concessions.offer(request, cap or self.spec.max_output_tokens)
            try:
                reply = self._reply_to(create, offer.request, deadline)
            except Failure as failure:
                if self._concessions.make(offer, failure):
                    continue
                if not (ending := failure.ending):
                    raise failure.error(self.spec.name, self.endpoint) from None
                reply = ending
            broken = any(call.parsed() is None for call in reply.calls)
            # Some servers give "tool_calls" as the reason whenever a call was begun.
            if broken and reply.stop == "done" and (reply.usage.output or 0) >= offer.cap:
                reply = reply.replace(stop="length")
            return reply.replace(adjustments=offer.adjustments)

    def _reply_to(self, create: Create, request: dict[str, Any], deadline: float) -> Reply:
        async def post() -> bytes:
            with anyio.fail_after(deadline - time.monotonic()):
                return bytes((await create(**request)).http_response.content)

        try:
            body = well_formed_data(json.loads(self._in_loop(post)))
            return self.read(body[0] if isinstance(body, list) else body)
        except self.sdk.APIStatusError as error:
            raise Failure(error.status_code, error.response.text, error.response.headers) from None
        except (TimeoutError, self.sdk.APITimeoutError):
            reason = f"no whole reply in {self.spec.call_seconds:g} s (--call-seconds)"
            raise Transient(f"{self.endpoint.base_url}: {reason}", maybe_billed=True) from None
        except self.sdk.APIConnectionError as error:
            said = self.endpoint.redacted(str(error.__cause__ or "") or str(error))
            refused = type(error.__cause__).__name__ == "ConnectError"
            raise Transient(f"{self.endpoint.base_url}: {said}", maybe_billed=not refused) from None
        except (self.sdk.APIError, *GARBLED) as error:
            reason = f"unreadable response ({type(error).__name__})"
            raise Transient(reason, maybe_billed=True) from None

    def _in_loop(self, function: Callable[[], Awaitable[bytes]]) -> bytes:
        try:
            return self._portal.call(function)
        except (CancelledError, RuntimeError) as error:
            # A run that is stopped closes its model while calls are still under way.
            if self.client.is_closed():
                raise Transient("the model was closed", maybe_billed=True) from error
            raise


def given(**options: object) -> dict[str, Any]:
    """Only the options that have a value: providers reject those that a model lacks."""
    return {name: value for name, value in options.items() if value is not None}


def cut_short(reply: Reply) -> Reply:
    """A reply that met the output cap. It has lost nothing if it is made of whole calls."""
    whole = reply.calls and all(call.parsed() is not None for call in reply.calls)
    return reply if whole or reply.stop != "done" else reply.replace(stop="length")
