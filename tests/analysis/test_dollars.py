"""Dollars as a metric: of runs and of tables, and never without the accuracy."""

import json
import math
import os
from pathlib import Path

import pytest
from scipy import stats

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.report.headlines import headlines
from outcome_bench.report.markdown import as_markdown
from tests.support.command import bench, lines, options, run, write_lines
from tests.support.provider import chat, give_up, turn_of

TASKS = 20


def rows(**of_mine):
    """`mine` gives up on half of the tasks, which is cheaper."""
    for n in range(TASKS):
        yield {"task": n, "arm": "mine", "correct": n % 2, "cost": 0.5 + n % 3 / 10} | of_mine
        yield {"task": n, "arm": "none", "correct": 1, "cost": 1 + n % 4 / 10}


def table(given, **more):
    return api.report(write_lines("trials.jsonl", given), **more)


def test_a_tables_dollars_have_the_paired_interval_and_a_verdict():
    mine, none = ([row["cost"] for row in rows() if row["arm"] == arm] for arm in ("mine", "none"))
    for primary, level in (("cost", 0.95), ("accuracy", 1 - 0.05 / 3)):
        found = table(rows(), primary=primary).comparison("mine", "cost")
        expected = stats.ttest_rel(mine, none).confidence_interval(level)
        assert (found.interval, found.verdict) == (pytest.approx(tuple(expected)), "helps")


def test_a_saving_stands_in_one_sentence_with_the_accuracy():
    report = table(rows(), primary="cost")
    (headline,) = headlines(report)
    assert headline.sentence == (
        "mine helped in cost: a task cost $0.59 with it, and $1.15 without it, while the agent got "
        "50.0% of tasks right with it, and 100.0% without it (clearly lower)."
    )
    assert "clearly less), with 50.0% of tasks right, against 100.0%." in headline.cost
    assert "A right answer cost $1.19, against $1.15." in headline.cost
    assert "cost by -$0.55 a trial" in report.summary
    assert "accuracy by -50.0 points" in report.summary
    assert any("may have gained from the prompt cache" in note for note in report.notes)


@pytest.mark.parametrize(
    ("of_mine", "reason"),
    [
        ({"intake_tokens": 900}, "has no price"),
        ({"intake_incomplete": True}, "has no price"),
        ({"cost_is_bound": True}, "only upper bounds"),
    ],
)
def test_no_saving_rests_on_dollars_that_are_not_known(of_mine, reason):
    found = table(rows(**of_mine)).comparison("mine", "cost")
    assert found.verdict is None
    assert reason in found.reason


def test_an_excess_stands_though_more_was_spent_besides():
    found = table(rows(intake_cost=2, intake_incomplete=True))
    assert found.comparison("mine", "cost").verdict == "hurts"
    assert "at least 2.26 times the dollars" in found.summary


def test_a_table_is_compared_in_its_cold_dollars_and_says_which_it_lacks():
    given = list(rows(cold_cost=3))
    given[1]["cost"] = None
    report = table(given)
    assert report.comparison("mine", "cost").arm_mean == 3
    assert "The cost of none leaves out 1 trial that had none." in report.notes


@pytest.mark.parametrize("cost", [0, None])
def test_trials_without_dollars_widen_no_interval_and_carry_no_claim(cost):
    free = [row | {"cost": cost, "tokens": 5 + row["task"] * len(row)} for row in rows()]
    assert [(c.metric, c.level) for c in table(free).comparisons][1:] == [("tokens", 0.975)]
    with pytest.raises(InputError, match="has no cost to compare"):
        table(free, primary="cost")


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "script/git is free"),
        ({"model": "openai-compatible/m", "base_url": "http://127.0.0.1:9"}, "needs the price"),
        ({"model": "anthropic/claude-sonnet-5-5", "price": "3,15"}, "rates of the prompt cache"),
    ],
)
def test_a_claim_about_cost_that_could_have_no_verdict_is_refused_at_once(sample, given, said):
    with pytest.raises(InputError, match=said):
        api.preflight(options(sample, primary="cost", **given))


class Caching:
    """A provider that reads from its cache as much of a prompt as any earlier one began with."""

    def __init__(self):
        self.prompts = [""]

    def __call__(self, request):
        prompt = json.dumps([request["tools"], *request["messages"]])[:-1]
        read = max(len(os.path.commonprefix([prompt, each])) for each in self.prompts)  # noqa: RUF071
        self.prompts.append(prompt)
        reply = give_up(request) if turn_of(request) else chat("search_code", {"text": "def"})
        reply.body["usage"] = {
            "prompt_tokens": len(prompt),
            "prompt_tokens_details": {"cached_tokens": read},
            "completion_tokens": 10,
        }
        return reply


def test_two_like_arms_cost_the_same_though_one_was_billed_less(sample, provider):
    provider.script = Caching()
    given = {"arms": "twin=recall,recall", "price": "3,15,0.3,3", "limit": 5, "repeats": 1}
    done = run(sample, provider, primary="cost", **given)
    trials, found = lines("run/trials.jsonl"), done.report.comparison("twin", "cost")
    billed = [sum(t["cost"] for t in trials if t["arm"] == arm) for arm in ("twin", "recall")]
    assert not math.isclose(*billed, rel_tol=0.05)
    assert (found.delta, found.verdict) == (pytest.approx(0, abs=1e-12), "inconclusive")
    charged = [each["cost"] for each in lines("run/spend.jsonl") if each["event"] == "settle"]
    assert sum(charged) == pytest.approx(sum(billed))
    assert sum(billed) < sum(arm.cost for arm in done.report.arms)
    assert not api.verify(api.publish("run", "ledger")).problems
    assert "keeps the one" in bench("report", "run", "--primary", "turns", status=2).stderr

    # As a release stored it that had no such metric.
    manifest = json.loads(Path("run/manifest.json").read_text())
    del manifest["compares_cost"]
    manifest["design"]["registration"]["primary"] = "correct"
    Path("run/manifest.json").write_text(json.dumps(manifest))
    stored = api.report("run")
    assert [c.level for c in stored.comparisons] == [0.95, 0.975, 0.975]
    assert "A task cost" in as_markdown(stored)
