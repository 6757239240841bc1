"""Each SDK adapter against a scripted server: tool calls, replayed reasoning, usage and failures."""

import pytest

from outcome_bench.errors import InputError, Stopped
from outcome_bench.models.prices import cost, worst_case
from outcome_bench.models.protocol import Transient
from outcome_bench.models.providers import open_model
from outcome_bench.records.chat import Conversation, Step, Tool, ToolResult
from outcome_bench.records.design import ModelSpec
from outcome_bench.records.usage import Usage
from tests.support.provider import DROP, Provider, Raw, chat

ASKED = Conversation(
    system="Be brief.", question="Why?", tools=(Tool.taking("look", "Look.", {}),), seed=7
)
THINKING = [
    {"type": "thinking", "thinking": "Hm.", "signature": "sig=="},
    {"type": "redacted_thinking", "data": "xyz"},
    {"type": "tool_use", "id": "c1", "name": "look", "input": {"at": 1}},
]
REASONING = [
    {"type": "reasoning", "id": "r1", "summary": [], "encrypted_content": "abc"},
    {
        "type": "message",
        "role": "assistant",
        "phase": "commentary",
        "content": [{"type": "output_text", "text": "So."}],
    },
    {"type": "function_call", "call_id": "c1", "name": "look", "arguments": '{"at": 1}'},
]
ANTHROPIC = {
    "model": "m-1",
    "content": THINKING,
    "usage": {
        "input_tokens": 10,
        "cache_read_input_tokens": 80,
        "cache_creation_input_tokens": 10,
        "output_tokens": 5,
    },
}
OPENAI = {
    "model": "m-1",
    "output": REASONING,
    "usage": {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 80, "cache_write_tokens": 10},
        "output_tokens": 5,
    },
}
ALL = ("anthropic", "openai", "openai-compatible", "ollama")


def two_turns(provider, name, **spec):
    with open_model(ModelSpec(name=f"{name}/m", base_url=provider.url, **spec)) as (model, _):
        reply = model.reply(ASKED)
        results = tuple(ToolResult(text="Seen.") for _ in reply.calls)
        model.reply(ASKED.replace(steps=(Step(reply=reply, results=results),)))
    return reply


@pytest.mark.parametrize(("name", "body"), [("anthropic", ANTHROPIC), ("openai", OPENAI)])
def test_calls_and_tokens_mean_the_same_for_each_provider(provider, name, body):
    provider.replies(Raw(body))
    reply = two_turns(provider, name)
    assert [(call.name, call.parsed()) for call in reply.calls] == [("look", {"at": 1})]
    assert reply.usage == Usage(input=10, cache_read=80, cache_write=10, output=5)
    assert (reply.usage.total, reply.model_id) == (105, "m-1")


def test_anthropic_gets_its_thinking_back_unchanged(provider):
    provider.replies(Raw(ANTHROPIC))
    two_turns(provider, "anthropic", effort="high")
    sent = provider.requests[1]
    assert sent["messages"][1] == {"role": "assistant", "content": THINKING}
    assert sent["messages"][2]["content"][0]["tool_use_id"] == "c1"
    assert sent["output_config"] == {"effort": "high"}


def test_providers_are_asked_to_cache_what_turns_and_trials_share(provider):
    provider.replies(Raw(ANTHROPIC))
    two_turns(provider, "anthropic")
    for sent in provider.requests:
        assert sent["cache_control"] == sent["system"][-1]["cache_control"] == {"type": "ephemeral"}
    provider.replies(Raw(OPENAI))
    two_turns(provider, "openai")
    first, second = (sent["prompt_cache_key"] for sent in provider.requests[-2:])
    assert first == second != ""


def test_openai_gets_its_reasoning_back_unchanged_and_stores_nothing(provider):
    provider.replies(Raw(OPENAI))
    two_turns(provider, "openai", effort="low")
    sent = provider.requests[1]
    assert sent["input"][1:] == [
        *REASONING,
        {"type": "function_call_output", "call_id": "c1", "output": "Seen."},
    ]
    assert (sent["reasoning"], sent["store"]) == ({"effort": "low"}, False)


@pytest.mark.parametrize("name", ALL[2:])
def test_chat_servers_get_reasoning_seed_and_cap_and_may_omit_usage(provider, name):
    said = chat("look", "{broken", tokens=None)
    said.body["choices"][0]["message"]["reasoning_content"] = "Hm."
    provider.replies(said)
    reply = two_turns(provider, name, effort="low", max_output_tokens=99)
    assert (reply.usage.total, reply.calls[0].parsed()) == (None, None)
    sent = provider.requests[1]
    assert sent["messages"][2]["reasoning_content"] == "Hm."
    assert (sent["reasoning_effort"], sent["seed"], sent["max_tokens"]) == ("low", 7, 99)


@pytest.mark.parametrize("name", ALL[:3])
@pytest.mark.parametrize(
    ("reply", "raised"),
    [
        (Raw({}, 429), Transient),
        (Raw({}, 529), Transient),
        (Raw({"error": {"code": "rate_limit_exceeded"}}, 413), Transient),
        (
            Raw({"error": {"code": "rate_limit_exceeded", "message": "See billing."}}, 429),
            Transient,
        ),
        (DROP, Transient),
        (Raw(b"<html>"), Transient),
        (Raw({}), Transient),
        (Raw({"error": {"code": "insufficient_quota"}}, 429), Stopped),
        (Raw({"error": {"message": "Your credit balance is too low"}}, 400), Stopped),
        (Raw({}, 401), Stopped),
        (Raw({}, 404), InputError),
    ],
)
def test_each_failure_is_classed_and_the_sdk_does_not_retry(provider, name, reply, raised):
    provider.replies(reply)
    with pytest.raises(raised):
        two_turns(provider, name)
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("name", "reply", "stop"),
    [
        ("anthropic", Raw({"content": [], "stop_reason": "refusal"}), "refusal"),
        ("anthropic", Raw({"error": {"message": "prompt is too long"}}, 400), "context"),
        (
            "openai",
            Raw(
                {
                    "output": [
                        {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
                    ]
                }
            ),
            "refusal",
        ),
        ("openai", Raw({"error": {"code": "context_length_exceeded"}}, 400), "context"),
    ],
)
def test_a_refusal_or_a_full_context_is_an_outcome(provider, name, reply, stop):
    provider.replies(reply)
    assert two_turns(provider, name).stop == stop


@pytest.mark.parametrize("name", ALL)
def test_a_key_goes_to_another_address_only_when_paired_with_it(provider, name, monkeypatch):
    for prefix in ("OPENAI", "ANTHROPIC"):
        for variable in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{prefix}_{variable}", "ambient-dummy")
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "X-Key: ambient-dummy")
    monkeypatch.setenv("PAIRED", "paired-dummy")
    provider.replies(Raw({"error": "paired-dummy is wrong"}, 401))
    for variable in (None, "PAIRED"):
        with pytest.raises(Stopped) as stop:
            two_turns(provider, name, api_key_env=variable)
    assert ["paired-dummy" in headers for headers in provider.headers] == [False, True]
    assert "ambient-dummy" not in "".join(provider.headers)
    assert "paired-dummy" not in str(stop.value)


def test_an_unknown_price_is_never_zero():
    usage = Usage(input=1000, output=100)
    for name in ("openai/no-such-model", "openai-compatible/gpt-4o"):
        assert cost(ModelSpec(name=name), usage) is None
    assert cost(ModelSpec(name="openai-compatible/m", price=(2, 10)), usage) == pytest.approx(0.003)


@pytest.mark.parametrize("name", ["anthropic/claude-sonnet-4-5", "openai/gpt-4o"])
def test_no_mix_of_tokens_costs_more_than_the_worst_case(name):
    spec = ModelSpec(name=name)
    worst = worst_case(spec, 300_000, 10_000).cost
    mixes = [
        Usage(**{"input": 0, kind: 290_000}, output=10_000)
        for kind in ("input", "cache_read", "cache_write")
    ]
    assert 0 < max(cost(spec, mix) for mix in mixes) <= worst * (1 + 1e-9)


@pytest.mark.parametrize("name", ALL[:3])
def test_a_server_on_this_machine_is_reached_without_the_environments_proxy(
    provider, name, monkeypatch
):
    provider.replies(Raw({}, 401))
    with Provider() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        with pytest.raises(Stopped):
            two_turns(provider, name)
    assert (len(provider.requests), proxy.requests) == (1, [])
