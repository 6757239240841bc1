"""A whole report in one sentence, for programs and for a ledger's index."""

from outcome_bench.analysis.results import Comparison, Report, is_share
from outcome_bench.report import ablation, need_wording, wording
from outcome_bench.report.wording import bounded, change, level, metric_name, no_verdict, span


def summary(report: Report) -> str:
    """One sentence. A change in cost never stands in it without the change in accuracy."""
    if report.ablation:
        return ablation.sentence(report, report.ablation)
    arms = [
        c.arm for c in report.comparisons if (c.metric, c.control) == ("correct", report.control)
    ]
    scope = f"Against {report.control}"
    if report.life and report.life.revisits:
        scope += f", with {report.life.revisits:.0%} of tasks revisits"
    if need_wording.scope(report):
        scope += ", on tasks that were made to need a memory"
    if standing := wording.standing(report):
        scope += f" ({standing})"
    return f"{scope}, " + "; ".join(_clause(report, arm) for arm in arms) + "."


def _clause(report: Report, arm: str) -> str:
    accuracy = report.comparison(arm, "correct")
    assert accuracy
    primary = report.comparison(arm, report.primary) or accuracy
    other = report.comparison(arm, "tokens") if primary is accuracy else accuracy
    label = report.arm(arm).label
    if primary.interval:
        interval = f"{level(primary)} interval {span(primary.metric, primary.interval)}"
    elif primary.p is None:
        interval = "no interval"
    else:
        interval = f"the same in every cluster, sign test p = {primary.p:.2g}"
    if primary.interval and not primary.verdict and report.finished:
        interval = "too little to go on"
    name = f"{arm} ({label})" if label else arm
    name += f" {share}, and" if (share := need_wording.delivered(report, arm)) else ""
    text = f"{name} changed {_effect(report, primary)} ({interval}: {primary.verdict or no_verdict(report)})"
    if (kept := report.comparison(arm, "conventions")) and kept is not primary:
        text += f" and {_effect(report, kept)} ({kept.verdict or no_verdict(report)})"
    if other is accuracy:
        return f"{text} and {_effect(report, accuracy)}"
    dollars = report.comparison(arm, "cost")
    of_dollars = (dollars.verdict or no_verdict(report)) if dollars else ""
    if "tokens" in report.unlike(arm):
        cost = wording.prices(report, arm) or "its tokens are not compared"
        return f"{text} with another model ({': '.join(filter(None, [cost, of_dollars]))})"
    used = [wording.times(report, each) for each in (other, dollars) if each and each.ratio]
    return f"{text} and used {' and '.join(used)}" if used else text


def _effect(report: Report, found: Comparison) -> str:
    points = " points" if is_share(found.metric) else " a trial"
    amount = bounded(report, found, f"{change(found.metric, found.delta)}{points}")
    return f"{metric_name(found.metric)} by {amount}"
