"""One trial: a clean sandbox, the set-up's attachments, its agent and model, and the score."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.protocol import Agent, Attempt
from outcome_bench.errors import Fault
from outcome_bench.memory.plugins.session import Session
from outcome_bench.memory.session import open_memory
from outcome_bench.models.meter import Account, LimitReached
from outcome_bench.models.protocol import Model
from outcome_bench.records import Conversation, Ending, TrialRecord
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.result import Result, unscored
from outcome_bench.sandbox.protocol import Container, Sandboxes
from outcome_bench.setup.placing import furnished, handed
from outcome_bench.suites.parts import Tutor
from outcome_bench.suites.scoring.protocol import Examiner, Scorer

_TIDYING_SECONDS = 60


@contextmanager
def attached(trial: Trial) -> Iterator[AttachedMemory | None]:
    """The arm's memory on a private copy of its snapshot, if the arm has one."""
    arm, system = trial.arm.name, trial.arm.memory
    if not (system and trial.snapshot):
        yield None
    elif system.settings.plugin:
        yield AttachedMemory(arm, plugin=Session(system, trial.snapshot.state))
    else:
        with open_memory(system, trial.opening) as memory:
            yield AttachedMemory.asked(
                arm,
                system,
                memory,
                trial.task.question,
                room=trial.recall_limit,
                seconds=trial.setup.limits.seconds,
                briefing=trial.briefing,
                over_mcp=bool(trial.setup.agent.program),
            )


@dataclass(frozen=True)
class TrialServices:
    """The running things that one set-up's trials use."""

    agent: Agent
    model: Model
    sandboxes: Sandboxes
    scorer: Scorer
    tutor: Tutor | None = None
    """For lives."""
    memory: Callable[[Trial], AbstractContextManager[AttachedMemory | None]] = attached
    halt: threading.Event = field(default_factory=threading.Event)


def run_trial(
    trial: Trial, services: TrialServices, account: Account, final_state: Path | None = None
) -> Result:
    """A plugin's state after the trial is left in the new folder `final_state`, unless it is lost."""
    task, meter = trial.task, trial.meter(services.model, services.halt, account)
    sandbox = memory = None

    def cut_short(ending: Ending, fault: str | None = None) -> Attempt:
        unsent = Conversation(system=trial.system, question=task.question, tools=())
        return Attempt(meter.last_sent or unsent, ending, fault=fault)

    with ExitStack() as stack:
        try:
            if workplace := trial.setup.workplace(trial.sandbox):
                sandbox = stack.enter_context(
                    furnished(workplace, trial.placed, services.sandboxes, meter)
                )
                if isinstance(services.scorer, Examiner):
                    services.scorer.set_out(task, sandbox)
            running = stack.enter_context(services.memory(trial))
            memory = handed(trial.arm.name, trial.placed, running)
            if plugin := memory and memory.plugin:
                plugin.kept = final_state is not None
            with meter.timing(since=memory.seconds if memory else 0):
                try:
                    attempt = services.agent.solve(trial.brief, sandbox, meter, memory)
                except LimitReached as limit:
                    attempt = cut_short(limit.ending)
            if attempt.ending is not Ending.LOST:
                if sandbox and trial.set_aside:
                    sandbox.run(["rm", "-rf", "--", *trial.set_aside], {}, _TIDYING_SECONDS, 10**6)
                attempt = attempt._replace(answer=services.scorer.collect(task, attempt, sandbox))
                if plugin and final_state and isinstance(sandbox, Container):
                    plugin.final_state(sandbox, final_state)
        except Fault as fault:
            attempt = cut_short(Ending.LOST, str(fault))
        record = unscored(trial, attempt, meter, memory)

    if attempt.ending is not Ending.LOST:
        record = _scored(record, trial, services)
    tools = tuple(action.tool.name for action in memory.actions) if memory else ()
    return Result(record, attempt.conversation, memory_tools=tools)


def _scored(record: TrialRecord, trial: Trial, services: TrialServices) -> TrialRecord:
    scorer, answer = services.scorer, record.answer
    if isinstance(scorer, Examiner) and trial.sandbox:
        place = trial.sandbox.for_scoring.replace(workspace=trial.whole or trial.sandbox.workspace)
        try:
            answer = scorer.examine(trial.task, answer, services.sandboxes, place)
        except Fault as fault:
            return record.replace(status=Ending.LOST, fault=str(fault))
    return record.replace(answer=answer, **scorer.score(trial.task, answer)._asdict())
