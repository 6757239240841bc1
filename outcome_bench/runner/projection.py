"""What a run is likely to take, as a range with its assumptions."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from outcome_bench.agents.external.program import program_of
from outcome_bench.analysis.estimators import Interval, detectable
from outcome_bench.analysis.results import Noise
from outcome_bench.analysis.study import Study
from outcome_bench.design import Design
from outcome_bench.models import prices
from outcome_bench.records import Record, Task, TrialRecord, Usage
from outcome_bench.text import count, size

_CHARACTERS_PER_TOKEN = 4
_PROMPT_TOKENS = 900
_SHORTEST_EPISODE, _TURNS_IN_AN_EPISODE = 2000, 20
_COPIES_OF_A_STORE = 2
"""A step works on a copy."""
_ASSUMED = {"between_tasks": 0.16, "between_repeats": 0.14}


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


class Pilot(NamedTuple):
    model: str
    trials: Sequence[TrialRecord]
    noise: Noise | None


class _PerTrial(NamedTuple):
    input: float
    output: float
    seconds: float


def project(
    design: Design,
    tasks: Sequence[Task],
    trials: int,
    jobs: int,
    pilot: Pilot | None,
    checks: Sequence[str] = (),
    carried: float = 0,
    usual_turns: tuple[int, int] = (2, 8),
) -> Projection:
    """`carried` is the characters of instruction files in a trial's prompt, on average."""
    low, high, basis = _measured(pilot) if pilot else _assumed(design, tasks, carried, usual_turns)
    costs = [
        prices.cost(design.model, Usage(input=round(end.input), output=round(end.output)))
        for end in (low, high)
    ]
    between, within = _ASSUMED.values()
    source = "Assumed"
    if pilot and pilot.noise and pilot.noise.between_tasks is not None:
        between, within, source = (
            pilot.noise.between_tasks,
            pilot.noise.between_repeats or 0,
            "The pilot's",
        )
    sizes = Counter(task.cluster for task in tasks).values()
    arms = [arm.name for arm in design.arms]
    study = Study("", arms, registration=design.registration, checks=checks)
    comparisons = study.sharing(*study.contrasts[0], "correct")
    typical = sum(size**2 for size in sizes) / len(tasks)
    return Projection(
        trials=trials,
        tokens=(trials * (low.input + low.output), trials * (high.input + high.output)),
        cost=None
        if costs[0] is None or costs[1] is None
        else (trials * costs[0], trials * costs[1]),
        seconds=(trials * low.seconds / jobs, trials * high.seconds / jobs),
        detectable=detectable(
            between, within, len(tasks), design.task_set.repeats, typical, comparisons
        ),
        assumptions=(
            basis,
            f"No discount for cached prompts, no time to start a memory, and {count(jobs, 'job')}.",
            f"{source} variance: {between:.2f} between tasks and {within:.2f} between repeats.",
        ),
    )


def _assumed(
    design: Design, tasks: Sequence[Task], carried: float, usual_turns: tuple[int, int]
) -> tuple[_PerTrial, _PerTrial, str]:
    limits = design.limits
    program = program_of(design)
    own = program.prompt_tokens if program else _PROMPT_TOKENS
    asked = carried + statistics.mean(len(task.question) for task in tasks)
    opening = own + asked / _CHARACTERS_PER_TOKEN
    pushed = limits.recall_characters / _CHARACTERS_PER_TOKEN
    longest = limits.output_characters // _CHARACTERS_PER_TOKEN

    def trial(turns: int, prompt: float, result: int, reply: int, seconds: int) -> _PerTrial:
        sent = sum(prompt + turn * (result + reply) for turn in range(turns))
        return _PerTrial(min(sent, limits.tokens), turns * reply, turns * seconds)

    few, many = (min(turns, limits.turns) for turns in usual_turns)
    wordy = min(600, design.model.max_output_tokens)
    basis = (
        f"A trial takes {few} to {many} turns of 2 to 12 seconds, with results of 100 to "
        f"{longest} tokens."
    )
    return trial(few, opening, 100, 40, 2), trial(many, opening + pushed, longest, wordy, 12), basis


def _measured(pilot: Pilot) -> tuple[_PerTrial, _PerTrial, str]:
    def ends(measure: Callable[[TrialRecord], float]) -> Interval:
        by_task = defaultdict(list)
        for trial in pilot.trials:
            by_task[trial.task].append(measure(trial))
        means = [statistics.mean(values) for values in by_task.values()]
        mean = statistics.mean(means)
        reach = 2 * statistics.stdev(means) / math.sqrt(len(means)) if len(means) > 1 else mean
        return max(0, mean - reach), mean + reach

    measures = (
        ends(lambda trial: (trial.tokens or 0) - (trial.usage.output or 0)),
        ends(lambda trial: trial.usage.output or 0),
        ends(lambda trial: trial.seconds),
    )
    low, high = (_PerTrial(*side) for side in zip(*measures, strict=True))
    basis = f"The mean of {len(pilot.trials)} pilot trials of {pilot.model}, within two standard errors."
    return low, high, basis


def with_lives(
    projection: Projection, design: Design, steps: int, starts: Sequence[int], plugins: int
) -> Projection:
    """`starts` has, for each life, the bytes of the store that it begins with."""
    assert design.life
    ahead, program = projection, program_of(design)
    episodes = steps * len(starts) / len(design.corpora)
    longest = design.limits.output_characters * _TURNS_IN_AN_EPISODE
    grown = (sum(starts) + episodes * each for each in (_SHORTEST_EPISODE, longest))
    low, high = (_COPIES_OF_A_STORE * each for each in grown)
    basis = (
        f"A step adds {size(_SHORTEST_EPISODE)} to {size(longest)} to a store, beside any commits."
    )
    ahead = ahead.replace(disk=(low, high), assumptions=(*ahead.assumptions, basis))
    if not (program and plugins and design.life.feedback != "none"):
        return ahead
    sessions = plugins * ahead.trials / len(design.arms)
    told = Usage(input=round(sessions * program.prompt_tokens), output=round(100 * sessions))
    cost, tokens = prices.cost(design.model, told) or 0, told.total or 0
    return ahead.replace(
        tokens=(ahead.tokens[0] + tokens, ahead.tokens[1] + 3 * tokens),
        cost=ahead.cost and (ahead.cost[0] + cost, ahead.cost[1] + 3 * cost),
        assumptions=(*ahead.assumptions, "Feedback to a plugin takes one to three more calls."),
    )
