"""The tools by which a script can ask a memory something."""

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
