"""Every scored trial counts, however many repeats each arm has."""

import pytest

from outcome_bench import api
from outcome_bench.report.headlines import headlines
from outcome_bench.report.markdown import as_summary
from tests.support.command import write_lines


def report(**arms):
    """Each arm's trials, task by task: 1 is right, 0 is wrong, and ? is lost."""
    rows = [
        {"task": task, "arm": arm, "repeat": f"{arm} {repeat}", "family": "ab"[task % 2]}
        | {"correct": {"1": True, "0": False}.get(mark), "tokens": 100 * (repeat + 1)}
        | {"cost": task + 1}
        for arm, tasks in arms.items()
        for task, marks in enumerate(tasks.split())
        for repeat, mark in enumerate(marks.strip("-"))
    ]
    return api.report(write_lines("trials.jsonl", rows))


def test_arms_are_paired_by_task_and_every_figure_is_of_all_their_trials():
    found = report(mine="011 0111 01 0 011111 011", none="1 1 0 10 1 0")
    mine, none = (2 / 3 + 3 / 4 + 1 / 2 + 0 + 5 / 6 + 2 / 3) / 6, 3.5 / 6
    accuracy, tokens, _ = found.comparisons
    assert (accuracy.arm_mean, accuracy.control_mean) == pytest.approx((mine, none))
    assert [arm.accuracy for arm in found.arms] == pytest.approx([mine, none])
    assert tokens.arm_mean == pytest.approx(found.arm("mine").tokens) == pytest.approx(1250 / 6)
    by_family = [s.arm_mean for s in found.slices if s.metric == "correct"]
    assert by_family == pytest.approx([2 / 3, 17 / 36])
    assert found.losses == ()
    widest = found.flips[0].examples[0]
    assert (widest.task, widest.arm_right, widest.repeats, widest.control_repeats) == ("3", 0, 1, 2)
    assert "| 3 | 0/1 | 1/2 |" in as_summary(found)


def test_a_task_that_one_arm_never_scored_is_left_out_and_counted():
    found = report(mine="1 1 1 1 1? ?? 1", none="0 0 0 0 0 0 - 1")
    (losses,) = found.losses
    assert (found.comparisons[0].tasks, losses.dropped_pairs, losses.lost_trials) == (5, 3, 3)
    assert losses.bounds == (3.5 / 8, 7 / 8)
    assert "leaves out 3 tasks that one of them never scored" in as_summary(found)
    assert "A task cost $3.00, against $3.00 (1.00 times" in headlines(found)[0].cost


def test_the_noise_of_each_arm_is_its_own():
    (noise,) = report(mine="1100 1111 0000 1111", none="10 00 11 00").noise
    mine, none, between_means = (1 / 3) / 4, (1 / 2) / 4, 11 / 12
    assert noise.between_repeats == pytest.approx(mine + none)
    assert noise.between_tasks == pytest.approx(between_means - mine / 4 - none / 2)


@pytest.mark.parametrize("tasks", [2, 4, 5, 7])
def test_no_verdict_rests_on_fewer_than_five_clusters_nor_a_saving_on_five(tasks):
    rows = [
        {"task": f"{n} {twin}", "cluster": n, "arm": arm, "correct": True, "tokens": tokens}
        for n in range(tasks)
        for twin in range(3)
        for arm, tokens in (("mine", 100 + n), ("none", 900))
    ]
    found = api.report(write_lines("trials.jsonl", rows))
    tokens, (said,) = found.comparisons[1], headlines(found)
    assert (tokens.interval[1] < 0) == (tasks != 5)
    assert tokens.verdict == {5: "inconclusive", 7: "helps"}.get(tasks)
    assert {5: "too few tasks to be sure", 7: "clearly fewer"}.get(tasks, "no verdict") in said.cost
    assert (f"and there are {tasks}." in said.sureness) == (tasks < 5)


@pytest.mark.parametrize(("apart", "tasks", "verdict"), [(2, 10, "helps"), (12, 12, None)])
def test_tasks_that_are_set_apart_are_counted_and_in_no_verdict(apart, tasks, verdict):
    rows = [
        {"task": n, "arm": arm, "correct": arm == "mine", "apart": n < apart and arm == "mine"}
        for n in range(12)
        for arm in ("mine", "none")
    ]
    found = api.report(write_lines("trials.jsonl", rows))
    assert (found.comparisons[0].tasks, found.comparisons[0].verdict) == (tasks, verdict)
    assert [arm.trials for arm in found.arms] == [tasks] * 2
    assert sum(each.tasks for each in found.flips) == 12 - apart
    assert "set apart" in as_summary(found).lower()


@pytest.mark.parametrize("family", ["a", "its own"])
def test_a_task_that_is_set_apart_is_in_no_group(family):
    rows = [
        {"task": n, "arm": arm, "correct": arm == "mine" and n < 10, "apart": n < 10}
        | {"family": family if n < 10 else "a"}
        for n in range(20)
        for arm in ("mine", "none")
    ]
    found = api.report(write_lines("trials.jsonl", rows))
    assert [(s.label, s.tasks, s.delta) for s in found.slices] == [("a", 10, 0)]


def test_trials_without_a_count_of_tokens_are_not_left_out_in_silence():
    rows = [
        {"task": n, "arm": arm, "correct": True, "tokens": None if n < 2 and arm == "mine" else 9}
        for n in range(8)
        for arm in ("mine", "none")
    ]
    found = api.report(write_lines("trials.jsonl", rows))
    assert "The tokens of mine leave out 2 trials for which none were reported." in found.notes


def test_a_task_is_in_its_group_once_although_its_trials_describe_it_differently():
    rows = [
        {"task": n, "arm": arm, "correct": True, "family": "a", "corpus": corpus}
        for n in range(8)
        for arm, corpus in (("mine", "shop"), ("none", None))
    ]
    found = api.report(write_lines("trials.jsonl", rows))
    assert [(s.label, s.tasks) for s in found.slices] == [("shop", 8), ("a", 8)]
