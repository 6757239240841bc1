"""What a real model on llama.cpp did, and scripts never do, replayed by a scripted provider."""

import threading
from types import SimpleNamespace

import pytest

from outcome_bench.gateway import outlet
from outcome_bench.models.broken_calls import EMPTIED
from outcome_bench.records.chat import Reply, Step, ToolResult
from outcome_bench.records.providers import PROTOCOLS
from tests.support.dialects import ASKED, CHAT, RESPONSES, error, looks, model_at
from tests.support.gateways import PATHS, USAGE, body, post, served

CUT = '{"command":'
UNPARSED = (500, "Failed to parse tool call arguments as JSON: [json.exception.parse_error.101]")


def arguments_in(request):
    return [call["function"]["arguments"] for call in request["messages"][1]["tool_calls"]]


def test_a_call_that_was_cut_does_not_lose_the_trial_when_the_agent_sends_it_back(hosted):
    calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": "look", "arguments": written}}
        for n, written in enumerate(['{"at": 1}', CUT])
    ]
    messages = [
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "tool_calls": calls},
        *({"role": "tool", "tool_call_id": call["id"], "content": "a key"} for call in calls),
    ]
    hosted.mishaps = [UNPARSED]
    with served(hosted=hosted) as trial:
        assert post(trial, "chat", messages=messages).status_code == 200
    assert list(map(arguments_in, hosted.requests)) == [['{"at": 1}', CUT], ['{"at": 1}', "{}"]]
    assert (trial.gateway.fault, trial.meter.retries) == (None, 0)
    assert trial.meter.replies[0].adjustments == (EMPTIED,)


@pytest.mark.parametrize("dialect", [CHAT, RESPONSES])
@pytest.mark.parametrize("refusal", [UNPARSED, (400, "Expecting value: line 1 column 12")])
def test_nor_when_the_built_in_agent_does(provider, dialect, refusal):
    broken = looks(dialect, arguments=CUT)
    provider.script = lambda request: error(*refusal) if CUT in str(request) else broken
    with model_at(provider, dialect) as model:
        step = Step(reply=model.reply(ASKED), results=(ToolResult(text="No JSON.", error=True),))
        later = [model.reply(ASKED.replace(steps=(step,))) for _ in range(2)]
        assert model.reply(ASKED).adjustments == ()
    assert [reply.adjustments for reply in later] == [(EMPTIED,)] * 2
    assert sum(CUT in str(request) for request in provider.requests) == 1


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("streamed", [True, False])
def test_an_agent_hears_something_before_a_slow_first_token(
    hosted, protocol, streamed, monkeypatch
):
    monkeypatch.setattr(outlet, "SLOW_SECONDS", 0)
    heard = threading.Event()
    hosted.model = SimpleNamespace(reply=lambda _: heard.wait(60) and Reply(text="Hi", usage=USAGE))
    asked = body(protocol, stream=streamed)
    with (
        served(hosted=hosted) as trial,
        trial.http.stream("POST", PATHS[protocol], json=asked) as r,
    ):
        heard.set()
        assert b'"Hi"' in r.read()
    assert (trial.gateway.fault, trial.gateway.last_reply.text) == (None, "Hi")


def test_a_reply_that_the_agent_drops_for_its_form_begins_no_new_conversation():
    """As mini-swe-agent does when the model writes its call as plain text."""
    texts = iter(["<tool>ls</tool>", "<tool-call>ls</tool-call>", "Done."])
    model = SimpleNamespace(reply=lambda _: Reply(text=next(texts), usage=USAGE))
    said = [{"role": "user", "content": text} for text in ("Why?", "Call a tool.", "Call a tool.")]
    with served(model) as trial:
        for count in (1, 2, 3):
            post(trial, "chat", messages=said[:count])
    again = "[The agent dropped that reply, and asked again.]\n\nCall a tool."
    assert [step.notice for step in trial.gateway.conversation("Why?").steps] == [again, again, ""]
