"""The converter, on a tiny checkpoint. A real model is converted once, and then only reused."""

import json

import gguf
import numpy as np
import pytest
from safetensors.numpy import save_file

from outcome_bench.models.convert import write_gguf

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 1,
    "max_position_embeddings": 128,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100_000,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
TOKENIZER = {
    "model": {"vocab": {"b": 3, "<s>": 1, "a": 0, "</s>": 2}, "merges": [["a", "b"], "b a"]},
    "added_tokens": [
        {"content": name, "id": n, "special": True} for n, name in ((1, "<s>"), (2, "</s>"))
    ],
}


@pytest.fixture
def converted(tmp_path):
    """Each row of each tensor holds its own number."""
    rows = {"q_proj": 32, "k_proj": 16, "v_proj": 16}
    weights = {
        f"model.layers.0.self_attn.{name}.weight": np.indices((count, 32), np.float32)[0]
        for name, count in rows.items()
    }
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    (tmp_path / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": "its own"}))
    write_gguf(tmp_path, tmp_path / "model.gguf")
    return gguf.GGUFReader(tmp_path / "model.gguf")


def test_the_rows_that_rotate_together_become_neighbours_in_each_head(converted):
    rows = {
        each.name: gguf.dequantize(each.data, each.tensor_type)[:, 0].round().tolist()
        for each in converted.tensors
    }
    paired = [head + row for head in (0, 8, 16, 24) for row in (0, 4, 1, 5, 2, 6, 3, 7)]
    assert rows == {
        "blk.0.attn_q.weight": paired,
        "blk.0.attn_k.weight": paired[:16],
        "blk.0.attn_v.weight": list(range(16)),
    }


def test_the_settings_that_a_short_prompt_hardly_uses_are_carried_over(converted):
    expected = {
        "llama.context_length": 128,
        "llama.rope.freq_base": 100_000,
        "llama.attention.layer_norm_rms_epsilon": pytest.approx(1e-5),
        "tokenizer.ggml.tokens": ["a", "<s>", "</s>", "b"],
        "tokenizer.ggml.token_type": [1, 3, 3, 1],
        "tokenizer.ggml.merges": ["a b", "b a"],
        "tokenizer.ggml.eos_token_id": 2,
        "tokenizer.ggml.add_bos_token": False,
        "tokenizer.chat_template": "its own",
    }
    assert {name: converted.fields[name].contents() for name in expected} == expected


def test_smollm3_has_its_weights_in_two_files_and_tokens_beyond_its_vocabulary(tmp_path):
    for n, name in enumerate(["model.embed_tokens.weight", "model.norm.weight"]):
        save_file({name: np.ones((5, 32), np.float32)}, tmp_path / f"model-{n}.safetensors")
    added = [*TOKENIZER["added_tokens"], {"content": "<tool_call>", "id": 4, "special": False}]
    (tmp_path / "config.json").write_text(json.dumps(CONFIG | {"model_type": "smollm3"}))
    (tmp_path / "tokenizer.json").write_text(json.dumps(TOKENIZER | {"added_tokens": added}))
    (tmp_path / "tokenizer_config.json").write_text("{}")
    write_gguf(tmp_path, tmp_path / "model.gguf")
    converted = gguf.GGUFReader(tmp_path / "model.gguf")
    expected = {
        "smollm3.context_length": 128,
        "tokenizer.ggml.pre": "llama-bpe",
        "tokenizer.ggml.tokens": ["a", "<s>", "</s>", "b", "<tool_call>"],
        "tokenizer.ggml.token_type": [1, 3, 3, 1, 4],
    }
    assert {name: converted.fields[name].contents() for name in expected} == expected
    assert [each.name for each in converted.tensors] == ["token_embd.weight", "output_norm.weight"]
