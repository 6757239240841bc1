"""OpenAI's Responses API, and Chat Completions for the many servers that speak only that."""

import json
from collections.abc import Iterator
from typing import Any

import openai

from outcome_bench.chat import Conversation, Reply, ToolCall
from outcome_bench.design import ModelSpec
from outcome_bench.models.endpoint import Endpoint, SdkModel, given
from outcome_bench.models.protocol import Transient
from outcome_bench.records import Usage, digest
from outcome_bench.text import well_formed_data


class _OpenAIModel(SdkModel):
    sdk = openai

    def __init__(self, endpoint: Endpoint, spec: ModelSpec) -> None:
        super().__init__(endpoint, spec)
        self.client = openai.OpenAI(**self.client_options())
        # The SDK fills these from the environment and would send them to any address.
        self.client.organization = self.client.project = self.client.admin_api_key = None
        self.client._custom_headers = {}


class ResponsesModel(_OpenAIModel):
    def send(self, conversation: Conversation) -> Reply:
        response = self.client.responses.create(
            model=self.endpoint.model,
            instructions=conversation.system,
            input=list(self._items(conversation)),
            max_output_tokens=self.spec.max_output_tokens,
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
        body = well_formed_data(response.to_dict(warnings=False))
        if body.get("status") == "failed":
            raise Transient("the provider reported a failed response", maybe_billed=True)
        items = body["output"]
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
        return Reply(
            text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
            calls=tuple(
                ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
                for item in items
                if item["type"] == "function_call"
            ),
            stop="refusal" if filtered or any(p["type"] == "refusal" for p in parts) else "done",
            usage=_usage(body, "input_tokens", "output_tokens"),
            model_id=body.get("model"),
            native=tuple(items),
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
    def send(self, conversation: Conversation) -> Reply:
        tools = [{"type": "function", "function": t.model_dump()} for t in conversation.tools]
        return self.complete(list(self._messages(conversation)), conversation.seed, tools=tools)

    def complete(self, messages: list[Any], seed: int | None, **options: Any) -> Reply:
        # Ollama ignores the newer name of the output cap.
        cap = "max_tokens" if self.spec.provider == "ollama" else "max_completion_tokens"
        response = self.client.chat.completions.create(
            model=self.endpoint.model,
            messages=messages,
            **given(
                **{cap: self.spec.max_output_tokens},
                reasoning_effort=self.spec.effort,
                temperature=self.spec.temperature,
                seed=seed,
                **options,
            ),
        )
        body = well_formed_data(response.to_dict(warnings=False))
        choice = body["choices"][0]
        message = choice["message"]
        refused = message.get("refusal") or choice.get("finish_reason") == "content_filter"
        return Reply(
            text=message.get("content") or message.get("refusal") or "",
            calls=tuple(_chat_call(call) for call in message.get("tool_calls") or ()),
            stop="refusal" if refused else "done",
            usage=_usage(body, "prompt_tokens", "completion_tokens"),
            model_id=body.get("model"),
            native=({"content": "", **given(**message)},),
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


def _chat_call(call: dict[str, Any]) -> ToolCall:
    arguments = call["function"].get("arguments", "")
    return ToolCall(
        id=call.get("id") or "",
        name=call["function"]["name"],
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
    )


def _usage(body: dict[str, Any], input_name: str, output_name: str) -> Usage:
    """OpenAI counts cached tokens inside its input; here the classes are disjoint."""
    usage = body.get("usage") or {}
    everything = usage.get(input_name)
    details = usage.get(f"{input_name}_details") or {}
    read, written = details.get("cached_tokens"), details.get("cache_write_tokens")
    return Usage(
        input=None if everything is None else everything - (read or 0) - (written or 0),
        cache_read=read,
        cache_write=written,
        output=usage.get(output_name),
        reasoning=(usage.get(f"{output_name}_details") or {}).get("reasoning_tokens"),
    )
