"""From a budget to the run that finds the most for it, or to a question that it can settle."""

import logging
import math
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS
from outcome_bench.base.text import count
from outcome_bench.errors import InputError
from outcome_bench.experiment.options import Options
from outcome_bench.preflight import cheaper
from outcome_bench.preflight.opening import opened
from outcome_bench.preflight.plan import Offer, Plan, Question
from outcome_bench.preflight.sizing import MOST_TASKS, NEAR, Sizing
from outcome_bench.preflight.work import Size
from outcome_bench.suites.tasks.files import is_task_set
from outcome_bench.suites.tasks.sets import task_source

log = logging.getLogger(__name__)

HUGE = 0.5
"""A run that misses a change of this size, in a share or of the control's mean, settles nothing."""
_SURVEY = FEWEST_CLUSTERS + 1
"""The tasks from which a first size is worked out. Some families come in pairs."""


def has_open_size(options: Options) -> bool:
    """A file of tasks is only a supply of them, unless its repeats are given too."""
    if options.limit or options.fresh_from:
        return False
    return not (options.tasks and (options.repeats or is_task_set(task_source(options.tasks))))


def planned(given: Options, identity: str) -> tuple[Plan | None, Options]:
    """With the options of the run that it proposes, or else the given ones. Only dollars are planned."""
    if not (budget := given.max_cost):
        return None, given
    options, huge = cheaper.for_a_claim(given), max(HUGE, given.detect)
    sizing = _surveyed(options, identity)
    if not sizing.outlook.takes(Size(1, 1)).likely.cost > 0:  # It is free, or has no price.
        return None, given
    size = sizing.best_for(budget)
    if size and sizing.finds(size) <= huge:
        sizing, size = _on_real_tasks(options, size, identity)
    best = _offer(sizing, size)
    plan = Plan(
        budget=budget,
        metric=sizing.metric,
        has_lives=bool(options.life),
        best=best,
        supply=sizing.most_tasks if sizing.most_tasks < MOST_TASKS else None,
        wanted=given.detect,
    )
    if size and best and best.detectable <= huge:
        options = _at(options, size)
        for_wanted = _offer(sizing, sizing.cheapest_for(given.detect))
        return plan.replace(command=_command("run", options), for_wanted=for_wanted), options
    for_huge = _offer(sizing, sizing.cheapest_for(huge))
    question = _cheaper_question(given, huge, identity, has_tasks=bool(for_huge))
    return plan.replace(wanted=huge, for_wanted=for_huge, cheaper=question), given


def _surveyed(options: Options, identity: str) -> Sizing:
    """So few tasks show what one costs. Of the rest, the best is assumed: all count, each by itself."""
    with _quietly(), opened(options.replace(limit=_SURVEY), identity) as outlook:
        tasks = [task.replace(apart=False, cluster=task.id) for task in outlook.chosen.tasks]
        return Sizing(outlook, tasks, options.repeats)


def _on_real_tasks(options: Options, size: Size, identity: str) -> tuple[Sizing, Size | None]:
    """Only the tasks show how many there are, how related they are, and what filling they need."""
    assert options.max_cost
    log.info("Looking for the %s that --max-cost may pay for.", count(size.tasks, "task"))
    supply, most, tried = MOST_TASKS, MOST_TASKS, set()
    while True:
        with _quietly(), opened(_at(options, size), identity) as outlook:
            sizing = Sizing(outlook, outlook.chosen.tasks, options.repeats)
        if (found := len(sizing.tasks)) < size.tasks:
            supply, most = found if found + 1 < size.tasks else supply, found
        if not (fits := sizing.cap_for(outlook.size) <= options.max_cost):
            most = min(most, found) - (size in tried)
        tried.add(size)
        better = replace(sizing, most_tasks=most).best_for(options.max_cost)
        is_as_good = better and NEAR * sizing.finds(better) >= sizing.finds(outlook.size)
        if not better or (fits and found == size.tasks and (is_as_good or better in tried)):
            has_verdict = better and sizing.finds(size) < math.inf
            return replace(sizing, most_tasks=supply), size if has_verdict else None
        size = better


def _cheaper_question(
    given: Options, huge: float, identity: str, *, has_tasks: bool
) -> Question | None:
    """The nearest that the budget can settle, or else one that is free."""
    assert given.max_cost
    steps = list(cheaper.questions(given))
    for words, options in steps if has_tasks else ():
        with suppress(InputError):  # An arm may need the very agent or suite that is given up.
            sizing = _surveyed(cheaper.for_a_claim(options), identity)
            if (size := sizing.best_for(given.max_cost)) and sizing.finds(size) <= huge:
                return Question(words=f"Ask it {words}", command=_command("preflight", options))
    for options in filter(None, map(cheaper.for_free, [given, *(each for _, each in steps)])):
        with (
            suppress(InputError),
            _quietly(),
            opened(options.replace(limit=_SURVEY), identity) as it,
        ):
            if not any(model.hosted for model in it.experiment.design.models):
                words = "Ask for free whether the memory gives a script what the tasks need"
                return Question(words=words, command=_command("run", options))
    return None


def _offer(sizing: Sizing, size: Size | None) -> Offer | None:
    if not size:
        return None
    found, cap = sizing.finds(size), sizing.cap_for(size)
    return Offer(tasks=size.tasks, repeats=size.repeats, detectable=found, cap=cap)


def _at(options: Options, size: Size) -> Options:
    return options.replace(limit=size.tasks, repeats=size.repeats)


def _command(name: str, options: Options) -> str:
    return shlex.join(["outcome-bench", name, *options.arguments()])


@contextmanager
def _quietly() -> Iterator[None]:
    """What there is to say of the run that is chosen is said when that one is checked."""
    ours = logging.getLogger("outcome_bench")
    level = ours.level
    ours.setLevel(logging.ERROR)
    try:
        yield
    finally:
        ours.setLevel(level)
