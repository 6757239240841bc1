"""OpenAI's Responses."""

import json
import time
from collections.abc import Iterator
from typing import Any

from outcome_bench.gateway.dialects.protocol import Dialect, Progress, listed, new_id, objects_in
from outcome_bench.gateway.request import (
    DEARER,
    RUN_THERE,
    STORED,
    Json,
    Kind,
    Refused,
    Request,
    provider_tool,
    require_inline,
)
from outcome_bench.models.replies import responses_reply
from outcome_bench.models.sdk import given
from outcome_bench.records import ModelSpec, Reply, Tool, ToolCall, Usage

ROLES: dict[str, Kind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_ENDS = ("response.completed", "response.incomplete", "response.failed", "error")
_TEXTS = ("input_text", "output_text", "text")
_FREE_TEXT = Tool.taking("", "", {"input": {"type": "string"}}).parameters
"""A custom tool takes plain text, which is here its one argument."""
_REASONS = {"refusal": "content_filter", "length": "max_output_tokens"}


class Responses(Dialect):
    path = "/responses"
    cap_names = ("max_output_tokens",)
    cut_is_fatal = True
    prompt_fields = ("instructions", "input", "tools")
    forbidden = {
        **dict.fromkeys(("context_management", "multi_agent"), RUN_THERE),
        **dict.fromkeys(("previous_response_id", "conversation", "prompt"), STORED),
        **dict.fromkeys(("background", "background_options"), "work in the background"),
    }

    def take_apart(self, request: Request) -> None:
        body = request.body
        if (body.get("reasoning") or {}).get("mode") not in (None, "standard"):
            raise Refused(f"{DEARER} (reasoning.mode)")
        _take_tools(request, body.get("tools"))
        request.say("system", body.get("instructions") or "")
        items = body["input"]
        for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
            _take_item(request, item)

    def settings(self, body: Json, spec: ModelSpec, cap: int) -> Json:
        reasoning = spec.effort and (body.get("reasoning") or {}) | {"effort": spec.effort}
        return given(store=False, reasoning=reasoning, temperature=spec.temperature)

    def read(self, body: Json) -> Reply:
        output = body.get("output") or ()
        plain = [_as_function_call(item) for item in output]
        reply = responses_reply(body | {"output": plain} if output else body)
        if reply.stop == "done" and body.get("status") == "incomplete":
            reply = reply.replace(stop="length")  # Though its calls are whole.
        return reply.replace(native=tuple(output))

    def is_last(self, event: Json) -> bool:
        return event.get("type") in _ENDS or bool(event.get("error"))

    def progress(self, event: Json) -> Progress:
        kind, item = event.get("type") or "", (event.get("item") or {}).get("type")
        if item == "reasoning" or "reasoning" in kind:
            return Progress.THOUGHT
        is_content = event.get("delta") or kind == "response.output_item.done"
        return Progress.CONTENT if is_content else Progress.NOTHING

    def assembled(self, events: list[Json]) -> Json | None:
        if not (events and self.is_last(last := events[-1])):
            return None
        if "response" not in last:
            return {"error": last.get("error") or last}
        items = [e["item"] for e in events if e.get("type") == "response.output_item.done"]
        return {**last["response"], "output": last["response"].get("output") or items}

    def response(self, reply: Reply, request: Request) -> Json:
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        message = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": [text]}
        items = [message] * bool(reply.text) + [_call_item(call, request) for call in reply.calls]
        reason = _REASONS.get(reply.stop)
        return {
            "id": new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": request.body["model"],
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "error": None,
            "output": [item | {"status": "completed"} for item in items],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": usage_body(reply.usage, "input_tokens", "output_tokens"),
        }

    def events(self, response: Json, request: Request) -> Iterator[Json]:
        for number, event in enumerate(_events(response)):
            yield event | {"sequence_number": number}


def usage_body(usage: Usage, input_name: str, output_name: str) -> Json:
    total, output = usage.total or 0, usage.output or 0
    cached = given(cached_tokens=usage.cache_read or 0, cache_write_tokens=usage.cache_write)
    return {
        input_name: total - output,
        f"{input_name}_details": cached,
        output_name: output,
        f"{output_name}_details": {"reasoning_tokens": usage.reasoning or 0},
        "total_tokens": total,
    }


def _events(response: Json) -> Iterator[Json]:
    empty: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield {"type": "response.created", "response": response | empty}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        blank = {"content": [], "arguments": "", "input": "", "status": "in_progress"}
        begun = {name: blank.get(name, value) for name, value in item.items()}
        yield {"type": "response.output_item.added", "output_index": index, "item": begun}
        if item["type"] == "message":
            part, at = item["content"][0], at | {"content_index": 0}
            yield {"type": "response.content_part.added", "part": part | {"text": ""}, **at}
            delta = {"delta": part["text"], "logprobs": []}
            yield {"type": "response.output_text.delta", **delta, **at}
            yield {"type": "response.content_part.done", "part": part, **at}
        elif item["type"] == "function_call":
            delta = {"delta": item["arguments"]}
            yield {"type": "response.function_call_arguments.delta", **delta, **at}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def _take_tools(request: Request, tools: Any, namespace: str | None = None) -> None:
    for tool in tools or ():
        kind = tool["type"]
        if kind == "namespace":
            _take_tools(request, tool["tools"], tool["name"])
            request.carry(tool | {"tools": None})
            continue
        if kind in ("function", "custom"):
            name = _flat(namespace, tool["name"])
            schema = _FREE_TEXT if kind == "custom" else tool.get("parameters")
            request.offer(name, tool.get("description"), schema)
            request.declared[name] = given(type=kind, name=tool["name"], namespace=namespace)
        elif not _is_run_by_the_agent(tool):
            raise provider_tool(kind)
        request.carry(tool)


def _is_run_by_the_agent(tool: Json) -> bool:
    return (
        tool["type"] in ("local_shell", "apply_patch")
        or (tool["type"] == "tool_search" and tool.get("execution") == "client")
        or (tool["type"] == "shell" and (tool.get("environment") or {}).get("type") == "local")
    )


def _take_item(request: Request, item: Json) -> None:
    match item.get("type") or ("message" if "role" in item else "item_reference"):
        case "message":
            request.say(ROLES[item["role"]], _text(request, item["content"]))
        case "function_call" | "custom_tool_call":
            call = _as_function_call(item)
            request.say("call", call["arguments"], call["call_id"], call["name"])
        case "function_call_output" | "custom_tool_call_output":
            request.say("result", _text(request, item["output"]), item.get("call_id") or "")
        case "agent_message":  # Between an agent and its subagent.
            request.say("user", _text(request, item["content"]))
        case "item_reference":
            raise Refused(f"{STORED} (item_reference)")
        case "compaction_trigger":
            raise provider_tool("compaction_trigger")
        case _:
            _take_tools(request, item.get("tools"))
            _require_inline(item | {"tools": None})
            request.carry(item | {"tools": None})


def _text(request: Request, content: Any) -> str:
    blocks = listed(content)
    for block in blocks:
        if block["type"] not in _TEXTS:
            _require_inline(block)
            request.carry(block, image=block["type"] == "input_image")
    return "\n\n".join(block["text"] for block in blocks if block["type"] in _TEXTS)


def _require_inline(item: Json) -> None:
    for each in objects_in(item):
        for address in filter(None, map(each.get, ("image_url", "file_url", "file_id"))):
            require_inline(address)


def _flat(namespace: str | None, name: str) -> str:
    """`functions` is where a tool is that has no namespace."""
    if namespace in (None, "", "functions"):
        return name
    return f"{str(namespace).rstrip('_')}__{name}"


def _as_function_call(item: Json) -> Json:
    if item["type"] == "custom_tool_call":
        item = item | {"type": "function_call", "arguments": json.dumps({"input": item["input"]})}
    if item["type"] == "function_call":
        return item | {"name": _flat(item.get("namespace"), item["name"])}
    return item


def _call_item(call: ToolCall, request: Request) -> Json:
    tool = request.declared.get(call.name, {"type": "function", "name": call.name})
    item = tool | {"id": new_id("fc"), "call_id": new_id("call")}
    if tool["type"] == "custom":
        return item | {"type": "custom_tool_call", "input": (call.parsed() or {}).get("input", "")}
    return item | {"type": "function_call", "arguments": call.arguments}
