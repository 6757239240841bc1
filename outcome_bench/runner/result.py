"""What is kept of a trial: its line of the journal, and its transcript."""

from collections import Counter, defaultdict
from typing import NamedTuple

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.plugin_use import use_of
from outcome_bench.agents.protocol import Attempt
from outcome_bench.agents.requests import InConversation
from outcome_bench.errors import Stopped
from outcome_bench.models.meter import Meter
from outcome_bench.records import (
    NO_SEED,
    Conversation,
    Ending,
    Episode,
    MemoryUse,
    Spent,
    TrialRecord,
    Usage,
)
from outcome_bench.records.providers import without_path
from outcome_bench.runner.heard import heard_in
from outcome_bench.runner.plan import Trial
from outcome_bench.setup.attachments.protocol import Seen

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
    turns, setup = len(meter.replies), trial.setup
    was_asked = bool(turns) and attempt.ending is not Ending.LOST
    use = memory and _use_of(memory, trial, attempt, meter, was_asked=was_asked)
    uses = _proven_uses(trial, attempt, memory) if was_asked else {}
    results = [result for step in attempt.conversation.steps for result in step.results]
    adjustments = [each for reply in meter.replies for each in reply.adjustments]
    usage, cost = Usage.sum([meter.usage, meter.memory_usage]), meter.whole_cost
    least = meter.counted if usage.total is None else Spent(None)
    heard, heard_decision = heard_in(trial, attempt.conversation, memory)
    return TrialRecord(
        **trial.task.model_dump(include=_OF_THE_TASK),
        task=trial.task.id,
        agent=setup.agent.name,
        model=without_path(setup.model.name),
        arm=trial.arm.name,
        repeat=trial.repeat,
        step=trial.step.number if trial.step else None,
        status=attempt.ending,
        correct=None,
        answer=attempt.answer,
        turns=turns,
        lookups=len(results) + bool(use and use.pushed),
        capped=attempt.ending in _LIMITS or turns >= setup.limits.turns,
        cuts=sum(result.cut for result in results),
        tokens=usage.total,
        least_tokens=least.tokens,
        least_cost=least.cost if least.tokens else None,
        usage=usage,
        cost=cost,
        cold_cost=None if meter.cold_cost == cost else meter.cold_cost,
        cost_is_bound=meter.cost_is_bound or None,
        seconds=round(meter.seconds, 3),
        retries=meter.retries,
        seed=None if NO_SEED in adjustments or setup.agent.program else trial.seed,
        adjustments=tuple(dict.fromkeys([*adjustments, *attempt.adjustments])),
        model_ids=tuple(dict.fromkeys(r.model_id for r in meter.replies if r.model_id)),
        memory=use,
        uses=uses or None,
        sections_given=trial.sections_given,
        heard=heard,
        heard_decision=heard_decision,
        fault=attempt.fault,
    )


def _proven_uses(
    trial: Trial, attempt: Attempt, memory: AttachedMemory | None
) -> dict[str, dict[str, int]]:
    """Each kind of attachment's counts. Raises Stopped if a part of one did not reach the model."""
    requests = attempt.requests or InConversation(attempt.conversation)
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for attachment, placed in zip(trial.arm.attachments, trial.placed, strict=True):
        seen = Seen(placed, requests, attempt.conversation, memory)
        for missing in attachment.missing(seen):
            raise Stopped(
                f"The {attachment.kind} of {trial.arm.name} did not reach the model: {missing}. "
                "That is a fault of the set-up and no result, so the trial was not scored. Check "
                "the agent's settings."
            )
        uses[attachment.kind].update(attachment.use(seen))
    return {kind: dict(counts) for kind, counts in uses.items() if counts}


def _use_of(
    memory: AttachedMemory, trial: Trial, attempt: Attempt, meter: Meter, *, was_asked: bool
) -> MemoryUse | None:
    """In an arm without a memory, the journal's `memory` has the instruction files."""
    if not (snapshot := trial.snapshot):
        size = len(memory.instruction_file)
        return MemoryUse(characters=size, delivered=was_asked or None) if size else None
    evidence = trial.evidence if trial.memory.settings.shows_ids else ()
    if memory.plugin:
        use = use_of(memory.plugin, attempt, evidence) if was_asked else MemoryUse()
        use = use.replace(
            tokens=meter.memory_usage.total,
            cost=meter.memory_cost,
            incomplete=meter.memory_is_incomplete or None,
        )
    else:
        assert memory.recall
        delivered = bool(memory.actions or memory.pushed) if was_asked else None
        use = memory.recall.use(evidence).replace(delivered=delivered)
    use = use.replace(store_size=snapshot.size, evidence_stored=snapshot.evidence_stored)
    if trial.is_told_the_solution:
        return use.replace(evidence_stored=True, evidence_recalled=use.pushed)
    return use
