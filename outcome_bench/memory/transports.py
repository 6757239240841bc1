"""The ways to reach an MCP server: a child's pipes, or either of the two protocols over HTTP."""

import ipaddress
import json
import math
import threading
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.to_thread import run_sync
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from outcome_bench.base.processes.child import MAX_LINE_BYTES, Child, Clock
from outcome_bench.base.text import decode, shorten, well_formed_data

Transport = AbstractAsyncContextManager[Any]


@asynccontextmanager
async def over_pipes(child: Child, log: Path) -> AsyncIterator[Any]:
    """The SDK's own would kill the server two seconds after closing its input."""
    arrived, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, leaving = anyio.create_memory_object_stream[SessionMessage](math.inf)
    over = threading.Event()
    clock = Clock(math.inf, over)
    ends = (EOFError, TimeoutError, anyio.BrokenResourceError, anyio.ClosedResourceError)

    def next_message() -> SessionMessage:
        while True:
            line = decode(child.receive(clock))
            try:
                data = well_formed_data(json.loads(line))
                return SessionMessage(jsonrpc_message_adapter.validate_python(data, by_name=False))
            except (ValueError, RecursionError):
                with suppress(OSError), log.open("a", encoding="utf-8") as file:
                    print(shorten(line, 300), file=file)

    async def read() -> None:
        with arrived, suppress(*ends):
            while True:
                await arrived.send(await run_sync(next_message, abandon_on_cancel=True))

    async def write() -> None:
        async for sent in leaving:
            line = sent.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
            with suppress(*ends):  # The reader reports a server that has gone.
                await run_sync(child.send, line, clock, abandon_on_cancel=True)

    with incoming, outgoing, leaving:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(read)
            tasks.start_soon(write)
            try:
                yield incoming, outgoing
            finally:
                over.set()
                tasks.cancel_scope.cancel()


class Web:
    """A server at a URL."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url, self._headers = url, headers
        self.status: int | None = None
        """Of the latest response, which the SDK's errors do not give."""

    @asynccontextmanager
    async def streamable(self) -> AsyncIterator[Any]:
        async with (
            self._client() as http,
            streamable_http_client(
                self._url, http_client=http, max_sse_event_size=MAX_LINE_BYTES
            ) as streams,
        ):
            yield streams

    def sse(self) -> Transport:
        return sse_client(
            self._url,
            httpx_client_factory=lambda *_, **__: self._client(),
            max_sse_event_size=MAX_LINE_BYTES,
        )

    def _client(self) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            self.status = response.status_code

        # A client that is given a transport takes no proxy from the environment.
        direct = httpx2.AsyncHTTPTransport() if _is_here(httpx2.URL(self._url).host) else None
        return httpx2.AsyncClient(
            headers=self._headers, timeout=None, transport=direct, event_hooks={"response": [note]}
        )


def _is_here(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
