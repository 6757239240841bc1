"""Other questions than the one that was asked, each of which costs less."""

from collections.abc import Callable, Iterator
from typing import cast

from outcome_bench.analysis.terms import NO_MEMORY, Terms
from outcome_bench.experiment.options import Options
from outcome_bench.setup.arm import with_the_control_last
from outcome_bench.setup.loading import load_arms
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.parts import GuidesPlans
from outcome_bench.suites.registry import SUITES

Step = Iterator[tuple[str, Options]]
"""Words that follow "Ask it", and the options. Nothing, if there is nothing to give up."""

_OF_A_PAID_MODEL = ("base_url", "api_key_env", "effort", "temperature", "price", "pilot", "judge")


def questions(options: Options) -> Step:
    """Each gives up one thing more than the last."""
    given_up = []
    for step in _STEPS:
        for words, less in step(options):
            given_up.append(words)
            options = less
            yield ", and ".join(given_up), options


def for_a_claim(options: Options) -> Options:
    return cast(Options, _guide(options).for_a_claim(options))


def for_free(options: Options) -> Options | None:
    unpaid = _without(options, *_OF_A_PAID_MODEL, "max_cost", "primary", "predict", "margin")
    return _guide(options).for_free(for_a_claim(unpaid))


def _of_one_arm(options: Options) -> Step:
    if len(options.arms) > 2:
        arms = load_arms(options.arms)
        entries = {arm.name: entry for arm, entry in zip(arms, options.arms, strict=True)}
        terms = Terms("", [arm.name for arm in with_the_control_last(arms)])
        others = [arm for arm, _ in terms.contrasts]
        first = min(others, key=terms.checking.__contains__)
        pair = entries[first], entries[terms.control]
        yield f"of {first} and {terms.control} alone", options.replace(arms=pair)


def _of_the_whole(options: Options) -> Step:
    if options.ablate:
        arms = options.arms if options.arms[1:] else (*options.arms, NO_MEMORY)
        yield "of the whole, and not of each part", options.replace(ablate=False, arms=arms)


def _without_a_judge(options: Options) -> Step:
    if options.judge:
        yield "without a judge", _without(options, *(n for n in Options.flags() if "judge" in n))


def _without_lives(options: Options) -> Step:
    if options.life:
        less = _without(options, "memory_from", "feedback", "revisit", "life_steps", "repeats")
        yield "with the memory filled from history, in place of lives", less


def _of_our_own_agent(options: Options) -> Step:
    if (less := _without(options, "agent", "agent_version")) != options:
        yield "of the built-in agent, whose prompt is short", less


def _in_the_usual_suite(options: Options) -> Step:
    if _without(options, "suite") != options:
        own = Options.flags().keys() - RunOptions.flags().keys()
        claim = ("primary", "predict", "margin") if options.primary == "conventions" else ()
        less = _without(options, "suite", "tasks", "families", *own, *claim)
        yield "on questions about the repository's history", less


def _guide(options: Options) -> type[GuidesPlans]:
    kind = SUITES.load(options.suite)
    return kind if issubclass(kind, GuidesPlans) else GuidesPlans


def _without(options: Options, *names: str) -> Options:
    return options.replace(**{name: Options.model_fields[name].default for name in names})


_STEPS: tuple[Callable[[Options], Step], ...] = (
    _of_one_arm,
    _of_the_whole,
    lambda options: _guide(options).asking_less(options),
    _without_a_judge,
    _without_lives,
    _of_our_own_agent,
    _in_the_usual_suite,
)
