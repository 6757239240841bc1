"""The sections of every report."""

from collections import defaultdict

from outcome_bench.analysis.results import Comparison, Report
from outcome_bench.analysis.setups import COUNTED_BY
from outcome_bench.base.text import count
from outcome_bench.records.section import Row, Section
from outcome_bench.report import wording
from outcome_bench.report.causes import TASK
from outcome_bench.report.links import counted, link
from outcome_bench.report.wording import MISSING, change, figure, percent, span

_COLUMNS = {
    "Arm": "one way of running the agent",
    "Trials": "tries at a task",
    "Conventions": "the share kept, of those that applied",
    "Mergeable": "trials that were right, and kept every convention",
    "Turns": "model calls in a trial",
    "Lookups": "tool calls, and texts that a memory showed unasked",
    "Tokens": "in a trial, with all that its memory spent",
    "Per correct": "tokens for each right answer",
    "Capped": "met a limit",
    "Flips": "how often two tries at a task disagree",
    "Seconds": "that the agent and its memory worked in a trial, without setting up or scoring",
    "Cost": "of all trials",
    "Cost per correct": "the same, for each right answer",
}
_OF_LIVES = "An interval includes how far the lives of a memory differed, if it had more than one."
_OF_RATIOS = (
    "Ratio is the arm's mean over the control's. Its interval can look much wider than the delta's, "
    "because the control's mean is uncertain too, most of all when a few tasks cost far more than "
    "the rest. It leaves out 1 only when the delta's leaves out 0. A cost that changed by the same "
    "amount everywhere has no interval, nor has a ratio whose control's mean could be zero."
)


def provenance(report: Report) -> Section:
    rows = [row for row in report.provenance.items() if row[0] != "command"]
    return Section("Provenance", ("Part", "Value"), rows, words=2)


def arms(report: Report) -> Section:
    varied = {COUNTED_BY[each]: None for arm in report.arms for each in report.unlike(arm.arm)}
    rows = (
        {
            "Arm": arm.arm,
            **{by.capitalize(): arm.settings.get(by, MISSING) for by in varied},
            "Trials": counted(arm.trials, arm=arm.arm, cause="scored", about=TASK),
            "Accuracy": f"{arm.accuracy:.1%}",
            "Conventions": wording.mean_of(arm, "conventions", arm.conventions),
            "Mergeable": link(
                figure(arm.mergeable), arm.mergeable, arm=arm.arm, cause="mergeable", about=TASK
            ),
            "Turns": figure(arm.turns, 2),
            "Lookups": figure(arm.lookups, 2),
            "Tokens": wording.spent(arm, figure(arm.tokens)),
            "Per correct": wording.spent(arm, figure(arm.tokens_per_correct)),
            "Capped": percent(arm.capped),
            "Flips": percent(arm.flip_rate),
            "Seconds": figure(arm.seconds, 1),
            "Cost": wording.price(arm, arm.cost) if arm.cost else MISSING,
            "Cost per correct": wording.price(arm, arm.cost_per_correct)
            if arm.cost_per_correct
            else MISSING,
        }
        for arm in report.arms
    )
    section = Section.of("Arms", rows, words=1 + len(varied)).without_columns_of(MISSING)
    return section.explaining(_COLUMNS)


def uses(report: Report) -> Section:
    rows = (
        {
            "Arm": use.arm,
            "Attachment": use.kind,
            "Part": use.part,
            "Trials that used it": link(
                f"{use.used:,} of {use.trials:,}",
                use.used,
                arm=use.arm,
                cause=f"used {use.kind}: {use.part}",
            ),
            "In a trial": figure(use.mean, 2 if use.mean < 100 else 0),
        }
        for use in report.uses
    )
    remark = (
        "A part is used when the model loads or calls it. Text is always given, and is counted in "
        "characters."
    )
    return Section.of("Use of attachments", rows, words=3, remarks=[remark])


def deltas(report: Report) -> Section:
    def row(found: Comparison) -> Row:
        ends = found.ratio_interval
        return {
            "Arm": found.arm
            if found.control == report.control
            else f"{found.arm} vs {found.control}",
            "Metric": wording.metric_name(found.metric),
            "Verdict": found.verdict or MISSING,
            "Delta": change(found.metric, found.delta),
            "SE": change(found.metric, found.se, sign=""),
            "Interval": span(found.metric, found.interval),
            "Ratio": wording.bounded(report, found, wording.ratio(found, found.ratio))
            + (f" ({' to '.join(wording.ratio(found, end) for end in ends)})" if ends else ""),
        }

    first = report.comparisons[0]
    shares = "accuracy" + " and conventions" * any(
        arm.conventions is not None for arm in report.arms
    )
    scope = (
        f"{count(first.tasks, 'task')} in {count(first.clusters, 'cluster')}. "
        "A cluster holds tasks that share a commit or a subject, and counts once. Delta is the arm "
        f"less the control on the same tasks, in points for {shares}. SE is its standard error, and "
        f"the interval is where the true delta may lie: {_levels(report)}."
    )
    withheld = dict.fromkeys(found.reason for found in report.comparisons if not found.verdict)
    remarks = [
        scope,
        *[_OF_LIVES] * bool(report.life),
        *[_OF_RATIOS] * any(found.ratio_interval for found in report.comparisons),
        *(f"No verdict: {reason}." for reason in withheld),
        *filter(None, map(_ruled_out, report.comparisons)),
    ]
    title = f"Paired deltas against {report.control}"
    return Section.of(title, map(row, report.comparisons), words=3, remarks=remarks)


def _ruled_out(found: Comparison) -> str | None:
    """What an inconclusive result does say, or what the exact test found where that decided."""
    about = f"{found.arm} against {found.control}, {wording.metric_name(found.metric)}"
    if found.verdict and found.reason and found.p is not None:
        return f"{about}: {found.reason}. The exact test gives p = {found.p:.2g}."
    if found.verdict != "inconclusive":
        return None
    if not found.interval:
        return f"{about}: {found.reason}."
    fall, rise = (change(found.metric, abs(end), sign="") for end in found.interval)
    return f"{about}: rules out a fall over {fall} {wording.unit(found.metric)}, and a rise over {rise}."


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


def noise(report: Report) -> Section:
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


def endings(report: Report) -> Section:
    arms = report.arms
    names = sorted({ending for arm in arms for ending in arm.endings})

    def row(label: str, numbers: list[int], **more: str) -> tuple[str, ...]:
        pairs = zip(arms, numbers, strict=True)
        return label, *(counted(n, arm=arm.arm, cause=label, **more) for arm, n in pairs)

    rows = [
        *(row(n.replace("_", " "), [a.endings.get(n, 0) for a in arms], about=TASK) for n in names),
        row("scored", [arm.trials for arm in arms], about=TASK),
        row("lost", [arm.lost for arm in arms]),
    ]
    if names:  # Another harness's table has none of this.
        rows.append(("retried calls", *(figure(arm.retries) for arm in arms)))
        rows.append(("cut tool results", *(figure(arm.cuts) for arm in arms)))
    remarks = ["A lost trial met a fault of the provider or the container, and is not scored."]
    if report.unsolved:
        remarks.append(f"No arm ever solved {count(len(report.unsolved), 'task')}.")
    return Section(
        "Endings and losses", ("Trials", *(arm.arm for arm in arms)), rows, remarks=remarks
    )


def tokens(report: Report) -> Section:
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
