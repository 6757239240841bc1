"""Each cause of a wrong answer is planted in a real run, and must get its label."""

from collections import Counter

import pytest

from outcome_bench import api
from outcome_bench.agents.recall import shows_any
from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.terms import Terms
from outcome_bench.records.trials import MemoryUse, TrialRecord
from tests.support.arms import bare_arm
from tests.support.command import run
from tests.support.lives import memory, trials_of
from tests.support.provider import chat

WRONG = chat("answer", {"value": "7", "commit": "0000000", "previous": None, "source": "#1"})
OLD = chat("answer", {"value": "20", "commit": "0000000", "previous": None, "source": "#1"})
LOOK = chat("search_code", {"text": "x"})


@pytest.mark.parametrize(
    ("cause", "arm", "reply", "funnel"),
    [
        ("not stored", {"mode": "picky"}, WRONG, (1, 0, 0, 0, 0)),
        ("not asked for", {"settings": 'delivery = "tool"'}, WRONG, (1, 1, 0, 0, 0)),
        ("not retrieved", {"settings": 'episodes = "message"'}, WRONG, (1, 1, 1, 0, 0)),
        ("retrieved but not used", {}, WRONG, (1, 1, 1, 1, 0)),
        ("not retrieved", {"settings": 'episodes = "message"'}, OLD, (1, 1, 1, 0, 0)),
        ("stale", {}, OLD, (1, 1, 1, 1, 0)),
        ("out of limits", {}, LOOK, (1, 1, 1, 1, 0)),
        ("unknown", {"settings": "shows_ids = false"}, WRONG, (1, 1, 1, None, 0)),
    ],
)
def test_a_planted_cause_gets_its_label(sample, provider, cause, arm, reply, funnel):
    provider.replies(reply)
    report = run(
        sample,
        provider,
        arms=bare_arm(**arm),
        families="constant",
        limit=1,
        repeats=1,
        max_turns=2,
        min_survival=0,
    ).report
    (summary,) = report.memories
    assert summary.causes == {cause: 1}
    assert tuple(summary.funnel.model_dump().values()) == funnel
    assert report.arms[0].stale_rate == (reply is OLD)
    assert f"cause: {cause}" in api.show("run", report.unsolved[0]).attempts[0].summary


def test_the_change_that_a_revert_undid_is_not_the_evidence_of_the_revert(history, provider):
    history.commit("Open", {"shop.py": "till = 1\n"})
    tried = history.append("Reorder the queue by size", "shop.py", "queue = reorder(queue)\n")
    history.revert(tried)
    history.commit("Pause")
    provider.replies(chat("answer", {"status": "undone", "commit": tried}))
    arm = memory("partial", recall=f"return [n for n in self.notes if 'commit {tried[:7]} ' in n]")
    given = {"families": "reverted", "limit": 1, "repeats": 1, "checkpoints": 1}
    (summary,) = run(history, provider, arms=f"{arm},none", **given).report.memories
    assert summary.characters
    assert summary.causes == {"not retrieved": 1}


def test_in_a_life_a_wrong_answer_is_no_evidence_and_its_solution_is(sample, provider):
    provider.replies(chat("answer", {"commit": "0000000"}))
    life = {"memory_from": "experience", "families": "introduced", "limit": 2, "revisit": 0.5}
    for feedback, cause in (("outcome", "unknown"), ("solution", "retrieved but not used")):
        run(sample, provider, **life, checkpoints=3, repeats=1, feedback=feedback, out=feedback)
        again = trials_of("recall", feedback)[-1]
        assert (again["encounter"], bool(again["life"]["drew_on"])) == ("again", True)
        assert f"cause: {cause}" in api.show(feedback, again["task"]).attempts[0].summary


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [
        ("On 2020-01-01, change 0ABC123:", True),
        (f'{{"id": "{"0abc123":0<40}"}}', True),
        ("commit 9999999\nThis reverts commit 0abc123.", False),
        ("commit f0abc123", False),
    ],
)
def test_evidence_is_shown_by_its_id_but_not_by_a_mention_in_another_commit(text, is_shown):
    assert shows_any(text, [f"{'0abc123':0<40}"]) == is_shown


def test_a_right_answer_has_no_cause(sample):
    (summary,) = run(sample, families="introduced").report.memories
    assert (summary.causes, summary.funnel.correct) == ({}, 12)


def test_slices_follow_the_timeline(sample):
    report = run(sample, checkpoints=3, limit=12, repeats=1).report
    line = sample.git("log", "--reverse", "--format=shop %h").split("\n")
    assert report.checkpoints == tuple(line[4::5])
    by_dimension = Counter()
    for found in report.slices:
        by_dimension[found.dimension] += found.tasks * (found.metric == "correct")
        assert found.verdict is None
    assert by_dimension["checkpoint"] == by_dimension["family"] == 12 > by_dimension["age"] > 0


@pytest.mark.parametrize(
    "use",
    [
        MemoryUse(calls=1, characters=50, evidence_stored=True),
        MemoryUse(pushed=True, characters=50),
        MemoryUse(pushed=True, seconds=[0.1], evidence_stored=False),
    ],
    ids=["a plugin's server", "a plugin's file", "a memory that denied having stored it"],
)
def test_evidence_that_was_shown_was_stored_asked_for_and_retrieved(use):
    trials = [
        TrialRecord(
            **dict.fromkeys(("task", "cluster", "family", "corpus", "checkpoint"), "a"),
            repeat=0,
            status="answered",
            correct=False,
            turns=1,
            tokens=1,
            arm=arm,
            memory=memory,
        )
        for arm, memory in (("mine", use.replace(evidence_recalled=True)), ("none", None))
    ]
    with Database.open() as database:
        database.load_trials(trials)
        (found,) = analyse(database, Terms("", ["mine", "none"])).memories
    assert found.causes == {"retrieved but not used": 1}
    assert (found.funnel.asked, found.funnel.retrieved) == (1, 1)
