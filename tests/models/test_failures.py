"""Which of a server's errors are waited for, which stop the run, and which end a trial."""

import socket
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from outcome_bench.errors import Stopped
from outcome_bench.models.protocol import Transient
from tests.support.dialects import CHAT, DIALECTS, ask, error
from tests.support.provider import Raw

QUOTA = "You exceeded your current quota, please check your plan and billing details."
UPSELL = "Upgrade at https://example.com/settings/billing"


def gemini(period):
    details = [
        {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]},
        {"retryDelay": "34s"},
    ]
    return Raw([error(429, QUOTA, details=details).body], 429)


def spend(code):
    return error(429, "No more.", type="rate_limit_error", details={"error_code": code})


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (gemini("Minute"), 34),
        (error(429, f"{QUOTA} Please retry in 7.5s."), 7.5),
        (error(429, QUOTA, {"Retry-After": "3"}), 3),
        (error(429, "Resource has been exhausted (e.g. check quota)."), 0),
        (error(429, f"Over tokens per minute (TPM). Try again in 1m2.5s. {UPSELL}"), 62.5),
        (error(429, "Rate limit reached. Please try again in 250ms."), 0.25),
        (error(429, "Over the token rate limit. Please retry after 6 seconds. Raise quota."), 6),
        (error(429, "Try again in 9s.", {"retry-after-ms": "1500", "Retry-After": "2"}), 1.5),
        (error(503, "Busy.", {"Retry-After": "soon"}), 0),
        (error(503, "Busy.", {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (error(500, "Context size has been exceeded."), 0),
    ],
)
def test_a_limit_that_soon_lifts_is_waited_for_as_long_as_the_server_asks(
    provider, dialect, reply, seconds
):
    provider.replies(reply)
    with pytest.raises(Transient) as caught:
        ask(provider, dialect)
    assert (caught.value.retry_after, caught.value.maybe_billed) == (seconds, False)
    assert len(provider.requests) == 1


def test_retry_after_may_be_a_date(provider):
    provider.script = lambda request: error(
        429, "Busy.", {"Retry-After": formatdate(time.time() + 40, usegmt=True)}
    )
    with pytest.raises(Transient) as caught:
        ask(provider, CHAT)
    assert 30 < caught.value.retry_after <= 40


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "reply",
    [
        gemini("Day"),
        error(429, QUOTA),
        error(429, f"{QUOTA} Quota exceeded for requests, limit: 0. Please retry in 3s."),
        error(429, "Rate limit reached on tokens per day (TPD).", code="rate_limit_exceeded"),
        error(429, "Rate limit exceeded: free-models-per-day."),
        error(429, "Your project has exceeded its spending cap."),
        error(402, "This request requires more credits, or fewer max_tokens."),
        error(403, "Over the key's monthly limit."),
        spend("enforced_spend_limit_reached"),
        spend("contract_spend_limit_reached"),
    ],
)
def test_a_daily_limit_or_one_on_spending_stops_the_run(provider, dialect, reply):
    provider.replies(reply)
    with pytest.raises(Stopped, match="quota is used up"):
        ask(provider, dialect, max_output_tokens=16_000)
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        (400, "Prompt contains 9 tokens, too large for model with 8 maximum context length"),
        (400, "Please reduce the length of the messages or completion."),
        (400, "This model's maximum prompt length is 8 but the request contains 9 tokens."),
        (400, "The decoder prompt (length 9) is longer than the maximum model length of 8."),
        (400, "max_tokens must be at least 1, got -3."),
        (400, "input length and `max_tokens` exceed context limit: 9 + 4096 > 8"),
        (400, "Input is too long for requested model."),
        (400, "Input tokens exceed the configured limit of 8 tokens."),
        (400, "the request exceeds the available context size, try increasing it"),
        (422, "`inputs` tokens + `max_new_tokens` must be <= 8."),
        (500, "the input length exceeds the context length"),
    ],
)
def test_a_full_context_is_known_in_each_servers_words(provider, status, said):
    provider.replies(error(status, said))
    reply = ask(provider, CHAT, max_output_tokens=16_000)
    assert (reply.stop, reply.usage.total) == ("context", 0)


def test_a_bad_key_is_known_under_status_400(provider):
    provider.replies(error(400, "API key not valid. Please pass a valid API key."))
    with pytest.raises(Stopped, match="refused the key"):
        ask(provider, CHAT)


def test_a_call_that_the_server_could_not_parse_is_tried_again_whatever_the_model_wrote(provider):
    wrote = "The billing code has a context window, per day."
    provider.replies(error(400, "Failed.", code="tool_use_failed", failed_generation=wrote))
    with pytest.raises(Transient) as caught:
        ask(provider, CHAT)
    assert caught.value.maybe_billed


def test_a_prompt_that_moderation_flagged_is_a_refusal_and_no_fault_of_the_key(provider):
    provider.replies(error(403, "This model requires moderation. Your input was flagged."))
    assert ask(provider, CHAT).stop == "refusal"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_call_that_reached_no_server_was_not_billed(dialect):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Transient) as caught:
            ask(SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}"), dialect)
    assert not caught.value.maybe_billed


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("status", [200, 400, 403])
@pytest.mark.parametrize("code", ["cyber_policy", "bio_policy", "invalid_prompt"])
def test_a_refusal_by_policy_is_an_outcome_under_any_status(provider, dialect, status, code):
    provider.replies(error(status, "No.", code=code, type="permission_error"))
    assert ask(provider, dialect).stop == "refusal"


@pytest.mark.parametrize("status", [200, 400, 429])
@pytest.mark.parametrize(
    "code", ["credit_balance_exhausted", "billing_hard_limit_reached", "usage_limit_reached"]
)
def test_an_empty_account_is_not_tried_again_under_any_status(provider, status, code):
    provider.replies(error(status, "No.", code=code))
    with pytest.raises(Stopped, match="quota is used up"):
        ask(provider, CHAT)
