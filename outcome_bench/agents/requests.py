"""What a model was sent: an attachment that never arrived would pass for one that does nothing."""

import re
from collections.abc import Collection, Iterator
from typing import Protocol

from outcome_bench.base.text import shorten
from outcome_bench.records import Conversation

# Markdown's notes to the author, which an agent may keep from its model.
NOT_FOR_THE_MODEL = re.compile(r"\A---\n.*?\n---\n|<!--.*?-->", re.DOTALL)


class Requests(Protocol):
    """What a model was sent in one trial."""

    @property
    def offered(self) -> Collection[str]:
        """The names of the tools."""

    def was_sent(self, text: str) -> bool:
        """In a prompt, a message or a tool's result. The descriptions of tools are not searched."""


class InConversation:
    def __init__(self, conversation: Conversation) -> None:
        self.offered = [tool.name for tool in conversation.tools]
        later = (
            text for s in conversation.steps for text in (s.notice, *(r.text for r in s.results))
        )
        self._texts = [conversation.system, conversation.opening, *later]

    def was_sent(self, text: str) -> bool:
        return any(text in sent for sent in self._texts)


def is_named(tool: str, own_name: str) -> bool:
    """An agent puts the server's name before a tool's, and may respell a hyphen."""
    return bool(re.search(rf"(^|[_./:]){re.sub('[-_]', '[-_]', own_name)}$", tool))


def is_of_server(server: str, tool: str, separator: str = "") -> bool:
    """`separator` is the agent's own, if its file names one."""
    if separator:
        return tool.startswith(server + separator)
    return bool(re.match(rf"(mcp[_./:]+)?{re.sub('[-_]', '[-_]', server)}(__|[./:])", tool))


def unsent_lines(text: str, what: str, requests: Requests) -> Iterator[str]:
    """A complaint for each."""
    if text and not requests.was_sent(text):
        lines = filter(None, map(str.strip, text.splitlines()))
        for line in (line for line in lines if not requests.was_sent(line)):
            yield f"no request held this line of {what}: {shorten(line, 80)!r}"
