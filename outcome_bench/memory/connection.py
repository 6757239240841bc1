"""A session with an MCP server, over pipes or HTTP, for callers that are not async and cannot wait."""

import ipaddress
import json
import math
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from anyio.to_thread import run_sync
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from outcome_bench.base.processes.child import MAX_LINE_BYTES, Child, Clock
from outcome_bench.base.text import decode, shorten, well_formed_data
from outcome_bench.memory.replies import Reply, reply_of
from outcome_bench.records import Tool

T = TypeVar("T")
Mode = Literal["legacy", "auto"]

# The handshake goes first: servers on older SDKs crash on `server/discover`, or flood their logs.
MODES: tuple[Mode, ...] = ("legacy", "auto")
_MAY_SPEAK_SSE = (400, 404, 405)
_GOODBYE_SECONDS = 0.5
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


class Connection:
    def __init__(self, transport: Callable[[], Transport], mode: Mode) -> None:
        self.tools: dict[str, Tool] = {}
        self.read_only: set[str] = set()
        """The tools that say that they change nothing."""
        self._client: Future[Client] = Future()
        self._replies: list[Reply] = []
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._session = self._portal.start_task_soon(self._hold, transport, mode)

    def open(self, clock: Clock) -> str:
        """Wait for the handshake and the list of tools. Returns the server's instructions."""
        return self._outcome(self._client, clock).instructions or ""

    def call(self, tool: str, arguments: dict[str, Any], clock: Clock) -> Reply:
        called = self._portal.start_task_soon(self._client.result().call_tool, tool, arguments)
        self._outcome(called, clock)
        reply, self._replies = self._replies[-1], []
        return reply

    def close(self) -> None:
        def end() -> None:
            with self._stack:
                self._portal.call(self._portal.stop, True)

        # The SDK shields its last messages for seconds, which a server that hangs would use up.
        ending = threading.Thread(target=end, name="mcp-goodbye", daemon=True)
        ending.start()
        ending.join(_GOODBYE_SECONDS)

    def _outcome(self, awaited: Future[T], clock: Clock) -> T:
        either: list[Future[Any]] = [awaited, self._session]
        while not wait(either, clock.tick(), FIRST_COMPLETED).done:
            pass
        if not awaited.done():
            raise self._session.exception() or EOFError
        return awaited.result()

    async def _hold(self, transport: Callable[[], Transport], mode: Mode) -> None:
        async with Client(
            transport(), mode=mode, validate_tool_results=False, middleware=[self._read]
        ) as client:
            cursor, seen = None, set[str | None]()
            while cursor not in seen:
                seen.add(cursor)
                cursor = (await client.list_tools(cursor=cursor)).next_cursor or None
            self._client.set_result(client)
            await anyio.sleep_forever()

    async def _read(self, message: Any, send: Any) -> dict[str, Any]:
        """Read results as they were sent. The SDK refuses a whole one for a part that is unusual."""
        result: dict[str, Any] = well_formed_data(await send(message))
        if message.method == "tools/list":
            return result | {"tools": list(map(self._listed, result.get("tools") or ()))}
        if message.method == "tools/call":
            self._replies.append(reply_of(result))
            return result | {"content": [], "structuredContent": {}}
        return result

    def _listed(self, tool: dict[str, Any]) -> dict[str, Any]:
        name, schema = tool["name"], tool.get("inputSchema") or {}
        description = (tool.get("description") or name).strip()
        self.tools[name] = Tool(name=name, description=description, parameters=schema)
        if (tool.get("annotations") or {}).get("readOnlyHint") is True:
            self.read_only.add(name)
        # The SDK needs the properties, because some of them may have to be sent as headers.
        given = schema.get("properties") or {}
        properties = {key: given[key] for key in given if isinstance(given[key], dict)}
        return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


class Web:
    """A server at a URL."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url, self._headers = url, headers
        self.status: int | None = None
        """Of the latest response, which the SDK's errors do not give."""

    def ways(self) -> Iterator[tuple[Callable[[], Transport], Mode]]:
        """To try in turn, for as long as the server answers with a refusal."""
        yield from ((self.streamable, mode) for mode in MODES)
        if self.status in _MAY_SPEAK_SSE:
            yield self.sse, "legacy"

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


def cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def is_an_answer(error: BaseException) -> bool:
    """Whether the server itself refused the request, and so is still there."""
    error = cause(error)
    gone = ConnectionClosedError | SessionNotFoundError
    return isinstance(error, MCPError) and not isinstance(error, gone)
