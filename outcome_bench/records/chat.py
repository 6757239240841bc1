"""A conversation with a model, in no provider's dialect."""

import json
from typing import Annotated, Any, Literal

from pydantic import JsonValue

from outcome_bench.base.record import ONLY_IF_SET, Record
from outcome_bench.base.text import well_formed
from outcome_bench.records.usage import Usage

ANSWER = "answer"
"""The name of the tool that ends a trial."""

HASH = {"type": "string", "pattern": "^[0-9a-fA-F]{7,64}$"}
"""The schema of a commit."""

NO_SEED = "The server refused the seed, so calls were made without one."


class Tool(Record):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of type object."""

    @classmethod
    def taking(
        cls,
        name: str,
        description: str,
        required: dict[str, Any],
        optional: dict[str, Any] | None = None,
    ) -> "Tool":
        parameters = {
            "type": "object",
            "properties": required | (optional or {}),
            "required": list(required),
            "additionalProperties": False,
        }
        return cls(name=name, description=description, parameters=parameters)


class ToolCall(Record):
    id: str
    name: str
    arguments: str
    """As the model wrote them, so not always JSON."""

    def parsed(self) -> dict[str, JsonValue] | None:
        """The arguments, or None if they are not a JSON object."""
        try:
            value = json.loads(self.arguments)
            value = json.loads(well_formed(json.dumps(value, ensure_ascii=False, allow_nan=False)))
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None


class ToolResult(Record):
    text: str
    error: bool = False
    cut: bool = False


class Reply(Record):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: Literal["done", "refusal", "context", "length"] = "done"
    """`length`: the output cap cut the reply. One that has only whole tool calls is `done`."""
    usage: Usage = Usage()
    model_id: str | None = None
    native: tuple[dict[str, Any], ...] = ()
    """The provider's own form, reasoning included, which is sent back unchanged."""
    adjustments: tuple[str, ...] = ()
    """Plain sentences on what had to be left out of the request, or changed, for this server."""


class Step(Record):
    """One turn: a reply, the result of each of its calls, and anything the loop had to add."""

    reply: Reply
    results: tuple[ToolResult, ...] = ()
    notice: str = ""

    @property
    def exchanges(self) -> list[tuple[ToolCall, ToolResult]]:
        return list(zip(self.reply.calls, self.results, strict=False))


class Conversation(Record):
    """All that a model is sent. It only ever grows, which keeps prompt caches valid."""

    system: str
    question: str
    pushed: str = ""
    tools: tuple[Tool, ...]
    steps: tuple[Step, ...] = ()
    seed: int | None = None
    last_turn: bool = False
    output_cap: Annotated[int | None, ONLY_IF_SET] = None
    """For this call, where it is not the model's usual one. Only the meter sets it."""

    @property
    def opening(self) -> str:
        """The first user message."""
        if not self.pushed:
            return self.question
        return f"{self.question}\n\nFrom your memory:\n{self.pushed}"
