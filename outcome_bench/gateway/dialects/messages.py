"""Anthropic's Messages."""

import json
from collections.abc import Iterator

from pydantic_core import to_json

from outcome_bench.gateway.dialects.protocol import Dialect, Progress, listed, new_id, objects_in
from outcome_bench.gateway.request import (
    DEARER,
    FETCHED,
    RUN_THERE,
    STORED,
    Json,
    Kind,
    Refused,
    Request,
    provider_tool,
)
from outcome_bench.models.replies import messages_reply, updated
from outcome_bench.models.sdk import given
from outcome_bench.records import ModelSpec, Reply, ToolCall

_RUN_BY_THE_AGENT = ("custom", "bash_", "text_editor_", "memory_", "computer_")
_ROLES: dict[str, Kind] = {"user": "user", "assistant": "assistant", "system": "system"}
_STOPS = {"refusal": "refusal", "length": "max_tokens"}
_LEAST_THINKING = 1024


class Messages(Dialect):
    path = "/messages"
    cap_names = ("max_tokens",)
    prompt_fields = ("system", "messages", "tools")
    read = staticmethod(messages_reply)
    forbidden = {
        **dict.fromkeys(("mcp_servers", "container", "compaction"), RUN_THERE),
        **dict.fromkeys(("thread", "resumption", "fallback_credit_token"), STORED),
        "billing_policy": "another payer",
    }
    ping = b'event: ping\ndata: {"type": "ping"}\n\n'

    def take_apart(self, request: Request) -> None:
        body = request.body
        for name, usual in (("speed", "standard"), ("inference_geo", "global")):
            if body.get(name) not in (None, usual):
                raise Refused(f"{DEARER} ({name})")
        for edit in (body.get("context_management") or {}).get("edits") or ():
            if edit["type"].startswith("compact"):  # Its tokens are left out of the usage.
                raise provider_tool(edit["type"])
        for tool in body.get("tools") or ():
            _take_tool(request, tool)
        for block in listed(body.get("system")):
            _take_block(request, "system", block)
        for message in body["messages"]:
            for block in listed(message.get("content")):
                _take_block(request, _ROLES[message["role"]], block)

    def settings(self, body: Json, spec: ModelSpec, cap: int) -> Json:
        settings = given(temperature=spec.temperature)
        if spec.effort:
            settings["output_config"] = (body.get("output_config") or {}) | {"effort": spec.effort}
        thinking = body.get("thinking") or {}
        if thinking.get("budget_tokens", 0) >= cap:  # It must be less than the cap.
            lowered = thinking | {"budget_tokens": max(_LEAST_THINKING, cap * 3 // 4)}
            settings["thinking"] = lowered if cap > _LEAST_THINKING else {"type": "disabled"}
        return settings

    def is_last(self, event: Json) -> bool:
        return event.get("type") == "message_stop" or bool(event.get("error"))

    def progress(self, event: Json) -> Progress:
        piece = event.get("content_block") or event.get("delta") or {}
        if piece.get("text") or piece.get("partial_json"):
            return Progress.CONTENT
        is_blank = "index" not in event or not piece or "text" in piece
        return Progress.NOTHING if is_blank else Progress.THOUGHT

    def assembled(self, events: list[Json]) -> Json | None:
        if not (events and self.is_last(events[-1])):
            return None
        body: Json = {}
        usage: Json = {}
        blocks: dict[int, Json] = {}
        pieces: dict[tuple[int, str], list[str]] = {}
        for event in events:
            match event.get("type"):
                case "message_start":
                    body, usage = dict(event["message"]), dict(event["message"].get("usage") or {})
                    usage.pop("output_tokens", None)  # Only the end can say.
                case "content_block_start":
                    blocks[event["index"]] = dict(event["content_block"])
                case "content_block_delta":
                    usage.pop("output_tokens", None)  # A running count is now out of date.
                    for name, piece in event["delta"].items():
                        if name != "type" and isinstance(piece, str):
                            pieces.setdefault((event["index"], name), []).append(piece)
                case "message_delta":
                    body |= event["delta"]
                    usage = updated(usage, event.get("usage") or {})
        for (index, name), written in pieces.items():
            if name == "partial_json":
                call = ToolCall(id="", name="", arguments="".join(written))
                blocks[index]["input"] = call.parsed() or {}
            else:
                blocks[index][name] = (blocks[index].get(name) or "") + "".join(written)
        if pieces and not usage.get("output_tokens"):
            usage.pop("output_tokens", None)
        whole = {"content": list(blocks.values()), "usage": usage}
        return body | whole | given(error=events[-1].get("error"))

    def response(self, reply: Reply, request: Request) -> Json:
        usage = reply.usage
        calls = [
            {"type": "tool_use", "id": new_id("toolu"), "name": c.name, "input": c.parsed() or {}}
            for c in reply.calls
        ]
        return {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [*listed(reply.text or None), *calls],
            "stop_reason": _STOPS.get(reply.stop, "tool_use" if calls else "end_turn"),
            "stop_sequence": None,
            "usage": given(
                input_tokens=usage.input or 0,
                cache_read_input_tokens=usage.cache_read,
                cache_creation_input_tokens=usage.cache_write,
                output_tokens=usage.output or 0,
            ),
        }

    def events(self, response: Json, request: Request) -> Iterator[Json]:
        usage = response["usage"]
        empty = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
        yield {"type": "message_start", "message": response | empty}
        for index, block in enumerate(response["content"]):
            if block["type"] == "text":
                start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                start = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        ending = {"stop_reason": response["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": ending, "usage": usage}
        yield {"type": "message_stop"}


def _take_tool(request: Request, tool: Json) -> None:
    if not (tool.get("type") or "custom").startswith(_RUN_BY_THE_AGENT):
        raise provider_tool(tool["type"])
    request.offer(tool["name"], tool.get("description"), tool.get("input_schema"))
    request.carry(_uncached(tool))


def _take_block(request: Request, kind: Kind, block: Json) -> None:
    block = _uncached(block)
    match block["type"]:
        case "text":
            request.say(kind, block["text"])
        case "tool_use":
            request.say("call", to_json(block["input"]).decode(), block["id"], block["name"])
        case "tool_result":
            inner = [_uncached(each) for each in listed(block.get("content"))]
            text = "\n".join(each["text"] for each in inner if each["type"] == "text")
            request.say("result", text, block["tool_use_id"], error=bool(block.get("is_error")))
            for each in inner:
                if each["type"] != "text":
                    _take_block(request, kind, each)
        case "tool_reference":  # A deferred tool is counted only from here on.
            request.carry(request.tools.get(block["tool_name"]))
        case "tool_addition" if "definition" in block["tool"]:
            _take_tool(request, block["tool"]["definition"])
        case "tool_addition":
            request.carry([block, request.tools.get(block["tool"].get("name"))])
        case other:
            for each in objects_in(block):  # A document may hold images.
                if each.get("type") in ("url", "file") or each.get("file_id"):
                    raise Refused(FETCHED)
            request.carry(block, image=other == "image")


def _uncached(block: Json) -> Json:
    """Without its cache mark, which moves from call to call."""
    return {name: value for name, value in block.items() if name != "cache_control"}
