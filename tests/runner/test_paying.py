"""Faults are never scores, caps hold, and nothing is spent unasked."""

import json
import random
import shlex
import time
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.base.seals import seal
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.models import patience
from tests.support.arms import bare_arm
from tests.support.command import bench, flags, lines, options, run, write_lines
from tests.support.provider import DROP, Raw, busy, chat, give_up, question_of, turn_of


def knowing(sample, accuracy=1.0, chance=random):
    """A model that looks once, and then is right with some probability."""
    keys = {task.question: task.key for task in sample.mined("introduced")[0].values()}

    def script(request):
        if not turn_of(request):
            return chat("search_code", {"text": "till"})
        return (
            chat("answer", keys[question_of(request)])
            if chance.random() < accuracy
            else give_up(request)
        )

    return script


def test_with_three_requests_in_ten_failing_no_trial_is_wrong_or_longer(sample, provider):
    chance, script = random.Random(0), knowing(sample)
    faults = [busy(429), busy(429), busy(500), busy(503), busy(529), DROP, Raw(b"<html>")]
    provider.script = lambda request: (
        chance.choice(faults) if chance.random() < 0.3 else script(request)
    )
    done = bench(*flags(sample, provider, families="introduced", repeats=4, jobs=8))
    trials = lines("run/trials.jsonl")
    assert {(t["correct"], t["turns"], t["tokens"]) for t in trials if t["status"] != "lost"} == {
        (True, 2, 220)
    }
    assert sum(t["status"] == "lost" for t in trials) <= 1
    assert sum(t["retries"] for t in trials) == done.stderr.count("Retrying in") > 20


def test_a_timeout_is_retried_and_its_wait_is_not_the_trials_time(sample, provider):
    provider.script = lambda r: time.sleep(3 * (len(provider.requests) == 1)) or give_up(r)
    run(sample, provider, limit=1, repeats=1, call_seconds=1.5)
    first = lines("run/trials.jsonl")[0]
    assert (first["status"], first["turns"], first["retries"]) == ("answered", 1, 1)
    assert first["seconds"] < 1.5


def test_a_retry_after_of_weeks_is_not_obeyed(sample, provider, monkeypatch):
    monkeypatch.setattr(patience, "LONGEST_WAIT", 0.01)
    provider.script = lambda r: (
        give_up(r) if provider.requests[1:] else Raw({}, 429, {"Retry-After": 2_000_000})
    )
    assert run(sample, provider, limit=1, repeats=1).report.arms[0].retries == 1


def test_a_lost_trial_is_never_scored_and_is_run_again_on_resume(sample, provider):
    script = knowing(sample)
    provider.script = lambda r: (
        busy(500) if len(provider.requests) <= patience.ATTEMPTS else script(r)
    )
    report = run(sample, provider, families="introduced").report
    assert [(arm.lost, arm.accuracy) for arm in report.arms] == [(1, 1), (0, 1)]
    assert (report.losses[0].lost_trials, report.losses[0].dropped_pairs) == (1, 0)
    report = run(sample, provider, families="introduced").report
    assert ([arm.trials for arm in report.arms], report.losses) == ([12, 12], ())


def test_a_provider_that_is_down_stops_the_run(sample, provider):
    provider.replies(busy(500))
    with pytest.raises(Stopped, match="4 trials in a row were lost"):
        run(sample, provider)


@pytest.mark.parametrize(
    "refusal", [Raw({"error": {"code": "insufficient_quota"}}, 429), Raw({}, 401)]
)
def test_quota_and_authentication_stop_the_run_with_the_command_that_continues(
    sample, provider, refusal
):
    provider.script = lambda request: refusal if len(provider.requests) > 5 else give_up(request)
    said = bench(*flags(sample, provider, out=None), status=3).stderr
    assert len(provider.requests) == 6
    provider.script = give_up
    bench(*shlex.split(said.rpartition("To continue: ")[2])[1:])
    (journal,) = Path("runs").glob("*/trials.jsonl")
    assert [trial["status"] for trial in lines(journal)] == ["answered"] * 24


def test_a_hosted_run_needs_a_cap_or_a_yes_and_a_cost_cap_needs_a_price(sample, provider):
    uncapped = options(sample, provider, max_tokens=None, limit=1)
    for confirm in (None, lambda question: False):
        with pytest.raises(InputError, match="--max-cost USD or --max-tokens N"):
            api.run(uncapped, confirm)
    with pytest.raises(InputError, match="price of openai-compatible/m is unknown"):
        api.run(uncapped.replace(max_cost=5))
    assert not provider.requests
    assert api.run(uncapped, lambda question: True).report.arms[0].cost is None


def test_a_key_is_in_no_stored_file_even_if_the_provider_echoes_it(
    sample, provider, monkeypatch, scratch_cache
):
    monkeypatch.setenv("DUMMY", "dummy-key-123456")
    echo = Raw({"error": "dummy-key-123456 is down"}, 500, {"Retry-After": "0.01"})
    provider.script = lambda request: (
        echo if len(provider.requests) <= patience.ATTEMPTS else give_up(request)
    )
    done = bench(*flags(sample, provider, api_key_env="DUMMY", limit=2))
    assert "dummy-key-123456" in provider.headers[0]
    assert "[key] is down" in lines("run/trials.jsonl")[0]["fault"]
    stored = [
        path for folder in (Path("run"), scratch_cache / "snapshots") for path in folder.rglob("*")
    ]
    assert not any(b"dummy-key" in path.read_bytes() for path in stored if path.is_file())
    assert "dummy-key" not in done.stdout + done.stderr


def test_preflight_is_free_needs_no_key_and_writes_no_run(sample, tmp_path):
    said = bench(
        "preflight", "--repo", sample.path, "--sandbox", "host", "--model", "openai/gpt-4o"
    ).stdout
    assert "the keys score 100%, and empty answers 0%" in said
    assert "recall: evidence stored 100%, retrieved 100%, of 5 tasks" in said
    assert "Cost       about $" in said
    assert "Fewer than 30 tasks" in said
    assert "introduced (2)" in said
    assert not (tmp_path / "runs").exists()


def test_preflight_tests_the_real_sandbox(sample, engine):
    found = api.preflight(options(sample, sandbox="docker", model="openai/gpt-4o", limit=2))
    assert (found.ceiling, found.floor, found.problems) == (1, 0, ())


def test_a_paid_run_is_refused_when_too_little_evidence_survived_unless_the_user_says_so(
    sample, provider
):
    settings = {"arms": bare_arm("picky"), "families": "introduced", "repeats": 1}
    with pytest.raises(BenchError, match="stored the evidence of 33% of the tasks"):
        run(sample, provider, **settings)
    assert not provider.requests
    assert run(sample, provider, min_survival=0.3, **settings).report.comparisons[0].tasks == 6
    assert json.loads(Path("run/manifest.json").read_text())["starts"][0]["min_survival"] == 0.3


def test_hidden_ids_are_unknown_and_poor_retrieval_only_warns(sample):
    hidden = api.preflight(options(sample, arms=bare_arm(settings="shows_ids = false")))
    assert (hidden.survival[0].stored, hidden.survival[0].retrieved) == (1, None)
    poor = api.preflight(options(sample, arms=bare_arm(settings='episodes = "message"')))
    assert (poor.survival[0].retrieved, poor.problems) == (0, ())
    assert any("result to measure" in warning for warning in poor.warnings)


def test_preflight_finds_leaks_and_a_key_that_an_empty_answer_matches(sample, scratch_cache):
    tasks = [
        {"question": "Is it still 50 rows?", "key": {"value": 50}},
        {"question": "Which?", "key": {"value": None}},
    ]
    given = options(sample, tasks=write_lines("own.jsonl", tasks), rev="HEAD~1")
    api.preflight(given)
    (workspace,) = scratch_cache.glob("workspaces/*-full")
    sample.git("-C", str(workspace), "fetch", "-q", str(sample.path), "main")
    seal(workspace)  # As if it had been built so.
    found = api.preflight(given)
    assert (found.floor, found.leaks) == (0.5, 2)
    assert [problem.split()[:2] for problem in found.problems] == [
        ["An", "empty"],
        ["The", "question"],
        ["The", "workspace"],
    ]


def test_a_pilot_replaces_the_assumptions_with_measurements(sample, provider):
    provider.script = knowing(sample, 0.5, random.Random(0))
    pilot = run(sample, provider, families="introduced", repeats=4)
    ahead = api.preflight(
        options(sample, provider, families="introduced", repeats=4, price="1,2", pilot=pilot.path)
    ).projection
    assert (ahead.tokens, ahead.cost) == ((48 * 220,) * 2, pytest.approx((48 * 240e-6,) * 2))
    assert ahead.detectable == pytest.approx(pilot.report.noise[0].detectable)


def test_what_was_registered_is_scored_and_cannot_change(sample, provider):
    provider.script = lambda r: chat(
        "answer", {"commit": "0000000"}, (100 + r["seed"] % (7 + len(r["tools"])), 0)
    )
    claim = {"primary": "tokens", "predict": "-500..-100", "margin": 50, "families": "introduced"}
    report = run(sample, provider, **claim).report
    assert [(c.level, c.verdict == "equivalent") for c in report.comparisons] == [
        (0.975, False),
        (0.975, False),
        (0.95, True),
    ]
    assert "and accuracy by +0.0 points" in report.summary
    assert report.notes[0].startswith("The prediction for recall, -500 to -100 tokens, missed")
    assert api.report("run", control="recall").predictions == ()
    with pytest.raises(InputError, match=r"registration\.predict"):
        run(sample, provider, **claim | {"predict": "-10..10"})
    assert (
        run(sample, provider, out="other", **claim | {"predict": "-10..10"})
        .report.predictions[0]
        .hit
    )


def test_a_change_of_the_providers_model_in_mid_run_is_shown(sample, provider):
    provider.replies(*[chat("answer", {"commit": "0000000"})] * 2, Raw({}, 401))
    with pytest.raises(Stopped):
        run(sample, provider, limit=1)
    provider.replies(chat("answer", {"commit": "0000000"}, model="scripted-2"))
    notes = run(sample, provider, limit=1).report.notes
    assert "The model that answered changed: scripted-1, scripted-2." in notes


def test_two_identical_arms_seldom_get_a_direction(history, provider):
    """Forty whole runs of a noisy model, whose chance of being right differs by task."""
    Path("twin.toml").write_text('builtin = "none"')
    tasks = write_lines(
        "own.jsonl", [{"question": f"{n}?", "key": {"value": "yes"}} for n in range(1, 21)]
    )
    verdicts = []
    for seed in range(40):
        chance = random.Random(seed)
        provider.script = lambda r, chance=chance: chat(
            "answer", {"value": "yes" if 21 * chance.random() < int(question_of(r)[:-1]) else "no"}
        )
        done = run(
            history,
            provider,
            arms="twin.toml,none",
            model="ollama/noisy",
            tasks=tasks,
            repeats=1,
            seed=seed,
            out=f"run{seed}",
        )
        verdicts.append(done.report.comparisons[0])
    assert len({found.delta for found in verdicts}) > 5
    assert sum(found.verdict != "inconclusive" for found in verdicts) <= 2
