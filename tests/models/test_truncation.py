"""A server that drops part of a prompt in silence stops the run, and no other server does."""

import json

import pytest

from outcome_bench.errors import Stopped
from outcome_bench.records.chat import Step, ToolResult
from tests.support.dialects import ASKED, CHAT, DIALECTS, MESSAGES, looks, model_at

LINE = "    total = till.count(coins) + 17\n"


def tokens(sent):
    return len(json.dumps(sent)) // 4


def converse(provider, dialect, *, pushed=0, results=(), line=LINE):
    """One call, and one more after each tool result. Sizes are in lines, of about 9 tokens."""
    conversation = ASKED.replace(pushed=line * pushed)
    with model_at(provider, dialect) as model:
        reply = model.reply(conversation)
        for lines in results:
            step = Step(reply=reply, results=(ToolResult(text=line * lines),))
            conversation = conversation.replace(steps=(*conversation.steps, step))
            reply = model.reply(conversation)
    return reply


@pytest.mark.parametrize("dialect", [*DIALECTS, "ollama"])
@pytest.mark.parametrize("kept", [4096, 2051])
def test_a_first_prompt_that_is_cut_to_the_window(provider, dialect, kept):
    provider.script = lambda r: looks(dialect, kept if tokens(r) > 4096 else tokens(r))
    converse(provider, dialect, pushed=400)
    with pytest.raises(Stopped, match=f"only {kept:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
        converse(provider, dialect, pushed=700)


def test_a_conversation_that_grows_past_the_window(provider):
    provider.script = lambda r: looks(CHAT, min(tokens(r), 4096))
    with pytest.raises(Stopped):
        converse(provider, CHAT, pushed=350, results=[200])


@pytest.mark.parametrize("window", [4096, 6000])
@pytest.mark.parametrize("results", [[250] * 3, [40] * 22])
def test_the_oldest_messages_are_dropped_until_the_rest_fit(provider, window, results):
    def script(request):
        messages = list(request["messages"])
        while tokens([messages, request["tools"]]) > window:
            del messages[1]
        return looks(CHAT, tokens([messages, request["tools"]]))

    provider.script = script
    with pytest.raises(Stopped, match="dropped the rest"):
        converse(provider, CHAT, pushed=60, results=results)
    assert tokens(provider.requests[-1]) > window


@pytest.mark.parametrize("count", [0, -1, 100, 900, 2000, 4000, 5000])
def test_a_count_that_ignores_the_prompt_is_no_sign(provider, count):
    provider.replies(looks(CHAT, count))
    assert converse(provider, CHAT, pushed=3000, results=[300] * 3).stop == "done"


@pytest.mark.parametrize("line", [LINE, " " * 70 + "x\n", "=" * 79 + "\n", "Several words. " * 3])
def test_a_true_count_is_no_sign_however_the_text_packs(provider, line):
    provider.script = lambda r: looks(CHAT, 200 + len(str(r).replace("=" * 9, "").split()) * 2)
    assert converse(provider, CHAT, pushed=500, results=[300] * 3, line=line).stop == "done"


def test_a_prompt_may_happen_to_be_as_long_as_a_window(provider):
    provider.replies(looks(CHAT, 4096), looks(CHAT, 5000))
    assert converse(provider, CHAT, pushed=440, results=[100]).stop == "done"


def test_cached_tokens_are_part_of_the_prompt(provider):
    def script(request):
        cached = tokens(provider.requests[-2]) if provider.requests[1:] else 0
        reply = looks(MESSAGES, tokens(request) - cached)
        reply.body["usage"]["cache_read_input_tokens"] = cached
        return reply

    provider.script = script
    assert converse(provider, MESSAGES, pushed=500, results=[300] * 3).usage.cache_read > 4096


def test_a_server_may_count_only_what_was_not_in_its_cache(provider):
    provider.replies(looks(CHAT, 4500), looks(CHAT, 30))
    assert converse(provider, CHAT, pushed=500, results=[2]).stop == "done"


def test_a_server_may_drop_earlier_reasoning(provider):
    provider.replies(looks(CHAT, 2700, 3000), looks(CHAT, 5800, 3000), looks(CHAT, 2900))
    assert converse(provider, CHAT, pushed=300, results=[10, 10]).stop == "done"


def test_a_count_that_is_more_than_was_sent_is_no_sign_even_at_a_window(provider):
    provider.replies(looks(CHAT, 4096))
    assert converse(provider, CHAT, results=[2, 2]).stop == "done"


def test_a_count_that_stays_at_the_window_while_the_conversation_grows(provider):
    provider.replies(looks(CHAT, 4096))
    with pytest.raises(Stopped):
        converse(provider, CHAT, pushed=440, results=[0])
