"""Lets a plain generator stand in for a model. It is sent just what a model would be."""

import json
from collections.abc import Callable, Generator, Mapping
from typing import Any, Protocol, Self, runtime_checkable

from outcome_bench.errors import InputError, unknown
from outcome_bench.records import ANSWER, Conversation, Reply, Task, ToolCall, Usage

Call = tuple[str, dict[str, Any]]
Play = Generator[Call, str, dict[str, Any]]
"""Yields tool calls, is sent their results, and returns the answer."""
Script = Callable[[Conversation], Play]

SCRIPT_VERSION = "(a script, not a language model)"
_CHARACTERS_PER_TOKEN = 4


@runtime_checkable
class Primed(Protocol):
    """A script that is handed a part of each task beforehand, or a model that may run one."""

    def for_trial(self, task: Task, seed: int) -> Self: ...


@runtime_checkable
class HasCaveat(Protocol):
    @property
    def caveat(self) -> str:
        """What a reader of this script's results must know."""


class ScriptedModel:
    def __init__(self, name: str, script: Script) -> None:
        self.name, self.script = name, script

    def for_trial(self, task: Task, seed: int) -> "ScriptedModel":
        if not isinstance(self.script, Primed):
            return self
        return ScriptedModel(self.name, self.script.for_trial(task, seed))

    def reply(self, conversation: Conversation) -> Reply:
        name, arguments = self._next_call(conversation)
        if name not in (tool.name for tool in conversation.tools):
            raise InputError(f"{self.name} works only on tasks from git, with --tools guided.")
        call = ToolCall(
            id=f"call_{len(conversation.steps)}", name=name, arguments=json.dumps(arguments)
        )
        # A script has no tokens. These stand for the amount of text, and reports say so.
        said = [
            conversation.system,
            conversation.opening,
            *(t.model_dump_json() for t in conversation.tools),
        ]
        said += [c.arguments + result.text for s in conversation.steps for c, result in s.exchanges]
        usage = Usage(
            input=len("".join(said)) // _CHARACTERS_PER_TOKEN,
            output=max(1, len(call.arguments) // _CHARACTERS_PER_TOKEN),
        )
        return Reply(calls=(call,), usage=usage, model_id=self.name)

    def _next_call(self, conversation: Conversation) -> Call:
        """Replay the script over the results so far: like a model, it keeps no state."""
        play = self.script(conversation)
        try:
            call = next(play)
            for step in conversation.steps:
                call = play.send(step.results[0].text)
        except StopIteration as end:
            return ANSWER, end.value
        return call


def script_named(model: str, scripts: Mapping[str, Script]) -> ScriptedModel:
    provider, _, name = model.partition("/")
    if name not in scripts:
        raise unknown("script", model, [f"{provider}/{each}" for each in scripts] or ["no script"])
    return ScriptedModel(model, scripts[name])


def answering(answer: dict[str, Any]) -> Script:
    """A script that looks nothing up."""

    def script(conversation: Conversation) -> Play:
        yield from ()
        return answer

    return script
