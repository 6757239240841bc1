"""The makers' own SDKs can talk to the gateway, and what they say is counted and kept."""

import pytest

from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.prompted import PromptedModel
from outcome_bench.records.design import ModelSpec
from outcome_bench.records.providers import PROTOCOLS
from tests.support.gateways import Looker, converse, post, served
from tests.support.provider import Raw


@pytest.mark.parametrize("relayed", [False, True])
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_conversation_is_counted_and_kept(hosted, protocol, streamed, relayed):
    model = hosted.model if relayed else Looker()
    with served(model, hosted if relayed else None) as trial:
        assert converse(trial, protocol, streamed) == ({"at": "é"}, "Found a key")
    gateway, usage = trial.gateway, trial.meter.usage
    assert (len(trial.meter.replies), usage.input, usage.cache_read, usage.output) == (
        2,
        200,
        80,
        20,
    )
    assert (hosted.calls, hosted.tokens) == ((2, 300) if relayed else (0, 0))
    assert (model.seen[1].system, model.seen[1].question) == ("Be brief.", "Why?")
    kept = gateway.conversation("Why?", "")
    ((call, result),) = kept.steps[0].exchanges
    assert (kept.system, call.parsed(), result.text) == ("Be brief.", {"at": "é"}, "a key")
    assert [(s.reply.text, s.notice) for s in kept.steps] == [("Looking.", ""), ("Found a key", "")]
    assert gateway.offered == {"look"}
    assert gateway.was_sent("a\n key")
    assert not gateway.was_sent("Looking.")
    assert (gateway.ending, gateway.fault, gateway.refused) == (None, None, [])


def test_a_model_with_its_tools_in_the_prompt_is_translated_for_though_it_has_a_server(provider):
    written = {"choices": [{"message": {"content": '{"tool": "look"}'}}]}
    provider.replies(Raw(written))
    endpoint = Endpoint("m", provider.url, "no-key")
    with PromptedModel.opened(endpoint, ModelSpec(name="local/m")) as model, served(model) as trial:
        tools = [{"type": "function", "function": {"name": "look"}}]
        (choice,) = post(trial, "chat", tools=tools).json()["choices"]
    assert choice["message"]["tool_calls"][0]["function"]["name"] == "look"
    assert len(provider.requests[0]["response_format"]["json_schema"]["schema"]["anyOf"]) == 1
