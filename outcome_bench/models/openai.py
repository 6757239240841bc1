"""OpenAI's Responses API, and Chat Completions for the many servers that speak only that."""

from collections.abc import Iterator
from typing import Any

import openai
from anyio.from_thread import BlockingPortal

from outcome_bench.base.record import digest
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.replies import chat_reply, responses_reply
from outcome_bench.models.sdk import SdkModel, given
from outcome_bench.records import Conversation, ModelSpec, Reply


class _OpenAIModel(SdkModel):
    sdk = openai

    def __init__(self, endpoint: Endpoint, spec: ModelSpec, portal: BlockingPortal) -> None:
        super().__init__(endpoint, spec, portal)
        self.client = openai.AsyncOpenAI(**self.client_options())
        # The SDK fills these from the environment and would send them to any address.
        self.client.organization = self.client.project = self.client.admin_api_key = None
        self.client._custom_headers = {}


class ResponsesModel(_OpenAIModel):
    cap_names = ("max_output_tokens",)
    read = staticmethod(responses_reply)

    def send(self, conversation: Conversation) -> Reply:
        return self.exchange(
            self.client.responses.with_raw_response.create,
            conversation.output_cap,
            instructions=conversation.system,
            input=list(self._items(conversation)),
            store=False,
            # The turns of a trial go to the machine that has cached its earlier ones.
            prompt_cache_key=digest(conversation.system, conversation.opening)[:32],
            include=["reasoning.encrypted_content"],
            **given(
                tools=[
                    {"type": "function", "strict": False, **tool.model_dump()}
                    for tool in conversation.tools
                ],
                reasoning=given(effort=self.spec.effort) or None,
                temperature=self.spec.temperature,
                service_tier=self.spec.traits.service_tier,
            ),
        )

    @staticmethod
    def _items(conversation: Conversation) -> Iterator[Any]:
        yield {"role": "user", "content": conversation.opening}
        for step in conversation.steps:
            yield from step.reply.native
            for call, result in step.exchanges:
                yield {"type": "function_call_output", "call_id": call.id, "output": result.text}
            if step.notice:
                yield {"role": "user", "content": step.notice}


class ChatModel(_OpenAIModel):
    # A server that wants the newer name says so. One that wants the older ignores the newer in
    # silence, and several refuse the two together.
    cap_names: tuple[str, ...] = ("max_tokens", "max_completion_tokens")
    read = staticmethod(chat_reply)

    def send(self, conversation: Conversation) -> Reply:
        tools = [{"type": "function", "function": t.model_dump()} for t in conversation.tools]
        messages = list(self._messages(conversation))
        return self.complete(messages, conversation.seed, conversation.output_cap, tools=tools)

    def complete(
        self, messages: list[Any], seed: int | None, cap: int | None = None, **options: Any
    ) -> Reply:
        return self.exchange(
            self.client.chat.completions.with_raw_response.create,
            cap,
            messages=messages,
            **given(
                reasoning_effort=self.spec.effort,
                temperature=self.spec.temperature,
                seed=seed,
                **options,
            ),
        )

    @staticmethod
    def _messages(conversation: Conversation) -> Iterator[Any]:
        yield {"role": "system", "content": conversation.system}
        yield {"role": "user", "content": conversation.opening}
        for step in conversation.steps:
            yield from step.reply.native
            for call, result in step.exchanges:
                yield {"role": "tool", "tool_call_id": call.id, "content": result.text}
            if step.notice:
                yield {"role": "user", "content": step.notice}
