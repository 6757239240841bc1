"""Claude Code's lines. Most of those of the type `user` were not typed by one."""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from outcome_bench.corpus.sessions.transcript import (
    Entry,
    Injections,
    Line,
    Transcript,
    said_in,
    text_of,
)

_INJECTED = Injections(
    tags=r"command-\w+ local-command-\w+ bash-\w+ ide_\w+ system-reminder task-notification "
    r"user-memory-input teammate-message cross-session-message [\w-]+-hook",
    openings=(
        "[Request interrupted by user",
        "Caveat: The messages below were generated",
        "This session is being continued from a previous",
    ),
)
_OF_THE_CLIENT = ("isCompactSummary", "isMeta", "isApiErrorMessage")
_QUEUED_COMMAND = re.compile(r"!|/[\w:-]+(\s|$)")
_PLAIN_COMMAND = re.compile(r"/compact(\s|$)")


class Claude:
    """A prompt that is typed during a turn is written when it is queued. It is written again, as a
    line of the user's or an attachment, when it is delivered, but some versions leave that out."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._queue: deque[Entry | None] = deque()
        self._undelivered: list[Entry] = []
        self._attached: Entry | None = None

    def read(self, line: Line) -> str | None:
        """Take in a line, or say why it is passed over."""
        kind = line["type"]
        if kind == "queue-operation":
            return self._operate(line)
        attached = kind == "attachment" and line["attachment"]["type"] == "queued_command"
        if not (attached or kind in ("user", "assistant")):
            return f"of type {kind}"
        message = line["attachment" if attached else "message"]
        if line.get("isSidechain"):
            self._transcript.delegated += said_in(line, [*parts(kind, message.get("content", ()))])
            return "of a subagent"
        if any(map(line.get, _OF_THE_CLIENT)):
            return "written by the client"
        content = message["prompt" if attached else "content"]
        found = list(parts("assistant" if kind == "assistant" else "user", content))
        texts = [text for role, text in found if role == "user"]
        typed = "" if _is_automatic(line, message) else _INJECTED.typed(texts)
        if texts and not self._is_new("\n".join(texts), typed):
            return "of the queue of prompts"
        kept = [part for part in found if part[0] != "user"]
        if typed and not _PLAIN_COMMAND.match(typed):
            kept.append(("user", typed))
        if not kept or message.get("model") == "<synthetic>":
            return "written by the client" if found else f"of type {kind}"
        ids = (line.get("uuid"), (line.get("forkedFrom") or {}).get("messageUuid"))
        entry = self._transcript.add(line, kept, tuple(str(name) for name in ids if name))
        self._attached = entry if attached else None
        return None

    def _operate(self, line: Line) -> str | None:
        operation = line["operation"]
        if operation == "enqueue":
            self._queue.append(None)
            typed = _INJECTED.typed([text_of(line.get("content") or "")])
            if typed and not _QUEUED_COMMAND.match(typed):
                self._queue[-1] = entry = self._transcript.add(line, [("user", typed)])
                self._undelivered.append(entry)
                return None
        elif operation == "popAll":  # The user took them back, to edit them.
            while self._queue:
                self._withdraw(self._queue.popleft())
        elif operation in ("dequeue", "remove") and self._queue:
            oldest = self._queue.popleft()
            if operation == "dequeue":  # A line of the user's follows, perhaps with other spacing.
                self._withdraw(oldest)
        return "of the queue of prompts"

    def _is_new(self, whole: str, typed: str) -> bool:
        """A delivery takes the place of the line that queued it, and is itself taken only once."""
        waiting = (e for e in self._undelivered if e.said[0].text.strip() in (whole, typed.strip()))
        self._withdraw(next(waiting, None))
        attached, self._attached = self._attached, None
        return not (attached and attached.said[0].text == typed)

    def _withdraw(self, entry: Entry | None) -> None:
        if entry and entry.said:
            self._undelivered.remove(entry)
            entry.said = []


def _is_automatic(line: Line, message: Line) -> bool:
    """Whether a background task or another agent sent it."""
    origin = line.get("origin") or message.get("origin") or {}
    return (
        origin.get("kind", "human") != "human"
        or line.get("promptSource") == "system"
        or message.get("commandMode", "prompt") != "prompt"
        or bool(message.get("isMeta"))
    )


def parts(role: str, content: Any) -> Iterator[tuple[str, str]]:
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "text":
            yield role, block["text"]
        elif block["type"] == "tool_use":
            yield "call", f"{block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
        elif block["type"] == "tool_result":
            yield "result", text_of(block.get("content", ""))
