"""A projection in words: what a run will take, what it can find, and whether its cap will do."""

import math
from collections.abc import Iterator
from datetime import timedelta

from outcome_bench.analysis.results import is_share
from outcome_bench.base.text import count, size
from outcome_bench.experiment.experiment import ThisStart
from outcome_bench.models.prices import Spend
from outcome_bench.preflight.power import MOST_TASKS, Power
from outcome_bench.preflight.projection import Projection
from outcome_bench.report.wording import metric_name

_ROOM_IN_A_CAP = 1.5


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
        yield "Disk       {} to {} for the stores of the lives".format(*map(size, ahead.disk))
    if ahead.power:
        found = ", ".join(_effect(each, each.detectable) for each in ahead.power)
        if all(each.has_verdict for each in ahead.power):
            yield f"Detects    a change of {found}, four times in five"
        else:
            yield "Detects    nothing: it has too few tasks or lives for a verdict"
        yield f"Needs      {', '.join(map(_needed, ahead.power))}"


def _effect(power: Power, share: float) -> str:
    if is_share(power.metric):
        return f"{min(100, 100 * share):.0f} points in {metric_name(power.metric)}"
    return f"{share:.0%} in {power.metric}"


def _needed(power: Power) -> str:
    tasks = "over a million tasks" if power.tasks_needed >= MOST_TASKS else None
    wanted = f"{100 * power.wanted:g}" + (" points" if is_share(power.metric) else "%")
    return (
        f"{tasks or count(power.tasks_needed, 'task')} for {wanted} in {metric_name(power.metric)}"
    )


def suggested_cap(ahead: Projection, spent: Spend, reserved: Spend) -> str:
    """Half as much again as is likely, with room for the calls under way. In dollars, if known."""
    if ahead.likely_cost and reserved.cost is not None:
        dollars = (spent.cost or 0) + _ROOM_IN_A_CAP * ahead.likely_cost + reserved.cost
        return f"--max-cost {_rounded_up(dollars):.2f}".removesuffix(".00")
    tokens = spent.tokens + _ROOM_IN_A_CAP * ahead.likely_tokens + reserved.tokens
    return f"--max-tokens {_rounded_up(tokens):.0f}"


def _rounded_up(amount: float) -> float:
    """To two digits, and to a cent at the finest."""
    step = 10.0 ** max(-2, math.floor(math.log10(amount)) - 1)
    return math.ceil(amount / step) * step


def cap_warnings(ahead: Projection, start: ThisStart, spent: Spend) -> Iterator[str]:
    dollars = ahead.cost, ahead.likely_cost, ahead.filling_cost
    tokens = ahead.tokens, ahead.likely_tokens, ahead.filling_tokens
    for flag, cap, used, (ends, likely, filling) in (
        ("--max-cost", start.max_cost, spent.cost or 0, dollars),
        ("--max-tokens", start.max_tokens, spent.tokens, tokens),
    ):
        if cap and ends and likely and cap - used < likely:
            how = "cannot" if cap - used < ends[0] else "will probably not"
            left = cap - used - filling
            trials = math.floor(ahead.trials * left / (likely - filling)) if left > 0 else 0
            yield (
                f"{flag} {cap:.12g} {how} finish the run: it pays for about {trials:,} of "
                f"{count(ahead.trials, 'trial')}, and an unfinished run has no verdict."
            )
