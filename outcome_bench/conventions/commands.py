"""The commands that an agent ran, read from its calls, whichever agent it is."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from outcome_bench.records import Conversation, ToolCall

_ARGUMENTS = ("command", "cmd")
_IN_CODE = re.compile(
    rf"""\b(?:{"|".join(_ARGUMENTS)})["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)\1""", re.DOTALL
)
"""Some agents have one tool that runs JavaScript, and call their shell from there."""


def commands_in(conversation: Conversation) -> list[str]:
    """A call without a result was never made, since a limit came first."""
    calls = (call for step in conversation.steps for call, _ in step.exchanges)
    return [command for call in calls for command in _commands(call)]


def _commands(call: ToolCall) -> Iterator[str]:
    arguments = call.parsed() or {"input": call.arguments}
    for value in map(arguments.get, _ARGUMENTS):
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            words = list(map(str, value))
            is_script = len(words) == 3 and re.fullmatch("-l?c", words[1])
            yield words[2] if is_script else shlex.join(words)
    if isinstance(code := arguments.get("input"), str):
        yield from (_unescaped(text) for _, text in _IN_CODE.findall(code))


def _unescaped(text: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{text}"', strict=False))
    return text.replace("\\n", "\n")
