"""The sections of every report, and their order."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from outcome_bench.analysis.results import Comparison, Report
from outcome_bench.base.text import count
from outcome_bench.records.section import Row, Section
from outcome_bench.records.tasks import Encounter
from outcome_bench.report import life_sections, memory_sections, suite_sections, wording
from outcome_bench.report.wording import MISSING, change, figure, percent, span

AGES = ("under a month", "1 to 12 months", "1 to 5 years", "over 5 years")
_DIMENSIONS = ("corpus", "family", "class", "checkpoint", "age")
_COLUMNS = {
    "Arm": "one way of running the agent",
    "Trials": "tries at a task",
    "Turns": "model calls in a trial",
    "Lookups": "tool calls, and texts that a memory showed unasked",
    "Tokens": "in a trial, with all that its memory spent",
    "Per correct": "tokens for each right answer",
    "Capped": "met a limit",
    "Flips": "how often two tries at a task disagree",
    "Cost": "of all trials",
}
_MEANINGS = {
    "corpus": "A corpus is a repository at one commit.",
    "family": "A family is a kind of task.",
    "class": "A class is a family with its kind of answer.",
    "checkpoint": "A checkpoint is the commit at which a task is set. Nothing later can be seen.",
    "encounter": "A subject is met first, again with the same answer, or changed.",
}
_OF_LIVES = "An interval includes how far the lives of a memory differed, if it had more than one."
_OF_RATIOS = (
    "Ratio is the arm's mean over the control's. Its interval can look much wider than the delta's, "
    "because the control's mean is uncertain too, most of all when a few tasks cost far more than "
    "the rest. It leaves out 1 only when the delta's leaves out 0."
)


def main_sections(report: Report) -> list[Section]:
    return _filled(
        arms(report),
        deltas(report),
        *of_the_suite(report),
        memory_sections.use(report),
        memory_sections.own_model(report),
        *diagnosis(report),
    )


def detail_sections(report: Report) -> list[Section]:
    return _filled(*by_group(report), *of_the_run(report), provenance(report))


def of_the_suite(report: Report) -> list[Section]:
    return _filled(
        *life_sections.sections(report),
        _slices(report, "encounter"),
        suite_sections.measures(report, of_fields=False),
        suite_sections.categories(report),
        *suite_sections.judge(report),
        *report.sections,
    )


def diagnosis(report: Report) -> list[Section]:
    return _filled(
        memory_sections.funnel(report),
        memory_sections.causes(report),
        memory_sections.flips(report),
    )


def by_group(report: Report) -> list[Section]:
    return _filled(
        *(_slices(report, dimension) for dimension in _DIMENSIONS),
        suite_sections.measures(report, of_fields=True),
        _mistakes(report),
    )


def of_the_run(report: Report) -> list[Section]:
    return _filled(
        memory_sections.ingestion(report), _noise(report), _endings(report), _tokens(report)
    )


def provenance(report: Report) -> Section:
    rows = [row for row in report.provenance.items() if row[0] != "command"]
    return Section("Provenance", ("Part", "Value"), rows, words=2)


def _filled(*sections: Section) -> list[Section]:
    return [section for section in sections if section.rows]


def arms(report: Report) -> Section:
    rows = (
        {
            "Arm": arm.arm,
            "Trials": figure(arm.trials),
            "Accuracy": f"{arm.accuracy:.1%}",
            "Turns": figure(arm.turns, 2),
            "Lookups": figure(arm.lookups, 2),
            "Tokens": wording.spent(arm, figure(arm.tokens)),
            "Per correct": wording.spent(arm, figure(arm.tokens_per_correct)),
            "Capped": percent(arm.capped),
            "Flips": percent(arm.flip_rate),
            "Seconds": figure(arm.seconds, 1),
            "Cost": wording.price(arm, arm.cost) if arm.cost else MISSING,
        }
        for arm in report.arms
    )
    section = Section.of("Arms", rows).without_columns_of(MISSING)
    terms = (f"{name}: {_COLUMNS[name]}." for name in section.headers if name in _COLUMNS)
    return replace(section, remarks=[" ".join(terms)])


def deltas(report: Report) -> Section:
    def row(found: Comparison) -> Row:
        ends = found.ratio_interval
        return {
            "Arm": wording.contrast(report, found),
            "Metric": wording.metric_name(found.metric),
            "Verdict": found.verdict or MISSING,
            "Delta": change(found.metric, found.delta),
            "SE": change(found.metric, found.se, sign=""),
            "Interval": span(found.metric, found.interval),
            "Ratio": wording.bounded(report, found, figure(found.ratio, 2))
            + (f" ({ends[0]:.2f} to {ends[1]:.2f})" if ends else ""),
        }

    first = report.comparisons[0]
    scope = (
        f"{count(first.tasks, 'task')} in {count(first.clusters, 'cluster')}. "
        "A cluster holds tasks that share a commit or a subject, and counts once. Delta is the arm "
        "less the control on the same tasks, in points for accuracy. SE is its standard error, and "
        f"the interval is where the true delta may lie: {_levels(report)}."
    )
    withheld = dict.fromkeys(found.reason for found in report.comparisons if not found.verdict)
    remarks = [
        scope,
        *[_OF_LIVES] * bool(report.life),
        *[_OF_RATIOS] * any(found.ratio_interval for found in report.comparisons),
        *(f"No verdict: {reason}." for reason in withheld),
        *filter(None, map(wording.ruled_out, report.comparisons)),
    ]
    title = f"Paired deltas against {report.control}"
    return Section.of(title, map(row, report.comparisons), words=3, remarks=remarks)


def _levels(report: Report) -> str:
    """The confidence level of each metric, by arm where the arms differ in that."""
    by_arm = defaultdict(list)
    for found in (found for found in report.comparisons if found.control == report.control):
        by_arm[found.arm].append(f"{wording.metric_name(found.metric)} {wording.level(found)}")
    arms = defaultdict(list)
    for arm, levels in by_arm.items():
        arms[", ".join(levels)].append(arm)
    return "; ".join(
        f"{levels} for {', '.join(names)}" if len(arms) > 1 else levels
        for levels, names in arms.items()
    )


def _slices(report: Report, dimension: str) -> Section:
    found = {(s.label, s.arm, s.metric): s for s in report.slices if s.dimension == dimension}

    def row(label: str, arm: str) -> Row:
        cells = {
            dimension.capitalize(): label,
            **suite_sections.side_by_side(found[label, arm, "correct"]),
        }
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
    if dimension == "checkpoint" and len(labels) in (len(corpora), report.comparisons[0].tasks):
        return []
    order = {"age": AGES, "encounter": get_args(Encounter), "checkpoint": report.checkpoints}.get(
        dimension
    ) or sorted(labels)
    says_more = len(labels) > 1 or (dimension == "age" and report.age_trends)
    return sorted(found, key=lambda pair: order.index(pair[0])) if says_more else []


def _mistakes(report: Report) -> Section:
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


def _noise(report: Report) -> Section:
    def points(delta: float | None) -> str:
        return "over 100" if delta and delta > 1 else change("correct", delta, sign="")

    rows = (
        {
            "Arm": noise.arm,
            "Between tasks": figure(noise.between_tasks, 3),
            "Between repeats": figure(noise.between_repeats, 3),
            "This design": points(noise.detectable),
            "Twice the tasks": points(noise.with_twice_the_tasks),
            "Twice the repeats": points(noise.with_twice_the_repeats),
        }
        for noise in report.noise
    )
    remark = (
        "The variance of the accuracy difference, then the points that a next run would detect "
        "four times in five."
    )
    if not report.life:
        remark += " More tasks always buy at least as much as more repeats."
    return Section.of("Noise, and what a next run should buy", rows, remarks=[remark])


def _endings(report: Report) -> Section:
    arms = report.arms
    endings = sorted({ending for arm in arms for ending in arm.endings})
    counts: dict[str, Iterable[int]] = {
        **{name.replace("_", " "): [arm.endings.get(name, 0) for arm in arms] for name in endings},
        "scored": (arm.trials for arm in arms),
        "lost": (arm.lost for arm in arms),
    }
    if endings:  # Another harness's table has none of this.
        counts["retried calls"] = (arm.retries for arm in arms)
        counts["cut tool results"] = (arm.cuts for arm in arms)
    rows = [(name, *map(figure, numbers)) for name, numbers in counts.items()]
    remarks = ["A lost trial met a fault of the provider or the container, and is not scored."]
    if report.unsolved:
        remarks.append(f"No arm ever solved {count(len(report.unsolved), 'task')}.")
    return Section(
        "Endings and losses", ("Trials", *(arm.arm for arm in arms)), rows, remarks=remarks
    )


def _tokens(report: Report) -> Section:
    rows = (
        {
            "Arm": arm.arm,
            "Input": figure(arm.usage.input),
            "Cache read": figure(arm.usage.cache_read),
            "Cache write": figure(arm.usage.cache_write),
            "Output": figure(arm.usage.output),
            "Of it reasoning": figure(arm.usage.reasoning),
            "Cost": wording.price(arm, arm.cost),
        }
        for arm in report.arms
        if arm.usage.total is not None
    )
    remark = "Tokens are those of the trials. Cost also has that of filling a memory."
    is_filled = any(arm.intake_tokens for arm in report.arms)
    return Section.of("Tokens by class", rows, remarks=[remark] * is_filled)
