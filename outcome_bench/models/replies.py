"""Takes a response apart, in each dialect. Each raises Failure if the response tells of one."""

import json
import math
from typing import Any

from outcome_bench.models.failures import Failure
from outcome_bench.models.sdk import given
from outcome_bench.records import Reply, ToolCall, Usage

_STOPS: dict[str | None, Any] = {"refusal": "refusal", "model_context_window_exceeded": "context"}
_UNUSABLE = ("pause_turn", "schema_enforcement_failed")
_FAILED = ("error", "abort", "insufficient_system_resource", "network_error")
"""The values of `finish_reason` by which a server says that it broke off."""


def messages_reply(body: dict[str, Any]) -> Reply:
    usage, reason = _anthropic_usage(body), body.get("stop_reason")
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
    usage = _openai_usage(body, "input_tokens", "output_tokens")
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
    usage = _openai_usage(body, "prompt_tokens", "completion_tokens")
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


def _openai_usage(body: dict[str, Any], input_name: str, output_name: str) -> Usage:
    """OpenAI counts cached tokens inside its input; here the classes are disjoint."""
    everything = _count(body, input_name)
    read = _count(body, f"{input_name}_details", "cached_tokens")
    written = _count(body, f"{input_name}_details", "cache_write_tokens")
    cached = (read or 0) + (written or 0)
    usage = Usage(
        # A server that reports more cached tokens than input has counted them apart already.
        input=everything - cached if everything and everything >= cached else everything,
        cache_read=read,
        cache_write=written,
        output=_count(body, output_name),
        reasoning=_count(body, f"{output_name}_details", "reasoning_tokens"),
    )
    return _with_the_rest(usage, _count(body, "total_tokens"))


def _anthropic_usage(body: dict[str, Any]) -> Usage:
    usage = Usage(
        input=_count(body, "input_tokens"),
        cache_read=_count(body, "cache_read_input_tokens"),
        cache_write=_count(body, "cache_creation_input_tokens"),
        output=_count(body, "output_tokens"),
        reasoning=_count(body, "output_tokens_details", "thinking_tokens"),
    )
    if long := _count(body, "cache_creation", "ephemeral_1h_input_tokens"):
        usage = usage.replace(long_cache_write=long, cache_write=max(long, usage.cache_write or 0))
    return _with_the_rest(usage, _count(body, "total_tokens"))


def updated(counts: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """A stream's counts are totals so far. Some servers put 0 for those that they do not repeat."""
    merged = dict(counts)
    for name, value in later.items():
        if isinstance(value, dict) and isinstance(merged.get(name), dict):
            merged[name] = updated(merged[name], value)
        elif value or merged.get(name) is None:
            merged[name] = value
    return merged


def _with_the_rest(usage: Usage, total: int | None) -> Usage:
    """Some servers bill reasoning as output, and show it only in the total."""
    output = usage.output or 0
    counted = usage.replace(output=output).total
    if total is None or counted is None or total <= counted or min(usage.input or 0, output) < 0:
        return usage
    rest = total - counted
    return usage.replace(output=output + rest, reasoning=max(usage.reasoning or 0, rest))


def _count(body: dict[str, Any], *path: str) -> int | None:
    """One that is no number is unknown, never an error."""
    value = body.get("usage")
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return math.ceil(float(value))
    except (ValueError, OverflowError):
        return None
