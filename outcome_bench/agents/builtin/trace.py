"""The `read_trace` tool: the raw record of the work so far."""

from collections.abc import Sequence
from typing import Any

from outcome_bench.agents.toolbox import Action
from outcome_bench.base.text import clip, shorten
from outcome_bench.records import Episode, Limits, Tool, ToolResult

READ_TRACE = Tool.taking(
    "read_trace",
    "Read one entry of the work so far, with its diff. Entry 0 lists them.",
    {"entry": {"type": "integer", "minimum": 0}},
    {"offset": {"type": "integer", "minimum": 0, "description": "Skip this many characters."}},
)


def trace_tools(trace: Sequence[Episode], limits: Limits) -> list[Action]:
    def perform(arguments: dict[str, Any]) -> ToolResult:
        entry = int(arguments["entry"])
        if entry > len(trace):
            return ToolResult(text=f"The trace has {len(trace)} entries.", error=True)
        subjects = (
            f"{e.heading} {shorten(e.message.splitlines()[0] if e.message else '', 100)}"
            for e in trace
        )
        index = "\n".join(f"{n}. {s}" for n, s in enumerate(subjects, 1))
        text = trace[entry - 1].text if entry else index
        text, cut = clip(text[int(arguments.get("offset", 0)) :], limits.output_characters)
        return ToolResult(text=text or "[no more]", cut=cut)

    return [Action(READ_TRACE, perform)] if trace else []
