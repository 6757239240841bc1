"""Makes Codex write its memories now. It runs in the container.

Left alone, Codex does that in the background of a later session, and only for interactive sessions
that have been idle for hours.
"""

import fcntl
import json
import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

RELEASE = Path("/tmp/release-memories")
DAY = 86400
CONSOLIDATION = "memory_consolidate_global"


def hold(home: Path) -> None:
    """Keep that work out of the agent's session, where its calls would count as turns."""
    with (home / "memories_v2.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not os.fork():
            while not RELEASE.exists():
                time.sleep(0.1)


def consolidate(home: Path, model: str) -> None:
    RELEASE.touch()
    with (home / "memories_v2.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    with sqlite3.connect(home / "state_5.sqlite") as threads:
        threads.execute(
            "UPDATE threads SET source = 'cli', updated_at = updated_at - ? WHERE source = 'exec'",
            [DAY],
        )
    jobs = sqlite3.connect(home / "memories_v2_1.sqlite", timeout=60, isolation_level=None)
    jobs.execute("DELETE FROM jobs WHERE kind = ?", [CONSOLIDATION])  # It would wait for hours.
    began = int(time.time())
    server = _session(model)
    done = "SELECT 1 FROM jobs WHERE kind = ? AND status NOT IN ('pending', 'running')"
    while not jobs.execute(done, [CONSOLIDATION]).fetchone():
        if server.poll() is not None:
            sys.exit(f"Codex ended with status {server.returncode}.")
        time.sleep(0.2)
    server.terminate()
    failed = "SELECT kind, last_error FROM jobs WHERE status != 'done' AND started_at >= ?"
    for kind, error in jobs.execute(failed, [began]):
        sys.exit(f"Codex could not finish its job {kind}: {error}")


def _session(model: str) -> subprocess.Popen[str]:
    """Its first turn starts the work."""
    settings = {
        **dict.fromkeys(("model", "memories.extract_model", "memories.consolidation_model"), model),
        "memories.generate_memories": False,  # From this session.
        "sandbox_mode": "danger-full-access",  # Its own sandbox cannot start inside a container.
        "approval_policy": "never",
    }
    command = ["codex", "app-server", "--enable", "memories"]
    command += (f"--config={name}={json.dumps(value)}" for name, value in settings.items())
    said = Path("/tmp/app-server.jsonl")
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=said.open("w"), text=True)

    def ask(method: str, **params: object) -> dict:
        request = {"id": method, "method": method, "params": params}
        print(json.dumps(request), file=server.stdin, flush=True)
        while server.poll() is None:
            for reply in map(json.loads, said.read_bytes().split(b"\n")[:-1]):
                if reply.get("id") == method:
                    return reply["result"] if "result" in reply else sys.exit(str(reply))
            time.sleep(0.05)
        sys.exit(f"Codex ended with status {server.returncode}.")

    ask("initialize", clientInfo={"name": "outcome-bench", "version": "1"})
    thread = ask("thread/start")["thread"]["id"]
    ask("turn/start", threadId=thread, input=[{"type": "text", "text": "Reply with OK."}])
    return server


if __name__ == "__main__":
    {"hold": hold, "consolidate": consolidate}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
