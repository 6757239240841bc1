"""Each result's figure, as a file of its own, and a ratio beside its difference."""

from pathlib import Path

import pytest
from matplotlib.figure import Figure

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.report import html, wording
from outcome_bench.report.figures import FIGURES
from outcome_bench.report.headlines import headlines
from outcome_bench.report.picture import as_picture
from outcome_bench.report.task_list import TaskList
from tests.analysis.test_remembering import decisions
from tests.support.attempts import made_up
from tests.support.command import bench, lines
from tests.support.needs import stored, trial


def drawn(report, figure):
    """The axes of its first chart."""
    next(FIGURES[figure].charts(report)).draw(axes := Figure().subplots())
    return axes


def test_a_lifes_figures_have_the_stored_trials_and_export_by_name():
    report = api.report(run := made_up(Path("run")))
    trials = [each for each in lines(run / "trials.jsonl") if not each["apart"]]

    def mean(values):
        return sum(values := list(values)) / len(values)

    last = [t["conventions"] for t in trials if (t["arm"], t["step"]) == ("mine", 11)]
    kept = drawn(report, "conventions").lines[0].get_ydata()
    assert kept[11] == pytest.approx(100 * mean(x for each in last for x in each.values()))
    control = mean(t["correct"] for t in trials if t["arm"] == "none")
    lives = [
        mean(t["correct"] for t in trials if (t["arm"], t["repeat"]) == ("mine", n))
        for n in range(2)
    ]
    ends = [line.get_ydata()[-1] for line in drawn(report, "lives").lines[:2]]
    assert ends == pytest.approx([100 * (each - control) for each in lives])
    assert drawn(report, "share").lines[0].get_xdata() == [
        report.oracle_share("mine", "team").share
    ]

    assert "Wrote 1 figure" in bench("export", run, "--out", "a.svg", "--figure", "lives").stdout
    assert "Each life of theirs" in Path("a.svg").read_text()
    assert as_picture(report, [], "pdf", "share") == as_picture(report, [], "pdf", "share")
    with pytest.raises(InputError, match=r"no figure looks.* headline, deltas, share, conventions"):
        api.export(run, "b.png", figure="looks")
    with pytest.raises(InputError, match="--figure is for svg, png and pdf"):
        api.export(run, "b.csv", figure="share")
    assert not list(Path().glob("b.*"))


def test_the_figure_of_looks_has_each_interval_and_those_that_were_not_taken():
    trials = [
        trial(n, arm, n % 2 > 0 and arm == "mine") for n in range(60) for arm in ("mine", "none")
    ]
    report = api.report(stored(trials), looks=5)
    axes = drawn(report, "looks")
    intervals = [look.comparisons[0].interval for look in report.looks.history]
    assert 1 < len(intervals) < 5
    ends = [y / 100 for each in axes.collections for _, y in each.get_segments()[0]]
    assert ends == pytest.approx([end for each in intervals for end in each])
    assert [each.get_text() for each in axes.texts] == ["not\ntaken"]
    assert 'data-figure="looks"' in html.page(report, [], TaskList([], "", []))


def test_a_clear_change_never_has_a_ratio_of_one():
    trials = [
        trial(n, arm, tokens=10_000 + (arm == "mine") * (10 + n % 3))
        for n in range(12)
        for arm in ("mine", "none")
    ]
    report = api.report(stored(trials))
    assert wording.times(report, report.comparison("mine", "tokens")) == "1.001 times the tokens"
    assert wording.times(report, report.comparison("mine", "turns")) == "1.00 times the turns"


@pytest.mark.parametrize(("right", "seems_to_disagree"), [(5, True), (18, False)])
def test_a_share_says_why_where_its_interval_and_the_changes_seem_to_disagree(
    right, seems_to_disagree
):
    said = headlines(api.report(stored(decisions(right))))[0].paragraph
    assert ("seems to say otherwise, because" in said) == seems_to_disagree
