"""How far the words of each convention or decision got in a trial, so that a miss can be traced."""

from collections.abc import Callable
from functools import partial

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.recall import shows_any
from outcome_bench.conventions.remarks import is_said, names_the_choice
from outcome_bench.conventions.telling import without_conventions
from outcome_bench.records import Convention, Conversation, Heard
from outcome_bench.runner.plan import Trial


def heard_in(
    trial: Trial, conversation: Conversation, memory: AttachedMemory | None
) -> tuple[dict[str, Heard] | None, Heard | None]:
    """Of each convention, and of the decision."""
    task = trial.task
    if task.conventions is None and not task.decision:
        return None, None
    later = (t for s in conversation.steps for t in (s.notice, *(r.text for r in s.results)))
    sent = "\n".join([conversation.system, conversation.opening, *later])
    given = [sent, *(memory.recall.uncut if memory and memory.recall else ())]
    given += (firing.out for firing in memory.plugin.fired) if memory and memory.plugin else ()
    returned = "\n".join(given)

    def traced(said: Heard, is_in: Callable[[str], bool]) -> Heard:
        is_named = bool(said.evidence and shows_any(returned, [said.evidence]))
        return said.replace(
            stored=_is_stored(trial, said), retrieved=is_named or is_in(returned), shown=is_in(sent)
        )

    def heard(convention: Convention) -> Heard:
        said = trial.step.heard.get(convention.name, Heard()) if trial.step else None
        said = said or Heard(evidence=convention.evidence)
        return traced(said.replace(origin=convention.origin), partial(is_said, convention))

    of_each = None if task.conventions is None else {c.name: heard(c) for c in task.conventions}
    if not task.decision:
        return of_each, None
    settling = Heard(
        evidence=next(iter(without_conventions(task).evidence), None),
        stored=trial.snapshot.evidence_stored if trial.snapshot else None,
    )
    return of_each, traced(settling, partial(names_the_choice, task.decision))


def _is_stored(trial: Trial, said: Heard) -> bool | None:
    if trial.is_told_the_solution:
        return True
    if not (said.evidence and trial.snapshot):
        return None
    if trial.step:
        is_stored = bool(said.stored and not trial.arm.traits.avoids_evidence)
        return None if trial.arm.plugin else is_stored
    is_known = trial.snapshot.evidence_stored is not None
    return said.evidence not in trial.snapshot.declined if is_known else None
