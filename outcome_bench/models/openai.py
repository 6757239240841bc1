"""OpenAI's Responses API, and Chat Completions for the many servers that speak only that."""

import json
from collections.abc import Iterator
from typing import Any

import openai
from anyio.from_thread import BlockingPortal

from outcome_bench.chat import Conversation, Reply, ToolCall
from outcome_bench.design import ModelSpec
from outcome_bench.models.counts import openai_usage
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.failures import Failure
from outcome_bench.models.sdk import SdkModel, cut_short, given
from outcome_bench.records import digest

_FAILED = ("error", "abort", "insufficient_system_resource", "network_error")
"""The values of `finish_reason` by which a server says that it broke off."""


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

    def send(self, conversation: Conversation) -> Reply:
        return self.exchange(
            self.client.responses.with_raw_response.create,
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
            ),
        )

    def read(self, body: dict[str, Any]) -> Reply:
        usage = openai_usage(body, "input_tokens", "output_tokens")
        status, reason = body.get("status"), (body.get("incomplete_details") or {}).get("reason")
        if body.get("error"):
            raise Failure.inside(body["error"], usage)
        if status in ("failed", "cancelled", "queued", "in_progress"):
            raise Failure.inside(f"the response's status is {status}", usage)
        if reason not in (None, "max_output_tokens", "max_tokens", "content_filter"):
            raise Failure.inside(f"the response is incomplete: {reason}", usage)
        items = body["output"]
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        calls = [item for item in items if item["type"] == "function_call"]
        refused = reason == "content_filter" or any(part["type"] == "refusal" for part in parts)
        unfinished = any(call.get("status") == "incomplete" for call in calls)
        reply = Reply(
            text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
            calls=tuple(
                ToolCall(id=call["call_id"], name=call["name"], arguments=call["arguments"])
                for call in calls
            ),
            stop="refusal" if refused else "length" if unfinished else "done",
            usage=usage,
            model_id=body.get("model"),
            native=tuple(items),
        )
        return cut_short(reply) if status == "incomplete" or reason else reply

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

    def send(self, conversation: Conversation) -> Reply:
        tools = [{"type": "function", "function": t.model_dump()} for t in conversation.tools]
        return self.complete(list(self._messages(conversation)), conversation.seed, tools=tools)

    def complete(self, messages: list[Any], seed: int | None, **options: Any) -> Reply:
        return self.exchange(
            self.client.chat.completions.with_raw_response.create,
            messages=messages,
            **given(
                reasoning_effort=self.spec.effort,
                temperature=self.spec.temperature,
                seed=seed,
                **options,
            ),
        )

    def read(self, body: dict[str, Any]) -> Reply:
        usage = openai_usage(body, "prompt_tokens", "completion_tokens")
        if body.get("error") or body.get("object") == "error":
            raise Failure.inside(body.get("error") or body, usage)
        choice = body["choices"][0]
        # Gemini adds its own reason after a colon.
        finish = (choice.get("finish_reason") or "").partition(":")[0].lower()
        if choice.get("error") or finish in _FAILED:
            raise Failure.inside(choice.get("error") or f"finish_reason is {finish}", usage)
        message = (choice.get("message") or {}) if finish else choice["message"]
        refused = message.get("refusal") or finish == "content_filter"
        reply = Reply(
            text=_chat_text(message.get("content")) or message.get("refusal") or "",
            calls=tuple(_chat_call(call) for call in message.get("tool_calls") or ()),
            stop="refusal" if refused else "context" if finish == "model_length" else "done",
            usage=usage,
            model_id=body.get("model"),
            native=({"role": "assistant", "content": "", **given(**message)},),
        )
        return cut_short(reply) if finish in ("length", "max_tokens") else reply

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


def _chat_call(call: dict[str, Any]) -> ToolCall:
    arguments = call["function"].get("arguments", "")
    return ToolCall(
        id=call.get("id") or "",
        name=call["function"]["name"],
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
    )


def _chat_text(content: Any) -> Any:
    """Mistral's reasoning models give a list of parts, with their thinking among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content
