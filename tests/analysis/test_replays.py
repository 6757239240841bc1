"""`report TABLE --looks N` gives the report that a run with those looks would have given."""

import json
import random

import pytest

from outcome_bench.errors import InputError
from outcome_bench.store.looks import Looks
from tests.support.command import bench
from tests.support.tables import csv, report

HEADER = ["task", "arm", "correct", "turns", "tokens", "cost", "apart"]
TASKS = [f"t{n}" for n in range(50)]
CUT = Looks.cut([(t, f"task {t}") for t in TASKS], {f"task {t}" for t in TASKS}, 5, seed=0)


def rows(gains, tasks=TASKS, apart=0):
    """Each arm gets right every so many tasks. The control gets none."""
    return [
        [
            task,
            arm,
            int(bool(every) and n % every == 0),
            3 + (n * ord(arm[0])) % 4,
            100 + n,
            0.5,
            apart,
        ]
        for n, task in enumerate(tasks)
        for arm, every in (gains | {"none": 0}).items()
    ]


def replay(table, looks=5, header=HEADER):
    return report(csv(table, header), looks=looks)


def test_it_reports_the_tasks_up_to_its_stop_and_what_the_rest_took():
    table = rows({"mine": 1})
    found = replay(table)
    early = CUT.up_to(1)
    later = [row for row in table if row[0] not in early]
    saved = found.looks.saved
    assert (found.looks.reached, found.trials, found.planned) == (1, 20, 100)
    assert (saved.trials, saved.tokens, saved.cost) == (80, sum(row[4] for row in later), 40)
    assert found.looks.with_all == replay(table, None).comparisons[:1]
    assert "would have stopped at look 1 of 5, after 10 of 50 tasks" in found.notes[0]

    alone = replay([row for row in table if row[0] in early], None)
    for ours, plain in zip(found.comparisons, alone.comparisons, strict=True):
        assert ours.delta == plain.delta
        if ours.metric in ("correct", "turns"):
            assert ours.interval[0] < plain.interval[0], "Every metric takes the look's bound."


def test_the_order_of_the_rows_changes_nothing():
    table = rows({"mine": 2})
    assert replay(random.Random(0).sample(table, len(table))).looks == replay(table).looks


def test_every_memory_needs_its_answer_and_no_check_does():
    assert replay(rows({"mine": 1, "placebo": 0})).looks.reached == 1
    assert replay(rows({"mine": 1, "other": 0})).looks.reached == 5
    assert replay(rows({"mine": 0, "oracle": 1})).looks.reached == 5
    assert replay(rows({"oracle": 1})).looks.reached == 1


def test_a_loss_stops_a_run_as_a_gain_does():
    found = report(csv(rows({"mine": 1}), HEADER), looks=5, control="mine")
    assert (found.looks.reached, found.comparisons[0].verdict) == (1, "hurts")


def test_tasks_that_are_set_apart_fill_no_look():
    found = replay(rows({"mine": 0}) + rows({"mine": 1}, [f"a{n}" for n in range(50)], apart=1))
    assert [look.comparisons[0].tasks for look in found.looks.history] == [10, 20, 30, 40, 50]
    assert found.comparisons[0].verdict == "inconclusive"


def test_a_look_with_too_few_clusters_gives_no_verdict():
    found = replay(rows({"mine": 1}, TASKS[:10]))
    assert [look.comparisons[0].verdict for look in found.looks.history[:2]] == [None, None]
    assert (found.looks.reached, found.comparisons[0].verdict) == (3, "helps")


def test_an_arm_that_has_no_task_in_the_first_looks_is_waited_for():
    table = rows({"mine": 1})
    last = CUT.tasks[-1]
    found = replay([row for row in table if row[1] == "none" or row[0] in last])
    assert [len(look.comparisons) for look in found.looks.history] == [0, 0, 0, 0, 1]


def test_a_look_does_not_stop_while_lost_trials_could_overturn_its_verdict():
    table = rows({"mine": 1})
    lost = [[*row[:2], "", *row[3:]] if row[0] in CUT.tasks[0][:1] else row for row in table]
    first, second = replay(lost).looks.history
    assert (first.comparisons[0].verdict, first.is_settled, second.is_settled) == (
        "helps",
        False,
        True,
    )


def test_a_fault_in_a_later_look_is_still_refused():
    table = rows({"mine": 1})
    for row in table[:6:2]:
        with pytest.raises(InputError, match="the same trial"):
            replay([*table, row])


@pytest.mark.parametrize("looks", [0, -1, 21])
def test_a_number_of_looks_that_cannot_be_is_refused(looks):
    with pytest.raises(InputError, match="from 1 to 20"):
        replay(rows({"mine": 1}), looks)


def test_lives_are_refused():
    table = [[*row, int(row[0][1:])] for row in rows({"mine": 1})]
    with pytest.raises(InputError, match="lives, which take no looks"):
        replay(table, header=[*HEADER, "step"])


def test_the_command_takes_the_flag():
    expected = replay(rows({"mine": 2}))
    printed = json.loads(bench("report", "trials.csv", "--looks", 5, "--json").stdout)
    assert printed["looks"] == expected.looks.model_dump(mode="json")
