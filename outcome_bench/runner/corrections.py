"""What a reviewer says in a life about conventions, and how far the words get in later trials."""

from collections.abc import Iterator, Sequence

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.recall import shows_any
from outcome_bench.base.record import digest
from outcome_bench.conventions.remarks import is_said, remark
from outcome_bench.memory.sources.experience import episode_id
from outcome_bench.records.chat import Conversation
from outcome_bench.records.conventions import Convention, Heard
from outcome_bench.records.episodes import Episode
from outcome_bench.records.tasks import Task
from outcome_bench.records.trials import TrialRecord
from outcome_bench.runner.plan import Step, Trial


def with_what_was_said(
    step: Step, task: Task, following: Task | None, before: Sequence[TrialRecord]
) -> Step:
    """`before` are the life's trials so far. Each correction's id stands for its words."""

    def said(convention: Convention) -> Iterator[Heard]:
        for record in before:
            assert record.life
            assert record.step is not None
            name, intake = _id(step.tag, record.step, convention), record.life.intake
            if name in (record.life.corrected or {}).values():
                stored = name not in intake.dropped if intake else None
                yield Heard(evidence=name, step=record.step, stored=stored)

    ahead = (following.conventions or ()) if following else ()
    return step.replace(
        heard={each.name: heard for each in task.conventions or () for heard in said(each)},
        revisions=tuple(each for each in ahead if each.outdated and not any(said(each))),
    )


def corrections(trial: Trial, record: TrialRecord, topic: str) -> dict[str, Episode]:
    """By convention: each that the trial is the first to break, and each that changes after it."""
    step = trial.step
    assert step
    assert step.time
    broken = (
        each
        for each in trial.task.conventions or ()
        if not ((record.conventions or {})[each.name] or each.name in step.heard)
    )
    due = {each.name: each for each in (*broken, *step.revisions) if step.is_told}
    return {
        name: Episode(
            id=_id(step.tag, step.number, each),
            kind="review",
            time=step.time,
            message=f"Reviewer: {remark(each)}\n\nThis was said of the work on {topic}.",
        )
        for name, each in due.items()
    }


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


def _id(tag: str, step: int, convention: Convention) -> str:
    return f"{episode_id(tag, step)}-{digest(convention.name, convention.say)[:6]}"
