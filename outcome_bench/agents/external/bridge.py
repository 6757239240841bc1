"""Offers an arm's tools over MCP, on a socket of the container. What answers them stays outside."""

import json
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import IO, Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from outcome_bench.agents.toolbox import Toolbox
from outcome_bench.base.listening import Listener, taking
from outcome_bench.models.meter import LimitReached, Meter
from outcome_bench.records import ToolCall, ToolResult

MAX_MESSAGE_CHARACTERS = 1 << 20
MAX_CONNECTIONS = 64
"""In a whole trial. Each subagent may make one."""


@contextmanager
def offering(
    listener: Listener,
    toolbox: Toolbox,
    instructions: str,
    meter: Meter,
    on_failure: Callable[[], None],
) -> Iterator[None]:
    """A memory that breaks down raises here, as it would in the built-in loop."""
    bridge = _Bridge(toolbox, instructions, meter, on_failure)
    with taking(listener, bridge.take):
        yield
    if bridge.failure:
        raise bridge.failure


class _Bridge:
    def __init__(
        self, toolbox: Toolbox, instructions: str, meter: Meter, on_failure: Callable[[], None]
    ) -> None:
        self._toolbox, self._instructions = toolbox, instructions
        self._meter, self._on_failure = meter, on_failure
        self._one_at_a_time = threading.Lock()
        self._taken = 0
        self.failure: Exception | None = None

    def take(self, connection: socket.socket) -> None:
        self._taken += 1
        if self._taken > MAX_CONNECTIONS:
            connection.close()
        else:
            threading.Thread(target=self._serve, args=[connection], name="mcp", daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        # The agent may be killed at any moment, which is no failure of the memory.
        with suppress(OSError, ExceptionGroup), connection:
            anyio.run(self._converse, connection)

    async def _converse(self, connection: socket.socket) -> None:
        server: Server[Any] = Server(
            "memory",
            instructions=self._instructions or None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with over_socket(connection, MAX_MESSAGE_CHARACTERS) as (read, write):
            await server.run(read, write, server.create_initialization_options())

    async def _list_tools(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=t.name, description=t.description, input_schema=t.parameters)
                for t in self._toolbox.tools
            ]
        )

    async def _call_tool(
        self, context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call = ToolCall(id="", name=params.name, arguments=json.dumps(params.arguments or {}))
        result = await anyio.to_thread.run_sync(self._use, call)
        content = types.TextContent(type="text", text=result.text)
        return types.CallToolResult(content=[content], is_error=result.error)

    def _use(self, call: ToolCall) -> ToolResult:
        with self._one_at_a_time:
            try:
                if not self.failure:
                    return self._meter.in_time(partial(self._toolbox.use, call))
            except LimitReached:
                pass  # The trial's own watch ends it.
            except Exception as failure:
                self.failure = failure
                self._on_failure()
        return ToolResult(text="The trial is over.", error=True)


@asynccontextmanager
async def over_socket(connection: socket.socket, longest: int) -> AsyncIterator[Any]:
    """MCP's streams, for either side. They end at the first message that is longer."""
    reader = connection.makefile("r", encoding="utf-8", errors="replace")
    with reader, connection.makefile("w", encoding="utf-8") as writer:
        try:
            async with stdio_server(_lines(reader, longest), anyio.wrap_file(writer)) as streams:  # type: ignore[arg-type]
                yield streams
        finally:
            with suppress(OSError):  # Or closing the reader would wait for a thread that reads.
                connection.shutdown(socket.SHUT_RD)


async def _lines(reader: IO[str], longest: int) -> AsyncIterator[str]:
    read = partial(reader.readline, longest)
    while (line := await anyio.to_thread.run_sync(read, abandon_on_cancel=True)).endswith("\n"):
        yield line
