"""What a reply with status 200 says about how it ended, and about its tokens."""

import json

import pytest

from outcome_bench.errors import InputError, Stopped
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.prompted import PromptedModel
from outcome_bench.models.protocol import Transient
from outcome_bench.records.design import ModelSpec
from outcome_bench.records.usage import Usage
from tests.support.dialects import ASKED, CHAT, DIALECTS, MESSAGES, RESPONSES, ask, looks
from tests.support.provider import Raw

CUT = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
UNFINISHED = {"type": "function_call", "call_id": "c", "name": "look", "status": "incomplete"}


def chose(finish, **fields):
    return Raw({"choices": [{"finish_reason": finish, **fields}]})


def failed(code):
    return Raw({"status": "failed", "output": [], "error": {"code": code, "message": "No."}})


@pytest.mark.parametrize(
    ("dialect", "reply", "stop"),
    [
        (CHAT, looks(CHAT, arguments='{"at": "ti', finish="length"), "length"),
        (CHAT, looks(CHAT, arguments='{"at": "ti', output=4096), "length"),
        (CHAT, chose("length", message={"content": None, "reasoning_content": "Hm"}), "length"),
        (CHAT, chose("length", message={"content": "The till"}), "length"),
        (CHAT, chose("length"), "length"),
        (CHAT, looks(CHAT, finish="length"), "done"),
        (CHAT, looks(CHAT, arguments="{broken"), "done"),
        (CHAT, chose("model_length", message={"content": "The"}), "context"),
        (CHAT, chose("content_filter: PROHIBITED_CONTENT"), "refusal"),
        (CHAT, Raw({"error": {"code": 400, "message": "The context length is 8."}}), "context"),
        (RESPONSES, looks(RESPONSES, arguments='{"at', **CUT), "length"),
        (RESPONSES, Raw(CUT | {"output": [{"type": "reasoning"}]}), "length"),
        (RESPONSES, Raw(CUT | {"output": [UNFINISHED | {"arguments": "{}"}]}), "length"),
        (RESPONSES, looks(RESPONSES, **CUT), "done"),
        (RESPONSES, looks(RESPONSES, status="completed", error=None), "done"),
        (RESPONSES, failed("context_length_exceeded"), "context"),
        (RESPONSES, failed("invalid_prompt"), "refusal"),
        (RESPONSES, failed("bio_policy"), "refusal"),
        (MESSAGES, looks(MESSAGES, stop_reason="max_tokens"), "length"),
        (MESSAGES, Raw({"content": [{"type": "thinking"}], "stop_reason": "max_tokens"}), "length"),
        (MESSAGES, Raw({"content": [], "stop_reason": "max_tokens"}), "length"),
    ],
)
def test_a_reply_says_why_it_ended(provider, dialect, reply, stop):
    provider.replies(reply)
    assert ask(provider, dialect, max_output_tokens=4096).stop == stop


@pytest.mark.parametrize(
    ("dialect", "reply", "raised"),
    [
        (CHAT, chose("error", message={"content": ""}), Transient),
        (CHAT, chose("insufficient_system_resource", message={"content": "The"}), Transient),
        (CHAT, chose("error", message={}, error={"code": 402, "message": "Pay."}), Stopped),
        (CHAT, looks(CHAT, error={"code": 502, "message": "Upstream broke."}), Transient),
        (CHAT, Raw({"error": {"code": 401, "message": "Who?"}}), Stopped),
        (CHAT, Raw([{"error": {"code": 404, "status": "NOT_FOUND"}}]), InputError),
        (CHAT, Raw({"object": "error", "type": "BadRequestError", "code": 400}), InputError),
        (RESPONSES, failed("server_error"), Transient),
        (RESPONSES, failed("rate_limit_exceeded"), Transient),
        (RESPONSES, failed("insufficient_quota"), Stopped),
        (RESPONSES, failed("data_residency_mismatch"), InputError),
        (RESPONSES, looks(RESPONSES, status="cancelled"), Transient),
        (RESPONSES, looks(RESPONSES, status="in_progress"), Transient),
        (
            RESPONSES,
            looks(RESPONSES, incomplete_details={"reason": "reasoning_deadline_exceeded"}),
            Transient,
        ),
        (MESSAGES, looks(MESSAGES, stop_reason="pause_turn"), Transient),
        (MESSAGES, looks(MESSAGES, stop_reason="schema_enforcement_failed"), Transient),
        (MESSAGES, Raw({"type": "error", "error": {"type": "overloaded_error"}}), Transient),
        (MESSAGES, Raw({"type": "error", "error": {"type": "billing_error"}}), Stopped),
    ],
)
def test_an_error_inside_a_200_is_classed_like_its_http_twin(provider, dialect, reply, raised):
    provider.replies(reply)
    with pytest.raises(raised, match="HTTP 200, with an error") as caught:
        ask(provider, dialect)
    assert len(provider.requests) == 1
    if raised is Transient:
        turned_away = "rate_limit" in str(reply) or "overloaded" in str(reply)
        assert (caught.value.busy, caught.value.maybe_billed) == (turned_away, not turned_away)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("prompt", "output", "total", "expected"),
    [
        (100, 10, 910, Usage(input=100, output=810, reasoning=800)),
        (100, None, 910, Usage(input=100, output=810, reasoning=810)),
        (100, 10, 110, Usage(input=100, output=10)),
        (100, 10, 0, Usage(input=100, output=10)),
        ("100", 10.0, "110", Usage(input=100, output=10)),
        (99.5, 10, None, Usage(input=100, output=10)),
        ("many", [10], {}, Usage()),
        (float("nan"), float("inf"), True, Usage()),
        (None, None, None, Usage()),
    ],
)
def test_every_billed_token_counts_and_a_count_that_is_no_number_is_unknown(
    provider, dialect, prompt, output, total, expected
):
    body = looks(dialect, prompt, output).body
    body["usage"] |= {
        "total_tokens": total,
        "output_tokens_details": [],
        "prompt_tokens_details": 3,
    }
    provider.replies(Raw(json.dumps(body).encode()))
    assert ask(provider, dialect).usage == expected


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("usage", [[100, 10], "n/a", 110])
def test_usage_that_is_no_object_is_unknown(provider, dialect, usage):
    provider.replies(Raw(json.dumps(looks(dialect, usage=usage).body).encode()))
    assert ask(provider, dialect).usage == Usage()


def test_cached_tokens_that_were_counted_apart_are_not_taken_off_again(provider):
    reply = looks(CHAT, prompt=20)
    reply.body["usage"]["prompt_tokens_details"] = {"cached_tokens": 80}
    provider.replies(reply)
    assert ask(provider, CHAT).usage == Usage(input=20, cache_read=80, output=10)


def test_text_that_comes_in_parts_is_read_without_the_thinking(provider):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "So."}]
    provider.replies(chose("stop", message={"content": parts}))
    assert ask(provider, CHAT).text == "So."


@pytest.mark.parametrize(("text", "stop"), [('{"tool": "look"}', "done"), ('{"tool', "length")])
def test_a_prompted_call_is_cut_only_if_it_is_not_whole(provider, text, stop):
    provider.replies(chose("length", message={"content": text}))
    spec = ModelSpec(name="local/m", max_output_tokens=160)
    with PromptedModel.opened(Endpoint("m", provider.url, "key"), spec) as model:
        assert model.reply(ASKED.replace(tools=ASKED.tools * 2)).stop == stop
    (sent,) = provider.requests
    assert set(sent) == {"model", "messages", "seed", "response_format", "max_completion_tokens"}
    assert sent["max_completion_tokens"] == 160
