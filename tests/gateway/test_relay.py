"""What goes to the provider, what comes back, and what its failures do to a trial."""

import time

import pytest

from outcome_bench.errors import InputError, Stopped
from outcome_bench.gateway import events
from outcome_bench.gateway.dialects.registry import DIALECTS
from outcome_bench.models import patience
from outcome_bench.records.chat import ToolCall
from outcome_bench.records.providers import PROTOCOLS
from tests.support.gateways import PATHS, STOP, body, post, served
from tests.support.hosted import CUT, KEY
from tests.support.provider import Provider, Raw, chat

STREAM = {"Content-Type": "text/event-stream"}
BEGUN = b'data: {"type": "response.created", "response": {}}\r\n\r\n'


def test_the_key_is_swapped_and_the_rest_passes(hosted):
    given = {"anthropic-beta": "x-1", "openai-project": "theirs", "accept-encoding": "gzip"}
    with served(hosted=hosted, provider="anthropic") as trial:
        sent = body(max_tokens=9, metadata={"user_id": "é"})
        trial.http.post("/v1/messages?beta=true", json=sent, headers=given)
    (headers,) = hosted.headers
    assert hosted.requests == [sent]
    assert (headers["anthropic-beta"], headers["accept-encoding"]) == ("x-1", "identity")
    assert trial.gateway.token not in str(headers)
    assert "theirs" not in str(headers)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_stream_is_not_held_back_and_is_counted_though_the_agent_hangs_up(hosted, protocol):
    hosted.pause = 0.15
    with served(hosted=hosted) as trial:
        sent = body(protocol, stream=True)
        with trial.http.stream("POST", PATHS[protocol], json=sent) as response:
            next(response.iter_raw())
            assert not trial.meter.replies
    assert (trial.meter.usage.total, trial.meter.spend.tokens, hosted.tokens) == (150, 150, 150)
    assert trial.gateway.fault is None


def test_an_agent_that_did_not_ask_for_usage_gets_no_chunk_without_choices(hosted):
    with served(hosted=hosted) as trial:
        said = post(trial, "chat", stream=True).text
    assert '"choices":[]' not in said
    assert (said.endswith("[DONE]\n\n"), trial.meter.usage.total) == (True, 150)


def test_a_busy_provider_is_tried_again_unseen_and_unpaid(hosted):
    hosted.mishaps = [429, 529, 500]
    with served(hosted=hosted) as trial:
        assert post(trial, stream=True).status_code == 200
    assert (trial.meter.retries, len(trial.meter.replies), trial.meter.spend.tokens) == (3, 1, 150)
    assert trial.gateway.fault is None


def test_a_provider_that_stays_broken_loses_the_trial(hosted):
    hosted.mishaps = [500] * patience.ATTEMPTS
    with served(hosted=hosted) as trial:
        assert [post(trial).status_code for _ in range(2)] == [STOP, STOP]
    assert "HTTP 500" in trial.gateway.fault
    assert hosted.calls == 0


def test_an_agent_that_gives_up_on_a_busy_provider_is_lost_not_scored(hosted):
    hosted.mishaps, hosted.delay = [429] * 3, 0.5
    with served(hosted=hosted) as trial:
        with pytest.raises(Exception, match="timed out"):
            trial.http.post(PATHS["chat"], json=body(), timeout=0.3)
        while not hosted.requests:
            time.sleep(0.01)
    assert "HTTP 429" in trial.gateway.fault
    assert len(hosted.requests) == 1


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_stream_cut_in_the_middle_loses_the_trial_at_its_worst_case(hosted, protocol):
    hosted.mishaps = [CUT]
    with served(hosted=hosted) as trial:
        with pytest.raises(Exception, match="incomplete"):
            post(trial, protocol, stream=True)
        assert post(trial, protocol).status_code == STOP
    assert "broke off in the middle" in trial.gateway.fault
    assert trial.account.settled == trial.account.reserved == [trial.meter.spend]


def test_a_reply_cut_before_the_agent_saw_any_is_tried_again(hosted):
    hosted.mishaps = [CUT]
    with served(hosted=hosted) as trial:
        assert post(trial).status_code == 200
    assert trial.meter.spend.tokens == trial.account.reserved[0].tokens + 150
    assert (trial.gateway.fault, trial.meter.usage.total) == (None, 150)


def test_a_bad_key_stops_the_run_and_is_shown_to_nobody(hosted):
    hosted.key = "another"
    with pytest.raises(Stopped, match="refused the key") as stop, served(hosted=hosted) as trial:
        response = post(trial)
    assert response.status_code == STOP
    assert KEY not in response.text + str(stop.value)


def test_an_agent_may_mend_a_rejected_request_and_never_sees_the_key(hosted):
    hosted.mishaps = [(400, f"Unknown field for {KEY}")]
    with served(hosted=hosted) as trial:
        assert post(trial).json()["error"]["message"] == "Unknown field for [key]"
        assert post(trial).status_code == 200
    assert (trial.gateway.fault, len(trial.meter.replies)) == (None, 1)


def test_a_rejection_that_is_not_mended_is_never_an_outcome(hosted):
    hosted.mishaps = [400, None, 400]
    with pytest.raises(InputError, match="rejected"), served(hosted=hosted) as trial:
        post(trial)
    with served(hosted=hosted) as trial:
        assert [post(trial).status_code for _ in range(2)] == [200, 400]
    assert "rejected" in trial.gateway.fault


def test_a_full_context_is_a_turn_that_the_agent_hears_of(hosted):
    full = (400, "prompt is too long")
    hosted.mishaps = [full, None, full]
    with pytest.raises(InputError, match="context is too small"), served(hosted=hosted) as trial:
        post(trial)
    with served(hosted=hosted) as trial:
        post(trial)
        assert "too long" in post(trial, text="Unread.").text
    gateway = trial.gateway
    assert (gateway.last_reply.stop, len(trial.meter.replies)) == ("context", 2)
    assert (gateway.fault, gateway.was_sent("Unread.")) == (None, False)


def test_an_error_inside_a_stream_is_judged_as_it_would_be_outside(hosted):
    def failed(code):
        event = {"type": "response.failed", "response": {"error": {"code": code}}}
        return Raw(BEGUN + events.encoded(event), headers=STREAM)

    with Provider() as provider, served(hosted=provider) as trial:
        provider.replies(failed("server_error"), failed("content_policy_violation"))
        assert "content_policy" in post(trial, "responses", stream=True).text
    assert (trial.meter.retries, trial.gateway.last_reply.stop) == (1, "refusal")


def test_a_redirect_takes_the_key_nowhere(hosted):
    with Provider() as provider:
        provider.replies(Raw({}, 307, {"Location": f"{hosted.url}/messages"}))
        with pytest.raises(InputError, match="307"), served(hosted=provider) as trial:
            post(trial)
    assert hosted.requests == []


def test_a_stream_is_the_same_however_it_is_divided_and_its_last_usage_is_the_total():
    first = {"input_tokens": 7, "cache_read_input_tokens": 30, "output_tokens": 1}
    sent = [
        {"type": "message_start", "message": {"usage": first}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"text": t}} for t in "né"),
        {"type": "message_delta", "delta": {}, "usage": {"input_tokens": None, "output_tokens": 9}},
        {"type": "message_stop"},
    ]
    data = b": alive\n\n" + b"".join(map(events.encoded, sent)).replace(b"\n", b"\r\n")
    raw = [each for batch in events.batches(bytes([byte]) for byte in data) for each in batch]
    assert b"".join(raw) == data
    dialect = DIALECTS[PATHS["messages"]]
    reply = dialect.read(dialect.assembled([events.data_of(each) for each in raw]))
    assert (reply.text, reply.usage.total) == ("né", 46)


def test_a_server_that_wants_the_newer_name_of_the_cap_gets_it(hosted):
    hosted.mishaps = [(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")]
    with served(hosted=hosted, provider="openai", spec={"effort": "low"}) as trial:
        assert [post(trial, "chat").status_code for _ in range(2)] == [200, 200]
    assert [r.get("max_completion_tokens") for r in hosted.requests] == [None, 4096, 4096]
    assert hosted.requests[-1]["reasoning_effort"] == "low"


def test_a_server_that_drops_part_of_a_prompt_stops_the_run(hosted, provider):
    provider.replies(chat("look", {}, tokens=(2048, 5)))
    with pytest.raises(Stopped, match="read only 2,048"), served(hosted=provider) as trial:
        post(trial, "chat", text="Long words. " * 5000)


def test_a_stream_without_usage_is_charged_at_its_worst_case(hosted, provider):
    pieces = [{"id": "c", "function": {"name": "look"}}, {"function": {"arguments": "{}"}}]
    sent = [{"choices": [{"delta": {"tool_calls": [each | {"index": 0}]}}]} for each in pieces]
    sent += [{"choices": [{"finish_reason": "tool_calls"}]}]
    provider.replies(Raw(data := b"".join(map(events.encoded, sent)), headers=STREAM))
    with served(hosted=provider) as trial:
        assert post(trial, "chat", stream=True).content == data
    assert trial.gateway.last_reply.calls == (ToolCall(id="c", name="look", arguments="{}"),)
    assert (trial.meter.usage.total, [trial.meter.spend]) == (None, trial.account.reserved)
