"""One trial of a program: start it, serve it the model and the memory, and read what it left."""

import textwrap
from contextlib import ExitStack

from outcome_bench.agents.external import launch
from outcome_bench.agents.external.handed_in import answer_in, field_of
from outcome_bench.agents.external.launch import Launch
from outcome_bench.agents.external.plugged import Plugged
from outcome_bench.agents.external.program import HOME, Program, at_home
from outcome_bench.agents.external.prompt import prompt, trace_files
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.plugin_use import with_its_push
from outcome_bench.agents.protocol import ENDINGS, Answer, Attempt, Brief
from outcome_bench.agents.toolbox import Toolbox
from outcome_bench.base.text import decode, printable
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.gateway.server import Gateway, serving
from outcome_bench.models.meter import Meter
from outcome_bench.records import Conversation, Ending, ModelSpec
from outcome_bench.sandbox.protocol import Container, FileRefused, Output, Sandbox, TooLarge

_UNTIL_THE_GATEWAY_ENDS_IT = 10**6
_OUT_OF_MEMORY = "the container ran out of memory, and the agent's program was killed"


class ExternalAgent:
    def __init__(self, program: Program, model: ModelSpec) -> None:
        self.program, self._model = program, model

    def solve(
        self, brief: Brief, sandbox: Sandbox | None, model: Meter, memory: AttachedMemory | None
    ) -> Attempt:
        assert isinstance(sandbox, Container)
        if memory and memory.plugin:
            plugged = Plugged(memory.plugin, sandbox, self.program, model)
            gateway, output = self._run_with_plugin(brief, memory, plugged)
        else:
            gateway, output = self._run(brief, sandbox, model, memory)
        conversation = gateway.conversation(brief.question, memory.pushed if memory else "")
        if memory and memory.plugin:
            conversation = with_its_push(conversation, memory.plugin, gateway)
        if gateway.fault:
            return Attempt(conversation, Ending.LOST, fault=gateway.fault)
        if output.status and output.exhausted == "memory" and not gateway.ending:
            return Attempt(conversation, Ending.LOST, fault=_OUT_OF_MEMORY)
        if not model.replies:
            raise _never_began(sandbox, gateway, output)
        ending, answer = self._ending(brief, sandbox, gateway, output)
        if ending is Ending.CRASHED:
            said = launch.last_words(sandbox, output)
            conversation = _with_notice(
                conversation, f"It exited with status {output.status}: {said}"
            )
        return Attempt(conversation, ending, answer, None, gateway, tuple(gateway.refused))

    def _run(
        self, brief: Brief, sandbox: Container, model: Meter, memory: AttachedMemory | None
    ) -> tuple[Gateway, Output]:
        with ExitStack() as stack:
            listener = sandbox.listener(launch.GATEWAY_PORT)
            gateway = stack.enter_context(
                serving(
                    listener, model, stop_status=self.program.stop_status, on_end=sandbox.interrupt
                )
            )
            if memory and memory.actions:
                from outcome_bench.agents.external.bridge import offering  # The SDK takes a second.

                listener, tools = sandbox.listener(launch.MCP_SOCKET), Toolbox(memory.actions)
                stack.enter_context(
                    offering(listener, tools, memory.instructions, model, sandbox.interrupt)
                )
            started = self._launch(brief, memory, gateway)
            output = started.run(sandbox, _UNTIL_THE_GATEWAY_ENDS_IT)
        return gateway, output

    def _run_with_plugin(
        self, brief: Brief, memory: AttachedMemory, plugged: Plugged
    ) -> tuple[Gateway, Output]:
        output = Output("", 0, overflowed=False, timed_out=False)  # If the trial is lost first.
        with plugged.serving() as gateway:
            started = self._launch(brief, memory, gateway)
            output = plugged.run(started, gateway, _UNTIL_THE_GATEWAY_ENDS_IT)
        return gateway, output

    def _launch(self, brief: Brief, memory: AttachedMemory | None, gateway: Gateway) -> Launch:
        program, spec = self.program, self._model
        instructions = memory.instruction_file if memory else ""
        needs: dict[str | None, bool] = {
            program.protocol_for(spec): True,
            "effort": spec.effort is not None,
            "temperature": spec.temperature is not None,
            "mcp": bool(memory and memory.actions),
            "instructions": bool(instructions),
        }
        task = prompt(
            brief,
            at_home(program.answer.ask),
            memory.pushed if memory else "",
            "" if program.project_file or "instructions" in program.features else instructions,
        )
        started = Launch.of(program)
        for feature, addition in program.features.items():
            started = started.plus(addition) if needs.get(feature) else started
        started = started.filled(
            {
                "url": launch.URL,
                "token": gateway.token,
                "model": gateway.model,
                "prompt": task,
                "prompt_file": launch.PROMPT_FILE,
                "home": HOME,
                "version": program.version,
                "call_tokens": str(spec.max_output_tokens),
                "effort": spec.effort or "",
                "temperature": "" if spec.temperature is None else str(spec.temperature),
                "instructions": instructions,
                "mcp_socket": launch.MCP_SOCKET,
            }
        )
        for addition in memory.additions if memory else ():
            started = started.plus(addition)
        return started.replace(
            files=started.files | trace_files(brief) | {launch.PROMPT_FILE: task}
        )

    def _ending(
        self, brief: Brief, sandbox: Sandbox, gateway: Gateway, output: Output
    ) -> tuple[Ending, Answer | None]:
        """An answer counts even if a call was turned away, as long as it came in time."""
        if output.overflowed:
            return Ending.OUTPUT_LIMIT, None
        ending, answer = Ending.CRASHED, None
        if not output.status and gateway.ending is not Ending.TIME_LIMIT:
            ending, answer = answer_in(self._handed_in(sandbox, output), brief.fields)
        if answer is not None:
            return ending, answer
        stop = gateway.last_reply.stop if gateway.last_reply else "done"
        return gateway.ending or ENDINGS.get(stop, ending), None

    def _handed_in(self, sandbox: Sandbox, output: Output) -> str:
        place, text = self.program.answer, output.text
        if place.file:
            try:
                data = sandbox.get(launch.path_of(at_home(place.file)), launch.MAX_OUTPUT_BYTES)
            except (TooLarge, FileRefused) as unreadable:
                return str(unreadable)
            text = decode(data or b"")
        return field_of(text, place.field) if place.field else text


def _never_began(sandbox: Sandbox, gateway: Gateway, output: Output) -> BenchError:
    """A program that never called the model was not measured, and its next trial would be no better."""
    if gateway.refused:
        return InputError(
            f"{gateway.refused[0]} It never reached the model. Mend the agent's file."
        )
    how = "ran out of time" if gateway.ending else f"exited with status {output.status}"
    return Stopped(
        f"The agent {how} before it called the model. It printed:\n"
        + textwrap.indent(printable(launch.last_words(sandbox, output)), "    ")
    )


def _with_notice(conversation: Conversation, notice: str) -> Conversation:
    *earlier, last = conversation.steps
    last = last.replace(notice=f"{last.notice}\n{notice}".strip())
    return conversation.replace(steps=(*earlier, last))
