"""The `shell` tool. It is only ever offered inside a container."""

from typing import Any

from outcome_bench.agents.toolbox import Action
from outcome_bench.base.text import clip
from outcome_bench.records.chat import Tool, ToolResult
from outcome_bench.records.design import Limits
from outcome_bench.sandbox.protocol import Output, Sandbox

MAX_BYTES = 1 << 20
_TOOL = Tool.taking(
    "shell",
    "Run a bash command in the repository, which is read-only. /tmp is writable.",
    {"command": {"type": "string", "maxLength": 100_000}},
)
_IF_WRITABLE = "Run a bash command in the repository. Whatever it leaves running is killed."


def shell_tools(sandbox: Sandbox, limits: Limits, *, writable: bool = False) -> list[Action]:
    def perform(arguments: dict[str, Any]) -> ToolResult:
        command = ["bash", "-c", arguments["command"].replace("\0", "")]
        return shown(sandbox.run(command, {}, limits.command_seconds, MAX_BYTES), limits)

    return [Action(_TOOL.replace(description=_IF_WRITABLE) if writable else _TOOL, perform)]


def shown(output: Output, limits: Limits) -> ToolResult:
    """A command's output as the model reads it, with every cut announced."""
    text, cut = clip(output.text.rstrip("\n"), limits.output_characters)
    if output.overflowed:
        text += "\n[cut: the command was stopped, because its output went on]"
    elif output.timed_out:
        text += f"\n[cut: the command was stopped after {limits.command_seconds:g} seconds]"
    elif output.status:
        text += f"\n[exit status {output.status}]"
    if output.exhausted:
        text += f"\n[the container ran out of {output.exhausted}]"
    cut = cut or output.overflowed or output.timed_out
    return ToolResult(text=text.lstrip("\n") or "[no output]", error=bool(output.status), cut=cut)
