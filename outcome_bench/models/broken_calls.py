"""Tool calls whose arguments are no JSON, as when the output cap cut them, in a later request.

An agent sends such a call back as part of the conversation. A server that puts the arguments into
a chat template parses them first, and so fails on what its own model wrote.
"""

from typing import Any

from outcome_bench.models.failures import Failure
from outcome_bench.records import ToolCall

EMPTIED = (
    "The server refused an earlier tool call whose arguments were no JSON, so that call was sent "
    "back without them."
)
_WORDS = r"call arguments|unterminated string|expecting .{0,60}line \d+ column \d+"
"""Those of llama.cpp and Ollama, and of Python's parser, which vLLM passes on."""


def are_blamed(failure: Failure, request: dict[str, Any]) -> bool:
    return failure.says(_WORDS) and emptied(request) != request


def emptied(request: dict[str, Any]) -> dict[str, Any]:
    """A request of Chat Completions or Responses. One of Messages has its arguments as objects."""
    return request | {
        name: _emptied(request[name]) for name in ("messages", "input") if name in request
    }


def _emptied(value: Any) -> Any:
    if isinstance(value, list):
        return [_emptied(each) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(written := value.get("arguments"), str):
        is_whole = ToolCall(id="", name="", arguments=written).parsed() is not None
        return value if is_whole else value | {"arguments": "{}"}
    return value | {
        name: _emptied(value[name]) for name in ("tool_calls", "function") if name in value
    }
