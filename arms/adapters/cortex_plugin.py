"""What the arm cortex-plugin asks of Cortex. It runs in the container, under Cortex's Python."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

REPOSITORY = "/repo"


def ingest(episodes: str, dropped: str) -> None:
    Path(dropped).write_text("\n".join(asyncio.run(_remember(Path(episodes)))))


async def _remember(episodes: Path) -> list[str]:
    from mcp import Client, StdioServerParameters

    program = str(Path(sys.executable).with_name("hypermnesia-mcp"))
    async with Client(StdioServerParameters(command=program, env=dict(os.environ))) as client:

        async def call(tool: str, **arguments: object) -> dict[str, object]:
            result = await client.call_tool(tool, arguments)
            return {} if result.is_error else json.loads(result.content[0].text)

        lost = []
        for each in map(json.loads, episodes.read_bytes().splitlines()):
            given = {"content": each["text"], "created_at": each["time"], "directory": REPOSITORY}
            if not (await call("remember", **given, force=True)).get("stored"):
                lost.append(each["id"])
        # It compresses by age on the wall clock, which would leave only tags of an old history.
        await call("consolidate", wiki=False, compress=False)
        if not (await call("memory_stats")).get("has_vector_search"):
            sys.exit("Cortex has no vector search.")
        return lost


def settle() -> None:
    """Its hooks hand their work to processes that never say when they are done."""

    def work() -> list[list[str]]:
        found = subprocess.run(["pgrep", "-f", "mcp_server.hooks"], capture_output=True, text=True)
        stats = [f"/proc/{pid}/stat" for pid in found.stdout.split()]
        read = subprocess.run(["cat", os.devnull, *stats], capture_output=True, text=True)
        return [line.split()[11:15] for line in read.stdout.splitlines()]  # Page faults and time.

    before = None
    while (now := work()) != before:
        before = now
        time.sleep(2)


def adopt(name: str) -> None:
    """Its hooks show only what was stored in the session's own folder."""
    with closing(sqlite3.connect(Path.home() / ".claude/methodology/memory.db")) as store, store:
        known = [row[0] for row in store.execute("SELECT DISTINCT directory_context FROM memories")]
        ours = [f for f in filter(None, known) if Path(f).name == name or f == REPOSITORY]
        if not ours:
            sys.exit(f"The store has no folder named {name}. It has: {known}")
        store.executemany(
            "UPDATE memories SET directory_context = ? WHERE directory_context = ?",
            [(REPOSITORY, folder) for folder in ours],
        )


if __name__ == "__main__":
    {"ingest": ingest, "settle": settle, "adopt": adopt}[sys.argv[1]](*sys.argv[2:])
