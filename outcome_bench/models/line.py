"""The way to a model's server: what it has refused, and bytes there and back for a relay."""

import queue
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import anyio
from anyio.from_thread import BlockingPortal

from outcome_bench.base.clock import GLANCE
from outcome_bench.models.concessions import Concessions
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.protocol import Transient
from outcome_bench.records import ModelSpec

LARGEST_RESPONSE = 64 << 20
_SHORTEST_SECRET = 8  # A stand-in such as "EMPTY" is a word that a reply may well hold.


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    chunks: Iterator[bytes]
    """As they arrive. Raises Transient if the response breaks off."""


class Line:
    """Shared by all the trials that call one model, as are its connections."""

    def __init__(
        self, endpoint: Endpoint, spec: ModelSpec, root: str, http: Any, portal: BlockingPortal
    ) -> None:
        self.endpoint, self._spec, self._http, self._portal = endpoint, spec, http, portal
        self._root = endpoint.base_url.rstrip("/") + root
        self._concessions: dict[tuple[str, ...], Concessions] = {}

    def concessions(self, cap_names: tuple[str, ...]) -> Concessions:
        fresh = Concessions(cap_names, self._spec.name, self.endpoint)
        return self._concessions.setdefault(cap_names, fresh)

    def broken_by(self, error: BaseException) -> Transient:
        """For a call that got no whole response. Only one that never connected is surely free."""
        said = self.endpoint.redacted(str(error) or type(error).__name__)
        if isinstance(error, TimeoutError):
            said = f"no whole reply in {self._spec.call_seconds:g} s (--call-seconds)"
        refused = type(error).__name__ == "ConnectError"
        return Transient(f"{self.endpoint.base_url}: {said}", maybe_billed=not refused)

    def key_headers(self, path: str) -> dict[str, str]:
        """A server of many dialects may look for the key of Messages in either header."""
        key = self.endpoint.api_key
        own = {"x-api-key": key} if path == "/messages" else {}
        only = self._spec.traits.speaks == ("messages",)
        return own if only and own else own | {"authorization": f"Bearer {key}"}

    def without_key(self, data: bytes) -> bytes:
        key = self.endpoint.api_key.encode()
        return data.replace(key, b"[key]") if len(key) >= _SHORTEST_SECRET else data

    @contextmanager
    def post(
        self, path: str, headers: Mapping[str, str], body: bytes, check: Callable[[], None]
    ) -> Iterator[Response]:
        """`check` is called throughout the wait, and hangs up by raising."""
        arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def take() -> Any:
            while True:
                check()
                try:
                    item = arrived.get(timeout=GLANCE)
                except queue.Empty:
                    if task.done() and arrived.empty():
                        raise Transient("the model was closed", maybe_billed=True) from None
                    continue
                if isinstance(item, Transient):
                    raise item
                return item

        try:
            task = self._portal.start_task_soon(self._fetch, path, headers, body, arrived.put)
        except RuntimeError:
            raise Transient("the model was closed", maybe_billed=False) from None
        try:
            status, received = take()
            # A reader that stops early leaves the rest to be drained, which keeps the connection.
            yield Response(status, received, iter(take, None))
        except BaseException:
            task.cancel()
            raise

    async def _fetch(
        self, path: str, headers: Mapping[str, str], body: bytes, give: Callable[[Any], None]
    ) -> None:
        room = LARGEST_RESPONSE
        # A redirect would carry the key to an address that the user did not pair it with.
        options = {"headers": headers, "content": body, "timeout": None, "follow_redirects": False}
        try:
            with anyio.fail_after(self._spec.call_seconds):
                async with self._http.stream("POST", self._root + path, **options) as response:
                    give((response.status_code, response.headers))
                    async for chunk in response.aiter_bytes():
                        if (room := room - len(chunk)) < 0:
                            raise ValueError(f"a response of over {LARGEST_RESPONSE >> 20} MB")
                        give(chunk)
            give(None)
        except Exception as error:
            give(self.broken_by(error))
