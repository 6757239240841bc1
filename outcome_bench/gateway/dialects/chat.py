"""Chat Completions."""

import time
from collections.abc import Iterator

from outcome_bench.gateway.dialects.protocol import DONE, Dialect, Progress, listed, new_id
from outcome_bench.gateway.dialects.responses import ROLES, usage_body
from outcome_bench.gateway.request import (
    DEARER,
    RUN_THERE,
    Json,
    Refused,
    Request,
    provider_tool,
    require_inline,
)
from outcome_bench.models.replies import chat_reply, updated
from outcome_bench.models.sdk import given
from outcome_bench.records import ModelSpec, Reply

_FINISHES = {"refusal": "content_filter", "length": "length"}
_SAID = ("role", "content", "tool_calls", "tool_call_id")


class Chat(Dialect):
    path = "/chat/completions"
    cap_names = ("max_tokens", "max_completion_tokens")
    prompt_fields = ("messages", "tools")
    read = staticmethod(chat_reply)
    forbidden = {
        **dict.fromkeys(("web_search_options", "search_parameters", "enable_search"), RUN_THERE),
        **dict.fromkeys(("audio", "prediction"), DEARER),
        "n_predict": "an output cap of its own",
    }

    def take_apart(self, request: Request) -> None:
        body = request.body
        for name in ("n", "best_of"):
            if body.get(name) not in (None, 1):
                raise Refused(f"several replies to one call ({name})")
        for tool in body.get("tools") or ():
            if tool["type"] not in ("function", "custom"):
                raise provider_tool(tool["type"])
            inner = tool[tool["type"]]
            request.offer(inner["name"], inner.get("description"), inner.get("parameters"))
            request.carry(tool)
        for message in body["messages"]:
            _take_message(request, message)

    def settings(self, body: Json, spec: ModelSpec, cap: int) -> Json:
        settings = given(reasoning_effort=spec.effort, temperature=spec.temperature)
        if body.get("stream"):
            settings["stream_options"] = (body.get("stream_options") or {}) | {
                "include_usage": True
            }
        return settings | ({"store": False} if body.get("store") else {})

    def is_last(self, event: Json) -> bool:
        return event is DONE or bool(event.get("error")) or event.get("object") == "error"

    def progress(self, event: Json) -> Progress:
        deltas = (each.get("delta") or {} for each in event.get("choices") or ())
        said = {name for delta in deltas for name, piece in delta.items() if piece} - {"role"}
        if said & {"content", "tool_calls", "refusal"}:
            return Progress.CONTENT
        return Progress.THOUGHT if said else Progress.NOTHING

    def is_unasked(self, event: Json, request: Request) -> bool:
        return bool(event.get("usage")) and not (event.get("choices") or _wants_usage(request))

    def assembled(self, events: list[Json]) -> Json | None:
        body: Json = {}
        choice: Json = {}
        texts: dict[str, list[str]] = {}
        calls: dict[object, list[Json]] = {}
        for event in events:
            if self.is_last(event) and event is not DONE:
                return event
            body |= given(model=event.get("model") or None)
            for each in event.get("choices") or ():
                choice |= given(finish_reason=each.get("finish_reason"), error=each.get("error"))
                delta = each.get("delta") or {}
                for name, piece in delta.items():
                    if name != "role" and isinstance(piece, str):
                        texts.setdefault(name, []).append(piece)
                for piece in delta.get("tool_calls") or ():
                    calls.setdefault(piece.get("index", piece.get("id")), []).append(piece)
        if not (choice.get("finish_reason") or (events[1:] and events[-1] is DONE)):
            return None
        message: Json = {name: "".join(pieces) for name, pieces in texts.items()}
        message |= given(tool_calls=[_joined(pieces) for pieces in calls.values()] or None)
        return body | {"choices": [choice | {"message": message}], "usage": self._usage(events)}

    def _usage(self, events: list[Json]) -> Json:
        """Empty unless the last count is the final one. Some servers count in every chunk."""
        usage: Json = {}
        counted: list[int] = []
        written, finished = 0, len(events)
        for at, event in enumerate(events):
            written = at if self.progress(event) else written
            if any(each.get("finish_reason") for each in event.get("choices") or ()):
                finished = min(finished, at)
            if isinstance(later := event.get("usage"), dict):
                usage = updated(usage, later)
                counted += [at] * bool(later.get("completion_tokens"))
        if not counted or counted[-1] < written:
            return {}
        is_final = events[-1] is DONE or counted[-1] > finished or counted == [finished]
        return usage if is_final else {}

    def response(self, reply: Reply, request: Request) -> Json:
        calls = [
            {"id": new_id("call"), "type": "function", "function": c.model_dump(exclude={"id"})}
            for c in reply.calls
        ]
        message = {"role": "assistant", "content": reply.text or (None if calls else "")}
        choice = {
            "index": 0,
            "message": message | given(tool_calls=calls or None),
            "finish_reason": _FINISHES.get(reply.stop, "tool_calls" if calls else "stop"),
        }
        return {
            "id": new_id("chatcmpl"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request.body["model"],
            "choices": [choice],
            "usage": usage_body(reply.usage, "prompt_tokens", "completion_tokens"),
        }

    def events(self, response: Json, request: Request) -> Iterator[Json]:
        chunk = response | {"object": "chat.completion.chunk", "usage": None}
        (choice,) = response["choices"]
        message = dict(choice["message"])
        calls = enumerate(message.pop("tool_calls", ()))
        for delta in (message, *({"tool_calls": [call | {"index": i}]} for i, call in calls)):
            yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        end = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
        yield chunk | {"choices": [end]}
        if _wants_usage(request):
            yield chunk | {"choices": [], "usage": response["usage"]}
        yield DONE


def _wants_usage(request: Request) -> bool:
    return bool((request.body.get("stream_options") or {}).get("include_usage"))


def _take_message(request: Request, message: Json) -> None:
    blocks = listed(message.get("content"))
    for block in blocks:
        if block["type"] == "text":
            continue
        inner = block.get(block["type"])
        if block["type"].endswith("_url"):
            require_inline(inner.get("url") if isinstance(inner, dict) else inner)
        elif block["type"] == "file":
            require_inline(block["file"].get("file_id") or block["file"].get("file_data"))
        request.carry(block, image=block["type"] == "image_url")
    text = "\n\n".join(block["text"] for block in blocks if block["type"] == "text")
    if message["role"] in ("tool", "function"):
        request.say("result", text, message.get("tool_call_id") or "")
    else:
        request.say(ROLES[message["role"]], text)
    for call in message.get("tool_calls") or ():
        inner = call.get("function") or call["custom"]
        arguments = inner.get("arguments") or inner.get("input") or ""
        request.say("call", arguments, call.get("id") or "", inner["name"])
    if rest := {name: value for name, value in message.items() if value and name not in _SAID}:
        request.carry(rest)


def _joined(pieces: list[Json]) -> Json:
    functions = [piece.get("function") or {} for piece in pieces]
    return {
        "id": next((piece["id"] for piece in pieces if piece.get("id")), ""),
        "type": "function",
        "function": {
            "name": next((each["name"] for each in functions if each.get("name")), ""),
            "arguments": "".join(each.get("arguments") or "" for each in functions),
        },
    }
