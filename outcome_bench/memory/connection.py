"""A session with an MCP server, for callers that are not async and cannot wait for ever."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from typing import Any, Literal, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client

from outcome_bench.base.processes.child import Clock
from outcome_bench.base.text import well_formed_data
from outcome_bench.memory.replies import Reply, reply_of
from outcome_bench.memory.transports import Transport
from outcome_bench.records.chat import Tool

T = TypeVar("T")
Mode = Literal["legacy", "auto"]

_GOODBYE_SECONDS = 0.5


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
