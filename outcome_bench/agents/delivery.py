"""Proof that a memory reached the model. One that did not would pass for a memory that does nothing."""

import re
from collections.abc import Collection, Iterator
from typing import Protocol

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.base.text import shorten
from outcome_bench.errors import Stopped
from outcome_bench.records.chat import Conversation

# Markdown's notes to the author, which an agent may keep from its model.
NOT_FOR_THE_MODEL = re.compile(r"\A---\n.*?\n---\n|<!--.*?-->", re.DOTALL)


class Requests(Protocol):
    """What a model was sent in one trial."""

    @property
    def offered(self) -> Collection[str]:
        """The names of the tools."""

    def was_sent(self, text: str) -> bool: ...


class InConversation:
    def __init__(self, conversation: Conversation) -> None:
        self.offered = [tool.name for tool in conversation.tools]
        later = (
            text for s in conversation.steps for text in (s.notice, *(r.text for r in s.results))
        )
        self._texts = [conversation.system, conversation.opening, *later]

    def was_sent(self, text: str) -> bool:
        return any(text in sent for sent in self._texts)


def require_delivered(memory: AttachedMemory, requests: Requests) -> bool:
    """Whether the memory had anything for the model. Raises Stopped if some of that went missing."""
    if missing := next(_missing(memory, requests), None):
        raise Stopped(
            f"The memory of {memory.arm} did not reach the model: {missing}. That is a fault of "
            "the setup and no result, so the trial was not scored. Check the agent's settings."
        )
    return bool(memory.actions or memory.pushed or memory.instruction_file)


def is_named(tool: str, own_name: str) -> bool:
    """An agent puts the server's name before a tool's, and may respell a hyphen."""
    return bool(re.search(rf"(^|[_./:]){re.sub('[-_]', '[-_]', own_name)}$", tool))


def _missing(memory: AttachedMemory, requests: Requests) -> Iterator[str]:
    for name in (action.tool.name for action in memory.actions):
        if not any(is_named(tool, name) for tool in requests.offered):
            yield f"no request offered its tool {name}"
    texts = {"push": memory.pushed, "file": NOT_FOR_THE_MODEL.sub("\n", memory.instruction_file)}
    for what, text in texts.items():
        if text and not requests.was_sent(text):
            lines = filter(None, map(str.strip, text.splitlines()))
            for line in (line for line in lines if not requests.was_sent(line)):
                yield f"no request held this line of its {what}: {shorten(line, 80)!r}"
