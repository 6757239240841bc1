"""Tries each arm with the real program and a script for its model, which costs nothing."""

from collections.abc import Iterator, Sequence

from outcome_bench.agents.external.program import Program
from outcome_bench.agents.external.scripted import ScriptThroughAgent
from outcome_bench.base.record import Record
from outcome_bench.errors import InputError, Stopped
from outcome_bench.models.scripted import ScriptedModel, answering
from outcome_bench.preflight.checks import Free
from outcome_bench.records import Ending, Limits, Task, TrialRecord
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.services import agent_of
from outcome_bench.runner.trial import TrialServices, run_trial
from outcome_bench.sandbox.protocol import Sandboxes
from outcome_bench.suites.scoring.protocol import Scorer

_TRIES = 3
"""A memory that has only a push may have nothing to say about the first task."""
_LIMITS = {"turns", "tokens", "seconds"}


class Rehearsal(Record):
    arm: str
    delivered: bool | None = None
    """Whether the model got the arm's tools or text. None if the arm gave it nothing."""
    problem: str | None = None


def rehearse(
    trials: Sequence[Trial], program: Program, boxes: Sandboxes, scorer: Scorer
) -> Rehearsal:
    """`trials` are those of one arm."""
    found = Rehearsal(arm=trials[0].arm.name)
    given = [trial for trial in trials if not any(each.is_absent for each in trial.placed)]
    for trial in (given or trials)[:_TRIES]:
        try:
            record = _tried(trial, program, boxes, scorer)
        except (InputError, Stopped) as failure:
            return found.replace(problem=str(failure))
        if problem := next(_problems(record, program, trial.task), None):
            return found.replace(problem=f"In a rehearsal of {found.arm}, {problem}.")
        delivered = record.memory.delivered if record.memory else bool(record.uses) or None
        found = found.replace(delivered=delivered)
        if found.delivered is not False:
            break
    return found


def _tried(trial: Trial, program: Program, boxes: Sandboxes, scorer: Scorer) -> TrialRecord:
    """The program is told the real model's name, since that can decide which tools it offers."""
    setup = trial.setup
    limits = setup.limits.replace(**Limits(tokens=10**9).model_dump(include=_LIMITS))
    script = answering(scorer.reference(trial.task, None))
    model = ScriptThroughAgent(ScriptedModel("The rehearsal", script), program.script)
    trial = trial.replace(setup=setup.replace(limits=limits))
    return run_trial(trial, TrialServices(agent_of(setup), model, boxes, scorer), Free()).record


def _problems(record: TrialRecord, program: Program, task: Task) -> Iterator[str]:
    if record.fault:
        yield record.fault
    elif program.script and not (
        record.correct if task.fields else record.status is Ending.ANSWERED
    ):
        yield f"the model gave the right answer, and the trial ended as {record.status}"
