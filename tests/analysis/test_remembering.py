"""Conventions and settled decisions, from made-up journals whose figures are known."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from outcome_bench import api
from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.estimators import Clusters, accuracy
from outcome_bench.analysis.remembering import Met, share_of
from outcome_bench.analysis.terms import Terms
from outcome_bench.errors import InputError
from outcome_bench.report.headlines import headlines
from outcome_bench.report.markdown import as_markdown
from tests.support.needs import SHOWN, decided, reviewed, stored, trial

TEAM = [f"team-{n}" for n in range(8)]


def counts(rate):
    return rate.hits, rate.cases


def decisions(mine, oracle=20, tasks=20):
    """The control guesses five right. An arm is right in so many of the first tasks."""
    right = {"mine": mine, "oracle": oracle, "none": 5}
    return [
        decided(task, arm, "settled" if task < right[arm] else "rejected")
        for task in range(tasks)
        for arm in right
    ]


def conventions(mine, arms=("mine", "oracle", "none"), tasks=12):
    """The control keeps two of eight choices, and every arm a habit."""
    keeps = {"mine": mine, "oracle": 8, "none": 2}
    return [
        reviewed(
            task,
            arm,
            {name: n < keeps[arm] for n, name in enumerate(TEAM)} | {"observed-tests": True},
            correct=task > 0,
        )
        for task in range(tasks)
        for arm in arms
    ]


def test_conventions_are_a_metric_and_a_share_pools_no_two_kinds():
    found = api.report(stored(conventions(5), primary="conventions", predict=(0.3, 0.4)))
    kept = found.comparison("mine", "conventions")
    expected = accuracy(Clusters(np.ones(12), np.full(12, 6 / 9), np.full(12, 3 / 9)))
    assert (kept.delta, *kept.interval) == pytest.approx((1 / 3, *expected.interval))
    assert (kept.verdict, kept.level, found.predictions[0].hit) == ("helps", 0.95, True)
    assert found.comparison("mine", "correct").level == pytest.approx(1 - 0.05 / 3)
    assert [arm.mergeable for arm in found.arms] == [0, 11, 0]
    by_name = {c.name: counts(c.kept) for c in found.conventions if c.arm == "mine"}
    assert (by_name["team-4"], by_name["team-5"]) == ((12, 12), (0, 12))
    assert found.oracle_share("mine", "team").share == pytest.approx(0.5)
    assert found.oracle_share("mine", "observed").share is None
    assert api.sql("run", "SELECT count(*) FROM needs WHERE NOT kept").rows == [(12 * 9,)]
    api.export("run", "trials.csv")
    table = api.report("trials.csv").comparison("mine", "conventions")
    assert (table.delta, table.se) == pytest.approx((kept.delta, kept.se))
    Path("bad.csv").write_text("task,arm,correct,conventions_kept\n1,a,1,75\n1,none,1,0\n")
    with pytest.raises(InputError, match="row 1: conventions_kept is '75', but must be a share"):
        api.report("bad.csv")


@pytest.mark.parametrize(("right", "words"), [(20, "100%"), (11, "40%"), (5, "0%"), (2, "-20%")])
def test_a_report_leads_with_the_share_in_the_same_words_whatever_it_is(right, words):
    found = api.report(stored(decisions(right)))
    share = found.oracle_share("mine", "decision")
    low, high = share.interval
    assert share.share == pytest.approx((right - 5) / 15)
    assert low <= share.share <= high > low + 0.1
    sure = f"95% interval {low:z.0%} to {high:.0%}"
    lead = f"delivered {words} of the oracle's gain on settled decisions ({sure})"
    assert headlines(found)[0].sentence == f"mine {lead}, and used 1.20 times the tokens."
    assert f"made to need a memory, mine (replayed) {lead}" in found.summary
    text = as_markdown(found)
    assert text.index("our choice") < text.index(lead) < text.index("## Arms")


def test_the_page_and_the_picture_have_the_share_and_its_scope():
    stored(conventions(5))
    for name in ("page.html", "effect.svg"):
        api.export("run", name)
        text = Path(name).read_text()
        assert "delivered 50% of the oracle" in text
        assert "made to need a memory" in text


@pytest.mark.parametrize("oracle", [0, 5, 7])
def test_there_is_no_share_of_a_gain_that_could_be_chance(oracle):
    found = api.report(stored(decisions(9, oracle)))
    share = found.oracle_share("mine", "decision")
    assert (share.share, share.interval) == (None, None)
    assert "The oracle itself made no clear gain" in headlines(found)[0].paragraph


def test_decisions_are_not_pooled_with_ordinary_tasks():
    ordinary = [
        trial(n, arm, n % 2 == 0) for n in range(20, 30) for arm in ("mine", "oracle", "none")
    ]
    found = api.report(stored(decisions(20) + ordinary))
    right, share = found.comparison("mine", "correct"), found.oracle_share("mine", "decision")
    assert (right.tasks, right.delta, found.apart, share.tasks, share.share) == (10, 0, 20, 20, 1)
    api.export("run", "trials.csv")
    assert api.report("trials.csv").comparison("mine", "correct").tasks == 10


def test_each_miss_gets_the_place_where_it_was_lost():
    planted = {
        "not stored": ("other", {"stored": False}),
        "not retrieved": ("rejected", {"stored": True}),
        "not shown": ("rejected", {}),
        "cut off": ("outdated", {"stored": True, "retrieved": True, "revised": True}),
        "shown and not followed": ("original", SHOWN | {"revised": True}),
        "followed, but failed": ("settled", SHOWN | {"correct": False}),
    }
    trials = [decided(n, "mine", choice, **how) for n, (choice, how) in enumerate(planted.values())]
    found = api.report(stored(trials + [decided(n, "none", "other") for n in range(6)]))
    mine = found.remembering("mine", "decision")
    assert mine.misses == dict.fromkeys(planted, 1)
    assert (counts(mine.rejected), counts(mine.misled)) == ((2, 6), (1, 2))
    assert all(f"| settled decisions | {cause} | 1 |" in as_markdown(found) for cause in planted)
    assert "Why trials with memory went wrong" not in as_markdown(found)


def lives(keeping):
    """All are corrected after step 0. One choice changes after step 5, and `mine` keeps the old."""

    def lived(step, arm, life):
        knows = {"mine": step > 0 and life in keeping, "oracle": True, "none": False}[arm]
        kept, heard = dict.fromkeys(TEAM, knows), {n: {"step": 0} for n in TEAM if step}
        if step <= 5:
            return reviewed(step, arm, kept, heard, repeat=life)
        kept["team-0"], heard["team-0"] = arm == "oracle", {"step": 5}
        return reviewed(step, arm, kept, heard, repeat=life, misled={"team-0": arm == "mine"})

    return list(
        itertools.starmap(lived, itertools.product(range(11), ("mine", "oracle", "none"), range(5)))
    )


def test_a_life_is_asked_for_what_it_was_told_and_its_interval_counts_the_lives():
    steady = api.report(stored(lives(range(5)), life=True))
    mine, control = (steady.remembering(arm, "team") for arm in ("mine", "none"))
    assert (counts(mine.again), counts(control.again)) == ((0, 375), (375, 375))
    assert (counts(mine.misled), mine.misses["not said yet"]) == ((25, 25), 40)
    assert steady.oracle_share("mine", "team").share == pytest.approx(75 / 80)
    said = "again after a correction in 0 of 375 (0%), against 375 of 375 (100%) for none"
    assert said in headlines(steady)[0].paragraph
    assert (
        "Its misses on the team's choices: 40 not said yet, 25 " in headlines(steady)[0].paragraph
    )

    low, high = api.report(stored(lives(range(3)), "apart", life=True)).oracle_shares[0].interval
    assert (low < 0.1, high > 1) == (True, True)
    two = [each for each in lives(range(5)) if each.repeat < 2]
    (share,) = api.report(stored(two, "two", life=True)).oracle_shares
    assert (share.interval, "needs 5 lives" in share.reason) == (None, True)


def test_a_gate_holds_conventions_though_they_are_not_the_primary_metric():
    for name, kept in (("good", 8), ("bad", 3)):
        stored(conventions(kept, ("mine", "none")), name)
    api.export("good", "baseline.json")
    for old in ("good", "baseline.json"):
        found = api.compare(old, "bad")
        assert api.is_worse(found)
        assert counts(found.remembering("old mine", "team").kept) == (96, 96)
    assert not api.is_worse(api.compare("bad", "good"))


def simulated(chance, kind, truth):
    """A memory holds a subject's session or not, and the agent fails a whole task now and then."""
    tasks, needs = 20, 8 if kind == "team" else 1
    clusters = np.repeat(np.arange(tasks), needs)
    subjects = np.tile(np.arange(needs), tasks) if kind == "team" else clusters
    holds = (chance.random(subjects.max() + 1) < truth)[subjects]

    def met(knows):
        works = (chance.random(tasks) < 0.9)[clusters]
        return 1.0 * (works & (knows | (chance.random(len(clusters)) < 1 / 3)))

    weights = np.full(len(clusters), 1 / needs)
    return Met("mine", kind, weights, clusters, subjects, met(holds), met(False), met(True))


@pytest.mark.parametrize("kind", ["decision", "team"])
@pytest.mark.parametrize("truth", [0, 0.4, 0.9, 1])
def test_the_interval_of_a_share_covers_the_truth(kind, truth):
    chance, referee = (
        np.random.default_rng(1),
        Referee(Terms("", ["mine", "oracle", "none"]), {}, {}, None),
    )
    found = [share_of(simulated(chance, kind, truth), referee).interval for _ in range(300)]
    ends = np.array([each for each in found if each])
    assert len(ends) > 270
    assert np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) >= 0.93
    assert np.median(ends[:, 1] - ends[:, 0]) < 1.2
