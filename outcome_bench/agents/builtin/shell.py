"""The tools `shell` and `edit`. They are only ever offered inside a container."""

from typing import Any

from outcome_bench.agents.toolbox import Action
from outcome_bench.base.text import clip
from outcome_bench.records import Limits, Tool, ToolResult
from outcome_bench.sandbox.protocol import FileRefused, Output, Sandbox, TooLarge

MAX_BYTES = 1 << 20
_SHELL = Tool.taking(
    "shell",
    "Run a bash command in the repository, which is read-only. /tmp is writable.",
    {"command": {"type": "string", "maxLength": 100_000}},
)
_IF_WRITABLE = "Run a bash command in the repository. Whatever it leaves running is killed."
_MAX_FILE_BYTES = 8 << 20
_TEXT = {"type": "string"}
_EDIT = Tool.taking(
    "edit",
    "Replace the one place in a file that has the text `old` with `new`. "
    "Without `old`, write `new` as the whole file.",
    {"path": _TEXT | {"minLength": 1, "maxLength": 4096}, "new": _TEXT},
    {"old": _TEXT},
)


def shell_tools(sandbox: Sandbox, limits: Limits, *, writable: bool = False) -> list[Action]:
    def perform(arguments: dict[str, Any]) -> ToolResult:
        command = ["bash", "-c", arguments["command"].replace("\0", "")]
        return shown(sandbox.run(command, {}, limits.command_seconds, MAX_BYTES), limits)

    return [Action(_SHELL.replace(description=_IF_WRITABLE) if writable else _SHELL, perform)]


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


def edit_tools(sandbox: Sandbox) -> list[Action]:
    def perform(arguments: dict[str, Any]) -> ToolResult:
        path, old, new = arguments["path"], arguments.get("old", ""), arguments["new"]
        try:
            problem = _edit(sandbox, path, old.encode(), new.encode())
        except (FileRefused, TooLarge) as refused:
            problem = str(refused)
        return ToolResult(text=problem or f"Wrote {path}.", error=bool(problem))

    return [Action(_EDIT, perform)]


def _edit(sandbox: Sandbox, path: str, old: bytes, new: bytes) -> str | None:
    if old:
        if (whole := sandbox.get(path, _MAX_FILE_BYTES)) is None:
            return f"There is no file {path}."
        if b"\r\n" in whole and b"\r" not in old + new:  # A model cannot see line endings.
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        if (places := whole.count(old)) != 1:
            return f"{path} has that text {places} times. Give a text that it has exactly once."
        new = whole.replace(old, new)
    sandbox.put(path, new)
    return None
