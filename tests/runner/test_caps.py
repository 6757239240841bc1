"""A cap holds whatever happens, and costs no more than it must."""

import json
import random
import signal
import threading
from pathlib import Path

import pytest

from outcome_bench.errors import Stopped
from tests.support.command import bench, flags, lines, run
from tests.support.forks import started
from tests.support.provider import DROP, chat, give_up, turn_of

SMALL_TRIALS = {"trial_tokens": 12_000, "call_tokens": 100}


def greedy(request):
    """Never answers, so that each trial uses as many tokens as it may."""
    sent = len(json.dumps(request["messages"])) + 1500 + 600 * turn_of(request)
    return chat("search_code", {"text": "till"}, (sent, 100))


def counted():
    return sum({entry["number"]: entry["tokens"] for entry in lines("run/spend.jsonl")}.values())


@pytest.mark.parametrize(
    "cap", [{"max_tokens": 90_000}, {"max_tokens": None, "max_cost": 0.09, "price": "1,1"}]
)
def test_spending_never_passes_the_cap_with_jobs_retries_kills_and_resumes(sample, provider, cap):
    chance, called = random.Random(1), threading.Event()

    def script(request):
        called.set()
        reply = greedy(request)
        if chance.random() < 0.1:
            provider.billed += sum(reply.body["usage"].values())
            return DROP
        return reply

    provider.script = script
    args = flags(sample, provider, repeats=5, jobs=2, **SMALL_TRIALS | cap)
    with started(*args) as process:
        assert called.wait(120)
        process.kill()
    assert lines("run/spend.jsonl")[0]["event"] == "reserve"
    for _ in range(2):
        assert "The cap is reached" in bench(*args, status=3).stderr
    assert 40_000 < provider.billed <= counted() <= 90_000


def test_a_cap_stops_between_whole_pairs_and_a_higher_one_finishes(sample, provider):
    provider.script = greedy
    with pytest.raises(Stopped, match="Raise --max-tokens"):
        run(sample, provider, max_tokens=100_000, jobs=3, **SMALL_TRIALS)
    arms = [trial["arm"] for trial in lines("run/trials.jsonl")]
    assert 0 < arms.count("none") == arms.count("recall") < 12
    assert 100_000 - 24_000 < provider.billed <= 100_000
    assert run(sample, provider, **SMALL_TRIALS).report.finished


@pytest.mark.parametrize("jobs", [1, 8])
def test_a_cap_with_room_for_one_call_at_a_time_finishes_a_cheap_run(sample, provider, jobs):
    assert run(sample, provider, max_tokens=25_000, jobs=jobs).report.trials == 24
    assert counted() == provider.billed == 24 * 110


def test_a_trial_that_the_cap_cuts_short_is_paid_for_but_not_scored(sample, provider):
    provider.script = greedy
    with pytest.raises(Stopped, match="the next call could take"):
        run(sample, provider, max_tokens=10_000, call_tokens=100)
    assert (lines("run/trials.jsonl"), counted() == provider.billed > 0) == ([], True)


@pytest.mark.parametrize(
    "usage", [(0, 0), (-1, -1), (1, 1), (-500, 600), (100, -1), (2**64, 1), (100, 2**63)]
)
def test_usage_that_cannot_be_true_is_unknown_and_counts_at_its_worst(sample, provider, usage):
    provider.replies(chat("answer", {"commit": "0000000"}, usage))
    with pytest.raises(Stopped, match="The cap is reached"):
        run(sample, provider, families="introduced", max_tokens=100_000)
    assert 2 <= len(provider.requests) <= 100_000 // 16_000
    assert {trial["tokens"] for trial in lines("run/trials.jsonl")} == {None}
    assert run(sample, provider, families="introduced").report.arms[0].tokens is None


def test_unreported_usage_does_not_use_up_a_trials_allowance(sample, provider):
    provider.replies(chat("search_code", {"text": "till"}, tokens=None))
    report = run(sample, provider, limit=1, repeats=1, max_turns=10).report
    assert [arm.endings for arm in report.arms] == [{"turn_limit": 1}] * 2


@pytest.mark.parametrize("cap", [{"max_tokens": 60_000}, {"max_cost": 0.06, "price": "1,1"}])
@pytest.mark.parametrize("left", [None, "", "\0\0\0\n"])
def test_a_lost_account_is_made_up_from_the_journal(sample, provider, cap, left):
    provider.script = greedy
    for _ in range(3):
        with pytest.raises(Stopped, match="The cap is reached"):
            run(sample, provider, **SMALL_TRIALS | cap)
        account = Path("run/spend.jsonl")
        account.unlink() if left is None else account.write_text(left)
    assert 30_000 < provider.billed <= 60_000


def test_an_interruption_costs_the_cap_one_call(sample, provider):
    held = threading.Event()
    provider.script = lambda r: (
        give_up(r) if len(provider.requests) % 2 else held.set() or threading.Event().wait(60)
    )
    args = flags(sample, provider, call_tokens=100)
    for _ in range(2):
        held.clear()
        with started(*args) as process:
            assert held.wait(120)
            process.send_signal(signal.SIGTERM)
    assert provider.billed + 2 * 100 < counted() < provider.billed + 2 * 5000


@pytest.mark.parametrize("price", ["3,15", "3,15,0.3,3.75"])
def test_writes_to_the_cache_never_pass_a_cap(sample, provider, price):
    bill = []

    def script(request):
        written = len(json.dumps(request))
        bill.append((written * 3.75 + 10 * 15) / 1e6)
        reply = chat("answer", {"commit": "0000000"}, (written, 10))
        reply.body["usage"]["prompt_tokens_details"] = {"cache_write_tokens": written}
        return reply

    provider.script = script
    with pytest.raises(Stopped, match="The cap is reached"):
        run(sample, provider, max_tokens=None, max_cost=0.15, price=price, call_tokens=100)
    assert 0.05 < sum(bill) <= 0.15


def test_a_report_compares_arms_as_if_each_trial_had_met_a_cold_cache(sample, provider):
    def script(request):
        reply = chat("answer", {"commit": "0000000"}, (2000, 0))
        read = 2000 * (len(provider.requests) > 1)
        reply.body["usage"]["prompt_tokens_details"] = {"cached_tokens": read}
        return reply

    provider.script = script
    report = run(sample, provider, price="10,10,1,10", limit=1, repeats=1).report
    assert [trial["cost"] for trial in lines("run/trials.jsonl")] == pytest.approx([0.02, 0.002])
    assert [arm.cost for arm in report.arms] == pytest.approx([0.02, 0.02])
    assert not any("upper bounds" in note for note in report.notes)
    report = run(sample, provider, price="10,10", limit=1, repeats=1, out="bound").report
    assert any("upper bounds" in note for note in report.notes)
