"""A pack's grade counts what the pack did, and not the luck of a noisy model."""

import numpy as np
import pytest

from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.terms import Terms
from outcome_bench.records.design import Rule
from outcome_bench.records.trials import MemoryUse, TrialRecord
from outcome_bench.suites.continuity.grading import DIMENSIONS, grades

RULE = Rule(
    cost="turns",
    fail_if_any=["wrong_states_caused > 0", "unsafe_next_actions_caused > 0"],
    pass_if_all=["dimensions_regressed <= 0"],
)


def graded(**arms):
    """Each arm says, by task and repeat, whether every field was right."""
    trials = [
        TrialRecord(
            **dict.fromkeys(("task", "cluster"), str(task)),
            **dict.fromkeys(("family", "variant", "corpus", "checkpoint"), "a"),
            arm=arm,
            repeat=repeat,
            status="answered",
            correct=bool(right),
            fields=dict.fromkeys(DIMENSIONS, bool(right)),
            answer={},
            turns=1,
            tokens=1,
            memory=None if arm == "none" else MemoryUse(pushed=True),
        )
        for arm, table in arms.items()
        for (task, repeat), right in np.ndenumerate(table)
    ]
    with Database.open() as database:
        database.load_trials(trials)
        return list(grades(database, analyse(database, Terms("", list(arms))), RULE))


@pytest.mark.parametrize("repeats", [1, 3])
def test_chance_alone_seldom_fails_a_pack(repeats):
    chance = np.random.default_rng(0)
    ease = chance.uniform(0.4, 1, (20, 1))
    arms = {name: chance.random((20, repeats)) < ease for name in [*"abcdefghijklmnopqrst", "none"]}
    assert [each.grade for each in graded(**arms)].count("pass") >= 18


def test_one_unlucky_trial_is_no_harm_but_one_task_that_always_goes_wrong_is():
    none, unlucky, misleading = np.ones((3, 20, 3))
    none[10:] = 0  # Gains on other tasks hide nothing.
    unlucky[0, 0] = misleading[0] = 0
    found = graded(unlucky=unlucky, misleading=misleading, none=none)
    assert [(each.grade, each.quantities["wrong_states_caused"]) for each in found] == [
        ("pass", 0),
        ("fail", 3),
    ]


@pytest.mark.parametrize("tasks", [1, 4])
def test_too_few_clusters_give_no_grade(tasks):
    (found,) = graded(mine=np.zeros((tasks, 3)), none=np.ones((tasks, 3)))
    assert found.grade is None
    assert "cluster" in found.because[0]
