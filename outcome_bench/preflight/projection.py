"""What a run is likely to take, as a range with its assumptions."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from outcome_bench.analysis.estimators import Interval
from outcome_bench.base.record import Record
from outcome_bench.base.text import count, size
from outcome_bench.models import prices
from outcome_bench.preflight.power import ASSUMED, ASSUMED_BETWEEN_LIVES, Power, Spread, power
from outcome_bench.preflight.side_work import CHARACTERS_PER_TOKEN, SideWork
from outcome_bench.records import Design, Metric, Task, TrialRecord, Usage
from outcome_bench.report.wording import metric_name
from outcome_bench.setup.setup import Setup

_PROMPT_TOKENS, _SECONDS_A_CALL = 900, 5
_SHORTEST_EPISODE, _TURNS_IN_AN_EPISODE = 2000, 20
_COPIES_OF_A_STORE = 2
"""A step works on a copy."""


class Projection(Record):
    trials: int
    tokens: Interval
    cost: Interval | None
    """None if the price is unknown."""
    seconds: Interval
    detectable: float
    """The smallest accuracy delta that the design finds four times in five."""
    assumptions: tuple[str, ...]
    disk: Interval | None = None
    """The bytes that the stores of lives take at most."""
    likely_tokens: float = 0
    likely_cost: float | None = None
    likely_seconds: float = 0
    power: tuple[Power, ...] = ()
    filling_tokens: float = 0
    """The part of `likely_tokens` that is spent before the first trial."""
    filling_cost: float = 0


class Pilot(NamedTuple):
    trials: Mapping[str, tuple[str, Sequence[TrialRecord]]]
    """By arm of the planned run: the pilot's trials that are most like its own, and their model."""
    spreads: Mapping[Metric, Spread] = {}
    """Of the metrics in which it varied."""


class _PerTrial(NamedTuple):
    input: float
    output: float
    seconds: float


def project(
    design: Design,
    setups: Sequence[tuple[Setup, float]],
    tasks: Sequence[Task],
    trials: int,
    jobs: int,
    pilot: Pilot | None,
    checks: Sequence[str] = (),
    usual_turns: tuple[int, int] = (2, 8),
    wanted: float = 0.1,
) -> Projection:
    """Each set-up comes with the characters of instructions in its prompts, on average."""
    of_each = [
        _measured(*pilot.trials[setup.arm.name])
        if pilot
        else _assumed(setup, tasks, carried, usual_turns)
        for setup, carried in setups
    ]
    share, sizes = trials / len(setups), list(zip(*(sizes for sizes, _ in of_each), strict=True))

    def cost(of_arms: Sequence[_PerTrial]) -> float | None:
        usages = (Usage(input=round(x.input), output=round(x.output)) for x in of_arms)
        costs = list(map(prices.cost, (setup.model for setup, _ in setups), usages))
        return None if None in costs else share * sum(filter(None, costs))

    low, likely, high = map(cost, sizes)
    tokens = [share * sum(x.input + x.output for x in of_arms) for of_arms in sizes]
    seconds = [share * sum(x.seconds for x in of_arms) / jobs for of_arms in sizes]
    measured = pilot.spreads if pilot else {}
    spreads = ASSUMED | dict(measured)
    found = power(design, tasks, spreads, wanted, checks)
    variances = (
        f"{metric_name(metric)} {between:.2f} and {within:.2f} "
        + ("(the pilot's)" if metric in measured else "(assumed)")
        for metric, (between, within) in spreads.items()
        if metric in (each.metric for each in found)
    )
    unpriced = (m for m in design.arm_models if prices.worst_case(m, 1000, 1000).cost is None)
    of_lives = (f"{metric_name(p.metric)} {ASSUMED_BETWEEN_LIVES[p.metric]:.2f}" for p in found)
    return Projection(
        trials=trials,
        tokens=(tokens[0], tokens[2]),
        likely_tokens=tokens[1],
        cost=None if low is None or high is None else (low, high),
        likely_cost=likely,
        seconds=(seconds[0], seconds[2]),
        likely_seconds=seconds[1],
        detectable=found[0].detectable,
        power=found,
        assumptions=(
            *dict.fromkeys(basis for _, basis in of_each),
            *(f"The price of {model.name} is unknown." for model in unpriced),
            f"No discount for cached prompts, no time to start a memory, and {count(jobs, 'job')}.",
            f"Variances between tasks and between repeats: {', '.join(variances)}.",
            *[f"Variances between lives: {', '.join(of_lives)} (assumed)."] * bool(design.life),
        ),
    )


def _assumed(
    setup: Setup, tasks: Sequence[Task], carried: float, usual_turns: tuple[int, int]
) -> tuple[list[_PerTrial], str]:
    """A short trial, a long one, and between them one with the geometric mean of each part."""
    limits, program = setup.limits, setup.agent.program
    own = program.prompt_tokens if program else _PROMPT_TOKENS
    asked = carried + statistics.mean(len(task.question) for task in tasks)
    opening = own + asked / CHARACTERS_PER_TOKEN
    pushed = limits.recall_characters / CHARACTERS_PER_TOKEN
    longest = limits.output_characters // CHARACTERS_PER_TOKEN

    def trial(turns: int, prompt: float, result: int, reply: int, seconds: int) -> _PerTrial:
        sent = sum(prompt + turn * (result + reply) for turn in range(turns))
        return _PerTrial(min(sent, limits.tokens), turns * reply, turns * seconds)

    few, many = (min(turns, limits.turns) for turns in usual_turns)
    wordy = min(600, setup.model.max_output_tokens)
    short, long = (100, 40, 2), (longest, wordy, 12)
    usual, result, reply, seconds = (
        round(statistics.geometric_mean(max(1, end) for end in ends))
        for ends in zip((few, *short), (many, *long), strict=True)
    )
    basis = (
        f"A trial takes {usual} turns ({few} to {many}) of {seconds} seconds (2 to 12), with tool "
        f"results of {result} tokens (100 to {longest}). --pilot RUN_DIR measures all that."
    )
    return [
        trial(few, opening, *short),
        trial(usual, opening + pushed / 2, result, reply, seconds),
        trial(many, opening + pushed, *long),
    ], basis


def _measured(model: str, trials: Sequence[TrialRecord]) -> tuple[list[_PerTrial], str]:
    def around_the_mean(measure: Callable[[TrialRecord], float]) -> tuple[float, float, float]:
        by_task = defaultdict(list)
        for trial in trials:
            by_task[trial.task].append(measure(trial))
        means = [statistics.mean(values) for values in by_task.values()]
        mean = statistics.mean(means)
        reach = 2 * statistics.stdev(means) / math.sqrt(len(means)) if len(means) > 1 else mean
        return max(0, mean - reach), mean, mean + reach

    measures = (
        around_the_mean(lambda trial: (trial.tokens or 0) - (trial.usage.output or 0)),
        around_the_mean(lambda trial: trial.usage.output or 0),
        around_the_mean(lambda trial: trial.seconds),
    )
    basis = f"The mean of {len(trials)} pilot trials of {model}, within two standard errors."
    return [_PerTrial(*side) for side in zip(*measures, strict=True)], basis


def with_lives(ahead: Projection, design: Design, steps: int, starts: Sequence[int]) -> Projection:
    """`starts` has, for each life, the bytes of the store that it begins with."""
    assert design.life
    episodes = steps * len(starts) / len(design.corpora)
    longest = design.limits.output_characters * _TURNS_IN_AN_EPISODE
    grown = (sum(starts) + episodes * each for each in (_SHORTEST_EPISODE, longest))
    low, high = (_COPIES_OF_A_STORE * each for each in grown)
    basis = (
        f"A step adds {size(_SHORTEST_EPISODE)} to {size(longest)} to a store, beside any commits."
    )
    return ahead.replace(disk=(low, high), assumptions=(*ahead.assumptions, basis))


def with_side_work(ahead: Projection, work: SideWork) -> Projection:
    def plus(low: float, likely: float, high: float, a_call: float) -> tuple[Interval, float]:
        least, usual, most = (work.times * calls * a_call for calls in work.calls)
        return (low + least, high + most), likely + usual

    each, price = work.usage.total or 0, prices.cost(work.model, work.usage)
    tokens, likely_tokens = plus(ahead.tokens[0], ahead.likely_tokens, ahead.tokens[1], each)
    seconds, likely_seconds = plus(
        ahead.seconds[0], ahead.likely_seconds, ahead.seconds[1], _SECONDS_A_CALL
    )
    cost = likely_cost = None
    if ahead.cost and ahead.likely_cost is not None and price is not None:
        cost, likely_cost = plus(ahead.cost[0], ahead.likely_cost, ahead.cost[1], price)
    filling = work.times * work.calls[1] if work.is_filling else 0
    unpriced = f" The price of {work.model.name} is unknown." if price is None else ""
    return ahead.replace(
        tokens=tokens,
        likely_tokens=likely_tokens,
        seconds=seconds,
        likely_seconds=likely_seconds,
        cost=cost,
        likely_cost=likely_cost,
        filling_tokens=ahead.filling_tokens + filling * each,
        filling_cost=ahead.filling_cost + filling * (price or 0),
        assumptions=(*ahead.assumptions, work.assumption + unpriced),
    )
