"""A projection in words: what a run will take, what it can find, and whether its cap will do."""

import math
from collections.abc import Iterator
from datetime import timedelta

from outcome_bench.analysis.results import is_share
from outcome_bench.base.text import count
from outcome_bench.base.text import size as in_bytes
from outcome_bench.models.prices import Spend
from outcome_bench.preflight.power import OUT_OF_REACH, Power
from outcome_bench.preflight.projection import Outlook, Projection
from outcome_bench.preflight.work import Size
from outcome_bench.report.wording import dollars, metric_name


def lines(ahead: Projection) -> Iterator[str]:
    def time(seconds: float) -> timedelta:
        return timedelta(seconds=round(seconds))

    yield "Tokens     about {:,.0f} for {} ({:,.0f} to {:,.0f})".format(
        ahead.likely_tokens, count(ahead.trials, "trial"), *ahead.tokens
    )
    if ahead.cost and ahead.likely_cost is not None:
        yield "Cost       about ${:,.2f} (${:,.2f} to ${:,.2f})".format(
            ahead.likely_cost, *ahead.cost
        )
    else:
        yield "Cost       unknown (give --price IN,OUT, or `price` for an arm's own model)"
    if ahead.filling_tokens:
        part = Spend(round(ahead.filling_tokens), ahead.filling_cost)
        yield f"Filling    about {part} of that, before the first trial"
    yield "Time       about {} ({} to {})".format(
        *map(time, (ahead.likely_seconds, *ahead.seconds))
    )
    if ahead.disk:
        yield "Disk       {} to {} for the stores of the lives".format(*map(in_bytes, ahead.disk))
    if ahead.power:
        within_reach = (each for each in ahead.power if each.has_verdict)
        if found := ", ".join(effect(each.metric, each.detectable) for each in within_reach):
            yield f"Detects    a change of {found}, four times in five"
        else:
            yield "Detects    nothing: it has too few tasks or lives for a verdict"
        yield f"Needs      {', '.join(map(_needed, ahead.power))}"


def effect(metric: str, share: float) -> str:
    if is_share(metric):
        return f"{min(100, 100 * share):.0f} points in {metric_name(metric)}"
    return f"{share:.0%} in {metric}"


def amount(spend: Spend) -> str:
    """In dollars, if they are known."""
    return dollars(spend.cost) if spend.cost else f"{spend.tokens:,} tokens"


def _needed(power: Power) -> str:
    tasks = "over a million tasks" if power.tasks_needed >= OUT_OF_REACH else None
    wanted = f"{100 * power.wanted:g}" + (" points" if is_share(power.metric) else "%")
    return (
        f"{tasks or count(power.tasks_needed, 'task')} for {wanted} in {metric_name(power.metric)}"
    )


def suggested_cap(outlook: Outlook, size: Size, spent: Spend) -> str:
    """In dollars, if they are known."""
    tokens, cost = spent.plus(outlook.cap_for(size))
    return cost_flag(cost) if cost else f"--max-tokens {_rounded_up(tokens):.0f}"


def cost_flag(at_least: float) -> str:
    return f"--max-cost {_rounded_up(at_least):.2f}".removesuffix(".00")


def _rounded_up(amount: float) -> float:
    """To two digits, and to a cent at the finest."""
    step = 10.0 ** max(-2, math.floor(math.log10(amount)) - 1)
    return math.ceil(amount / step) * step


def cap_warnings(outlook: Outlook, size: Size, spent: Spend) -> Iterator[str]:
    ahead, start = outlook.projection(size), outlook.experiment.start
    in_dollars = ahead.cost, ahead.likely_cost, ahead.filling_cost
    in_tokens = ahead.tokens, ahead.likely_tokens, ahead.filling_tokens
    outcome = "an unfinished run has no verdict"
    if outlook.experiment.design.registration.looks:
        outcome = "the verdict is then that of its last whole look, if it has one"
    for flag, cap, used, (ends, likely, filling) in (
        ("--max-cost", start.max_cost, spent.cost or 0, in_dollars),
        ("--max-tokens", start.max_tokens, spent.tokens, in_tokens),
    ):
        if cap and ends and likely and cap - used < likely:
            how = "cannot" if cap - used < ends[0] else "will probably not"
            left = cap - used - filling
            trials = math.floor(ahead.trials * left / (likely - filling)) if left > 0 else 0
            yield (
                f"{flag} {cap:.12g} {how} finish the run: it pays for about {trials:,} of "
                f"{count(ahead.trials, 'trial')}{' left' * (size.left < 1)}, and {outcome}."
            )
