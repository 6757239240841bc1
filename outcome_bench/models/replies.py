"""Takes a response apart, in each dialect. Each raises Failure if the response tells of one."""

import json
from typing import Any

from outcome_bench.models.counts import anthropic_usage, openai_usage
from outcome_bench.models.failures import Failure
from outcome_bench.models.sdk import given
from outcome_bench.records.chat import Reply, ToolCall

_STOPS: dict[str | None, Any] = {"refusal": "refusal", "model_context_window_exceeded": "context"}
_UNUSABLE = ("pause_turn", "schema_enforcement_failed")
_FAILED = ("error", "abort", "insufficient_system_resource", "network_error")
"""The values of `finish_reason` by which a server says that it broke off."""


def messages_reply(body: dict[str, Any]) -> Reply:
    usage, reason = anthropic_usage(body), body.get("stop_reason")
    if body.get("error") or reason in _UNUSABLE:
        raise Failure.inside(body.get("error") or f"stop_reason is {reason}", usage)
    blocks = body["content"]
    reply = Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(
            ToolCall(id=block["id"], name=block["name"], arguments=json.dumps(block["input"]))
            for block in blocks
            if block["type"] == "tool_use"
        ),
        stop=_STOPS.get(reason, "done"),
        usage=usage,
        model_id=body.get("model"),
        native=tuple(blocks),
    )
    if reason != "max_tokens":
        return reply
    # A call that was cut still comes as a whole object, with arguments missing.
    in_a_call = blocks and blocks[-1]["type"] == "tool_use"
    return reply.replace(stop="length") if in_a_call else _cut_short(reply)


def responses_reply(body: dict[str, Any]) -> Reply:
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
    return _cut_short(reply) if status == "incomplete" or reason else reply


def chat_reply(body: dict[str, Any]) -> Reply:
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
    return _cut_short(reply) if finish in ("length", "max_tokens") else reply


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


def _cut_short(reply: Reply) -> Reply:
    """A reply that met the output cap. It has lost nothing if it is made of whole calls."""
    whole = reply.calls and all(call.parsed() is not None for call in reply.calls)
    return reply if whole or reply.stop != "done" else reply.replace(stop="length")
