"""Agents that are a few lines of bash, and the models behind them."""

import json
import os
from pathlib import Path

import pytest

from outcome_bench.agents.external.program import read_program
from outcome_bench.agents.external.scripted import ScriptThroughAgent
from outcome_bench.base import catalog
from outcome_bench.models.scripted import script_named
from outcome_bench.records.chat import Reply
from outcome_bench.records.usage import Usage
from outcome_bench.suites.registry import SUITES
from tests.support.histories import History, function
from tests.support.hosted import KEY

PRELUDE = r"""
ask() {  # ask [TOKEN [MODEL [CONTENT]]] sends the task, and prints the whole response.
    body=$(printf '{"model": "%s", "messages": [{"role": "user", "content": %s}]}' \
        "${2:-$MODEL}" "${3:-$(cat ~/task.json)}")
    printf 'POST /v1/chat/completions HTTP/1.1\r\nHost: h\r\nConnection: close\r\n%s\r\n%s\r\n\r\n%s' \
        "Authorization: Bearer ${1:-$TOKEN}" "Content-Length: $(printf %s "$body" | wc -c)" "$body" |
        socat -t 600 - "TCP:${URL#http://},shut-none"
}
answer() { echo '{"commit": "0000000"}'; }
"""


def bash_agent(script, settings="", name="small"):
    Path(f"{name}.toml").write_text(
        f"""
        protocol = "chat"
        command = ["bash", "{{home}}/agent"]
        env = {{ URL = "{{url}}", TOKEN = "{{token}}", MODEL = "{{model}}" }}
        files = {{ "task.json" = "{{prompt:json}}", agent = {json.dumps(PRELUDE + script)} }}
        {settings}
        """
    )
    return f"{name}.toml"


class Saying:
    def __init__(self, text="Well."):
        self.text = text

    def reply(self, conversation):
        return Reply(text=self.text, usage=Usage(input=500, output=10))


def script_for(agent, suite="git", name="script/reader"):
    """A suite's script, which works through the agent's own tools."""
    script = script_named(name, SUITES.load(suite).scripts)
    if agent == "builtin":
        return script
    return ScriptThroughAgent(script, read_program(catalog.find("agents", str(agent))).script)


def against(hosted, monkeypatch, model="openai-compatible/m"):
    """The options of a run against `hosted`, under a cap that it cannot reach."""
    monkeypatch.setenv("DUMMY_KEY", KEY)
    url = hosted.address if model.startswith("anthropic/") else hosted.url
    return {"model": model, "base_url": url, "api_key_env": "DUMMY_KEY", "max_tokens": 10**9}


def steps(path, count, files=None):
    """One definition in each commit, so that every task is a cluster of its own."""
    history = History.started(path)
    history.write(files or {})
    for n in range(10, 10 + count):
        history.commit(f"Add step {n}", {f"step{n}.py": function(f"do_step_{n}")})
    history.commit("Tidy", {"README": "Steps.\n"})
    return history


def on_request(*values):
    """A case for an agent that takes too long to start for `make test`."""
    is_left_out = not os.environ.get("OUTCOME_BENCH_TEST_EVERY_AGENT")
    reason = "Set OUTCOME_BENCH_TEST_EVERY_AGENT=1."
    return pytest.param(*values, marks=pytest.mark.skipif(is_left_out, reason=reason))


def twins():
    """Two arms without a memory."""
    Path("twin.toml").write_text('builtin = "none"')
    return "twin.toml,none"
