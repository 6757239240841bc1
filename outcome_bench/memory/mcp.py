"""Any MCP server as a memory, driven by the templates of its arm file."""

import json
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from typing import Any

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS, stdio_client
from mcp.client.streamable_http import streamable_http_client

from outcome_bench.chat import Tool
from outcome_bench.memory.arm import Call, McpServer
from outcome_bench.memory.hits import hits_in, sharing
from outcome_bench.memory.launch import Launch, filled
from outcome_bench.memory.protocol import MemoryFailure, Receipt
from outcome_bench.memory.recall import placeholders
from outcome_bench.records import Episode, episode_label
from outcome_bench.text import shorten, well_formed


class McpMemory:
    def __init__(self, launch: Launch, server: McpServer, room: int | None = None) -> None:
        self._room = room
        self._launch, self._server, self._seconds = launch, server, launch.arm.settings
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            try:
                self._client, offered = stack.enter_context(
                    self._portal.wrap_async_context_manager(self._connected())
                )
            except Exception as error:
                raise self.failure(f"the server did not start ({_reason(error)})") from None
            calls = (
                server.ingest,
                server.search,
                server.consolidate,
                server.health,
                server.handoff,
            )
            if missing := {*server.tools, *(call.tool for call in calls if call)} - offered.keys():
                failure = self.failure(f"it has no tool {min(missing)}, only: {', '.join(offered)}")
            else:
                self._tools = [offered[name] for name in server.tools]
                self._stack = stack.pop_all()
                return
        raise failure  # Outside the block, or the SDK would wrap it in an exception group.

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[tuple[Client, dict[str, Tool]]]:
        launch, server = self._launch, self._server
        with anyio.fail_after(self._seconds.start_seconds) as patience, launch.log.open("a") as log:
            async with AsyncExitStack() as stack:
                if server.command:
                    program, *args = launch.command(server.command)
                    # The SDK adds some of the user's variables unless they are given.
                    env = dict.fromkeys(DEFAULT_INHERITED_ENV_VARS, "") | launch.env
                    parameters = StdioServerParameters(
                        command=program,
                        args=args,
                        env=env,
                        cwd=launch.home,
                        encoding_error_handler="replace",
                    )
                    transport = stdio_client(parameters, log)
                else:
                    headers = filled(server.headers, launch.placeholders)
                    http = await stack.enter_async_context(
                        httpx2.AsyncClient(headers=headers, timeout=None)
                    )
                    transport = streamable_http_client(
                        filled(server.url, launch.placeholders), http_client=http
                    )
                client = await stack.enter_async_context(
                    Client(transport, validate_tool_results=False)
                )
                offered = await _list_tools(client)
                patience.deadline = float("inf")
                yield client, offered

    def ingest(self, episode: Episode) -> Receipt:
        call = self._server.ingest
        values = {
            "id": episode.id,
            "label": episode_label(episode.id),
            "kind": episode.kind,
            "time": episode.time.isoformat(),
            "message": episode.message,
            "text": episode.text,
        }
        said, refused = self._send(
            call.tool, self._arguments(call, values), self._seconds.ingest_seconds
        )
        stored = not refused and bool(re.search(call.stored, said))
        if not stored:
            with self._launch.log.open("a") as log:
                print(
                    f"not stored, the reply was: {shorten(' '.join(said.split()), 300)}", file=log
                )
        spent = re.search(call.tokens, said) if call.tokens else None
        digits = re.sub(r"\D", "", spent[spent.lastindex or 0] or "") if spent else ""
        return Receipt(stored, int(digits) if digits else None)

    def consolidate(self) -> None:
        if call := self._server.consolidate:
            self._checked(call.tool, self._arguments(call), self._seconds.ingest_seconds)

    def instructions(self) -> str:
        return self._launch.redacted(well_formed(self._client.instructions or "")).strip()

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        return self._shown(name, self._ask(name, arguments))

    def push(self, question: str) -> str:
        call = self._server.search
        said = self._ask(call.tool, self._arguments(call, placeholders(question)))
        return "" if call.empty and re.search(call.empty, said) else self._shown(call.tool, said)

    def _ask(self, tool: str, arguments: Mapping[str, Any]) -> str:
        given = self._server.defaults.get(tool, {}) | dict(arguments)
        return self._checked(tool, given, self._seconds.call_seconds)

    def _shown(self, tool: str, said: str) -> str:
        search = self._server.search
        hits = hits_in(said, search.hits) if search.hits and tool == search.tool else None
        return said if hits is None else self._launch.redacted(sharing(hits, self._room))

    def handoff(self, trace: Sequence[Episode]) -> str | None:
        if not (call := self._server.handoff):
            return None
        values = {"trace": "\n\n".join(episode.text for episode in trace)}
        return self._checked(call.tool, self._arguments(call, values), self._seconds.ingest_seconds)

    def health(self) -> dict[str, Any]:
        if not (call := self._server.health):
            return {}
        said = self._ask(call.tool, self._arguments(call))
        if call.expect and not re.search(call.expect, said):
            raise self.failure(
                f"it runs degraded: {call.tool} lacks `{call.expect}` in: {shorten(said, 500)}"
            )
        return {call.tool: shorten(" ".join(said.split()), 2000)}

    def failure(self, reason: str) -> MemoryFailure:
        return self._launch.failure(reason)

    def close(self) -> None:
        try:
            self._stack.close()
        except Exception as error:
            raise self.failure(f"the server did not stop cleanly ({_reason(error)})") from None

    def _arguments(self, call: Call, values: Mapping[str, str] | None = None) -> dict[str, Any]:
        arguments: dict[str, Any] = filled(
            call.arguments, self._launch.placeholders | dict(values or {})
        )
        return arguments

    def _checked(self, tool: str, arguments: dict[str, Any], seconds: float) -> str:
        said, refused = self._send(tool, arguments, seconds)
        if refused:
            raise self.failure(
                f"{tool} answered with an error: {shorten(' '.join(said.split()), 300)}"
            )
        return said

    def _send(self, tool: str, arguments: dict[str, Any], seconds: float) -> tuple[str, bool]:
        """The reply's text, and whether the server marked it as an error."""

        async def send() -> Any:
            with anyio.fail_after(seconds):
                return await self._client.call_tool(tool, arguments)

        try:
            result = self._portal.call(send)
        except Exception as error:
            raise self.failure(f"{tool} failed ({_reason(error)})") from None
        said = "\n".join(block.text for block in result.content if block.type == "text")
        if not said and result.structured_content:
            said = json.dumps(result.structured_content, ensure_ascii=False)
        return self._launch.redacted(well_formed(said)), bool(result.is_error)


async def _list_tools(client: Client) -> dict[str, Tool]:
    tools, cursor = {}, None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            description = (tool.description or tool.name).strip()
            tools[tool.name] = Tool(
                name=tool.name, description=description, parameters=tool.input_schema
            )
        if not (cursor := page.next_cursor):
            return tools


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (
        "no answer in time"
        if isinstance(error, TimeoutError)
        else str(error) or type(error).__name__
    )
