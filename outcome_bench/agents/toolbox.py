"""The tools of one trial, and the checking of a model's calls to them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from outcome_bench.agents.schemas import complaint
from outcome_bench.base.text import shorten
from outcome_bench.records import ANSWER, Tool, ToolCall, ToolResult


class Action(NamedTuple):
    tool: Tool
    perform: Callable[[dict[str, Any]], ToolResult]
    schema: dict[str, Any] | None = None
    """What the arguments must satisfy, if that is more than the tool can tell a provider."""


class Toolbox:
    def __init__(self, actions: Sequence[Action]) -> None:
        self._actions = {action.tool.name: action for action in actions}
        self.tools = tuple(action.tool for action in actions)

    def use(self, call: ToolCall) -> ToolResult:
        """A malformed call is the model's mistake, so the model is told, and nothing is raised."""
        arguments = call.parsed()
        if arguments is None:
            return _mistake("The arguments must be a JSON object.")
        if call.name not in self._actions:
            return _mistake(f"No such tool. Use one of: {', '.join([*self._actions, ANSWER])}.")
        tool, perform, schema = self._actions[call.name]
        optional = arguments.keys() - set(tool.parameters.get("required", ()))
        arguments = {k: v for k, v in arguments.items() if v is not None or k not in optional}
        if wrong := complaint(schema or tool.parameters, arguments):
            return _mistake(f"Bad arguments: {shorten(wrong, 200)}")
        return perform(arguments)


def _mistake(advice: str) -> ToolResult:
    return ToolResult(text=advice, error=True)
