"""Lets a suite's script stand in for the model of a program. Like a model, it sees only requests."""

import json
import shlex
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from outcome_bench.agents.builtin import guided, trace
from outcome_bench.agents.external.commands import AS_COMMANDS, BEGIN, Commands
from outcome_bench.agents.external.placeholders import filled
from outcome_bench.agents.external.program import HOME, Shell
from outcome_bench.agents.external.prompt import Prompt
from outcome_bench.errors import InputError
from outcome_bench.models.protocol import Model
from outcome_bench.models.scripted import Call, Play, ScriptedModel
from outcome_bench.records import ANSWER, Conversation, Reply, Task, Usage

_GUIDED = (guided.SEARCH_HISTORY, guided.SHOW_COMMIT, guided.SEARCH_CODE, guided.READ_FILE)
_OVER_MCP = ("mcp__", "memory_")
"""How a program's names for a memory's tools begin."""


class _Acknowledging(NamedTuple):
    name: str

    def reply(self, conversation: Conversation) -> Reply:
        size = len(conversation.system + conversation.opening) // 4
        return Reply(text="OK", usage=Usage(input=size + 1, output=1), model_id=self.name)


class ScriptThroughAgent:
    """Turns the script's tools into the agent's shell, and its answer into the agent's way of giving one."""

    def __init__(self, model: ScriptedModel, shell: Shell | None) -> None:
        self._model, self.shell = model, shell
        self.understudy: Model = _Acknowledging(model.name)

    def for_trial(self, task: Task, seed: int) -> "ScriptThroughAgent":
        return ScriptThroughAgent(self._model.for_trial(task, seed), self.shell)

    def reply(self, conversation: Conversation) -> Reply:
        if any(tool.name == ANSWER for tool in conversation.tools):  # Our own loop, writing a pack.
            return self._model.reply(conversation)
        task = Prompt.found_in(conversation.opening)
        if not task or (self.shell and not conversation.tools):  # Such as a request for a title.
            return self.understudy.reply(conversation)
        steps = tuple(step for step in conversation.steps if step.results)
        reply = ScriptedModel(self._model.name, partial(self._play, task)).reply(
            conversation.replace(tools=(*conversation.tools, task.answer), steps=steps)
        )
        call = reply.calls[0]
        return reply.replace(calls=(), text=call.arguments) if call.name == ANSWER else reply

    def _play(self, task: Prompt, sent: Conversation) -> Play:
        own = (*_GUIDED, trace.READ_TRACE) if task.has_trace else _GUIDED
        memorys = (tool for tool in sent.tools if tool.name.startswith(_OVER_MCP))
        play = self._model.script(
            Conversation(
                system=f"{sent.system}\n{task.around}",
                question=task.question,
                pushed=task.pushed,
                tools=(*own, *memorys, task.answer),
            )
        )
        try:
            name, arguments = next(play)
            while True:
                if name in AS_COMMANDS:
                    result = yield from self._in_the_shell(AS_COMMANDS[name](**arguments), sent)
                else:
                    result = yield name, arguments
                name, arguments = play.send(result)
        except StopIteration as end:
            answer: dict[str, object] = end.value
        values = {"home": HOME, "answer": shlex.quote(json.dumps(answer))}
        for command in self.shell.answer if self.shell else ():
            yield self._running(filled(command, values), sent)
        return answer

    def _in_the_shell(self, commands: Commands, sent: Conversation) -> Generator[Call, str, str]:
        if not sent.tools[:-1]:  # An agent with no tools can look nothing up.
            return ""
        try:
            command = next(commands)
            while True:
                command = commands.send(_unwrapped((yield self._running(command, sent))))
        except StopIteration as end:
            return str(end.value)

    def _running(self, command: str, sent: Conversation) -> Call:
        offered = [tool.name for tool in sent.tools[:-1]]
        if not (call := self.shell and self.shell.running(command, offered)):
            raise InputError(
                f"{self._model.name} needs the agent's shell. Name it under [script] in the agent's "
                f"file. The agent offered: {', '.join(offered) or 'no tool'}."
            )
        return call


def _unwrapped(result: str) -> str:
    """Some agents put a command's output into JSON."""
    with suppress(ValueError, AttributeError):
        return next((v for v in json.loads(result).values() if BEGIN in str(v)), result)
    return result
