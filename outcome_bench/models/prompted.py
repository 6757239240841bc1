"""Tool calls for a model whose chat template has none: tools in the prompt, replies by grammar."""

import json
from collections.abc import Iterator
from typing import Any

from outcome_bench.models.examples import EXAMPLES
from outcome_bench.models.openai import ChatModel
from outcome_bench.records import ANSWER, HASH, Conversation, Reply, Tool, ToolCall

_LONGEST_STRING = 300


class PromptedModel(ChatModel):
    cap_names = ("max_completion_tokens",)
    relays = False

    def send(self, conversation: Conversation) -> Reply:
        schema = {"anyOf": [_call_schema(tool) for tool in _allowed(conversation)]}
        grammar = {"type": "json_schema", "json_schema": {"name": "call", "schema": schema}}
        reply = self.complete(
            list(_prompt(conversation)), conversation.seed, response_format=grammar
        )
        try:
            written = json.loads(reply.text)
            name = written.pop("tool")
        except (ValueError, LookupError, AttributeError, TypeError):
            return reply  # Cut off at the output cap, before the grammar could close it.
        call = ToolCall(
            id=f"call_{len(conversation.steps)}", name=name, arguments=json.dumps(written)
        )
        return reply.replace(calls=(call,), stop="done" if reply.stop == "length" else reply.stop)


def _allowed(conversation: Conversation) -> list[Tool]:
    """A small model answers from nothing if it may, and searches for ever if it need not stop."""
    if all(tool.name != ANSWER for tool in conversation.tools):
        return list(conversation.tools)
    if conversation.last_turn or len(conversation.tools) == 1:
        return [tool for tool in conversation.tools if tool.name == ANSWER]
    has_evidence = bool(conversation.pushed or conversation.steps)
    return [tool for tool in conversation.tools if has_evidence or tool.name != ANSWER]


def _required(tool: Tool) -> dict[str, Any]:
    """Optional arguments are left out: a small model fills them with inventions."""
    properties = tool.parameters.get("properties", {})
    return {name: properties.get(name, {}) for name in tool.parameters.get("required", ())}


def _call_schema(tool: Tool) -> dict[str, Any]:
    properties = {"tool": {"const": tool.name}, **_tightened(_required(tool))}
    return Tool.taking(tool.name, tool.description, properties).parameters


def _tightened(schema: Any) -> Any:
    """Close the ways in which a small model runs on: endless hashes and endless strings."""
    if isinstance(schema, list):
        return [_tightened(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("pattern") == HASH["pattern"]:
        return {"type": "string", "pattern": "^[0-9a-f]{7}$"}
    if schema.get("type") == "string" and "enum" not in schema:
        return {"maxLength": _LONGEST_STRING} | schema
    return {key: _tightened(item) for key, item in schema.items()}


def _prompt(conversation: Conversation) -> Iterator[dict[str, str]]:
    # The answer's fields differ by task. The grammar supplies them, so that everything before the
    # question is the same in each trial of an arm, and stays in the server's cache.
    tools = "\n".join(
        f"- {tool.name}({'...' if tool.name == ANSWER else ', '.join(_required(tool))}): "
        + tool.description.partition("\n")[0]
        for tool in conversation.tools
    )
    system = f"{conversation.system}\nReply with one JSON tool call. The tools:\n{tools}"
    yield {"role": "system", "content": system}
    if {call["tool"] for _, call in EXAMPLES} <= {tool.name for tool in conversation.tools}:
        for said, call in EXAMPLES:
            yield {"role": "user", "content": said}
            yield {"role": "assistant", "content": json.dumps(call)}
    yield {"role": "user", "content": conversation.opening}
    for step in conversation.steps:
        yield {"role": "assistant", "content": step.reply.text}
        # The grammar enforces what the loop's notices ask, and a small model would quote them.
        yield {"role": "user", "content": "\n".join(r.text for r in step.results) or step.notice}
