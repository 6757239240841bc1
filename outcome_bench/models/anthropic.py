"""Anthropic's Messages API."""

from collections.abc import Iterator
from typing import Any

import anthropic
from anyio.from_thread import BlockingPortal

from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.replies import messages_reply
from outcome_bench.models.sdk import SdkModel, given
from outcome_bench.records import Conversation, ModelSpec, Reply

_CACHED: Any = {"type": "ephemeral"}
"""After the tools and the system prompt, for the next trial; and at the end, for the next turn."""


class MessagesModel(SdkModel):
    sdk = anthropic
    cap_names = ("max_tokens",)
    api_root = "/v1"
    read = staticmethod(messages_reply)

    def __init__(self, endpoint: Endpoint, spec: ModelSpec, portal: BlockingPortal) -> None:
        super().__init__(endpoint, spec, portal)
        self.client = anthropic.AsyncAnthropic(**self.client_options(), open_telemetry=False)
        # The SDK adds ANTHROPIC_CUSTOM_HEADERS, which may hold a key for some other address.
        self.client._custom_headers = {}

    def send(self, conversation: Conversation) -> Reply:
        create = self.client.messages.with_raw_response.create

        def marked(system: str, **request: Any) -> Any:
            """A server that refuses the request's cache mark gets none on the system prompt."""
            mark = given(cache_control=request.get("cache_control"))
            return create(system=[{"type": "text", "text": system, **mark}], **request)

        return self.exchange(
            marked,
            conversation.output_cap,
            system=conversation.system,
            messages=list(_messages(conversation)),
            tools=[
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in conversation.tools
            ],
            cache_control=_CACHED,
            **given(output_config=given(effort=self.spec.effort) or None),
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
