"""A Python class as a memory. It runs in `worker.py`, with only the variables that its file names."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from outcome_bench.base.processes.child import Clock
from outcome_bench.base.record import validated
from outcome_bench.base.text import shorten, well_formed_data
from outcome_bench.memory.hits import as_text
from outcome_bench.memory.hosted import Exchange, HostedMemory, Lost
from outcome_bench.memory.launch import Launch, filled
from outcome_bench.memory.protocol import RECALL, Receipt
from outcome_bench.memory.recall import placeholders
from outcome_bench.memory.system import PythonClass
from outcome_bench.records import Episode, Tool

WORKER = Path(__file__).with_name("worker.py")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


class PythonMemory(HostedMemory):
    def __init__(
        self, launch: Launch, settings: PythonClass, room: int | None, restore: Callable[[], None]
    ) -> None:
        self._room, self._class = room, settings
        super().__init__(launch, restore)

    def ingest(self, episode: Episode) -> Receipt:
        with self._request(self._seconds.ingest_seconds, ingests=True) as clock:
            said = self._exchange(clock, "ingest", _plain(episode))
        match said:
            case int(stored) if stored >= 0:  # A bool, or how many records it made.
                return Receipt(bool(stored))
            case {"stored": int(stored)} if stored >= 0 and _is_count(said.get("tokens")):
                tokens = said.get("tokens")
                return Receipt(bool(stored), None if tokens is None else int(tokens))
            case [bool(stored), tokens] if _is_count(tokens):
                return Receipt(stored, None if tokens is None else int(tokens))
        raise self.failure(
            'ingest must return True, False, or {"stored": True, "tokens": 0}, '
            f"not {shorten(repr(said), 100)}"
        )

    def consolidate(self) -> int | None:
        tokens = self._ask(self._seconds.ingest_seconds, "consolidate")
        return int(tokens) if tokens is not None and _is_count(tokens) else None

    def instructions(self) -> str:
        if "instructions" not in self._has:
            return ""
        return as_text(self._ask(self._seconds.call_seconds, "instructions"), None).strip()

    def tools(self) -> Sequence[Tool]:
        if "tools" not in self._has:
            return [RECALL]
        tools = self._ask(self._seconds.call_seconds, "tools")
        if isinstance(tools, dict):
            tools = [tools]
        if not isinstance(tools, list):
            raise self.failure("tools must return a list")
        where = f"A tool of {self._launch.system.name}"
        return [validated(Tool, _as_tool(tool), where) for tool in tools]

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        if "tools" in self._has:
            return self._text("call", name, arguments)
        return self._text("recall", arguments["query"])

    def push(self, question: str) -> str:
        query = filled(self._class.query, placeholders(question))
        return self._text("push" if "push" in self._has else "recall", query)

    def handoff(self, trace: Sequence[Episode]) -> object | None:
        pack: object = self._ask(self._seconds.ingest_seconds, "handoff", list(map(_plain, trace)))
        return pack

    def health(self) -> dict[str, Any]:
        health = self._ask(self._seconds.call_seconds, "health")
        return health if isinstance(health, dict) else {"said": health} if health else {}

    def _connect(self, clock: Clock) -> None:
        launch, settings = self._launch, self._class
        self._spawn([settings.interpreter, "-u", str(WORKER), "serve"])
        where = (str(launch.system.folder), settings.name, str(launch.state), launch.now)
        options = filled(settings.options, launch.placeholders)
        self._has = self._exchange(clock, "open", *where, options)

    def _take_leave(self, clock: Clock) -> None:
        self._exchange(clock, "close")

    def _text(self, method: str, *args: Any) -> str:
        said = self._ask(self._seconds.call_seconds, method, *args)
        self.last_lookup = Exchange(f"{method}({', '.join(map(repr, args))})", said)
        return as_text(said, self._room)

    def _ask(self, seconds: float, method: str, *args: Any) -> Any:
        with self._request(seconds) as clock:
            return self._exchange(clock, method, *args)

    def _exchange(self, clock: Clock, method: str, *args: Any) -> Any:
        assert self._child
        try:
            self._child.send(json.dumps([method, *args]).encode(), clock)
            reply = json.loads(self._launch.redacted(self._child.receive(clock).decode()))
        except TimeoutError:
            raise Lost(f"{method} took more than {clock.seconds:g} seconds") from None
        except (EOFError, ValueError):
            raise Lost(f"{method} ended its process, or said too much") from None
        if "error" in reply:
            raise self.failure(f"{method} raised {reply['error']}")
        return well_formed_data(reply["result"])


def _plain(episode: Episode) -> dict[str, str]:
    return episode.model_dump() | {"time": episode.time.isoformat(), "text": episode.text}


def _is_count(tokens: object) -> bool:
    return tokens is None or (isinstance(tokens, int | float) and tokens >= 0 and tokens % 1 == 0)


def _as_tool(tool: Any) -> Any:
    """A tool as OpenAI, Anthropic or MCP writes one, in our terms."""
    if isinstance(tool, dict) and isinstance(tool.get("function"), dict):
        tool = tool["function"]
    if not isinstance(tool, dict) or "name" not in tool:
        return tool
    schemas = [tool[key] for key in _SCHEMA_KEYS if key in tool]
    if not schemas and tool.keys() - {"name", "description", "type"}:
        return tool  # Its schema may be under a misspelt key, which should be named.
    description = tool.get("description")
    return {
        "name": tool["name"],
        "description": tool["name"] if description is None else description,
        "parameters": next(filter(None, schemas), {}),
    }
