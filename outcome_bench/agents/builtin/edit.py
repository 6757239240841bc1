"""The `edit` tool, for a checkout that may be changed."""

from typing import Any

from outcome_bench.agents.toolbox import Action
from outcome_bench.records.chat import Tool, ToolResult
from outcome_bench.sandbox.protocol import FileRefused, Sandbox, TooLarge

MAX_BYTES = 8 << 20
_TEXT = {"type": "string"}
_TOOL = Tool.taking(
    "edit",
    "Replace the one place in a file that has the text `old` with `new`. "
    "Without `old`, write `new` as the whole file.",
    {"path": _TEXT | {"minLength": 1, "maxLength": 4096}, "new": _TEXT},
    {"old": _TEXT},
)


def edit_tools(sandbox: Sandbox) -> list[Action]:
    def perform(arguments: dict[str, Any]) -> ToolResult:
        path, old, new = arguments["path"], arguments.get("old", ""), arguments["new"]
        try:
            problem = _edit(sandbox, path, old.encode(), new.encode())
        except (FileRefused, TooLarge) as refused:
            problem = str(refused)
        return ToolResult(text=problem or f"Wrote {path}.", error=bool(problem))

    return [Action(_TOOL, perform)]


def _edit(sandbox: Sandbox, path: str, old: bytes, new: bytes) -> str | None:
    if old:
        if (whole := sandbox.get(path, MAX_BYTES)) is None:
            return f"There is no file {path}."
        if b"\r\n" in whole and b"\r" not in old + new:  # A model cannot see line endings.
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        if (places := whole.count(old)) != 1:
            return f"{path} has that text {places} times. Give a text that it has exactly once."
        new = whole.replace(old, new)
    sandbox.put(path, new)
    return None
