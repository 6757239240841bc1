"""Which verdict a report gives, and which comparisons share an error rate."""

import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from tests.support.command import bench, options, run, write_lines


def table(tasks, **turns):
    """Each arm's turns by task number. Accuracy varies by task and arm."""
    rows = [
        {"task": n, "arm": arm, "correct": (n + len(arm)) % 3 > 0, "turns": of(n)}
        for n in range(tasks)
        for arm, of in turns.items()
    ]
    return write_lines("trials.jsonl", rows)


@pytest.mark.parametrize(
    ("tasks", "change", "verdict", "p"),
    [
        (30, -1, "helps", 4 * 2.0**-30),
        (30, 1, "hurts", 4 * 2.0**-30),
        (7, -1, "helps", 0.03125),
        (6, -1, "inconclusive", 0.0625),
        (30, 0, "inconclusive", None),
    ],
)
def test_a_cost_that_changes_alike_everywhere_is_judged_by_the_sign_test(tasks, change, verdict, p):
    path = table(tasks, mine=lambda n: 3 + n / 10 + change, none=lambda n: 3 + n / 10)
    found = api.report(path).comparison("mine", "turns")
    assert (found.verdict, found.p, found.interval) == (verdict, p, None)
    assert ("The exact test gives p = " in bench("report", path).stdout) == (p is not None)


def test_adding_checks_widens_no_interval_of_a_memory(sample):
    def of_recall(arms):
        given = {"arms": arms, "model": "script/guess", "repeats": 1, "out": arms}
        report = run(sample, **given).report
        found = [report.comparison("recall", metric) for metric in ("correct", "turns", "tokens")]
        return found, api.preflight(options(sample, **given)).projection.detectable

    assert of_recall("recall,none") == of_recall("recall,placebo,oracle,git-log,none")
    report = api.report("recall,placebo,oracle,git-log,none")
    assert report.comparison("oracle", "correct").level == pytest.approx(1 - 0.05 / 3)
    assert report.comparison("recall", "correct", "placebo").level == 0.95
    said = Path("recall,placebo,oracle,git-log,none/report.md").read_text()
    assert "accuracy 95%, turns 97.5%, tokens 97.5% for recall; accuracy 98.33%" in said


def test_a_second_memory_still_widens_it_in_a_table_too():
    arms = dict.fromkeys(("mine", "Placebo", "None"), float)
    assert api.report(table(20, **arms)).comparison("mine", "correct").level == 0.95
    assert api.report(table(20, other=float, **arms)).comparison("mine", "correct").level == 0.975


def test_a_stored_run_keeps_the_error_rates_that_it_was_registered_with():
    entry = Path(__file__).parents[2] / "analysis/results/20261225-124603-89f75efe955b"
    report = api.report(shutil.copytree(entry, "copy"))
    assert report.comparison("cortex", "correct").level == 0.975
