"""A provider that turns a call away before any content costs the trial nothing."""

import time

import pytest

from outcome_bench.errors import Stopped
from outcome_bench.gateway import outlet
from outcome_bench.models import patience
from outcome_bench.records.chat import Reply, ToolCall
from outcome_bench.records.providers import PROTOCOLS
from tests.support.dialects import cap_of
from tests.support.gateways import STOP, converse, post, served
from tests.support.hosted import Inside

OPENING = {"messages": 2, "responses": 3, "chat": 0}
"""So many events of a stream come before its content."""
each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


@each_protocol
def test_more_overloads_than_a_broken_server_gets_attempts_go_unseen(hosted, protocol):
    codes = ("overloaded_error", "server_is_overloaded", "rate_limit_exceeded", "slow_down")
    mishaps = [*(Inside(code, OPENING[protocol]) for code in codes), 529, 503, 429, 529]
    hosted.mishaps, hosted.pause = list(mishaps), 0.005
    with served(hosted=hosted) as trial:
        assert converse(trial, protocol, streamed=True) == ({"at": "é"}, "Found a key")
    meter = trial.meter
    assert meter.retries == len(mishaps) > patience.ATTEMPTS
    assert (trial.gateway.fault, len(meter.replies), meter.usage.total) == (None, 2, 300)
    assert meter.spend.tokens <= 300 + len(codes) * 140  # A prompt that was counted is charged.


@each_protocol
@pytest.mark.parametrize("streamed", [True, False])
def test_an_agent_that_is_kept_waiting_can_still_read_the_reply(
    hosted, protocol, streamed, monkeypatch
):
    monkeypatch.setattr(outlet, "QUIET_SECONDS", 0)
    hosted.mishaps = [529, None, 529]
    with served(hosted=hosted) as trial:
        assert converse(trial, protocol, streamed) == ({"at": "é"}, "Found a key")


@pytest.mark.parametrize("of_memory", [False, True])
def test_the_wait_is_not_the_trials_time(hosted, of_memory, monkeypatch):
    monkeypatch.setattr(patience, "_pause", lambda state: 0.5)
    hosted.mishaps = [529]
    with served(hosted=hosted) as trial:
        began, before = time.monotonic(), trial.meter.seconds
        token = trial.gateway.memory_token if of_memory else None
        assert post(trial, token=token).status_code == 200
        assert trial.meter.seconds - before <= time.monotonic() - began - 0.5


@each_protocol
def test_an_overload_after_content_loses_the_trial_at_its_worst_case(hosted, protocol):
    hosted.mishaps, hosted.pause = [Inside("overloaded_error", OPENING[protocol] + 1)], 0.3
    with served(hosted=hosted) as trial, pytest.raises(Exception, match="incomplete"):
        post(trial, protocol, stream=True)
    assert "broke off in the middle" in trial.gateway.fault
    assert trial.account.settled == trial.account.reserved


@each_protocol
@pytest.mark.parametrize("code", ["credit_balance_exhausted", "insufficient_quota"])
def test_an_empty_account_stops_the_run_at_once(hosted, protocol, code):
    hosted.mishaps = [Inside(code, OPENING[protocol])]
    with pytest.raises(Stopped, match="quota is used up"), served(hosted=hosted) as trial:
        assert post(trial, protocol, stream=True).status_code == STOP
    assert len(hosted.requests) == 1


@each_protocol
@pytest.mark.parametrize("content", [0, 1])
def test_a_refusal_inside_a_stream_is_an_outcome(hosted, protocol, content):
    hosted.mishaps, hosted.pause = [Inside("cyber_policy", OPENING[protocol] + content)], 0.01
    with served(hosted=hosted) as trial:
        assert "cyber_policy" in post(trial, protocol, stream=True).text
    assert (trial.gateway.fault, trial.gateway.last_reply.stop) == (None, "refusal")
    assert len(hosted.requests) == 1


@each_protocol
def test_a_reply_that_met_the_cap_unseen_is_made_again_with_a_higher_one(hosted, protocol):
    usual = hosted.model.reply

    def reply(conversation):
        whole = usual(conversation)
        said = "Let me" if protocol == "responses" else ""  # Its agents would not go on.
        cut = Reply(text=said, stop="length", usage=whole.usage.replace(output=4096))
        return whole if hosted.calls else cut

    hosted.model.reply, hosted.pause = reply, 0.01
    with served(hosted=hosted, spec={"output_ceiling": 128_000}) as trial:
        assert "Looking." in post(trial, protocol, stream=True).text
    assert [cap_of(request) for request in hosted.requests] == [4096, 8192]
    assert (len(trial.meter.replies), trial.meter.usage.total) == (1, hosted.tokens)


def test_so_is_half_a_tool_call_that_the_server_did_not_say_it_had_cut(hosted):
    usual = hosted.model.reply

    def reply(conversation):
        whole = usual(conversation)
        half = ToolCall(id="c", name="look", arguments='{"at')
        cut = Reply(calls=(half,), usage=whole.usage.replace(output=4096))
        return whole if hosted.calls else cut

    hosted.model.reply = reply
    with served(hosted=hosted, spec={"output_ceiling": 128_000}) as trial:
        assert "Looking." in post(trial, "chat").text
    assert [cap_of(request) for request in hosted.requests] == [4096, 8192]
