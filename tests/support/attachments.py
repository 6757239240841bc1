"""Skills and MCP servers as users write them, and what a run makes of them."""

import json
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from outcome_bench.agents.requests import InConversation
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.resolve import resolved
from outcome_bench.experiment.trials import Trials
from outcome_bench.records import Conversation, Reply, Step, Tool, ToolCall, ToolResult
from outcome_bench.setup.attachments.protocol import Seen
from tests.support.command import options

SERVER = r"""#!/bin/bash
# Its one tool says what it was given, and whether it reaches the port $1 on loopback.
while read -r line; do
    id=$(grep -oP '"id": ?\K("[^"]*"|\d+)' <<<"$line" | tail -n 1)
    case $line in
    *'"initialize"'*) result='{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
        "serverInfo": {"name": "bare", "version": "1"}}' ;;
    *tools/list*) result='{"tools": [{"name": "look", "description": "Looks around.",
        "inputSchema": {"type": "object"}}]}' ;;
    *tools/call*)
        (: >"/dev/tcp/127.0.0.1/$1") 2>/dev/null && network=online || network=offline
        said="$network, in ${PLACE:-nowhere}, with $VAULT_TOKEN of ${#VAULT_TOKEN}"
        result='{"content": [{"type": "text", "text": "'$said'"}]}' ;;
    *) result= ;;
    esac
    reply=${result:+'"result": '$result}
    reply=${reply:-'"error": {"code": -32601, "message": "Unknown."}'}
    test -z "$id" || echo '{"jsonrpc": "2.0", "id": '$id, $reply}
done
"""


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: When to {name}.\n{more}---\nHow to {name}.\n"


def listing(**servers):
    return json.dumps({"mcpServers": servers}, indent=2)


def write(files, folder="."):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


@contextmanager
def planned(history, arms, agent="claude-code", **more):
    """An experiment with a program, as far as it gets without a container."""
    given = {"sandbox": "docker", "families": "introduced", "agent": agent, "arms": arms} | more
    with (
        patch("outcome_bench.sandbox.engine.choose_sandbox", return_value=("docker", "")),
        resolved(options(history, **given)) as experiment,
    ):
        yield experiment


def first_trials(history, arms, **more):
    """By arm, for the first task."""
    with planned(history, arms, **more) as experiment:
        return {t.arm.name: t for t in Trials(experiment).of(Chosen(experiment).tasks[0])}


def files_of(trial):
    paths = (path.relative_to(trial.workspace) for path in trial.workspace.rglob("*"))
    return {str(p) for p in paths if p.parts[0] != ".git" and not (trial.workspace / p).is_dir()}


def seen(trial, sent="", tools=(), calls=()):
    """What the first attachment is shown. Each call is a tool, its arguments and its result."""
    step = Step(
        reply=Reply(calls=[ToolCall(id="", name=n, arguments=json.dumps(a)) for n, a, _ in calls]),
        results=[ToolResult(text=text, error=text == "error") for *_, text in calls],
    )
    offered = [Tool.taking(name, "", {}) for name in tools]
    conversation = Conversation(system=sent, question="", tools=offered, steps=[step])
    return Seen(trial.placed[0], InConversation(conversation), conversation, None)
