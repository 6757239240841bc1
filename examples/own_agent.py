"""The program that own-agent.toml starts. It reads a task, and prints the model's last message."""

import json
import os
import subprocess
import sys
import urllib.request
from typing import Any

SHELL = {
    "name": "shell",
    "description": "Run a bash command.",
    "parameters": {"type": "object", "properties": {"command": {"type": "string"}}},
}


def ask(messages: list[Any]) -> Any:
    tools = [{"type": "function", "function": SHELL}]
    request = urllib.request.Request(
        os.environ["MODEL_URL"],
        json.dumps({"model": os.environ["MODEL"], "messages": messages, "tools": tools}).encode(),
        {"Authorization": f"Bearer {os.environ['MODEL_KEY']}", "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


messages = [{"role": "user", "content": sys.stdin.read()}]
while (reply := ask(messages)).get("tool_calls"):
    messages.append(reply)
    for call in reply["tool_calls"]:
        command = json.loads(call["function"]["arguments"])["command"]
        done = subprocess.run(["bash", "-c", command], capture_output=True, errors="replace")
        shown = (done.stdout + done.stderr)[:10_000]
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": shown})
print(reply["content"])
