"""Numbers in words. A loss gets the same words as a gain."""

from math import floor, log10

from outcome_bench.analysis.estimators import Interval
from outcome_bench.analysis.results import ArmSummary, Comparison, OracleShare, Report, is_share
from outcome_bench.base.text import count

MISSING = "-"
_NAMES = {"correct": "accuracy"}
_ROUNDING_ERROR = 1e-9


def metric_name(metric: str) -> str:
    return _NAMES.get(metric, metric.removeprefix("field:"))


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.0%}"


def figure(value: float | None, digits: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if amount >= 0.1 or not amount:
        return f"${amount:,.2f}"
    return f"${amount:.{1 - floor(log10(amount))}f}"


def price(arm: ArmSummary, amount: float | None) -> str:
    """Dollars that `arm` spent. They are a lower bound if it spent any that are unknown."""
    if amount is None or _is_whole(arm, "cost"):
        return dollars(amount)
    return f"{'over' if arm.is_metered else 'at least'} {dollars(amount)}"


def prices(report: Report, arm: str) -> str:
    """Of a task in an arm and in the control. Empty if they are unknown, or both free."""
    ours, theirs = both = report.arm(arm), report.arm(report.control)
    means = [each.cost / each.trials for each in both if each.cost is not None]
    if found := report.comparison(arm, "cost"):
        means = [found.arm_mean, found.control_mean]
    if len(means) < len(both) or not any(means):
        return ""
    return f"a task cost {price(ours, means[0])}, against {price(theirs, means[1])}"


def size(report: Report) -> list[str]:
    counts = [count(report.claims[0].tasks, "task"), count(report.trials, "trial")]
    return [*counts, *filter(None, [standing(report)])]


def standing(report: Report) -> str:
    """The look that a report is of. Empty if it is of all that was planned."""
    looks = report.looks
    if not looks or not looks.reached:
        return ""
    where = f"look {looks.reached} of {looks.planned}"
    if looks.is_replay:
        return f"replayed to {where}"
    if looks.saved:
        return f"stopped early at {where}"
    return "" if report.finished else f"unfinished, as of {where}"


def _is_whole(arm: ArmSummary, metric: str) -> bool:
    """Whether its figure has all that it spent."""
    return {"tokens": arm.is_metered, "cost": arm.is_metered and arm.is_priced}.get(metric, True)


def spent(arm: ArmSummary, amount: str, metric: str = "tokens") -> str:
    """An amount of one arm. It is a lower bound if not all that the arm spent is known."""
    return amount if _is_whole(arm, metric) or amount == MISSING else f"at least {amount}"


def bounded(report: Report, found: Comparison, amount: str) -> str:
    """The same for a difference or a ratio, which the control's unknown part would lower."""
    arm, control = report.arm(found.arm), report.arm(found.control)
    if _is_whole(control, found.metric) or amount == MISSING:
        return spent(arm, amount, found.metric)
    if _is_whole(arm, found.metric):
        return f"at most {amount}"
    return f"{amount} as far as both are known"


def ratio(found: Comparison, value: float | None) -> str:
    """Its ratio, or an end of that. Where the change is clear, 1.00 would seem to deny it."""
    is_clear = found.verdict in ("helps", "hurts")
    enough = (n for n in range(2, 6) if value is not None and is_clear and round(value, n) != 1)
    return figure(value, next(enough, 2))


def times(report: Report, found: Comparison) -> str:
    of = "dollars" if found.metric == "cost" else found.metric
    return bounded(report, found, f"{ratio(found, found.ratio)} times the {of}")


def mean(metric: str, value: float) -> str:
    if metric == "cost":
        return dollars(value)
    return f"{value:.1%}" if is_share(metric) else figure(value, 0 if metric == "tokens" else 2)


def mean_of(arm: ArmSummary, metric: str, value: float | None) -> str:
    return MISSING if value is None else spent(arm, mean(metric, value), metric)


def change(metric: str, value: float | None, sign: str = "+") -> str:
    """A difference: in points for a share, else in the metric's own unit."""
    if value is None:
        return MISSING
    scaled, digits = (
        (100 * value, 1) if is_share(metric) else (value, 0 if metric == "tokens" else 2)
    )
    # A small loss keeps its sign, or an interval that ends below zero would seem to cross it.
    scaled = 0.0 if abs(scaled) < _ROUNDING_ERROR else scaled
    if metric == "cost":
        return f"{'-' if scaled < 0 else sign}{dollars(abs(scaled))}"
    return f"{scaled:{sign},.{digits}f}"


def unit(metric: str) -> str:
    """What follows a change. Dollars have their sign before them."""
    return "points" if is_share(metric) else "a task" if metric == "cost" else metric


def span(metric: str, interval: Interval | None) -> str:
    return " to ".join(change(metric, end) for end in interval) if interval else MISSING


def level(found: Comparison | OracleShare) -> str:
    return f"{100 * found.level:.4g}%"


def no_verdict(report: Report) -> str:
    return "no verdict" if report.finished else "no verdict yet"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
