"""Planned looks in words: where a run stopped, what that saved, and what it does to the figures."""

from collections.abc import Iterator
from dataclasses import replace

from outcome_bench.analysis.results import Comparison, LookSummary, LookTaken, Report, Saved
from outcome_bench.base.text import count
from outcome_bench.records.section import Row, Section
from outcome_bench.report import wording
from outcome_bench.report.wording import MISSING, change, figure, span

LOOKS = "look"
"""The dimension of the section that has their figure."""
_OVERSTATED = (
    "An early stop overstates the effect somewhat, because a run is most likely to stop when chance "
    "has added to it. The intervals allow for that, so quote them, and not the change alone. They are "
    "wide in every metric: for closer figures, run all the tasks with --looks 1."
)
_RULE = (
    "A run stops at the first look at which every memory has a verdict other than inconclusive, "
    "unless lost trials could overturn one on accuracy. Early intervals are wider, so that all the "
    "looks together have the error rate of one."
)


def notes(report: Report) -> Iterator[str]:
    """Of a report that has reached a look."""
    looks = report.looks
    assert looks
    where = (
        f"look {looks.reached} of {looks.planned}, after {looks.tasks:,} of "
        f"{count(looks.planned_tasks, 'task')}"
    )
    if looks.is_replay:
        yield _replay(looks, where)
    elif looks.saved:
        yield (
            f"The run stopped early, at {where}, because its answer was known. That saved "
            f"{_saving(looks.saved, 'about ')}."
        )
    elif report.finished:
        yield (
            f"The run took all its {looks.planned} planned looks at the result, so they saved "
            "nothing. Its intervals are a little wider for them."
        )
    else:
        left_out = f" Left out, until the next look is whole: {count(looks.waiting, 'trial')}."
        yield (
            f"The run is unfinished. These figures and verdicts are of its last whole look: {where}. "
            f"They hold even if it goes no further.{left_out * bool(looks.waiting)}"
        )
    if looks.saved:
        yield _OVERSTATED
    if looks.reached < looks.planned and any(arm.intake_tokens for arm in report.arms):
        yield (
            "The filling of a memory is shared among all the trials that were planned, so an arm's "
            "totals have only a part of it."
        )


def _replay(looks: LookSummary, where: str) -> str:
    said = f"This is a replay with {looks.planned} planned looks at the result."
    if not looks.saved:
        return f"{said} The run would have gone on to the last, and saved nothing."
    return (
        f"{said} The run would have stopped at {where}, and saved {_saving(looks.saved)}. The "
        f"figures are of that look. With all tasks and one look: {_findings(looks.with_all)}."
    )


def _saving(saved: Saved, about: str = "") -> str:
    amounts = [f"{figure(saved.tokens)} tokens"] if saved.tokens else []
    amounts += [wording.dollars(saved.cost)] if saved.cost else []
    return count(saved.trials, "trial") + f" ({about}{' and '.join(amounts)})" * bool(amounts)


def progress(look: LookTaken, planned: int) -> str:
    decision = "The answer is known, so the run stops." if look.is_settled else "The run goes on."
    return f"Look {look.number} of {planned}: {_findings(look.comparisons)}. {decision}"


def _findings(comparisons: tuple[Comparison, ...]) -> str:
    def finding(found: Comparison) -> str:
        ends = f"{span(found.metric, found.interval)}: " if found.interval else ""
        return (
            f"{found.arm} changed {wording.metric_name(found.metric)} by "
            f"{change(found.metric, found.delta)} {wording.unit(found.metric)} "
            f"({ends}{found.verdict or 'no verdict'})"
        )

    return "; ".join(map(finding, comparisons)) or "there is nothing to compare yet"


def section(report: Report) -> Section:
    def row(look: LookTaken, found: Comparison) -> Row:
        return {
            "Look": str(look.number),
            "Arm": found.arm,
            "Verdict": found.verdict or MISSING,
            "Tasks": figure(found.tasks),
            "Clusters": figure(found.clusters),
            "Delta": change(found.metric, found.delta),
            "Interval": span(found.metric, found.interval),
        }

    history = report.looks.history if report.looks else ()
    rows = (row(look, found) for look in history for found in look.comparisons)
    title = f"Planned looks at {wording.metric_name(report.primary)}"
    return replace(Section.of(title, rows, words=3, remarks=[_RULE]), dimension=LOOKS)
