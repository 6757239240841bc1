"""What an agent asks of the model, in no provider's dialect."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json

from outcome_bench.base.text import well_formed_data
from outcome_bench.records import Conversation, Reply, Step, Tool, ToolCall, ToolResult

Json = dict[str, Any]
Kind = Literal["system", "user", "assistant", "call", "result", "image", "other"]
Mark = tuple[int, int]
"""Stands for a part in any request: its hash, and how often it came before in that request."""
RUN_THERE = "a tool that the provider runs"
STORED = "state that the provider stores"
FETCHED = "an image or a file that the provider would fetch"
DEARER = "a service with another price"
"""What may be refused."""
_NO_RESULT = ToolResult(text="[The agent sent no result.]", error=True)


class Refused(Exception):
    """The gateway does not pass this on. The message completes "The agent asked for ..."."""


def require_inline(address: Any) -> None:
    if not (isinstance(address, str) and address.startswith("data:")):
        raise Refused(FETCHED)


def provider_tool(kind: object) -> Refused:
    return Refused(f"{RUN_THERE} ({kind})")


class Part(NamedTuple):
    kind: Kind
    text: str
    """Of a call, its arguments. Of `other` (a tool, reasoning, a setting), its JSON."""
    id: str = ""
    name: str = ""
    error: bool = False


@dataclass
class Request:
    body: Json
    parts: list[Part] = field(default_factory=list)
    """In order, and all that the provider may count as input."""
    tools: dict[str, Tool] = field(default_factory=dict)
    declared: dict[str, Json] = field(default_factory=dict)
    """What a call of each tool must carry, in a dialect that has several kinds."""

    @property
    def streamed(self) -> bool:
        return bool(self.body.get("stream"))

    def say(self, kind: Kind, text: str, id: str = "", name: str = "", error: bool = False) -> None:
        if not (isinstance(text, str) and isinstance(id, str) and isinstance(name, str)):
            raise TypeError("not text")
        self.parts.append(Part(kind, text, id, name, error))

    def carry(self, value: object, *, image: bool = False) -> None:
        """Something that is no text of the conversation, but may be counted as input."""
        self.parts.append(Part("image" if image else "other", to_json(value).decode()))

    def offer(self, name: str, description: str | None, parameters: Json | None) -> None:
        schema = parameters or {"type": "object", "properties": {}}
        self.tools[name] = Tool(name=name, description=description or "", parameters=schema)

    @cached_property
    def marked(self) -> dict[Mark, Part]:
        before: dict[int, int] = {}
        marked = {}
        for part in self.parts:
            digest = hash(part)
            before[digest] = before.get(digest, 0) + 1
            marked[digest, before[digest]] = part
        return marked

    def conversation(self) -> Conversation:
        opening: list[Part] = []
        turns: list[tuple[list[Part], list[Part]]] = []
        for part in self.parts:
            if part.kind in ("assistant", "call"):
                if not turns or turns[-1][1]:
                    turns.append(([], []))
                turns[-1][0].append(part)
            elif part.kind in ("user", "result"):
                (turns[-1][1] if turns else opening).append(part)
        seed = self.body.get("seed")
        return Conversation(
            system=text_of(self.parts, "system"),
            question=text_of(opening, "user"),
            tools=tuple(self.tools.values()),
            steps=tuple(_step(*turn) for turn in turns),
            seed=seed if isinstance(seed, int) else None,
        )


def _step(said: list[Part], heard: list[Part]) -> Step:
    calls = tuple(
        ToolCall(id=p.id, name=p.name, arguments=p.text) for p in said if p.kind == "call"
    )
    return Step(
        reply=Reply(text=text_of(said, "assistant"), calls=calls),
        results=results_of(calls, {p.id: p for p in heard if p.kind == "result"}),
        notice=text_of(heard, "user"),
    )


def results_of(calls: tuple[ToolCall, ...], by_id: dict[str, Part]) -> tuple[ToolResult, ...]:
    """In the order of the calls, as far as the last that has one."""
    found = [by_id.get(call.id) for call in calls]
    while found and found[-1] is None:
        found.pop()
    return tuple(ToolResult(text=p.text, error=p.error) if p else _NO_RESULT for p in found)


def text_of(parts: list[Part], kind: Kind) -> str:
    return "\n\n".join(part.text for part in parts if part.kind == kind and part.text)


def decoded(data: bytes) -> Any:
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError:  # JavaScript cuts text in the middle of a character, which JSON can carry.
        return from_json(json.dumps(well_formed_data(json.loads(data))), allow_inf_nan=False)
