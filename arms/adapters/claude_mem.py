"""claude-mem as a memory: its worker over HTTP, and its own MCP server for the agent's tools."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

PROJECT = "project"
TOOLS = ("search", "timeline", "get_observations")
SWITCHED_OFF = (
    *("TELEMETRY", "TELEMETRY_ERRORS", "CHROMA_ENABLED", "TRANSCRIPTS_ENABLED", "TELEGRAM_ENABLED"),
    *(
        "CCS_ALIGN_ENABLED",
        "GROK_BOT_AWARENESS_ENABLED",
        "GROK_BOT_INJECT_ENABLED",
        "WELCOME_HINT_ENABLED",
    ),
)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class ClaudeMem:
    def __init__(self, state: Path, install: str, model: dict[str, str] | None = None) -> None:
        self.state, self.stack = state, ExitStack()
        self.keep_only_the_store()  # A worker that hung was killed without `close`.
        self.scripts = Path(install, "node_modules/claude-mem/plugin/scripts")
        self.bun = Path(install, "node_modules/.bin/bun")
        port = free_port()
        # With no key it would start the `claude` program, so without a model it gets a dead end.
        model = model or {
            "base_url": f"http://127.0.0.1:{port}/none",
            "model": "none",
            "api_key": "unused",
        }
        self.env = {
            **os.environ,
            # If it finds `ps`, it kills what it takes for its orphans anywhere on the machine.
            "PATH": str(self.bun.parent),
            "CLAUDE_CODE_PATH": os.devnull,
            "CLAUDE_MEM_DATA_DIR": str(state),
            "CLAUDE_MEM_WORKER_HOST": "127.0.0.1",
            "CLAUDE_MEM_WORKER_PORT": str(port),
            "CLAUDE_MEM_PROVIDER": "openrouter",
            **{f"CLAUDE_MEM_OPENROUTER_{name.upper()}": value for name, value in model.items()},
            **{f"CLAUDE_MEM_{name}": "false" for name in SWITCHED_OFF},
        }
        self.worker = subprocess.Popen(
            [self.bun, "--no-install", self.scripts / "worker-service.cjs", "--daemon"],
            env=self.env,
        )
        self.http = httpx2.Client(
            base_url=f"http://127.0.0.1:{port}/api", timeout=None, trust_env=False
        )
        self.wait_until(self.is_ready)
        if self.get("health").json()["pid"] != self.worker.pid:
            raise RuntimeError("another claude-mem worker answers on its port")

    def is_ready(self) -> bool:
        with suppress(httpx2.TransportError):
            return self.http.get("readiness").is_success
        return False

    def wait_until(self, done: Callable[[], bool]) -> None:
        """The harness bounds the wait."""
        while not done():
            if self.worker.poll() is not None:
                raise RuntimeError(f"its worker ended with status {self.worker.returncode}")
            time.sleep(0.05)

    def get(self, path: str, **query: str) -> httpx2.Response:
        return self.http.get(path, params=query).raise_for_status()

    def post(self, path: str, **body: Any) -> Any:
        return self.http.post(path, json=body).raise_for_status().json()

    @cached_property
    def server(self) -> tuple[Any, Client]:
        args = ["--no-install", str(self.scripts / "mcp-server.cjs")]
        client = Client(StdioServerParameters(command=str(self.bun), args=args, env=self.env))
        portal = self.stack.enter_context(start_blocking_portal())
        return portal, self.stack.enter_context(portal.wrap_async_context_manager(client))

    def tools(self) -> list[dict[str, Any]]:
        portal, client = self.server
        return [
            {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
            for tool in portal.call(client.list_tools).tools
            if tool.name in TOOLS
        ]

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        portal, client = self.server
        result = portal.call(client.call_tool, name, arguments)
        said = "\n".join(block.text for block in result.content)
        if result.is_error:
            raise RuntimeError(said)
        return said

    def recall(self, query: str) -> str:
        return self.call("search", {"query": query})

    def push(self, question: str) -> str:
        """What it gives a new session, which does not depend on the question."""
        return self.get("context/inject", project=PROJECT).text

    def health(self) -> dict[str, Any]:
        stats = self.get("stats").json()["database"]
        return {name: stats[name] for name in ("observations", "sessions")}

    def close(self) -> None:
        self.stack.close()
        self.worker.terminate()
        self.worker.wait()
        self.keep_only_the_store()

    def keep_only_the_store(self) -> None:
        """The rest is logs, settings, and process ids that a later worker would act on."""
        for path in self.state.iterdir():
            if not path.name.startswith("claude-mem.db"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


class Imported(ClaudeMem):
    def ingest(self, episode: Any) -> dict[str, Any]:
        when, epoch = episode.time.isoformat(), int(1000 * episode.time.timestamp())
        shared = {"memory_session_id": episode.id, "project": PROJECT}
        session = shared | {
            "content_session_id": episode.id,
            "user_prompt": "",
            "status": "completed",
        }
        for moment in ("started_at", "completed_at"):
            session |= {moment: when, f"{moment}_epoch": epoch}
        observation = shared | {
            "type": "change",
            "title": " ".join(episode.text.split("\n")[:2]),
            "narrative": episode.text,
            "concepts": json.dumps(["what-changed"]),  # Without one, it is never pushed.
            "created_at": when,
            "created_at_epoch": epoch,
            **dict.fromkeys(("facts", "files_read", "files_modified"), "[]"),
            **dict.fromkeys(("text", "subtitle", "prompt_number")),
        }
        stats = self.post("import", sessions=[session], observations=[observation])["stats"]
        return {"stored": stats["observationsImported"] == 1, "tokens": 0}


class Observed(ClaudeMem):
    def ingest(self, episode: Any) -> bool:
        before = self.health()["observations"]
        self.post(
            "sessions/init",
            contentSessionId=episode.id,
            project=PROJECT,
            prompt=episode.message or episode.kind,
        )
        self.post(
            "sessions/observations",
            contentSessionId=episode.id,
            cwd=f"/{PROJECT}",
            tool_name="Bash",
            tool_input={"command": f"git show {episode.id}" if episode.kind == "commit" else "cat"},
            tool_response=episode.text,
        )
        self.wait_until(lambda: not self.get("processing-status").json()["queueDepth"])
        return self.health()["observations"] > before  # An empty queue does not mean stored.
