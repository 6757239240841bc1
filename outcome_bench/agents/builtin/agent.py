"""Gives the loop its prompt and its tools."""

from outcome_bench.agents.answer import answer_tool
from outcome_bench.agents.builtin.guided import guided_tools
from outcome_bench.agents.builtin.loop import Loop
from outcome_bench.agents.builtin.shell import edit_tools, shell_tools
from outcome_bench.agents.builtin.trace import trace_tools
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.protocol import Attempt, Brief
from outcome_bench.agents.toolbox import Action, Toolbox
from outcome_bench.base.text import passage
from outcome_bench.errors import InputError
from outcome_bench.models.meter import Meter
from outcome_bench.records import ANSWER, Conversation
from outcome_bench.sandbox.protocol import Sandbox

_BEFORE_A_FILE = "The instructions of this project:\n\n"


class BuiltinAgent:
    """A small loop with git tools, or a shell and an editor."""

    def solve(
        self, brief: Brief, sandbox: Sandbox | None, model: Meter, memory: AttachedMemory | None
    ) -> Attempt:
        actions = _repository_tools(brief, sandbox) if sandbox else []
        actions += trace_tools(brief.trace, brief.limits)
        system, pushed = brief.system, ""
        if memory:
            _refuse_clashes(memory, actions)
            actions += memory.actions
            file = memory.instruction_file and _BEFORE_A_FILE + memory.instruction_file
            system = "\n\n".join(filter(None, [system, memory.instructions, file]))
            pushed = memory.pushed
        toolbox = Toolbox(actions)
        conversation = Conversation(
            system=system,
            question=brief.question,
            pushed=pushed,
            tools=(*toolbox.tools, answer_tool(brief.fields)),
            seed=brief.seed,
        )
        return Loop(model, toolbox, brief.fields).run(conversation)


def _repository_tools(brief: Brief, sandbox: Sandbox) -> list[Action]:
    if brief.tools == "guided":
        by_words = bool(passage(brief.question))
        return guided_tools(sandbox, brief.limits, by_words=by_words, has_history=brief.has_history)
    shell = shell_tools(sandbox, brief.limits, writable=brief.writable)
    return [*shell, *edit_tools(sandbox)] if brief.writable else shell


def _refuse_clashes(memory: AttachedMemory, shared: list[Action]) -> None:
    if clash := {a.tool.name for a in memory.actions} & {ANSWER, *(a.tool.name for a in shared)}:
        raise InputError(
            f"The arm {memory.arm} offers {min(clash)!r}, a tool that the agent has already. "
            "Leave it out."
        )
