"""Arm files for the bare memory server, and a way to see what an agent gets from one."""

import json
import textwrap
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil

from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.session import open_memory
from outcome_bench.records.episodes import Episode
from outcome_bench.setup.loading import load_arm
from tests.support.command import run
from tests.support.provider import chat, give_up, turn_of

SERVER = Path(__file__).with_name("memory_server.py")
EPISODE = Episode(
    id="a" * 40, kind="commit", time=datetime(2026, 1, 1, tzinfo=UTC), message="Add", detail=""
)
_CLASS = """import os, signal, subprocess, sys, time
class Own:
    def __init__(self, state):
        self.state = state
    def ingest(self, episode):
        with open(self.state / "notes", "a") as notes:
            print(episode.id, file=notes)
        return True
    def recall(self, query):
        if query == "hang":
            time.sleep(600)
        if query == "crash":
            os._exit(3)
        if query.startswith("daemon"):
            if not os.fork():
                os.setsid()
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                if not os.fork():
                    time.sleep(600)
                os._exit(0)
            os.wait()
            return "started" if query == "daemon" else os._exit(3)
        return (self.state / "notes").read_text() if (self.state / "notes").exists() else "empty"
"""


def bare_arm(mode="", settings="", tables="", name="bare", file="{state}/notes", search=""):
    Path(f"{name}.toml").write_text(
        f"""{settings}
        env = {{ MODE = "{mode}", FILE = "{file}" }}
        [mcp]
        command = ["{{python}}", "-S", "{SERVER}"]
        tools = ["find"]
        ingest = {{ tool = "save", arguments.text = "{{text}}", stored = "saved", tokens = '(\\d+) tokens' }}
        search = {{ tool = "find", arguments.query = "{{topic}}"{search} }}
        consolidate.tool = "tidy"
        {tables}"""
    )
    return f"{name}.toml,none"


def scripted_arm(tools=(), results=None, **more):
    """The bare server, which also offers `tools`, and answers each query in `results` as given."""
    script = Path("script.json").absolute()
    script.write_text(json.dumps({"tools": list(tools), "results": results or {}}))
    arms, file = bare_arm(**more), Path("bare.toml")
    offered = json.dumps(["find", *(tool["name"] for tool in tools)])
    text = file.read_text().replace('["find"]', offered)
    file.write_text(text.replace("{ MODE", f'{{ SCRIPT = "{script}", MODE'))
    return arms


def class_arm(body, settings=""):
    """An arm whose class has the methods in `body`, and stores nothing unless they do."""
    Path("own.py").write_text(_CLASS + textwrap.indent(textwrap.dedent(body), "    "))
    Path("own.toml").write_text(f'{settings}\npython.class = "own.py:Own"')
    return "own.toml,none"


def opened(arms, room=None, state="nothing", save_to=None):
    """The memory of the first of `arms`, with no run around it."""
    opening = Opening(Path(state), datetime.now(UTC), room)
    return open_memory(
        load_arm(arms.partition(",")[0]).memory, opening, save_to=save_to and Path(save_to)
    )


def asking(sample, provider, arms, *queries, tool="find", **options):
    """Run an agent that asks the memory `queries`. Returns the report, and each trial's answers."""
    answers = []

    def script(request):
        if tool not in str(request["tools"][-2]):
            return give_up(request)
        if turn_of(request) < len(queries):
            return chat(tool, {"query": queries[turn_of(request)]})
        answers.append([m["content"] for m in request["messages"] if m["role"] == "tool"])
        return give_up(request)

    provider.script = script
    usual = {"families": "introduced", "limit": 1, "repeats": 1}
    return run(sample, provider, arms=arms, **usual | options).report, answers


def processes_using(folder, patience=10):
    """The processes whose home is under `folder`, once they have had time to end."""
    deadline = time.monotonic() + patience
    while True:
        found = [
            process.info["cmdline"]
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("HOME", "").startswith(str(folder))
        ]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.2)
