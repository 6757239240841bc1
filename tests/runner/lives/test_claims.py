"""A life finds the effects that are there, and no others."""

from itertools import accumulate

import pytest

from outcome_bench import api
from outcome_bench.models.scripted import ScriptedModel
from tests.support.command import bench, flags, lines, run, write_lines
from tests.support.hosted import Hosted
from tests.support.lives import LIFE, memory, trials_of
from tests.support.programs import against


def by_encounter(report, arm, metric):
    wanted = ("encounter", arm, metric)
    return {s.label: s.delta for s in report.slices if (s.dimension, s.arm, s.metric) == wanted}


def test_recall_saves_turns_on_what_is_settled_and_is_misled_by_what_changed(tools):
    given = {"families": "introduced,constant", "limit": 20, "revisit": 0.5, "jobs": 2}
    arms = f"recall,placebo,{memory('mute')},none"
    done = bench(*flags(tools, **LIFE | given, arms=arms))
    report, tasks = api.report("run"), lines("run/tasks.jsonl")
    encounters = [task["encounter"] for task in tasks]
    again, changed = encounters.count("again"), encounters.count("changed")
    assert (len(tasks), again + changed) == (20, 10)
    assert min(again, changed) >= 3
    assert len({task["cluster"] for task in tasks}) <= 10
    assert "50% of tasks were revisits" in done.stdout
    assert "recall has no verdict" in done.stdout

    arms = {arm.arm: arm for arm in report.life.arms}
    assert (arms["recall"].settled, arms["recall"].settled_turns) == (again, 1)
    assert by_encounter(report, "recall", "turns")["again"] <= -1
    assert dict(arms["recall"].misled) == {"hits": changed, "cases": changed}
    for useless in ("placebo", "mute", "none"):
        assert arms[useless].misled.hits == 0
        assert arms[useless].settled_turns >= 2
    for useless in ("placebo", "mute"):
        assert report.comparison(useless, "correct").delta == 0
        assert by_encounter(report, useless, "turns")["again"] >= 0
    assert (arms["mute"].offered, arms["mute"].dropped) == (20, 0)

    for trial, decoy in zip(trials_of("recall"), trials_of("placebo"), strict=True):
        if (earlier := trial["life"]["earlier"]) is not None:
            assert earlier in trial["life"]["drew_on"]
            assert earlier not in decoy["life"]["drew_on"]
            assert 0.3 < decoy["memory"]["characters"] / trial["memory"]["characters"] <= 1.1
    curve = report.life.curves[0]
    assert [ours for ours, _ in curve.tokens] == [
        *accumulate(t["tokens"] for t in trials_of("recall"))
    ]
    assert curve.store_bytes[-1] == arms["recall"].store_bytes > 0
    assert not api.verify("run").problems
    assert not api.verify(api.publish("run", "ledger"), api.Options(repo=tools.path)).problems


def stubborn(conversation):
    """Gives one wrong answer, unless it is shown that this was wrong."""
    yield from ()
    return {"commit": "bbbbbbb" if "was wrong" in conversation.opening else "aaaaaaa"}


@pytest.mark.parametrize(("feedback", "repeats"), [("outcome", 0), ("none", 3)])
def test_a_failure_is_repeated_unless_the_memory_was_told(tools, monkeypatch, feedback, repeats):
    given = {"families": "introduced", "limit": 6, "revisit": 0.5, "feedback": feedback}
    with Hosted(ScriptedModel("stubborn", stubborn)) as hosted:
        report = run(tools, **LIFE | given | against(hosted, monkeypatch)).report
    counts = {arm.arm: (arm.repeated.hits, arm.repeated.cases) for arm in report.life.arms}
    assert counts == {"recall": (repeats, 3), "none": (3, 3)}


def test_a_memory_pays_back_from_the_step_after_which_it_stays_ahead(tools):
    given = {"families": "constant", "limit": 12, "revisit": 0.5, "repeats": 3, "jobs": 2}
    report = run(tools, **LIFE | given, arms="recall,placebo,none").report
    recall, placebo = report.life.curves
    ahead = [ours < theirs for ours, theirs in recall.tokens]
    assert not ahead[recall.pays_back - 1]
    assert all(ahead[recall.pays_back :])
    assert placebo.pays_back is None
    assert "Tokens so far" in api.page("run").read_text()

    trials = lines("run/trials.jsonl")
    for trial in (trial for trial in trials if trial["arm"] == "recall"):
        trial["life"]["intake"]["tokens"] = 10_000
    write_lines("run/trials.jsonl", trials)
    dearer = api.report("run").life.curves[0]
    assert dearer.tokens[-1][0] == pytest.approx(recall.tokens[-1][0] + 120_000)
    assert dearer.pays_back is None
