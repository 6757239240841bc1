"""What a reviewer says in a life about conventions: each once, and again if it changes."""

from collections.abc import Iterator, Sequence

from outcome_bench.base.record import digest
from outcome_bench.conventions.remarks import remark
from outcome_bench.memory.sources.experience import episode_id
from outcome_bench.records import Convention, Episode, Heard, Task, TrialRecord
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


def _id(tag: str, step: int, convention: Convention) -> str:
    return f"{episode_id(tag, step)}-{digest(convention.name, convention.say)[:6]}"
