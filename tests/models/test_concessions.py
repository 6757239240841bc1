"""A server that refuses something we added unasked is called without it, and replies say so."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from outcome_bench.errors import InputError
from outcome_bench.models.protocol import Transient
from outcome_bench.records.chat import NO_SEED
from tests.support.dialects import (
    ASKED,
    CHAT,
    DIALECTS,
    MESSAGES,
    RESPONSES,
    ask,
    cap_of,
    error,
    looks,
    model_at,
)
from tests.support.provider import Raw

UNKNOWN_SEED = Raw([error(400, 'Unknown name "seed": Cannot find field.').body], 400)
TOO_LARGE = "Request too large for model `m` on tokens per minute (TPM): Limit 9000. See billing."


def refusing(provider, dialect, refuses, refusal):
    provider.script = lambda request: refusal if refuses(request) else looks(dialect)


@pytest.mark.parametrize(
    ("dialect", "field", "refusal", "said"),
    [
        (CHAT, "seed", UNKNOWN_SEED, NO_SEED),
        (CHAT, "seed", Raw({"detail": [{"loc": ["body", "seed"], "input": 7}]}, 422), NO_SEED),
        (CHAT, "seed", Raw({"error": {"code": 400, "message": "No `seed` here."}}), NO_SEED),
        (RESPONSES, "prompt_cache_key", error(400, "Unknown: 'prompt_cache_key'."), "cache key"),
        (RESPONSES, "include", error(400, "Encrypted content is not supported."), "reasoning"),
        (MESSAGES, "cache_control", error(400, "cache_control: Not permitted"), "caching"),
    ],
)
def test_a_refused_field_is_left_out_from_then_on(provider, dialect, field, refusal, said):
    refusing(provider, dialect, lambda request: f"'{field}'" in str(request), refusal)
    with model_at(provider, dialect) as model:
        replies = [model.reply(ASKED) for _ in range(3)]
    assert [field in request for request in provider.requests] == [True, False, False, False]
    for reply in replies:
        (adjustment,) = reply.adjustments
        assert said in adjustment


def test_calls_that_are_refused_at_the_same_time_all_go_on(provider):
    refusing(provider, CHAT, lambda r: "seed" in r, UNKNOWN_SEED)
    with model_at(provider, CHAT) as model, ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(model.reply, [ASKED] * 32))
        assert model.reply(ASKED.replace(seed=None)).adjustments == ()
    assert {reply.adjustments for reply in replies} == {(NO_SEED,)}
    assert sum("seed" in request for request in provider.requests) <= 8
    assert provider.billed == 33 * 110


@pytest.mark.parametrize("field", ["temperature", "reasoning_effort"])
def test_what_the_user_asked_for_is_never_left_out(provider, field):
    refusing(provider, CHAT, lambda r: field in r, error(400, f"seed-1.6 takes no '{field}'."))
    with pytest.raises(InputError, match=field):
        ask(provider, CHAT, model="seed-1.6", temperature=0.5, effort="low")
    assert len(provider.requests) == 1


def test_a_server_that_blames_the_seed_for_everything_is_not_asked_for_ever(provider):
    provider.replies(UNKNOWN_SEED)
    with pytest.raises(InputError):
        ask(provider, CHAT)
    assert len(provider.requests) == 2


def test_a_request_that_was_billed_is_not_made_again(provider):
    provider.replies(looks(CHAT, error={"code": 400, "message": "Bad seed."}))
    with pytest.raises(InputError):
        ask(provider, CHAT)
    assert len(provider.requests) == 1


def test_a_server_that_knows_only_the_older_name_of_the_cap_is_capped_at_once(provider):
    provider.script = lambda request: looks(CHAT, output=request.get("max_tokens", 50_000))
    assert ask(provider, CHAT, max_output_tokens=99).usage.output == 99
    assert len(provider.requests) == 1


def test_a_server_that_wants_the_newer_name_of_the_cap_gets_that_alone(provider):
    said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    refusing(provider, CHAT, lambda request: "max_tokens" in request, error(400, said))
    with model_at(provider, CHAT, max_output_tokens=16_000) as model:
        assert [model.reply(ASKED).adjustments for _ in range(2)] == [(), ()]
    assert [r.get("max_completion_tokens") for r in provider.requests] == [None, 16_000, 16_000]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("refusal", "most", "lowered"),
    [
        (error(400, "Invalid max_tokens value, the valid range is [1, 8192]"), 8192, 8000),
        (error(400, "max_tokens is too large. This model supports at most 4096."), 4096, 4096),
        (error(400, "max_tokens: 16000 > 8192, the maximum for this model"), 8192, 8000),
        (error(400, "`max_tokens` must be less than `8192`, below `context_window`"), 8192, 8000),
        (error(400, "Maximum context length is 8192 (90 + 16000 in the completion)."), 7000, 4096),
        (error(413, TOO_LARGE, code="rate_limit_exceeded"), 8500, 8000),
        (error(429, "Over the token rate limit. Please retry after 86400 seconds."), 5000, 4096),
    ],
)
def test_a_cap_that_is_too_large_is_lowered(provider, dialect, refusal, most, lowered):
    refusing(provider, dialect, lambda request: cap_of(request) > most, refusal)
    with model_at(provider, dialect, max_output_tokens=16_000) as model:
        first = model.reply(ASKED)
        provider.requests.clear()
        second = model.reply(ASKED)
    assert [cap_of(request) for request in provider.requests] == [lowered]
    assert "max_completion_tokens" not in provider.requests[0]
    said = (
        "The server refused an output cap of 16,000 tokens, so calls were made with one of "
        f"{lowered:,}."
    )
    assert (first.stop, first.adjustments, second.adjustments) == ("done", (said,), (said,))


@pytest.mark.parametrize(
    ("refusal", "raised"),
    [
        (error(400, "max_tokens is too large. This model supports at most 2048."), InputError),
        (error(400, "`max_tokens` must be less than `2048`, below `context_window`"), InputError),
        (error(413, TOO_LARGE, code="rate_limit_exceeded"), Transient),
    ],
)
def test_the_cap_goes_no_lower_than_4096(provider, refusal, raised):
    provider.replies(refusal)
    with pytest.raises(raised, match="--call-tokens"):
        ask(provider, CHAT, max_output_tokens=16_000)
    assert [cap_of(request) for request in provider.requests] == [16_000, 8000, 4096]


def test_one_long_prompt_does_not_lower_the_cap_of_short_ones(provider):
    full = error(400, "Maximum context length is 32000. Shorten the messages or completion.")
    refusing(provider, CHAT, lambda r: len(str(r)) // 4 + cap_of(r) > 32_000, full)
    with model_at(provider, CHAT, max_output_tokens=16_000) as model:
        long, too_long, short = (
            model.reply(ASKED.replace(question="why " * words)) for words in (20_000, 31_000, 1)
        )
    assert (long.stop, too_long.stop, short.stop) == ("done", "context", "done")
    assert "8,000" in long.adjustments[0]
    assert (short.adjustments, cap_of(provider.requests[-1])) == ((), 16_000)
