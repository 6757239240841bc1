"""A Python class as a memory. It runs in `worker.py`, with only the variables that its arm names."""

import json
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from outcome_bench.chat import Tool
from outcome_bench.memory.arm import PythonClass
from outcome_bench.memory.hits import sharing
from outcome_bench.memory.launch import Launch, filled
from outcome_bench.memory.protocol import RECALL, MemoryFailure, Receipt
from outcome_bench.memory.recall import placeholders
from outcome_bench.processes import stop
from outcome_bench.records import Episode, validated
from outcome_bench.text import well_formed

WORKER = Path(__file__).with_name("worker.py")
MAX_REPLY_BYTES = 64 << 20


class PythonMemory:
    def __init__(self, launch: Launch, settings: PythonClass, room: int | None) -> None:
        self._room, self._query = room, settings.query
        self._launch, self._seconds = launch, launch.arm.settings
        with launch.log.open("ab") as log:
            self._process = subprocess.Popen(
                launch.command([settings.interpreter, "-u", str(WORKER), "serve"]),
                env=launch.env,
                cwd=launch.home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        options = filled(settings.options, launch.placeholders)
        where = (str(launch.arm.folder), settings.name, str(launch.state), launch.now)
        try:
            self._has = self._ask(self._seconds.start_seconds, "open", *where, options)
        except BaseException:
            self._end()
            raise

    def ingest(self, episode: Episode) -> Receipt:
        match self._ask(self._seconds.ingest_seconds, "ingest", _plain(episode)):
            case bool(stored):
                return Receipt(stored)
            case {"stored": bool(stored), "tokens": int() | None as tokens}:
                return Receipt(stored, tokens)
        raise self.failure('ingest must return True, False, or {"stored": True, "tokens": 0}')

    def consolidate(self) -> None:
        self._ask(self._seconds.ingest_seconds, "consolidate")

    def instructions(self) -> str:
        said = self._text("instructions") if "instructions" in self._has else ""
        return well_formed(said).strip()

    def tools(self) -> Sequence[Tool]:
        if "tools" not in self._has:
            return [RECALL]
        tools = self._ask(self._seconds.call_seconds, "tools")
        if not isinstance(tools, list):
            raise self.failure("tools must return a list")
        return [validated(Tool, tool, f"A tool of {self._launch.arm.name}") for tool in tools]

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        if "tools" in self._has:
            return self._text("call", name, arguments)
        return self._text("recall", arguments["query"])

    def push(self, question: str) -> str:
        query = filled(self._query, placeholders(question))
        return self._text("push" if "push" in self._has else "recall", query)

    def handoff(self, trace: Sequence[Episode]) -> object | None:
        pack: object = self._ask(self._seconds.ingest_seconds, "handoff", list(map(_plain, trace)))
        return pack

    def health(self) -> dict[str, Any]:
        health = self._ask(self._seconds.call_seconds, "health")
        return health if isinstance(health, dict) else {"said": health} if health else {}

    def failure(self, reason: str) -> MemoryFailure:
        return self._launch.failure(reason)

    def close(self) -> None:
        try:
            self._ask(self._seconds.call_seconds, "close")
        finally:
            self._end()

    def _end(self) -> None:
        assert self._process.stdin
        assert self._process.stdout
        with suppress(OSError):
            self._process.stdin.close()
        stop(self._process, patience=5)
        self._process.stdout.close()

    def _text(self, method: str, *args: Any) -> str:
        said = self._ask(self._seconds.call_seconds, method, *args) or ""
        if isinstance(said, list) and all(isinstance(hit, str) for hit in said):
            return sharing(said, self._room)
        return said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)

    def _ask(self, seconds: float, method: str, *args: Any) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            self._process.terminate()

        timer = threading.Timer(seconds, give_up)
        timer.daemon = True
        timer.start()
        try:
            self._process.stdin.write(f"{json.dumps([method, *args])}\n".encode())
            self._process.stdin.flush()
            reply = json.loads(
                self._launch.redacted(self._process.stdout.readline(MAX_REPLY_BYTES).decode())
            )
        except (OSError, ValueError):
            stop(self._process)
            how = (
                f"took more than {seconds:g} seconds"
                if late.is_set()
                else "ended its process, or said too much"
            )
            raise self.failure(f"{method} {how}") from None
        finally:
            timer.cancel()
        if "error" in reply:
            raise self.failure(f"{method} raised {reply['error']}")
        return reply["result"]


def _plain(episode: Episode) -> dict[str, str]:
    return episode.model_dump() | {"time": episode.time.isoformat(), "text": episode.text}
