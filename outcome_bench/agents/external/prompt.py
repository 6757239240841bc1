"""The one message in which a program gets its task."""

import json
import re
from typing import NamedTuple, Self

from outcome_bench.agents.answer import answer_tool
from outcome_bench.agents.protocol import Brief
from outcome_bench.base.text import shorten
from outcome_bench.records import Tool

TRACE = "/tmp/trace"

_OF_THE_TRACE = (
    f"The work so far is in {TRACE}: a file for each entry, and their list in the file 0."
)
_NO_ANSWER = "Nobody will answer a question, so work until you are done, and then stop."
_PARTS = re.compile(
    r"(?P<before>.*?)<task>\n(?P<question>.*?)\n</task>\n\n"
    r"(?:From your memory:\n<memory>\n(?P<pushed>.*)\n</memory>\n\n)?"
    r"(?P<between>.*?)"
    rf"(?:{re.escape(_NO_ANSWER)}|<answer-schema>\n(?P<schema>[^\n]*)\n</answer-schema>)"
    r"(?P<after>.*)",
    re.DOTALL,
)


class Reading(Brief):
    """Text for the agent to remember. It is no task, and has no answer."""


def prompt(brief: Brief, ask: str, pushed: str = "", instructions: str = "") -> str:
    """`instructions` are for an agent that reads no file of them by itself."""
    if isinstance(brief, Reading):
        return f"{brief.system}\n\n{brief.question}"
    schema = json.dumps(answer_tool(brief.fields).parameters)
    parts = [
        # First, as a user would type it: some hooks search by the start of a prompt alone.
        f"<task>\n{brief.question}\n</task>",
        f"From your memory:\n<memory>\n{pushed}\n</memory>" if pushed else "",
        brief.system,
        instructions,
        _OF_THE_TRACE if brief.trace else "",
        f"{ask}\n<answer-schema>\n{schema}\n</answer-schema>" if brief.fields else _NO_ANSWER,
    ]
    return "\n\n".join(filter(None, parts))


def trace_files(brief: Brief) -> dict[str, str]:
    entries = list(enumerate(brief.trace, 1))
    index = "\n".join(f"{n}. {each.heading} {shorten(each.subject, 100)}" for n, each in entries)
    files = {f"{TRACE}/{n}": each.text for n, each in entries}
    return files | {f"{TRACE}/0": index} if files else {}


class Prompt(NamedTuple):
    """A prompt as a script reads it, from amid all that the agent sent to its model."""

    question: str
    pushed: str
    answer: Tool
    has_trace: bool
    around: str

    @classmethod
    def found_in(cls, text: str) -> Self | None:
        is_whole = "</answer-schema>" in text or _NO_ANSWER in text
        if not (is_whole and (parts := _PARTS.fullmatch(text))):
            return None
        answer = answer_tool(())
        return cls(
            parts["question"],
            parts["pushed"] or "",
            answer.replace(parameters=json.loads(parts["schema"])) if parts["schema"] else answer,
            _OF_THE_TRACE in parts["between"],
            parts["before"] + parts["between"] + parts["after"],
        )
