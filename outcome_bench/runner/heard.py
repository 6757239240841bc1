"""How far the words of each convention got in a trial, so that a miss can be traced."""

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.recall import shows_any
from outcome_bench.conventions.remarks import is_said
from outcome_bench.records import Convention, Conversation, Heard
from outcome_bench.runner.plan import Trial


def heard_in(
    trial: Trial, conversation: Conversation, memory: AttachedMemory | None
) -> dict[str, Heard] | None:
    if trial.task.conventions is None:
        return None
    later = (t for s in conversation.steps for t in (s.notice, *(r.text for r in s.results)))
    sent = "\n".join([conversation.system, conversation.opening, *later])
    given = [sent, *(memory.recall.uncut if memory and memory.recall else ())]
    given += (firing.out for firing in memory.plugin.fired) if memory and memory.plugin else ()
    returned = "\n".join(given)

    def heard(convention: Convention) -> Heard:
        said = trial.step.heard.get(convention.name, Heard()) if trial.step else None
        said = said or Heard(evidence=convention.evidence)
        is_named = bool(said.evidence and shows_any(returned, [said.evidence]))
        return said.replace(
            stored=_is_stored(trial, said),
            retrieved=is_named or is_said(convention, returned),
            shown=is_said(convention, sent),
        )

    return {each.name: heard(each) for each in trial.task.conventions}


def _is_stored(trial: Trial, said: Heard) -> bool | None:
    if trial.is_told_the_solution:
        return True
    if not (said.evidence and trial.snapshot and trial.snapshot.size is not None):
        return None
    if trial.step:
        return bool(said.stored and not trial.arm.traits.avoids_evidence)
    return said.evidence not in trial.snapshot.declined
