"""What each arm did, in words that need no statistics. A loss gets the same words as a gain."""

from collections.abc import Iterator
from typing import NamedTuple

from outcome_bench.analysis.results import ArmSummary, Comparison, OracleShare, Report, is_share
from outcome_bench.analysis.setups import COUNTED_BY
from outcome_bench.analysis.sign_flips import UNCONFIRMED
from outcome_bench.analysis.terms import ORACLE, PLACEBO
from outcome_bench.records.providers import traits_of
from outcome_bench.report import ablation, need_wording, wording
from outcome_bench.report.differences import additions

_DID = {
    "helps": "helped",
    "hurts": "hurt",
    "equivalent": "made no difference that matters",
    "inconclusive": "made no clear difference",
}
_CHECKS = {
    PLACEBO: "A placebo shows unrelated text in place of a memory. It should not help.",
    ORACLE: "An oracle shows the very evidence for each task: the most that a memory could do.",
    "git-log": "It shows what one search of the log finds, so a memory should do better.",
}
_AGAINST_PLACEBO = {
    "helps": "better than the placebo",
    "hurts": "worse than the placebo",
    "equivalent": "about as the placebo did",
    "inconclusive": "neither clearly better nor worse than the placebo",
}
_TITLES = {"correct": "Tasks right", "conventions": "Conventions kept"}
_MOST_UNUSED = _MOST_GAUGES = 4


class Gauge(NamedTuple):
    """One metric without and with an arm, and where the true value with it may lie."""

    found: Comparison
    title: str
    without: str
    within: str
    change: str
    reading: str
    oracle: float | None = None
    """Its mean, if the reading is a share of its gain."""

    @property
    def ends(self) -> tuple[float, float] | None:
        """The interval of the change, laid off from the control's mean."""
        if not (interval := self.found.interval):
            return None
        low, high = (max(0.0, self.found.control_mean + end) for end in interval)
        return (low, min(1.0, high)) if is_share(self.found.metric) else (low, high)

    @property
    def top(self) -> float:
        """The end of its axis, which starts at zero."""
        if is_share(self.found.metric):
            return 1
        return max(self.found.arm_mean, self.found.control_mean, *(self.ends or ())) or 1


class Headline(NamedTuple):
    arm: str
    is_check: bool
    kind: str
    """The verdict on the primary metric."""
    sentence: str
    unused: str
    """What it or its control had, and the agent never used."""
    sureness: str
    cost: str
    context: list[str]
    gauges: list[Gauge]

    @property
    def paragraph(self) -> str:
        """All that follows the sentence."""
        return " ".join(filter(None, [self.sureness, self.unused, self.cost, *self.context]))


def sides(report: Report, arm: str) -> tuple[str, str]:
    """What to call the control and the arm."""
    return ("without", "with") if _is_all_that_differs(report, arm) else (report.control, arm)


def _is_all_that_differs(report: Report, arm: str) -> bool:
    """Whether the control is truly "without it"."""
    ours, theirs = report.arm(arm), report.arm(report.control)
    has_more = ours.attachments != () and ours.settings == theirs.settings
    return report.against_nothing and has_more and not theirs.attachments


def headlines(report: Report) -> list[Headline]:
    """The memories first, and then the arms that check the instrument."""
    if found := report.ablation:
        said, more = ablation.sentence(report, found), ablation.paragraph(report, found)
        return [Headline(found.subject, False, "undecided", said, "", more, "", [], [])]
    arms = [each.arm for each in report.arms if each.arm != report.control]
    return sorted((_headline(report, arm) for arm in arms), key=lambda found: found.is_check)


def _headline(report: Report, arm: str) -> Headline:
    metrics = dict.fromkeys([report.primary, "correct", "conventions", "cost", "tokens", "turns"])
    found = [each for metric in metrics if (each := report.comparison(arm, metric))]
    primary, accuracy = found[0], next(each for each in found if each.metric == "correct")
    did = _DID[primary.verdict] if primary.verdict else f"has {wording.no_verdict(report)}"
    control = report.arm(report.control)
    added = additions(report.arm(arm), control) if control.attachments else []
    subject = f"Adding {' and '.join(added)} to {control.arm}" if added else arm
    otherwise = f"with {'the arm ' * report.against_nothing}{control.arm}"
    if added or _is_all_that_differs(report, arm):
        otherwise = "without it"
    has_conventions = bool(report.comparison(arm, "conventions"))
    is_about_cost = primary.metric == "cost"
    did += f" in {wording.metric_name(primary.metric)}" * (has_conventions or is_about_cost)
    others = [  # Giving up is cheap, so a saving never stands alone.
        f"{_both_ways(report, each, otherwise)} ({_reading(each)})"
        for each in found[1:]
        if is_share(each.metric)
    ]
    meanwhile = f", while {others.pop(0)}" if is_about_cost else ""
    verdict = f"{did}: {_both_ways(report, primary, otherwise)}{meanwhile}."
    others = list(map(wording.sentence, others))
    sentence, sureness = " ".join([subject, verdict, *others]), _sureness(report, primary)
    gauges = [_gauge(report, each) for each in found[:_MOST_GAUGES]]
    if shares := need_wording.leading(report, arm):
        tokens = report.comparison(arm, "tokens")
        used = f", and used {wording.times(report, tokens)}" if tokens and tokens.ratio else ""
        sentence = f"{subject} {need_wording.delivered(report, arm)}{used}."
        made_of = (need_wording.three_ways(report, each) for each in shares)
        is_right_shown = shares[0].kind == "decision" and not report.apart
        verdict = f"{did}." if is_right_shown and primary is accuracy else verdict
        if is_right_shown and primary is accuracy:
            others = [*need_wording.beside_the_change(shares[0], accuracy), *others]
        sureness = " ".join([*made_of, "It", verdict, sureness, *others])
        beside = {report.primary, "correct", "tokens"} - ({"correct"} if is_right_shown else set())
        gauges = [
            *(_of_a_share(each, accuracy) for each in shares),
            *(each for each in gauges if each.found.metric in beside),
        ]
    elif has_conventions:
        sureness = f"In {wording.metric_name(primary.metric)}, t{sureness[1:]}"
    is_check = arm in report.checks
    context = [] if is_check else list(need_wording.mistakes(report, arm))
    if is_check and arm in _CHECKS:
        context.append(_CHECKS[arm])
    for other in () if is_check else report.comparisons:
        is_its_own = (other.arm, other.metric) == (arm, primary.metric)
        if is_its_own and other.control != report.control and other.verdict:
            context.append(_against_placebo(primary, other))
    return Headline(
        arm,
        is_check,
        primary.verdict or "undecided",
        sentence,
        " ".join(said for each in (arm, control.arm) for said in _unused(report, each)),
        sureness,
        _cost(report, arm, found),
        context,
        gauges,
    )


def _unused(report: Report, arm: str) -> Iterator[str]:
    if any(memory.arm == arm and not memory.consulted for memory in report.memories):
        yield f"The agent never consulted the memory of {arm}, so this says nothing about it."
    if parts := [use.part for use in report.uses if use.arm == arm and not use.used]:
        more = [f"{len(parts) - _MOST_UNUSED} more"] * (len(parts) > _MOST_UNUSED)
        yield f"In {arm}, the agent never used {' or '.join([*parts[:_MOST_UNUSED], *more])}."


def _means(report: Report, found: Comparison) -> Iterator[str]:
    """The control's, and the arm's."""
    for name, mean in ((found.control, found.control_mean), (found.arm, found.arm_mean)):
        yield wording.mean_of(report.arm(name), found.metric, mean)


def _both_ways(report: Report, found: Comparison, other: str) -> str:
    without, within = _means(report, found)
    if found.metric == "correct":
        return f"the agent got {within} of tasks right with it, and {without} {other}"
    if found.metric == "conventions":
        return f"the agent kept {within} of the conventions with it, and {without} {other}"
    if found.metric == "cost":
        return f"a task cost {within} with it, and {without} {other}"
    return f"a task took {within} {found.metric} with it, and {without} {other}"


def _sureness(report: Report, found: Comparison) -> str:
    metric = found.metric
    change = f"That is {_change(report, found)}."
    if not found.verdict:
        return f"{change} {wording.sentence(found.reason or '')}"
    if not found.interval:
        chance = f" Chance alone gives that with p = {found.p:.2g}." if found.p is not None else ""
        return f"{change} {wording.sentence(found.reason or '')}{chance}"
    low, high = (wording.change(metric, end) for end in found.interval)
    rest = {
        "inconclusive": " That includes zero, so it may help, hurt or do nothing.",
        "equivalent": " That is within the margin that was set beforehand.",
    }.get(found.verdict, "")
    return (
        f"{change} Allowing for chance, the true change is likely between {low} and {high} "
        f"(the {wording.level(found)} interval).{rest}"
    )


def _change(report: Report, found: Comparison) -> str:
    amount = f"{wording.change(found.metric, found.delta)} {wording.unit(found.metric)}"
    return wording.bounded(report, found, amount)


def _reading(found: Comparison) -> str:
    if found.verdict in ("helps", "hurts"):
        more, less = ("higher", "lower") if is_share(found.metric) else ("more", "fewer")
        less = "less" if found.metric == "cost" else less
        return f"clearly {more if found.delta > 0 else less}"
    if found.reason == UNCONFIRMED:
        return "too few tasks to be sure"
    return {None: "no verdict", "equivalent": "as good as equal"}.get(
        found.verdict, "no clear change"
    )


def _cost(report: Report, arm: str, found: list[Comparison]) -> str:
    counts = (each for each in found if each.ratio and each.metric != "cost")
    ratios = [f"{wording.times(report, each)} ({_reading(each)})" for each in counts]
    said = [f"It used {' and '.join(ratios)}."] if ratios else []
    ours, theirs = report.arm(arm), report.arm(report.control)
    for metric in report.unlike(arm):
        within, without = (
            wording.mean_of(each, metric, getattr(each, metric)) for each in (ours, theirs)
        )
        if wording.MISSING not in (within, without):
            said.append(
                f"The {metric} of different {COUNTED_BY[metric]}s are not alike, so they are not "
                f"compared: a task took {within} in {arm}, and {without} in {theirs.arm}."
            )
    if price := wording.prices(report, arm):
        said += _dollars(report, arm, price)
    for each in (ours, theirs) if said else ():
        said += _intake(each, has_price=bool(price))
    # A script's trials share their work, so whichever comes first takes the time.
    is_timed = not any(
        traits_of(each.settings.get("model", "")).is_script for each in (ours, theirs)
    )
    if is_timed and ours.seconds and theirs.seconds and max(ours.seconds, theirs.seconds) >= 1:
        said.append(f"A task took {ours.seconds:,.1f} seconds, against {theirs.seconds:,.1f}.")
    return " ".join(said) or "What it cost is unknown."


def _dollars(report: Report, arm: str, price: str) -> Iterator[str]:
    ours, theirs = report.arm(arm), report.arm(report.control)
    if found := report.comparison(arm, "cost"):
        ratio = [wording.times(report, found)] if found.ratio else []
        price += f" ({', '.join([*ratio, _reading(found)])})"
    accuracy = report.comparison(arm, "correct")
    assert accuracy
    without, within = _means(report, accuracy)
    yield wording.sentence(f"{price}, with {within} of tasks right, against {without}")
    if ours.cost_per_correct is not None and theirs.cost_per_correct is not None:
        within, without = (wording.price(each, each.cost_per_correct) for each in (ours, theirs))
        yield f"A right answer cost {within}, against {without}."


def _intake(arm: ArmSummary, *, has_price: bool) -> Iterator[str]:
    if arm.intake_tokens:
        unpriced = ", whose price is unknown" if has_price and not arm.is_priced else ""
        yield (
            f"That includes {wording.figure(arm.intake_tokens)} tokens a task that {arm.arm} spent "
            f"on filling its memory{unpriced}."
        )
    if not arm.is_metered:
        yield f"Not all that {arm.arm} spent was reported, so it may have used more tokens."


def _against_placebo(primary: Comparison, found: Comparison) -> str:
    assert found.verdict
    said = (
        f"It did {_AGAINST_PLACEBO[found.verdict]}, which shows unrelated text "
        f"({wording.change(found.metric, found.delta)} {wording.unit(found.metric)})."
    )
    if (primary.verdict, found.verdict) == ("hurts", "helps"):
        return f"{said} So both did harm, and the placebo more."
    return said


def _gauge(report: Report, found: Comparison) -> Gauge:
    metric, change = found.metric, _change(report, found)
    without, within = _means(report, found)
    return Gauge(
        found,
        _TITLES.get(metric, f"{metric.capitalize()} a task"),
        without,
        within,
        f"{change} ({wording.span(metric, found.interval)})" if found.interval else change,
        _reading(found),
    )


def _of_a_share(found: OracleShare, like: Comparison) -> Gauge:
    """The interval is laid off along the oracle's gain."""
    gain, ends = found.oracle_mean - found.control_mean, found.interval
    means = found.model_dump(include={"arm_mean", "control_mean", "level"})
    return Gauge(
        like.replace(**means, interval=ends and (gain * ends[0], gain * ends[1])),
        need_wording.KINDS[found.kind].capitalize(),
        f"{found.control_mean:.1%}",
        f"{found.arm_mean:.1%}",
        f"interval {need_wording.ends(found)}" if ends else "no interval",
        f"{'no share' if found.share is None else need_wording.share(found.share)} of the oracle's gain",
        found.oracle_mean,
    )
