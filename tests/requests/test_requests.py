"""What a model is sent, byte for byte. A change here changes every result, so it must be meant.

Each run makes the same calls in every arm, and answers on its third turn. To record the requests
anew, set OUTCOME_BENCH_TEST_RECORD=1 and read the diff.
"""

import json
import os
from contextlib import nullcontext
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.models import llama
from outcome_bench.models.endpoint import Endpoint
from tests.support.arms import bare_arm
from tests.support.command import run
from tests.support.conversations import SAMPLES
from tests.support.histories import kitchen
from tests.support.provider import Raw, chat

RECORDED = Path(__file__).with_name("recorded")
ONCE = {"repeats": 1, "max_turns": 3}
CALLS = (
    ("search_history", {"name": "till"}),
    ("shell", {"command": "git log -3 --format='%h %ad %s'; ls"}),
    ("read_trace", {"entry": 1}),
    ("recall", {"query": "open_till"}),
    ("find", {"query": "open_till"}),
)


def next_call(tools, turn):
    """The first of CALLS that is offered, then the last, then an answer to every field."""
    offered = [call for call in CALLS if call[0] in tools]
    if offered and turn < 2:
        return offered[-turn]
    return "answer", dict.fromkeys(tools["answer"]["properties"], "0000000")


def completions(request):
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request["tools"]}
    return chat(*next_call(tools, sum(m["role"] == "assistant" for m in request["messages"])))


def messages(request):
    tools = {tool["name"]: tool["input_schema"] for tool in request["tools"]}
    name, given = next_call(tools, len(request["messages"]) // 2)
    block = {"type": "tool_use", "id": "c1", "name": name, "input": given}
    return Raw({"content": [block], "usage": {"input_tokens": 100, "output_tokens": 10}})


def responses(request):
    tools = {tool["name"]: tool["parameters"] for tool in request["tools"]}
    name, given = next_call(tools, len(request["input"]) // 2)
    item = {"type": "function_call", "call_id": "c1", "name": name, "arguments": json.dumps(given)}
    return Raw({"output": [item], "usage": {"input_tokens": 100, "output_tokens": 10}})


def prompted(request):
    allowed = request["response_format"]["json_schema"]["schema"]["anyOf"]
    tools = {each["properties"]["tool"]["const"]: each for each in allowed}
    name, given = next_call(tools, 0)
    message = {"role": "assistant", "content": json.dumps(given | {"tool": name})}
    return Raw({"choices": [{"message": message}]})


@pytest.fixture
def as_recorded(provider, request):
    def check():
        path = (
            RECORDED
            / f"{request.node.name.removeprefix('test_').replace('[', '-').strip(']')}.jsonl"
        )
        sent = [json.dumps(each, ensure_ascii=False) for each in provider.requests]
        if os.environ.get("OUTCOME_BENCH_TEST_RECORD"):
            path.write_text("".join(f"{line}\n" for line in sent), encoding="utf-8")
        assert sent == path.read_text(encoding="utf-8").splitlines()

    provider.script = completions
    return check


def test_questions(sample, provider, as_recorded):
    run(sample, provider, families="attempt,constant", limit=2, checkpoints=1, **ONCE)
    as_recorded()


def test_standard_questions(longer, provider, as_recorded):
    run(longer, provider, tasks="standard", limit=4, repeats=1, max_turns=1)
    as_recorded()


def test_controls_and_a_server(sample, provider, as_recorded):
    arms = f"placebo,oracle,git-log,full-context,{bare_arm()}"
    run(sample, provider, arms=arms, limit=1, repeats=1, max_turns=1, context_tokens=200_000)
    as_recorded()


def test_shell(sample, provider, engine, as_recorded):
    run(sample, provider, sandbox="docker", limit=1, **ONCE)
    as_recorded()


@pytest.mark.parametrize(
    ("name", "script"),
    [("anthropic", messages), ("openai", responses)],
    ids=["messages", "responses"],
)
def test_dialect(sample, provider, as_recorded, name, script):
    provider.script = script
    run(sample, provider, model=f"{name}/m", limit=1, **ONCE)
    as_recorded()


def test_continuity(tmp_path, provider, as_recorded):
    run(kitchen(tmp_path / "works"), provider, suite="continuity", limit=2, **ONCE)
    as_recorded()


def test_locomo_and_its_judge(provider, as_recorded):
    Path("talk.json").write_text(json.dumps(SAMPLES))
    models = {"model": "ollama/m", "judge": "ollama/j"}
    addresses = {"base_url": provider.url, "judge_base_url": provider.url}
    given = {"suite": "locomo", "data": "talk.json", "limit": 2, "judge_rounds": 1}
    api.run(api.Options(**given, **models, **addresses, **ONCE))
    as_recorded()


@pytest.mark.parametrize("suite", ["git", "continuity"])
def test_local_model(sample, tmp_path, provider, as_recorded, monkeypatch, suite):
    Path("small.gguf").touch()
    monkeypatch.setattr(
        llama, "serve", lambda _, name, *rest: nullcontext(Endpoint(name, provider.url, "k"))
    )
    provider.script = prompted
    history, limit = (sample, 1) if suite == "git" else (kitchen(tmp_path / "works"), 2)
    run(history, model="local/small.gguf", suite=suite, limit=limit, repeats=1, max_turns=2)
    as_recorded()
