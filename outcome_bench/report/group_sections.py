"""The sections that only describe: results by group of tasks, by answer field and by score."""

from dataclasses import replace
from typing import get_args

from outcome_bench.analysis.results import Comparison, Report
from outcome_bench.base.text import count
from outcome_bench.records import Encounter
from outcome_bench.records.section import Row, Section
from outcome_bench.report import wording
from outcome_bench.report.wording import MISSING, change, figure, percent, span

_AGES = ("under a month", "1 to 12 months", "1 to 5 years", "over 5 years")
_MEANINGS = {
    "corpus": "A corpus is a repository at one commit.",
    "family": "A family is a kind of task.",
    "class": "A class is a family with its kind of answer.",
    "checkpoint": "A checkpoint is the commit at which a task is set. Nothing later can be seen.",
    "encounter": "A subject is met first, again with the same answer, or changed.",
}


def slices(report: Report, dimension: str) -> Section:
    found = {(s.label, s.arm, s.metric): s for s in report.slices if s.dimension == dimension}

    def row(label: str, arm: str) -> Row:
        cells = {dimension.capitalize(): label, **_side_by_side(found[label, arm, "correct"])}
        for metric in ("turns", "tokens"):
            cost = found.get((label, arm, metric))
            cells[metric.capitalize()] = change(metric, cost.delta if cost else None)
        return cells

    trends = (
        f"{trend.arm}: {change('correct', trend.per_year)} points per year of age "
        f"(95% interval {span('correct', trend.interval)}, {count(trend.tasks, 'task')})."
        for trend in report.age_trends
        if dimension == "age" and trend.control == report.control
    )
    title = "By age of the fact" if dimension == "age" else f"By {dimension}"
    remarks = [*filter(None, [_MEANINGS.get(dimension)]), *trends]
    rows = (row(label, arm) for label, arm in slice_order(report, dimension))
    return replace(Section.of(title, rows, words=2, remarks=remarks), dimension=dimension)


def slice_order(report: Report, dimension: str) -> list[tuple[str, str]]:
    """The labels and arms of a dimension, or nothing if they would only repeat another table."""
    wanted = (dimension, "correct")
    found = [(s.label, s.arm) for s in report.slices if (s.dimension, s.metric) == wanted]
    labels = {label for label, _ in found}
    corpora = {s.label for s in report.slices if s.dimension == "corpus"}
    if dimension == "checkpoint" and len(labels) in (len(corpora), report.claims[0].tasks):
        return []
    order = {"age": _AGES, "encounter": get_args(Encounter), "checkpoint": report.checkpoints}.get(
        dimension
    ) or sorted(labels)
    says_more = len(labels) > 1 or (dimension == "age" and report.age_trends)
    return sorted(found, key=lambda pair: order.index(pair[0])) if says_more else []


def mistakes(report: Report) -> Section:
    rows = (
        {
            "Arm": arm.arm,
            "Stale answers": percent(arm.stale_rate),
            "Repeated failures": percent(arm.repeated_failure_rate),
            "False stops": percent(arm.false_stop_rate),
        }
        for arm in report.arms
        if {arm.stale_rate, arm.repeated_failure_rate, arm.false_stop_rate} != {None}
    )
    remark = (
        "Stale: an answer that was right once. Repeated failure: going ahead with a patch that "
        "had been undone. False stop: refusing one that had not."
    )
    return Section.of("Typical mistakes", rows, remarks=[remark]).without_columns_of(MISSING)


def measures(report: Report, *, of_fields: bool) -> Section:
    title, name = ("By field", "Field") if of_fields else ("Scores of the suite", "Score")
    rows = (
        {name: wording.metric_name(found.metric), **_side_by_side(found)}
        for found in sorted(report.measures, key=lambda found: found.metric)
        if found.metric.startswith("field:") == of_fields
    )
    remark = "These only describe, as groups do: their 95% intervals are uncorrected."
    return Section.of(title, rows, words=2, remarks=[remark])


def _side_by_side(found: Comparison) -> Row:
    return {
        "Arm": found.arm,
        "Tasks": figure(found.tasks),
        "With": wording.mean(found.metric, found.arm_mean),
        "Control": wording.mean(found.metric, found.control_mean),
        "Delta": change(found.metric, found.delta),
        "Interval": span(found.metric, found.interval),
    }
