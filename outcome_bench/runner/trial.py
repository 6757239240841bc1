"""One trial: a clean sandbox, the arm's memory from its snapshot, the agent, and the score."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from outcome_bench.agents.answer import answer_tool
from outcome_bench.agents.builtin.guided import guided_tools
from outcome_bench.agents.builtin.loop import Agent, State
from outcome_bench.agents.builtin.shell import shell_tools
from outcome_bench.agents.builtin.trace import trace_tools
from outcome_bench.agents.recall import Recall
from outcome_bench.agents.toolbox import Action, Toolbox
from outcome_bench.chat import ANSWER, NO_SEED, Conversation
from outcome_bench.clock import OutOfTime, within
from outcome_bench.errors import Fault, InputError
from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.session import open_memory
from outcome_bench.models.meter import Account, Meter
from outcome_bench.models.protocol import Model
from outcome_bench.records import Ending, MemoryUse, TrialRecord
from outcome_bench.runner.plan import Trial
from outcome_bench.sandbox.protocol import Sandbox
from outcome_bench.suites.scoring import score
from outcome_bench.text import clip

Sandboxes = Callable[[Path], AbstractContextManager[Sandbox]]
_LIMITS = (Ending.TURN_LIMIT, Ending.TOKEN_LIMIT, Ending.TIME_LIMIT, Ending.CONTEXT_LIMIT)


class AttachedMemory(NamedTuple):
    """A memory that has been asked the question."""

    recall: Recall
    actions: list[Action]
    instructions: str
    pushed: str
    seconds: float
    """What the push took. It is the trial's time, even if the push was made ahead of it."""


@contextmanager
def attached(trial: Trial) -> Iterator[AttachedMemory | None]:
    """What a memory adds to a trial, which is the whole difference between arms."""
    if trial.memory is None:
        yield None
        return
    with open_memory(trial.arm, opening(trial)) as memory:
        recall, delivery = Recall(memory, trial.recall_limit), trial.arm.settings.delivery
        actions = recall.actions() if delivery != "push" else []
        # They are about its tools, and get the room of one recall.
        instructions = clip(memory.instructions(), trial.recall_limit).text if actions else ""
        started, pushes = time.monotonic(), delivery != "tool" or trial.briefing is not None
        pushed = ""
        if pushes:
            with suppress(OutOfTime):  # The agent then finds that its time is up.
                push = partial(recall.push, trial.task.question, trial.briefing)
                pushed = within(trial.design.limits.seconds, push)
        yield AttachedMemory(recall, actions, instructions, pushed, time.monotonic() - started)


@dataclass(frozen=True)
class TrialServices:
    """The running things that trials use."""

    model: Model
    sandbox: Sandboxes
    halt: threading.Event = field(default_factory=threading.Event)
    memory: Callable[[Trial], AbstractContextManager[AttachedMemory | None]] = attached

    def meter(self, trial: Trial, account: Account) -> Meter:
        return trial.meter(self.model, self.halt, account)


class Result(NamedTuple):
    record: TrialRecord
    conversation: Conversation


def run_trial(trial: Trial, services: TrialServices, account: Account) -> Result:
    task, meter = trial.task, services.meter(trial, account)
    conversation = Conversation(
        system=trial.system, question=task.question, tools=(), seed=trial.seed
    )
    with ExitStack() as stack:
        try:
            actions = _repository_tools(trial, services, stack)
        except Fault as fault:
            lost = State(conversation=conversation, ending=Ending.LOST, fault=str(fault))
            return Result(_record(trial, lost, meter, None, 0), conversation)

        if memory := stack.enter_context(services.memory(trial)):
            actions += _without_clashes(memory.actions, actions, trial)
            system = "\n\n".join(filter(None, [trial.system, memory.instructions]))
            conversation = conversation.replace(system=system, pushed=memory.pushed)
        started = time.monotonic() - (memory.seconds if memory else 0)
        agent = Agent(meter, Toolbox(actions), task.fields, trial.design.limits, started)

        tools = (*agent.toolbox.tools, answer_tool(task.fields))
        state = agent.solve(conversation.replace(tools=tools))
        evidence = task.evidence if trial.arm.settings.shows_ids else ()
        use = memory.recall.use(evidence) if memory else None
        return Result(_record(trial, state, meter, use, agent.seconds), state["conversation"])


def opening(trial: Trial) -> Opening:
    assert trial.memory
    return Opening(
        state=trial.memory.state,
        now=trial.memory.time,
        room=trial.design.limits.recall_characters,
        evidence=trial.task.evidence if trial.arm.traits.is_told_evidence else (),
    )


def _repository_tools(trial: Trial, services: TrialServices, stack: ExitStack) -> list[Action]:
    if trial.workspace is None:
        return []
    sandbox = stack.enter_context(services.sandbox(trial.workspace))
    tools = shell_tools if trial.design.tools == "shell" else guided_tools
    return tools(sandbox, trial.design.limits) + trace_tools(trial.trace, trial.design.limits)


def _without_clashes(own: list[Action], shared: list[Action], trial: Trial) -> list[Action]:
    if clash := {a.tool.name for a in own} & {ANSWER, *(a.tool.name for a in shared)}:
        raise InputError(
            f"The arm {trial.arm.name} offers {min(clash)!r}, a tool that the agent has already. "
            "Leave it out."
        )
    return own


def _record(
    trial: Trial, state: State, meter: Meter, use: MemoryUse | None, seconds: float
) -> TrialRecord:
    task, ending, turns = trial.task, state["ending"], len(meter.replies)
    results = [result for step in state["conversation"].steps for result in step.results]
    adjustments = tuple(dict.fromkeys(each for r in meter.replies for each in r.adjustments))
    if use and trial.memory:
        use = use.replace(
            store_size=trial.memory.size, evidence_stored=trial.memory.evidence_stored
        )
    record = TrialRecord(
        **task.model_dump(
            include={"cluster", "family", "variant", "corpus", "checkpoint", "age_days", "apart"}
        ),
        task=task.id,
        arm=trial.arm.name,
        repeat=trial.repeat,
        status=ending,
        correct=None,
        answer=state.get("answer"),
        turns=turns,
        lookups=len(results) + bool(use and use.pushed),
        capped=ending in _LIMITS or turns >= trial.design.limits.turns,
        cuts=sum(result.cut for result in results),
        tokens=meter.usage.total,
        usage=meter.usage,
        cost=meter.cost,
        seconds=round(seconds, 3),
        retries=meter.retries,
        seed=None if NO_SEED in adjustments else trial.seed,
        adjustments=adjustments,
        model_ids=tuple(dict.fromkeys(r.model_id for r in meter.replies if r.model_id)),
        memory=use,
        fault=state.get("fault"),
    )
    return (
        record if ending is Ending.LOST else record.replace(**score(task, record.answer)._asdict())
    )
