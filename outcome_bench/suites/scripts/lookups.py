"""The tools by which a script can ask a memory something."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from outcome_bench.agents.builtin import guided
from outcome_bench.models.scripted import Call
from outcome_bench.records import ANSWER, Conversation

_EVERY_ARMS = (
    guided.SEARCH_HISTORY,
    guided.SEARCH_MESSAGES,
    guided.SHOW_COMMIT,
    guided.SEARCH_CODE,
    guided.READ_FILE,
)
_READS = re.compile("get|read|fetch|open|show", re.I)
_HITS_READ = 5


class Lookup(NamedTuple):
    tool: str
    parameter: str

    def of(self, words: str) -> Call:
        return self.tool, {self.parameter: words}


def lookups(conversation: Conversation) -> Iterator[Lookup]:
    """Each of the memory's tools that needs just one text."""
    for tool in conversation.tools:
        parameters = tool.parameters.get("properties", {})
        needed = tool.parameters.get("required") or list(parameters)[:1]
        is_the_memorys = tool not in _EVERY_ARMS and tool.name not in (ANSWER, "shell")
        kinds = [parameters.get(name, {}).get("type", "string") for name in needed]
        if is_the_memorys and kinds == ["string"]:
            yield Lookup(tool.name, needed[0])


def readings(conversation: Conversation, listing: str) -> Iterator[Call]:
    """Some searches only list their hits, as #12 and #7, for a tool that takes such numbers."""
    numbers = [int(each) for each in dict.fromkeys(re.findall(r"#(\d{1,15})\b", listing))]
    for tool in conversation.tools:
        needed = tool.parameters.get("required", [])
        if numbers and len(needed) == 1 and _READS.match(tool.name.rpartition("__")[2]):
            match tool.parameters.get("properties", {}).get(needed[0]):
                case {"items": {"type": "number" | "integer"}}:
                    yield tool.name, {needed[0]: numbers[:_HITS_READ]}
