"""What calls to a model take, in tokens, dollars and time: as assumed, or as trials have shown."""

import functools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from outcome_bench.models import prices
from outcome_bench.records import Intake, ModelSpec, TrialRecord, Usage


class Take(NamedTuple):
    tokens: float = 0
    cost: float = 0
    """Not a number, if the price is unknown."""
    seconds: float = 0

    def times(self, factor: float) -> "Take":
        return Take(*(factor * amount for amount in self))

    @property
    def spend(self) -> prices.Spend:
        return prices.Spend(round(self.tokens), None if math.isnan(self.cost) else self.cost)

    @classmethod
    def sum(cls, takes: Iterable["Take"]) -> "Take":
        return cls(*map(sum, zip(*takes, strict=True)))


class Range(NamedTuple):
    least: Take
    likely: Take
    most: Take


class Session(NamedTuple):
    """Calls of which each sends all that came before. Sizes are in tokens."""

    calls: int
    prompt: int
    """Of the first call."""
    result: int
    """What each later call adds to the last reply."""
    reply: int
    seconds: int = 5
    """Of each call."""


@functools.lru_cache(maxsize=256)
def assumed(model: ModelSpec, session: Session, most_tokens: float = math.inf) -> Take:
    """Each call reads the prompt before it from the cache. The first finds nothing there."""
    fresh = "cache_write" if model.traits.bills_cache_writes else "input"
    total, cached = Take(), 0
    for call in range(session.calls):
        prompt = session.prompt + call * (session.result + session.reply)
        if call and total.tokens + prompt > most_tokens:
            break
        usage = Usage(input=0, cache_read=cached, output=session.reply)
        take = _of_a_call(model, usage.replace(**{fresh: prompt - cached}))
        total, cached = Take.sum([total, take._replace(seconds=session.seconds)]), prompt
    return total


class Sample(NamedTuple):
    """Trials that stand for those of an arm."""

    model: ModelSpec
    """What they ran with."""
    trials: Sequence[TrialRecord]
    is_its_own: bool
    """Whether that same arm made them, so that they include its memory's own calls."""

    @property
    def has_intakes(self) -> bool:
        return self.is_its_own and all(trial.life and trial.life.intake for trial in self.trials)


def measured(model: ModelSpec, sample: Sample, *, with_intakes: bool) -> Range:
    """The mean over tasks, and two standard errors to each side."""
    by_task = defaultdict(list)
    for trial in sample.trials:
        intake = trial.life.intake if with_intakes and trial.life else None
        by_task[trial.task].append(_of_a_trial(model, sample.model, trial, intake or Intake()))
    means = [Take.sum(own).times(1 / len(own)) for own in by_task.values()]
    return Range(*map(Take._make, zip(*map(_around, zip(*means, strict=True)), strict=True)))


def _around(values: Sequence[float]) -> tuple[float, float, float]:
    mean = statistics.fmean(values)
    if len(values) < 2 or math.isnan(mean):
        return 0 * mean, mean, 2 * mean
    reach = 2 * statistics.stdev(values) / math.sqrt(len(values))
    return max(0, mean - reach), mean, mean + reach


def _of_a_trial(model: ModelSpec, ran_with: ModelSpec, trial: TrialRecord, intake: Intake) -> Take:
    """What it was billed. For another model or price, what so many average calls would be."""
    own = trial.tokens or trial.least_tokens or 0
    tokens, seconds = own + (intake.tokens or 0), trial.seconds + intake.seconds
    if model == ran_with and (billed := trial.cost or trial.least_cost):
        return Take(tokens, billed + (intake.cost or 0), seconds)
    usage = trial.usage if trial.usage.total else Usage(input=own, output=0)
    calls = max(1, trial.turns)  # Rates rise with the length of one prompt, and not with a sum.
    call = _of_a_call(model, Usage(**{n: math.ceil(x / calls) for n, x in usage if x is not None}))
    return call.times(tokens / max(1, call.tokens))._replace(tokens=tokens, seconds=seconds)


def _of_a_call(model: ModelSpec, usage: Usage) -> Take:
    tokens, cost = prices.charge(model, usage)
    return Take(tokens, math.nan if cost is None else cost)
