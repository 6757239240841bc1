"""From a budget to a design, and from a run's first trials to a better projection."""

import logging
import re
import shlex

import numpy as np
import pytest

from outcome_bench import api
from outcome_bench.analysis import estimators
from outcome_bench.errors import Stopped
from outcome_bench.preflight.takes import Sample, Session, assumed, measured
from outcome_bench.records import ModelSpec, TrialRecord, Usage
from tests.support.command import bench, flags, lines, options, run
from tests.support.programs import steps
from tests.support.provider import give_up

SUPPLY = 36
PAID = {"price": "3,15,0.3,3.75", "max_tokens": None, "families": "introduced"}


@pytest.fixture(scope="module")
def repo(tmp_path_factory, scrubbed_environment):
    return steps(tmp_path_factory.mktemp("planned") / "repo", SUPPLY)


def ahead(repo, provider, **more):
    return api.preflight(options(repo, provider, **PAID | more))


def follow(command):
    return bench(*shlex.split(command)[1:])


def test_the_proposal_fits_the_budget_is_the_best_that_does_and_runs_as_printed(repo, provider):
    said = bench("preflight", *flags(repo, provider, **PAID, max_cost=1.6)[1:]).stdout
    assert not provider.requests
    tasks = int(re.search(r"(?m)^Plan +(\d+) tasks with 1 repeat,", said)[1])
    assert f"for {2 * tasks} trials" in said
    assert re.search(
        r"(?m)^Cannot .* 10 points in accuracy takes about \d+ tasks.*--max-cost", said
    )

    def sized(limit, repeats):
        found = ahead(repo, provider, limit=limit, repeats=repeats)
        return float(found.cap.split()[1]), found.projection.detectable

    (cap, detectable), (larger, _) = sized(tasks, 1), sized(tasks + 1, 1)
    assert cap <= 1.6 < larger
    assert sized(tasks // 2, 2)[1] > detectable
    assert f"find a change of {100 * detectable:.0f} points in accuracy" in said

    follow(re.search(r"(?m)^Run +(.*)", said)[1])
    assert len(lines("run/trials.jsonl")) == 2 * tasks
    assert api.report("run").comparisons[0].verdict

    random, ones = np.random.default_rng(0), np.ones(tasks)
    either = 0.3 + detectable**2  # The chance of a difference, for the variance that is assumed.
    chances = [(either + detectable) / 2, (either - detectable) / 2, 1 - either]
    runs = (random.choice([1.0, -1.0, 0.0], tasks, p=chances) for _ in range(1000))
    found = [estimators.accuracy(estimators.Clusters(ones, d, 0 * ones)).interval[0] for d in runs]
    assert np.mean(np.array(found) > 0) == pytest.approx(0.8, abs=0.06)


def test_money_that_more_tasks_cannot_use_goes_into_repeats(repo, provider):
    plan = ahead(repo, provider, max_cost=500).plan
    assert (plan.supply, plan.best.tasks) == (SUPPLY, SUPPLY)
    assert 1 < plan.best.repeats < 10
    assert "takes more unrelated tasks" in " ".join(plan.lines())


def test_a_plan_that_declines_its_looks_does_not_pay_for_them(repo, provider):
    usual, single = (ahead(repo, provider, max_cost=500, **more) for more in ({}, {"looks": 1}))
    assert single.projection.detectable < usual.projection.detectable


def test_lives_are_planned_with_enough_of_them_for_a_verdict(repo, provider):
    found = ahead(repo, provider, max_cost=8, memory_from="experience")
    assert found.plan.best.repeats >= 5
    assert found.projection.power[0].has_verdict
    assert 1.5 * found.projection.likely_cost < 8


def test_a_budget_that_settles_nothing_names_a_question_that_it_can(repo, provider):
    given = {"arms": "recall,placebo,none", "memory_from": "experience", "max_cost": 1.6}
    plan = ahead(repo, provider, **given).plan
    assert plan.command is None
    assert "$1.60 settles nothing about accuracy" in next(plan.lines())
    assert plan.cheaper.words == (
        "Ask it of recall and none alone, and with the memory filled from history, in place of lives"
    )
    assert re.search(r"(?m)^Run ", follow(plan.cheaper.command).stdout)
    assert ahead(repo, provider, **given | {"max_cost": 1.1 * plan.for_wanted.cap}).plan.command


def test_with_too_little_for_any_model_the_question_is_a_free_one(repo, provider):
    plan = ahead(repo, provider, max_cost=0.05).plan
    assert plan.best is None
    assert "recall helped" in follow(plan.cheaper.command).stdout
    assert not provider.requests


def test_too_few_tasks_are_not_blamed_on_the_budget(sample, provider):
    said = " ".join(ahead(sample, provider, max_cost=500).plan.lines())
    assert "too few tasks count" in said
    assert "--max-cost" not in said


@pytest.mark.parametrize("given", [{"limit": 5}, {"tasks": "smoke"}, {"price": None}])
def test_a_size_that_was_given_stands_and_no_price_is_guessed(sample, provider, given):
    assert ahead(sample, provider, max_cost=5, **given).plan is None


@pytest.mark.parametrize(("provider", "fresh"), [("anthropic", 3.75), ("openai", 3)])
def test_a_session_pays_once_for_each_part_of_its_prompt_and_then_reads_it(provider, fresh):
    model = ModelSpec(name=f"{provider}/m", price=(3, 15, 0.3, 3.75))
    take = assumed(model, Session(calls=3, prompt=20_000, result=900, reply=100))
    assert take.tokens == 63_300
    assert take.cost == pytest.approx((22_000 * fresh + 41_000 * 0.3 + 300 * 15) / 1e6)


def test_a_pilots_long_trial_is_not_priced_as_one_long_prompt():
    about = dict.fromkeys(("task", "cluster", "family", "corpus", "checkpoint", "arm"), "a")
    usage = Usage(input=0, cache_read=900_000, cache_write=100_000, output=0)
    trial = TrialRecord(**about, repeat=0, status="answered", correct=True, turns=20, tokens=10**6)
    was, now = (ModelSpec(name="anthropic/m", price=(n, 0, n / 10, n)) for n in (1, 2))
    sample = Sample(was, [trial.replace(usage=usage, cost=0.19)], is_its_own=True)
    found = [measured(model, sample, with_intakes=False).likely.cost for model in (was, now)]
    assert found == pytest.approx([0.19, 0.38])


def test_a_run_corrects_its_projection_and_names_the_cap_that_finishes_it(repo, provider, caplog):
    def dear(request):
        reply = give_up(request)
        reply.body["usage"] = {"prompt_tokens": 50_000, "completion_tokens": 10_000 // 3}
        return reply

    provider.script, given = dear, PAID | {"limit": 12, "repeats": 1}
    caplog.set_level(logging.INFO, "outcome_bench")
    with pytest.raises(Stopped, match="cap is reached"):
        run(repo, provider, **given, max_cost=2)
    (said,) = re.findall(r"By its first 6 trials, .*", caplog.text)
    assert re.search(r"will take about \$4\.80 .* The projection was \$0\.\d\d\.", said)
    cap = float(
        re.search(r"cannot finish the run.* resume it with --max-cost (\S+)\.", caplog.text)[1]
    )

    caplog.clear()
    assert run(repo, provider, **given, max_cost=cap).report.finished
    left = int(re.search(r"Running the last (\d+)", caplog.text)[1])
    assert f"Cost       about ${0.2 * left:.2f}" in caplog.text
