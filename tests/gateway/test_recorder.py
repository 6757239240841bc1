"""The transcript is made from what the gateway saw, whatever the agent did with its conversations."""

from outcome_bench.records.chat import Reply, ToolCall
from tests.support.gateways import SCHEMA, STOP, USAGE, Looker, post, served


def going_on(said, response, result, *more):
    blocks = response.json()["content"]
    heard = [{"type": "tool_result", "tool_use_id": blocks[-1]["id"], "content": result}]
    heard += [{"type": "text", "text": text} for text in more]
    return [*said, {"role": "assistant", "content": blocks}, {"role": "user", "content": heard}]


def test_a_subagents_turns_are_marked_and_each_result_finds_its_call():
    main = [{"role": "user", "content": "<note>Why?\n\nFrom your memory:\nIt broke.</note>"}]
    sub = [{"role": "user", "content": "Dig."}]
    with served(Looker()) as trial:
        first = post(trial, messages=main, system="Lead.")
        second = post(trial, messages=sub, system="Serve.")
        post(trial, messages=going_on(sub, second, "a bone"), system="Serve.")
        post(trial, messages=going_on(main, first, "it dug", "Hurry."), system="Lead.")
    kept = trial.gateway.conversation("Why?", "It broke.")
    assert kept.system.startswith("Lead.")
    assert kept.system.endswith("<note>[task]</note>")
    assert [[r.text for r in step.results] for step in kept.steps] == [
        ["it dug"],
        ["a bone"],
        [],
        [],
    ]
    assert kept.steps[0].notice.startswith("[Conversation 2 begins")
    assert kept.steps[0].notice.endswith("Serve.\n\nDig.")
    assert [s.notice for s in kept.steps[1:]] == ["", "[Back in conversation 1.]\n\nHurry.", ""]


def test_the_last_results_are_kept_without_tokens_but_were_not_delivered():
    said = [{"role": "user", "content": "Why?"}]
    with served(Looker(), turns=1) as trial:
        printed = f"KEY={trial.gateway.token} {trial.gateway.memory_token}"
        assert post(trial, messages=going_on(said, post(trial), printed)).status_code == STOP
    (step,) = trial.gateway.conversation("Why?").steps
    assert step.results[0].text == "KEY=[token] [token]"
    assert not trial.gateway.was_sent("KEY=")


def test_tools_in_a_namespace_and_tools_of_free_text_are_flat_to_the_model():
    class Caller:
        def reply(self, conversation):
            calls = [
                ToolCall(id="", name=t.name, arguments='{"input": "x"}') for t in conversation.tools
            ]
            return Reply(calls=tuple(calls), usage=USAGE)

    search = {"type": "function", "name": "search", "parameters": SCHEMA}
    nested = {"type": "namespace", "name": "mcp__memory", "tools": [search]}
    with served(Caller()) as trial:
        tools = [nested, {"type": "custom", "name": "patch"}]
        one, two = post(trial, "responses", tools=tools).json()["output"]
    assert (one["namespace"], one["name"]) == ("mcp__memory", "search")
    assert (two["type"], two["input"]) == ("custom_tool_call", "x")
    assert trial.gateway.offered == {"mcp__memory__search", "patch"}
    assert {call.name for call in trial.gateway.last_reply.calls} == trial.gateway.offered
