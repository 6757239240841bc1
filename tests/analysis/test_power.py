"""Preflight's advice asks for no run that could not have a verdict."""

import pytest

from outcome_bench.runner.power import ASSUMED, MOST_TASKS, power
from outcome_bench.store.run_dir import RunDir
from tests.analysis.test_spending import LIFE


def advice(repeats, wanted, steps=50, label="experience", tasks=14):
    run = RunDir(LIFE)
    design = run.manifest().design
    design = design.replace(
        task_set=design.task_set.replace(repeats=repeats),
        life=design.life.replace(steps=steps),
        arms=tuple(arm.replace(label=arm.label and label) for arm in design.arms),
    )
    unrelated = [task.replace(cluster=task.id) for task in run.tasks()[:tasks]]
    return power(design, unrelated, ASSUMED, wanted)[0]


@pytest.mark.parametrize(
    ("repeats", "needed", "has_verdict"),
    [(1, MOST_TASKS, False), (2, 151, False), (3, 51, False), (5, 5, True)],
)
def test_few_lives_need_more_stretches_however_large_the_effect(repeats, needed, has_verdict):
    found = advice(repeats, wanted=10)
    assert (found.tasks_needed, found.has_verdict) == (needed, has_verdict)


def test_four_tasks_find_nothing():
    assert not advice(3, wanted=10, label="replayed", tasks=4).has_verdict


def test_lives_need_more_tasks_and_fewer_if_they_are_short():
    long, short = (advice(5, 0.1, steps).tasks_needed for steps in (50, 10))
    assert long > short > advice(5, 0.1, label="replayed").tasks_needed
