"""Preflight's advice asks for no run that could not have a verdict."""

import pytest

from outcome_bench.experiment.living import lacking_for_a_verdict
from outcome_bench.preflight.power import ASSUMED, OUT_OF_REACH, Sensitivity, power
from outcome_bench.records.ablation import Ablation, SectionSpec
from outcome_bench.records.design import Rule
from outcome_bench.store.run_dir import RunDir
from tests.support.release import STORED_LIFE


def planned(repeats, steps=50, label="experience", tasks=14, apart=0):
    run = RunDir(STORED_LIFE)
    design = run.manifest().design
    design = design.replace(
        task_set=design.task_set.replace(repeats=repeats),
        life=design.life.replace(steps=steps),
        arms=tuple(arm.replace(label=arm.label and label) for arm in design.arms),
    )
    chosen = enumerate(run.tasks()[:tasks])
    return design, [task.replace(cluster=task.id, apart=n < apart) for n, task in chosen]


def advice(repeats, wanted, *given, **more):
    return power(Sensitivity(*planned(repeats, *given, **more), ASSUMED), wanted)[0]


@pytest.mark.parametrize(
    ("repeats", "needed", "has_verdict"),
    [(1, OUT_OF_REACH, False), (2, 151, False), (3, 51, False), (5, 5, True)],
)
def test_few_lives_need_more_stretches_however_large_the_effect(repeats, needed, has_verdict):
    found = advice(repeats, wanted=10)
    assert (found.tasks_needed, found.has_verdict) == (needed, has_verdict)


def test_four_tasks_find_nothing():
    assert not advice(3, wanted=10, label="replayed", tasks=4).has_verdict


def test_lives_need_more_tasks_and_fewer_if_they_are_short():
    long, short = (advice(5, 0.1, steps).tasks_needed for steps in (50, 10))
    assert long > short > advice(5, 0.1, label="replayed").tasks_needed


def test_tasks_that_are_set_apart_find_nothing_and_must_be_made_up_for():
    half, alone = (advice(3, 0.1, label="replayed", **n) for n in ({"apart": 7}, {"tasks": 7}))
    assert (half.detectable, half.tasks_needed) == (alone.detectable, 2 * alone.tasks_needed)


@pytest.mark.parametrize(("apart", "has_verdict"), [(9, True), (10, False), (14, False)])
def test_only_clusters_that_count_give_a_verdict(apart, has_verdict):
    assert advice(5, 0.1, apart=apart).has_verdict == has_verdict
    assert any(lacking_for_a_verdict(*planned(5, apart=apart))) != has_verdict


def test_lives_on_a_stretch_that_is_set_apart_show_nothing():
    design, tasks = planned(3)
    for apart in (False, True):
        both = [*tasks, *(task.replace(corpus="other", apart=apart) for task in tasks)]
        assert power(Sensitivity(design, both, ASSUMED), 0.1)[0].has_verdict != apart
        assert any(lacking_for_a_verdict(design, both)) == apart


def paid(**changes):
    design, tasks = planned(1, label="replayed")
    model = design.model.replace(name="anthropic/claude-sonnet-5-5")
    return design.replace(life=None, model=model, **changes), tasks


def allows_for_looks(design, tasks, count, **more):
    """Looks make the detectable change larger than that of the same run with a free model."""
    free = design.replace(model=planned(1)[0].model)
    ours, theirs = Sensitivity(design, tasks, ASSUMED, **more), Sensitivity(free, tasks, ASSUMED)
    return ours.detectable("correct", count, 1) > theirs.detectable("correct", count, 1)


def test_a_larger_run_is_taken_to_have_looks_only_if_it_would_take_them():
    design, tasks = paid()
    assert [allows_for_looks(design, tasks, count) for count in (24, 25)] == [False, True]
    sections = [SectionSpec(name="", tokens=0)] * 2
    assert not allows_for_looks(
        *paid(ablation=Ablation(subject="", noun="", sections=sections)), 99
    )
    graded = design.task_set.replace(rule=Rule(cost="tokens", fail_if_any=(), pass_if_all=()))
    assert not allows_for_looks(*paid(task_set=graded), 99)


@pytest.mark.parametrize("size", [10, 30])
def test_a_run_that_declined_its_looks_would_do_so_at_any_size(size):
    design, tasks = paid()
    own = [tasks[0].replace(id=str(n), cluster=str(n)) for n in range(size)]
    assert not allows_for_looks(design, own, 99, has_open_looks=False)
