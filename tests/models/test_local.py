"""A real llama.cpp server with the 135M model: as the local provider, and behind each SDK."""

import hashlib
from pathlib import Path

import psutil
import pytest

from outcome_bench.errors import InputError
from outcome_bench.models import llama, weights
from outcome_bench.models.providers import open_model
from outcome_bench.records.chat import Conversation, Step, Tool
from outcome_bench.records.design import ModelSpec
from tests.support.command import lines, run

pytestmark = pytest.mark.usefixtures("local_model")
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


def test_a_file_that_is_no_model_is_bad_input(sample):
    Path("fake.gguf").write_text("not a model")
    with pytest.raises(InputError, match="Is it a GGUF model"):
        run(sample, model="local/fake.gguf")
