"""Any MCP server as a memory, driven by the templates of its arm file."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from mcp.shared.exceptions import MCPError

from outcome_bench.base.processes.child import Clock
from outcome_bench.base.text import shorten
from outcome_bench.memory.connection import (
    MODES,
    Connection,
    Mode,
    Transport,
    Web,
    cause,
    is_an_answer,
    over_pipes,
)
from outcome_bench.memory.hits import hits_in, paths_in, sharing
from outcome_bench.memory.hosted import Exchange, HostedMemory, Lost
from outcome_bench.memory.launch import Launch, filled
from outcome_bench.memory.protocol import Receipt
from outcome_bench.memory.recall import placeholders
from outcome_bench.memory.replies import Reply
from outcome_bench.memory.system import Call, McpServer, SpendingCall
from outcome_bench.records import Episode, Tool, episode_label

log = logging.getLogger(__name__)

_ONLY_A_REMARK = 60


class McpMemory(HostedMemory):
    def __init__(
        self, launch: Launch, server: McpServer, room: int | None, restore: Callable[[], None]
    ) -> None:
        self._room, self._server = room, server
        self._connection: Connection | None = None
        self._web = (
            Web(*filled([server.url, server.headers], launch.placeholders)) if server.url else None
        )
        super().__init__(launch, restore)

    def _connect(self, clock: Clock) -> None:
        reasons = []
        for transport, mode in self._ways_in():
            self._connection = Connection(transport, mode)
            try:
                self._instructions = self._connection.open(clock)
            except Exception as error:
                reasons.append(self._reason(error))
                self._disconnect()
                if not is_an_answer(error):
                    break
            else:
                self._tools = self._chosen(self._connection)
                return
        raise Lost(f"the server did not start ({'; '.join(dict.fromkeys(reasons))})")

    def _ways_in(self) -> Iterator[tuple[Callable[[], Transport], Mode]]:
        if self._web:
            yield from self._web.ways()
        for mode in () if self._web else MODES:
            child = self._spawn(self._server.command or ())
            yield partial(over_pipes, child, self._launch.log), mode

    def _chosen(self, connection: Connection) -> list[Tool]:
        server, offered = self._server, connection.tools
        calls = (server.ingest, server.search, server.consolidate, server.health, server.handoff)
        if missing := {*server.tools, *(call.tool for call in calls if call)} - offered.keys():
            raise self.failure(f"it has no tool {min(missing)}, only: {', '.join(offered)}")
        may_write = set(server.tools) - connection.read_only - {server.search.tool}
        if may_write and not self._launch.system.isolated:
            raise self.failure(
                f"with its tool {min(may_write)}, one trial could leave an answer for the next, "
                "because a server at a URL is not put back between trials. Give the arm file a "
                "[store] table, take the tool out of mcp.tools, or have the server mark it with "
                "readOnlyHint."
            )
        return [offered[name] for name in server.tools]

    def _take_leave(self, clock: Clock) -> None:
        """MCP has no message for it."""

    def _disconnect(self) -> None:
        super()._disconnect()
        if self._connection:
            self._connection.close()
            self._connection = None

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
        arguments = self._arguments(call, values)
        reply = self._send(call.tool, arguments, self._seconds.ingest_seconds, ingests=True)
        stored = not reply.refused and bool(reply.search(call.stored))
        if not stored:
            with self._launch.log.open("a", encoding="utf-8") as file:
                print(f"not stored, the reply was: {_line(reply, 300)}", file=file)
        return Receipt(stored, _tokens(call, reply))

    def consolidate(self) -> int | None:
        if not (call := self._server.consolidate):
            return 0
        reply = self._checked(call.tool, self._arguments(call), self._seconds.ingest_seconds)
        return _tokens(call, reply)

    def instructions(self) -> str:
        return self._launch.redacted(self._instructions).strip()

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        return self._shown(name, self._ask(name, arguments))

    def push(self, question: str) -> str:
        call = self._server.search
        reply = self._ask(call.tool, self._arguments(call, placeholders(question)))
        return "" if call.empty and reply.search(call.empty) else self._shown(call.tool, reply)

    def _ask(self, tool: str, arguments: Mapping[str, Any]) -> Reply:
        defaults = filled(self._server.defaults.get(tool, {}), self._launch.placeholders)
        arguments = defaults | dict(arguments)
        reply = self._checked(tool, arguments, self._seconds.call_seconds)
        request = self._launch.redacted(f"{tool} {json.dumps(arguments, ensure_ascii=False)}")
        self.last_lookup = Exchange(request, reply.shown)
        return reply

    def _shown(self, tool: str, reply: Reply) -> str:
        search = self._server.search
        if search.hits and tool == search.tool:
            for document in (reply.text, *reply.documents):
                if (hits := hits_in(document, search.hits)) is not None:
                    return self._launch.redacted(sharing(hits, self._room))
            # A reply without an episode in it may just be how the server says that it has none.
            if len(reply.shown) > _ONLY_A_REMARK and not (
                search.empty and reply.search(search.empty)
            ):
                found = (path for each in (reply.text, *reply.documents) for path in paths_in(each))
                _warn_of_hits(self._launch.system.name, search.hits, tuple(dict.fromkeys(found)))
        return reply.shown

    def handoff(self, trace: Sequence[Episode]) -> str | None:
        if not (call := self._server.handoff):
            return None
        values = {"trace": "\n\n".join(episode.text for episode in trace)}
        reply = self._checked(
            call.tool, self._arguments(call, values), self._seconds.ingest_seconds
        )
        packs = (text for text in (reply.text, *reply.documents) if text.lstrip().startswith("{"))
        return next(packs, reply.text)

    def health(self) -> dict[str, Any]:
        if not (call := self._server.health):
            return {}
        reply = self._ask(call.tool, self._arguments(call))
        if call.expect and not reply.search(call.expect):
            raise self.failure(
                f"it runs degraded: {call.tool} lacks `{call.expect}` in: {_line(reply, 500)}"
            )
        return {call.tool: _line(reply, 2000)}

    def _arguments(self, call: Call, values: Mapping[str, str] | None = None) -> dict[str, Any]:
        arguments: dict[str, Any] = filled(
            call.arguments, self._launch.placeholders | dict(values or {})
        )
        return arguments

    def _checked(self, tool: str, arguments: dict[str, Any], seconds: float) -> Reply:
        reply = self._send(tool, arguments, seconds)
        if reply.refused:
            raise self.failure(f"{tool} answered with an error: {_line(reply, 300)}")
        return reply

    def _send(
        self, tool: str, arguments: dict[str, Any], seconds: float, *, ingests: bool = False
    ) -> Reply:
        with self._request(seconds, ingests=ingests) as clock:
            assert self._connection
            try:
                text, documents, shown, refused = self._connection.call(tool, arguments, clock)
            except Exception as error:
                kind = self.failure if is_an_answer(error) else Lost
                raise kind(f"{tool} failed ({self._reason(error)})") from None
        redacted = self._launch.redacted
        return Reply(redacted(text), tuple(map(redacted, documents)), redacted(shown), refused)

    def _reason(self, error: BaseException) -> str:
        error = cause(error)
        if isinstance(error, TimeoutError):
            return "no answer in time"
        if self._web and (status := self._web.status or 0) >= 400:
            advice = "Check the url and headers in its arm file"
            said = f": {error}" if isinstance(error, MCPError) else ""
            return f"HTTP status {status}{said}. {advice}"
        return str(error) or type(error).__name__


@cache
def _warn_of_hits(system: str, wanted: tuple[str, ...], found: tuple[str, ...]) -> None:
    log.warning(
        "%s: mcp.search.hits names %s, but the reply %s. So the agent gets the whole reply, cut "
        "at its end.",
        system,
        " and ".join(wanted),
        f"has only {shorten(', '.join(found), 300)}" if found else "is not JSON with named parts",
    )


def _tokens(call: SpendingCall, reply: Reply) -> int | None:
    spent = reply.search(call.tokens) if call.tokens else None
    digits = re.sub(r"\D", "", spent[spent.lastindex or 0] or "") if spent else ""
    return int(digits) if digits else None


def _line(reply: Reply, limit: int) -> str:
    return shorten(" ".join(reply.shown.split()), limit)
