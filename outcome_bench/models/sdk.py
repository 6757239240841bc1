"""What the SDK adapters share: one billed request for each call, within the call's time."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any, Self

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal

from outcome_bench.base.text import well_formed_data
from outcome_bench.models import truncation
from outcome_bench.models.concessions import Offer
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.failures import Failure
from outcome_bench.models.line import Line
from outcome_bench.models.protocol import Transient
from outcome_bench.records import Conversation, ModelSpec, Reply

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
        # unseen. The one retry policy is in `patience.py`.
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
        deadline = time.monotonic() + self.spec.call_seconds
        return self.line.concessions(self.cap_names).negotiate(
            {"model": self.endpoint.model, **request},
            cap or self.spec.max_output_tokens,
            partial(self._reply_to, create, deadline),
        )

    def _reply_to(self, create: Create, deadline: float, offer: Offer) -> Reply:
        async def post() -> bytes:
            with anyio.fail_after(deadline - time.monotonic()):
                return bytes((await create(**offer.request)).http_response.content)

        try:
            body = well_formed_data(json.loads(self._in_loop(post)))
            return self.read(body[0] if isinstance(body, list) else body)
        except self.sdk.APIStatusError as error:
            raise Failure(error.status_code, error.response.text, error.response.headers) from None
        except (TimeoutError, self.sdk.APITimeoutError):
            raise self.line.broken_by(TimeoutError()) from None
        except self.sdk.APIConnectionError as error:
            raise self.line.broken_by(error.__cause__ or error) from None
        except (self.sdk.APIError, *GARBLED) as error:
            raise Transient.unreadable(error) from None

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
