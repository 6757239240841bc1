"""How many lives a run has, and what it says of them before and after."""

import logging
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS, LONG_LIFE, lives_needed
from outcome_bench.base.text import count
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.memory.sources.states import FINAL
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records import Design, Life, Task
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import HasLives
from outcome_bench.suites.protocol import Suite

log = logging.getLogger(__name__)


def with_enough_lives(
    experiment: Experiment, chosen: Chosen, earlier: Design | None = None
) -> Experiment:
    """The fewest repeats that give a verdict, unless the user chose a number.

    They depend on how many tasks turn out to count, so a new run finds its tasks here.
    """
    design = experiment.design
    if not (design.life and experiment.has_open_repeats):
        return experiment
    if earlier:
        repeats = earlier.task_set.repeats
    else:
        if not (sizes := _sizes(design.life, chosen.tasks)):
            return experiment
        repeats = lives_needed(sizes)
        log.info("Each arm has %d lives on %s: the fewest for a verdict.", repeats, _on(sizes))
    return replace(
        experiment, design=design.replace(task_set=design.task_set.replace(repeats=repeats))
    )


def lacking_for_a_verdict(design: Design, tasks: Sequence[Task]) -> Iterator[str]:
    if not design.life:
        return
    sizes, repeats = _sizes(design.life, tasks), design.task_set.repeats
    if sizes and repeats < (needed := lives_needed(sizes)):
        shorter = f", or --life-steps {LONG_LIFE}" if max(sizes) > LONG_LIFE else ""
        yield (
            f"This run will give no verdict: lives differ, and it has {repeats} in each arm on "
            f"{_on(sizes)}. For one, give --repeats {needed}{shorter}."
        )
    if (clusters := len({task.cluster for task in tasks if not task.apart})) < FEWEST_CLUSTERS:
        yield (
            f"This run will give no verdict: the tasks that count form {count(clusters, 'cluster')} "
            f"of related ones, and a verdict needs {FEWEST_CLUSTERS}. Give more tasks."
        )


def courses_of(design: Design, suite: Suite, tasks: Sequence[Task]) -> list[Course]:
    return list(suite.courses(tasks)) if design.life and isinstance(suite, HasLives) else []


def store_flags(
    design: Design, suite: Suite, tasks: Sequence[Task], run: RunDir
) -> Iterator[tuple[str, str]]:
    """For each arm, the value of --store that starts from its first life on the last stretch."""
    for course in courses_of(design, suite, tasks)[-1:]:
        for arm in design.arms:
            store = run.life_path(arm.name, course.origin.corpus, course.stretch, 0) / FINAL
            if store.exists():
                flag = f"{arm.name}={os.path.relpath(store)}@{course.end[:12]}"
                yield arm.name, shlex.quote(flag)


def _sizes(life: Life, tasks: Sequence[Task]) -> list[int]:
    """Of the stretches that count for a verdict."""
    return [len(stretch.tasks) for stretch in stretches(tasks, life.steps) if stretch.counts]


def _on(sizes: Sequence[int]) -> str:
    if len(sizes) == 1:
        return f"one stretch of {count(sizes[0], 'task')}"
    return f"each of {len(sizes)} stretches of up to {count(max(sizes, default=0), 'task')}"
