"""A real llama.cpp server with the 135M model: as the local provider, and behind each SDK."""

import hashlib
import json
from pathlib import Path

import httpx2
import psutil
import pytest

from outcome_bench.errors import InputError
from outcome_bench.models import llama, weights
from outcome_bench.models.providers import open_model
from outcome_bench.records.chat import Conversation, Step, Tool
from outcome_bench.records.design import ModelSpec
from tests.support.command import lines, run

pytestmark = pytest.mark.usefixtures("downloads")
SMALLEST = "SmolLM2-135M-Instruct"


@pytest.mark.parametrize("name", ["openai", "anthropic", "openai-compatible"])
def test_each_sdk_holds_a_conversation_with_a_real_server(name, monkeypatch):
    asked = Conversation(
        system="Answer in a few words.",
        question="What is the capital of France?",
        tools=(Tool.taking("look", "Look.", {"at": {"type": "string"}}),),
    )
    with llama.serve(weights.gguf_path(SMALLEST), "small") as server:
        monkeypatch.setenv("SERVER_KEY", server.api_key)
        spec = ModelSpec(
            name=f"{name}/small",
            base_url=server.base_url.removesuffix("/v1")
            if name == "anthropic"
            else server.base_url,
            api_key_env="SERVER_KEY",
            max_output_tokens=20,
        )
        with open_model(spec) as (model, _):
            first = model.reply(asked)
            second = model.reply(asked.replace(steps=(Step(reply=first, notice="And of Italy?"),)))
            too_long = model.reply(asked.replace(question="word " * 9000))
    assert server.base_url.startswith("http://127.0.0.1:")
    assert first.text.strip()
    assert 0 < first.usage.output <= 20
    assert second.usage.cache_read > 0
    assert second.usage.total - second.usage.output > first.usage.total
    assert too_long.stop == "context"


def test_the_converted_model_knows_what_the_original_does():
    spec = ModelSpec(name=f"local/{SMALLEST}", temperature=0, max_output_tokens=12)
    with open_model(spec) as (model, version):
        reply = model.complete([{"role": "user", "content": "What is the capital of France?"}], 0)
    assert "Paris" in reply.text
    with weights.gguf_path(SMALLEST).open("rb") as file:
        assert version == f"{SMALLEST} sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def test_a_gguf_by_path_runs_trials_with_well_formed_calls_and_leaves_no_server(sample):
    model = f"local/{weights.gguf_path(SMALLEST)}"
    before = psutil.Process().children()
    run(sample, model=model, families="introduced", limit=1, repeats=1)
    assert [trial["status"] for trial in lines("run/trials.jsonl")] == ["answered"] * 2
    assert psutil.Process().children() == before


def test_llama_cpp_reads_and_writes_tool_calls_by_the_template_of_smollm3():
    """The smallest model stands in, as a call is forced from it. Its context is 8,192."""
    look = Tool.taking("look", "Look.", {"at": {"enum": ["sea"]}})
    asked = {
        "messages": [{"role": "user", "content": "Look at the sea."}],
        "tools": [{"type": "function", "function": look.model_dump()}],
    }
    call = '<tool_call>\n{"name": "look", "arguments": {"at": "sea"}}\n</tool_call>'
    template = weights.CONVERTED["SmolLM3-3B"].template
    with llama.serve(weights.gguf_path(SMALLEST), "small", 8448, template) as server:
        llama.require_tool_calls_and_context(server, 8192)
        with pytest.raises(InputError, match=r"context of 8,192 .* Give --context-tokens 8192"):
            llama.require_tool_calls_and_context(server, 8448)

        def post(path, **more):
            url = server.base_url.removesuffix("/v1") + path
            headers = {"authorization": f"Bearer {server.api_key}"}
            options = {"headers": headers, "trust_env": False, "timeout": None}
            return httpx2.post(url, json=asked | more, **options).json()

        forced = {"tool_choice": "required", "temperature": 0, "max_tokens": 60}
        said = post("/v1/chat/completions", **forced)["choices"][0]["message"]
        del said["tool_calls"][1:]  # It repeats its call up to the cap.
        asked["messages"] += [said, {"role": "tool", "content": "It is blue."}]
        prompt = post("/apply-template")["prompt"]
    function = said["tool_calls"][0]["function"]
    assert (function["name"], json.loads(function["arguments"])) == ("look", {"at": "sea"})
    assert call in prompt.partition("Look at the sea.")[2].partition("It is blue.")[0]


def test_a_file_whose_template_has_no_tool_calls_is_refused_to_a_program():
    spec = ModelSpec(name=f"local/{weights.gguf_path(SMALLEST)}", context_tokens=4096)
    with pytest.raises(InputError, match="has no tool calls"), open_model(spec):
        pass


def test_a_file_that_is_no_model_is_bad_input(sample):
    Path("fake.gguf").write_text("not a model")
    with pytest.raises(InputError, match="Is it a GGUF model"):
        run(sample, model="local/fake.gguf")
