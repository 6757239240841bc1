"""What is kept of a trial: its line of the journal, and its transcript."""

from typing import NamedTuple

from outcome_bench.agents.delivery import InConversation, require_delivered
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.plugin_use import use_of
from outcome_bench.agents.protocol import Attempt
from outcome_bench.models.meter import Meter
from outcome_bench.records.chat import NO_SEED, Conversation
from outcome_bench.records.episodes import Episode
from outcome_bench.records.trials import Ending, MemoryUse, TrialRecord
from outcome_bench.records.usage import Usage
from outcome_bench.runner.plan import Trial

_AT_MOST = (
    "Dollars are upper bounds: the provider's cache was used, and --price gave no rates for it."
)
_LIMITS = (
    Ending.OUTPUT_LIMIT,
    Ending.TURN_LIMIT,
    Ending.TOKEN_LIMIT,
    Ending.TIME_LIMIT,
    Ending.CONTEXT_LIMIT,
)
_OF_THE_TASK = {
    "cluster",
    "family",
    "variant",
    "corpus",
    "checkpoint",
    "age_days",
    "apart",
    "encounter",
}


class Result(NamedTuple):
    record: TrialRecord
    conversation: Conversation
    given: tuple[Episode, ...] = ()
    """What the memory of a life took in at this step."""
    memory_tools: tuple[str, ...] = ()


def unscored(
    trial: Trial, attempt: Attempt, meter: Meter, memory: AttachedMemory | None
) -> TrialRecord:
    """Turns, tokens and time are the meter's, so they are counted alike for every agent."""
    turns, use = len(meter.replies), _use_of(memory, trial, attempt, meter)
    results = [result for step in attempt.conversation.steps for result in step.results]
    adjustments = [each for reply in meter.replies for each in reply.adjustments]
    adjustments += [_AT_MOST] * meter.cost_is_bound
    usage, cost = Usage.sum([meter.usage, meter.memory_usage]), meter.whole_cost
    return TrialRecord(
        **trial.task.model_dump(include=_OF_THE_TASK),
        task=trial.task.id,
        agent=trial.design.agent_name,
        arm=trial.arm.name,
        repeat=trial.repeat,
        step=trial.step.number if trial.step else None,
        status=attempt.ending,
        correct=None,
        answer=attempt.answer,
        turns=turns,
        lookups=len(results) + bool(use and use.pushed),
        capped=attempt.ending in _LIMITS or turns >= trial.design.limits.turns,
        cuts=sum(result.cut for result in results),
        tokens=usage.total,
        usage=usage,
        cost=cost,
        cold_cost=None if meter.cold_cost == cost else meter.cold_cost,
        seconds=round(meter.seconds, 3),
        retries=meter.retries,
        seed=None if NO_SEED in adjustments or trial.design.program else trial.seed,
        adjustments=tuple(dict.fromkeys([*adjustments, *attempt.adjustments])),
        model_ids=tuple(dict.fromkeys(r.model_id for r in meter.replies if r.model_id)),
        memory=use,
        fault=attempt.fault,
    )


def _use_of(
    memory: AttachedMemory | None, trial: Trial, attempt: Attempt, meter: Meter
) -> MemoryUse | None:
    """Raises Stopped if the model was asked, and what the memory had for it did not arrive."""
    if not memory:
        return None
    evidence = trial.evidence if trial.memory and trial.arm.settings.shows_ids else ()
    use = memory.recall.use(evidence)
    use = use.replace(characters=use.characters + len(memory.instruction_file))
    was_asked = meter.replies and attempt.ending is not Ending.LOST
    if memory.plugin:
        use = use_of(memory.plugin, attempt, evidence) if was_asked else use
        use = use.replace(
            tokens=meter.memory_usage.total,
            cost=meter.memory_cost,
            incomplete=meter.memory_is_incomplete or None,
        )
    elif was_asked:
        requests = attempt.requests or InConversation(attempt.conversation)
        use = use.replace(delivered=require_delivered(memory, requests))
    if not trial.memory:
        return use
    use = use.replace(store_size=trial.memory.size, evidence_stored=trial.memory.evidence_stored)
    if trial.is_told_the_solution:
        return use.replace(evidence_stored=True, evidence_recalled=use.pushed)
    return use
