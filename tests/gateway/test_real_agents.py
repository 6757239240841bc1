"""The real programs' subagents, compaction and mishaps pass through the gateway, and are counted."""

import json
from pathlib import Path

import pytest

from outcome_bench.records.chat import Reply, ToolCall
from outcome_bench.records.usage import Usage
from outcome_bench.store.run_dir import RunDir
from tests.support.command import bench, flags
from tests.support.dialects import cap_of
from tests.support.hosted import Hosted, Inside
from tests.support.programs import against, on_request, twins

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.timeout(1200)]

ERRAND, FOUND, SUMMARY = "Dig here.", "A bone was found.", "<summary>So far, so good.</summary>"
USUAL, NEARLY_FULL = Usage(input=5000, output=10), Usage(input=990_000, output=10)
DELEGATING = {
    "claude-code": [
        ("Agent", {"description": "Dig", "prompt": ERRAND, "run_in_background": False}),
        *[("Bash", {"command": f"echo {n}"}) for n in range(3)],
    ],
    "codex": [
        (
            "collaboration__spawn_agent",
            {"task_name": "dig", "message": ERRAND, "fork_turns": "none"},
        ),
        ("collaboration__wait_agent", {}),
        ("exec", {"input": "text(1)"}),
    ],
    "opencode": [
        ("task", {"description": "Dig", "prompt": ERRAND, "subagent_type": "general"}),
        ("bash", {"command": "echo 1"}),
    ],
}


class Delegating:
    """Has a subagent run an errand, fills the context, sums up when asked to, and answers."""

    def __init__(self, calls):
        self.calls = calls

    def reply(self, conversation):
        turn, told = len(conversation.steps), conversation.question
        if "So far, so good." in str(conversation):
            return Reply(text='{"commit": "0000000"}', usage=USUAL)
        if "<task>" not in told:
            return Reply(text=FOUND, usage=USUAL)
        if not conversation.tools or (turn and "summary" in conversation.steps[-1].notice):
            return Reply(text=SUMMARY, usage=USUAL)
        name, arguments = self.calls[turn]
        call = ToolCall(id="", name=name, arguments=json.dumps(arguments))
        return Reply(calls=(call,), usage=NEARLY_FULL if turn == len(self.calls) - 1 else USUAL)


@pytest.mark.parametrize(
    ("agent", "model"),
    [
        ("claude-code", "anthropic/claude-sonnet-5-5"),
        ("codex", "openai/gpt-6.2-sol"),
        on_request("opencode", "anthropic/claude-sonnet-5-5"),
    ],
)
def test_a_subagent_and_compaction_are_turns_like_any_other(agent, model, sample, monkeypatch):
    one = {"sandbox": "docker", "families": "introduced", "limit": 1, "repeats": 1}
    with Hosted(Delegating(DELEGATING[agent])) as hosted:
        given = one | against(hosted, monkeypatch, model) | {"trial_tokens": 10**7}
        bench(*flags(sample, agent=agent, arms=twins(), **given))
    run = RunDir(Path("run"))
    trials = list(run.trials())
    assert [(t.status, t.turns) for t in trials] == [("answered", len(DELEGATING[agent]) + 3)] * 2
    assert (2 * trials[0].turns, sum(t.tokens for t in trials)) == (hosted.calls, hosted.tokens)
    steps = run.transcript(trials[0]).conversation.steps
    said = [step.reply.text for step in steps]
    assert (len(said), said[-2]) == (trials[0].turns, SUMMARY)
    assert steps[said.index(FOUND) - 1].notice.startswith("[Conversation 2 begins")
    assert any(step.notice.startswith("[Conversation 3 begins") for step in steps[-3:])
    # OpenCode sends the last result only as a part of the text that is to be summed up.
    unanswered = [step for step in steps if len(step.results) != len(step.reply.calls)]
    assert unanswered == ([steps[-3]] if agent == "opencode" else [])


class Wordy:
    """Meets the output cap in the middle of its first reply, and then answers."""

    def __init__(self, hosted):
        self.hosted = hosted

    def reply(self, conversation):
        if self.hosted.calls:
            return Reply(text='{"commit": "0000000"}', usage=USUAL)
        return Reply(text="Let me see", stop="length", usage=USUAL.replace(output=16_000))


@pytest.mark.parametrize(
    ("agent", "model"),
    [
        ("claude-code", "anthropic/claude-sonnet-5-5"),
        ("codex", "openai/gpt-6.2-sol"),
        on_request("opencode", "openai/gpt-6.2-sol"),
    ],
)
def test_a_trial_outlives_an_overload_and_a_reply_that_met_the_cap(
    agent, model, sample, monkeypatch
):
    one = {"sandbox": "docker", "families": "introduced", "limit": 1, "repeats": 1}
    with Hosted(None) as hosted:
        hosted.model, hosted.pause = Wordy(hosted), 0.05
        hosted.mishaps = [Inside("overloaded_error"), 529]
        bench(
            *flags(sample, agent=agent, arms=twins(), **one, **against(hosted, monkeypatch, model))
        )
    trials = list(RunDir(Path("run")).trials())
    assert [trial.status for trial in trials] == ["answered"] * 2
    assert sum(trial.tokens for trial in trials) == hosted.tokens
    assert [cap_of(request) for request in hosted.requests] == [16_000] * 3 + [32_000, 16_000]
