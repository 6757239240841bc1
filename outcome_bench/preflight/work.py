"""All that a run pays a model for: its trials, and the calls beside them."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from outcome_bench.base.text import count
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.experiment.living import courses_of
from outcome_bench.experiment.prepare import Prepared
from outcome_bench.memory.sources.contained import SESSION_CHARACTERS, sessions_for
from outcome_bench.preflight.takes import Range, Sample, Session, assumed, measured
from outcome_bench.records import Design, ModelSpec
from outcome_bench.setup.placing import instructions_in
from outcome_bench.setup.setup import Setup
from outcome_bench.suites.scoring.judging import SAMPLE

CHARACTERS_PER_TOKEN = 4
_PROMPT_TOKENS = 900
_A_SESSION, _A_COMMAND, _FEEDBACK, _A_PACK = (1, 3, 8), (1, 2, 4), (1, 2, 3), (0, 3, 8)
"""The fewest calls, the likely number, and the most."""
_NOTES, _VERDICT = Session(1, 3000, 500, 400), Session(1, 400, 0, 100)
_CHECKS_OF_A_JUDGE = 3

Trio = tuple[Session, Session, Session]
"""A short one, a likely one and a long one."""


class Size(NamedTuple):
    tasks: int
    repeats: int
    left: float = 1
    """The share of its trials that have not been run."""

    def of_an_arm(self) -> float:
        """The trials that are left."""
        return self.tasks * self.repeats * self.left


class Work(NamedTuple):
    once: Range
    times: Callable[[Size], float]
    assumption: str
    is_filling: bool = False
    """Whether it is all done before the first trial, and one call at a time."""


def works_of(
    experiment: Experiment, chosen: Chosen, prepared: Prepared, samples: Mapping[str, Sample]
) -> Iterator[Work]:
    """What is not in an arm's sample is assumed."""
    life = experiment.design.life
    for setup in experiment.setups:
        arm, sample = setup.arm, samples.get(setup.arm.name)
        trials = trial_sessions(experiment, prepared, setup)
        is_told = bool(arm.plugin and life and life.feedback != "none")
        is_heard = bool(arm.plugin and life and sample and sample.has_intakes)
        yield _sampled(setup, sample, is_heard) if sample else _trials(setup, trials)
        if arm.name in prepared.unfilled:
            yield from _filling(setup, *prepared.unfilled[arm.name])
        if life and arm.plugin and not (arm.plugin.ingest_is_free or is_heard):
            yield from _catching_up(setup, experiment, chosen)
        if _calls_a_model(setup) and not (sample and sample.is_its_own):
            yield _own_calls(setup, trials)
        if is_told and not is_heard:
            yield from _feedback(setup)
    unwritten = sum(not each.files for each in chosen.handoffs.values())
    yield from _packs(experiment.setups, unwritten / len(chosen.tasks))
    yield from _judging(experiment.design)


def trial_sessions(experiment: Experiment, prepared: Prepared, setup: Setup) -> Trio:
    """The likely one has the geometric mean of each part of the others."""
    limits, program, arm = setup.limits, setup.agent.program, setup.arm
    first = (t for group in prepared.groups for t in group.trials if t.repeat == 0)
    asked = statistics.mean(
        len(instructions_in(t.placed)) + len(t.task.question)
        for t in first
        if t.arm.name == arm.name
    )
    opening = program.prompt_tokens if program else _PROMPT_TOKENS
    opening += round(asked / CHARACTERS_PER_TOKEN)
    pushed = limits.recall_characters // CHARACTERS_PER_TOKEN if arm.memory else 0
    few, many = (min(turns, limits.turns) for turns in experiment.suite.needs.usual_turns)
    result, reply = limits.output_characters // CHARACTERS_PER_TOKEN, setup.model.max_output_tokens
    short = Session(few, opening, 100, 40, 2)
    long = Session(many, opening + pushed, result, min(600, reply), 12)
    means = (
        statistics.geometric_mean(max(1, end) for end in ends)
        for ends in zip(short, long, strict=True)
    )
    return short, Session(*map(round, means))._replace(prompt=opening + pushed // 2), long


def _trials(setup: Setup, sessions: Trio) -> Work:
    short, usual, long = sessions
    return Work(
        Range(*(assumed(setup.model, each, setup.limits.tokens) for each in sessions)),
        Size.of_an_arm,
        f"A trial takes {usual.calls} turns ({short.calls} to {long.calls}) of {usual.seconds} "
        f"seconds ({short.seconds} to {long.seconds}), with tool results of {usual.result} tokens "
        f"({short.result} to {long.result}). --pilot RUN_DIR measures all that.",
    )


def _sampled(setup: Setup, sample: Sample, with_intakes: bool) -> Work:
    return Work(
        measured(setup.model, sample, with_intakes=with_intakes),
        Size.of_an_arm,
        f"A trial of {setup.arm.name} takes the mean of {count(len(sample.trials), 'earlier trial')} "
        f"of {sample.model.name}, within two standard errors.",
    )


def _beside(
    what: str,
    model: ModelSpec,
    session: Session,
    calls: tuple[int, ...],
    times: Callable[[Size], float] = Size.of_an_arm,
) -> Work:
    fewest, likely, most = calls
    reach = f" ({fewest} to {most})" if fewest < most else ""
    return Work(
        Range(*(assumed(model, session._replace(calls=each)) for each in calls)),
        times,
        f"{what}: {count(likely, 'call')}{reach}, from a prompt of {session.prompt:,} tokens.",
    )


def _calls_a_model(setup: Setup) -> bool:
    """Whether its plugin does so by itself, beside the agent."""
    plugin = setup.arm.plugin
    return bool(plugin and "{memory_token}" in plugin.model_dump_json(exclude={"ingest"}))


def _own_calls(setup: Setup, trials: Trio) -> Work:
    """As claude-mem's observer does, it takes notes on each use of a tool."""
    session = _NOTES._replace(result=trials[1].result + trials[1].reply)
    what = f"{setup.arm.name}'s own calls, in each trial"
    return _beside(what, setup.model, session, tuple(each.calls for each in trials))


def _filling(setup: Setup, characters: int, sessions: int) -> Iterator[Work]:
    when = f"in each of {count(sessions, 'session')}"
    for work in _reading(setup, when, characters / max(1, sessions), lambda _: sessions):
        yield work._replace(is_filling=True)


def _catching_up(setup: Setup, experiment: Experiment, chosen: Chosen) -> Iterator[Work]:
    """Before a step, each life reads what has landed since the last: sessions, and perhaps commits."""
    design, characters, sessions = experiment.design, 0, 0
    assert design.life
    for course in courses_of(design, experiment.suite, chosen.tasks):
        for stop in course.stops:
            landed = stop.landed if design.life.with_history else stop.landed.only_written
            sizes = [min(SESSION_CHARACTERS, len(landed.episode(name).text)) for name in landed.ids]
            characters, sessions = characters + sum(sizes), sessions + sessions_for(sizes)
    if share := sessions / len(chosen.tasks):
        when = f"in {count(sessions, 'session')} between the steps of each repeat"
        yield from _reading(setup, when, characters / sessions, lambda it: share * it.of_an_arm())


def _reading(
    setup: Setup, when: str, characters: float, times: Callable[[Size], float]
) -> Iterator[Work]:
    """Sessions in each of which a plugin takes in so many characters."""
    name, plugin, program = setup.arm.name, setup.arm.plugin, setup.agent.program
    assert plugin
    assert program
    calls, prompt = (_A_COMMAND, 0) if plugin.ingest else (_A_SESSION, program.prompt_tokens)
    session = _NOTES._replace(prompt=prompt + math.ceil(characters / CHARACTERS_PER_TOKEN))
    yield _beside(f"Filling {name}, {when}", setup.model, session, calls, times)
    if _calls_a_model(setup) and not plugin.ingest:
        yield _beside(f"{name}'s own calls, {when}", setup.model, _NOTES, _A_SESSION, times)


def _feedback(setup: Setup) -> Iterator[Work]:
    name, program = setup.arm.name, setup.agent.program
    assert program
    session = Session(1, program.prompt_tokens, 100, 100)
    yield _beside(f"Feedback to {name}, after each trial", setup.model, session, _FEEDBACK)
    if _calls_a_model(setup):
        yield _beside(f"{name}'s own calls, on that feedback", setup.model, _NOTES, _FEEDBACK)


def _packs(setups: list[Setup], share: float) -> Iterator[Work]:
    """`share` is of the tasks, for which packs have to be written."""
    writers = Counter(s.model for s in setups if share and s.arm.memory and not s.arm.omits)
    for model, memories in writers.items():

        def packs(size: Size, memories: int = memories) -> float:
            return memories * share * size.tasks * size.left

        yield _beside("Writing each pack", model, _NOTES, _A_PACK, packs)


def _judging(design: Design) -> Iterator[Work]:
    if not (judge := design.judge):
        return

    def cases(size: Size) -> int:
        answers = size.tasks * size.repeats * len(design.arms)
        return answers * judge.rounds + _CHECKS_OF_A_JUDGE * min(SAMPLE, answers)

    what = f"Judging each answer {count(judge.rounds, 'time')}"
    yield _beside(what, judge.models[0], _VERDICT, (0, 1, 1), cases)
