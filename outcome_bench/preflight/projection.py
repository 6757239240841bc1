"""What a run is likely to take, as a range with its assumptions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from outcome_bench.analysis.estimators import Interval
from outcome_bench.analysis.setups import lacks_cache_rates
from outcome_bench.base.files import tree_bytes
from outcome_bench.base.record import Record
from outcome_bench.base.text import count, size
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.experiment.prepare import Prepared
from outcome_bench.memory.sources.experience import Experience
from outcome_bench.models.prices import Spend, has_a_price, worst_case
from outcome_bench.preflight.pilot import Pilot
from outcome_bench.preflight.power import (
    ASSUMED,
    ASSUMED_BETWEEN_LIVES,
    Power,
    Sensitivity,
    Spread,
    power,
)
from outcome_bench.preflight.takes import Range, Sample, Take
from outcome_bench.preflight.work import CHARACTERS_PER_TOKEN, Size, Work, trial_sessions, works_of
from outcome_bench.records import Metric, Task, TrialRecord
from outcome_bench.report.wording import metric_name

FIRST_TASKS = 3
"""From so many in every arm, a run's own trials say more than any assumption."""
_ROOM_IN_A_CAP = 1.5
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


@dataclass(frozen=True)
class Outlook:
    """A run that is ready to start, and what it would take at this size or another."""

    experiment: Experiment
    chosen: Chosen
    prepared: Prepared
    pilot: Pilot

    def __post_init__(self) -> None:
        _ = self.works  # While its suite is open.

    @property
    def size(self) -> Size:
        return Size(len(self.chosen.tasks), self.experiment.design.task_set.repeats)

    def with_trials_left(self, trials: int) -> Size:
        return self.size._replace(left=trials / self.trials(self.size))

    def trials(self, size: Size) -> int:
        return round(size.of_an_arm() * len(self.experiment.arms))

    def corrected(self, trials: Sequence[TrialRecord]) -> Self | None:
        """By the run's own trials, once there are enough of them."""
        counted = [t for t in trials if t.correct is not None and (t.tokens or t.least_tokens)]
        samples = {
            each.arm.name: Sample(each.model, [t for t in counted if t.arm == each.arm.name], True)
            for each in self.experiment.setups
        }
        if any(len({t.task for t in each.trials}) < FIRST_TASKS for each in samples.values()):
            return None
        return replace(self, pilot=self.pilot._replace(samples=samples))

    @cached_property
    def works(self) -> list[Work]:
        return list(works_of(self.experiment, self.chosen, self.prepared, self.pilot.samples))

    @property
    def spreads(self) -> dict[Metric, Spread]:
        return ASSUMED | dict(self.pilot.spreads)

    def sensitivity(self, tasks: Sequence[Task]) -> Sensitivity:
        run = self.experiment
        return Sensitivity(run.design, tasks, self.spreads, run.checks, run.has_open_looks)

    def takes(self, size: Size) -> Range:
        def whole(work: Work) -> Iterator[Take]:
            jobs = 1 if work.is_filling else self.experiment.jobs
            for take in work.once:
                yield take._replace(seconds=take.seconds / jobs).times(work.times(size))

        return Range(*map(Take.sum, zip(*map(whole, self.works), strict=True)))

    def cap_for(self, size: Size) -> Spend:
        """Half as much again as is likely, and room for the last call."""
        return self.takes(size).likely.times(_ROOM_IN_A_CAP).spend.plus(self._last_call)

    def dearest_call(self, prompt_tokens: int = 0) -> Spend:
        calls = (
            worst_case(model, prompt_tokens + model.max_output_tokens, model.max_output_tokens)
            for model in self.experiment.design.arm_models
        )
        return max(calls, key=lambda call: (call.cost is None, call.cost or 0, call.tokens))

    @cached_property
    def _last_call(self) -> Spend:
        """Calls wait for room, so only one must fit. A first prompt is reserved at a token a byte."""
        usual = (
            trial_sessions(self.experiment, self.prepared, s)[1] for s in self.experiment.setups
        )
        return self.dearest_call(CHARACTERS_PER_TOKEN * max(each.prompt for each in usual))

    def projection(self, size: Size) -> Projection:
        experiment, (least, likely, most) = self.experiment, self.takes(size)
        found = power(self.sensitivity(self.chosen.tasks), experiment.start.detect)
        filling = Take.sum(w.once.likely.times(w.times(size)) for w in self.works if w.is_filling)
        is_priced = not math.isnan(likely.cost)
        return Projection(
            trials=self.trials(size),
            tokens=(least.tokens, most.tokens),
            likely_tokens=likely.tokens,
            cost=(least.cost, most.cost) if is_priced else None,
            likely_cost=likely.cost if is_priced else None,
            seconds=(least.seconds, most.seconds),
            likely_seconds=likely.seconds,
            filling_tokens=filling.tokens,
            filling_cost=filling.cost if is_priced else 0,
            disk=self._disk() if experiment.design.life else None,
            detectable=found[0].detectable,
            power=found,
            assumptions=tuple(dict.fromkeys(self._assumptions([each.metric for each in found]))),
        )

    def _disk(self) -> Interval:
        design = self.experiment.design
        living = {arm.name for arm in design.arms if arm.label == Experience.label}
        begun = (t for group in self.prepared.groups for t in group.trials if not t.after)
        starts = [
            tree_bytes(t.snapshot.state) for t in begun if t.snapshot and t.arm.name in living
        ]
        episodes = self.size.tasks * len(starts) / len(design.corpora)
        low, high = (
            _COPIES_OF_A_STORE * (sum(starts) + episodes * each) for each in self._episodes
        )
        return low, high

    @property
    def _episodes(self) -> tuple[int, int]:
        """The bytes of the shortest, and of the longest."""
        longest = self.experiment.design.limits.output_characters * _TURNS_IN_AN_EPISODE
        return _SHORTEST_EPISODE, longest

    def _assumptions(self, metrics: Sequence[Metric]) -> Iterator[str]:
        design = self.experiment.design
        yield from (work.assumption for work in self.works)
        for model in design.models:
            if not has_a_price(model):
                yield f"The price of {model.name} is unknown."
            elif lacks_cache_rates(model):
                yield f"The price of {model.name} has no rates for cached prompts, so the worst."
            elif model.hosted and not self.pilot.samples:
                yield "A call reads its session's earlier ones from the prompt cache, and no other's."
        for arm in self.experiment.arms:
            if arm.memory and arm.memory.settings.pass_env:
                yield f"Nothing for what {arm.name} may spend with keys of its own."
        yield f"No time to start a memory, and {count(self.experiment.jobs, 'job')}."
        variances = (
            "{} {:.2f} and {:.2f} ".format(metric_name(metric), *self.spreads[metric])
            + ("(the pilot's)" if metric in self.pilot.spreads else "(assumed)")
            for metric in metrics
        )
        yield f"Variances between tasks and between repeats: {', '.join(variances)}."
        if design.life:
            of_lives = (
                f"{metric_name(each)} {ASSUMED_BETWEEN_LIVES[each]:.2f}" for each in metrics
            )
            yield f"Variances between lives: {', '.join(of_lives)} (assumed)."
            yield "A step adds {} to {} to a store, beside any commits.".format(
                *map(size, self._episodes)
            )
