"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from typing import Any

import anthropic

from outcome_bench.chat import Conversation, Reply, ToolCall
from outcome_bench.design import ModelSpec
from outcome_bench.models.endpoint import Endpoint, SdkModel, given
from outcome_bench.records import Usage
from outcome_bench.text import well_formed_data

_STOPS: dict[str | None, Any] = {"refusal": "refusal", "model_context_window_exceeded": "context"}
_CACHED: Any = {"type": "ephemeral"}
"""After the tools and the system prompt, for the next trial; and at the end, for the next turn."""


class MessagesModel(SdkModel):
    sdk = anthropic

    def __init__(self, endpoint: Endpoint, spec: ModelSpec) -> None:
        super().__init__(endpoint, spec)
        self.client = anthropic.Anthropic(**self.client_options(), open_telemetry=False)
        # The SDK adds ANTHROPIC_CUSTOM_HEADERS, which may hold a key for some other address.
        self.client._custom_headers = {}

    def send(self, conversation: Conversation) -> Reply:
        response = self.client.messages.create(
            model=self.endpoint.model,
            system=[{"type": "text", "text": conversation.system, "cache_control": _CACHED}],
            messages=list(_messages(conversation)),
            tools=[
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in conversation.tools
            ],
            max_tokens=self.spec.max_output_tokens,
            cache_control=_CACHED,
            **given(output_config=given(effort=self.spec.effort) or None),
        )
        body = well_formed_data(response.to_dict(warnings=False))
        blocks, usage = body["content"], body.get("usage") or {}
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            calls=tuple(
                ToolCall(id=block["id"], name=block["name"], arguments=json.dumps(block["input"]))
                for block in blocks
                if block["type"] == "tool_use"
            ),
            stop=_STOPS.get(body.get("stop_reason"), "done"),
            usage=Usage(
                input=usage.get("input_tokens"),
                cache_read=usage.get("cache_read_input_tokens"),
                cache_write=usage.get("cache_creation_input_tokens"),
                output=usage.get("output_tokens"),
                reasoning=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
            ),
            model_id=body.get("model"),
            native=tuple(blocks),
        )


def _messages(conversation: Conversation) -> Iterator[Any]:
    yield {"role": "user", "content": conversation.opening}
    for step in conversation.steps:
        if step.reply.native:
            yield {"role": "assistant", "content": list(step.reply.native)}
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": r.text, "is_error": r.error}
            for call, r in step.exchanges
        ]
        notice = [{"type": "text", "text": step.notice}] if step.notice else []
        yield {"role": "user", "content": [*results, *notice]}
