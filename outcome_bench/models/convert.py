"""Writes a SmolLM2 or SmolLM3 checkpoint as a quantised GGUF file, with no need for torch."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  Teaches numpy the bfloat16 that the weights are stored in.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from outcome_bench.base.progress import track

_FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "llama-bpe"),
}
"""By a checkpoint's `model_type`: its architecture, and its way of splitting text."""


def write_gguf(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    architecture, splitting = _FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_architecture(writer, config)
    _describe_tokenizer(writer, source, config, splitting)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for path in sorted(source.glob("*.safetensors")):
        _add_weights(writer, path, config, names)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)


def _describe_tokenizer(
    writer: gguf.GGUFWriter, source: Path, config: dict[str, Any], splitting: str
) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {each["content"]: each["id"] for each in added}
    tokens = sorted(ids, key=ids.get)
    kinds = {
        each["content"]: gguf.TokenType["CONTROL" if each["special"] else "USER_DEFINED"]
        for each in added
    }
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    settings = json.loads((source / "tokenizer_config.json").read_bytes())
    if template := settings.get("chat_template"):
        writer.add_chat_template(template)


def _add_weights(
    writer: gguf.GGUFWriter, path: Path, config: dict[str, Any], names: gguf.TensorNameMap
) -> None:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(path, "numpy") as weights:
        stored = sorted(weights.keys())
        with track("Converting the model", len(stored)) as advance:
            for name in stored:
                tensor = weights.get_tensor(name).astype(np.float32)
                if (layer := name.split(".")[-2]) in heads:
                    tensor = _interleave_rotary_halves(tensor, heads[layer])
                kind = _precision(name, tensor)
                renamed = names.get_name(name, try_suffixes=(".weight",)) or name
                writer.add_tensor(renamed, gguf.quantize(tensor, kind), raw_dtype=kind)
                advance()


def _precision(name: str, tensor: NDArray[np.float32]) -> gguf.GGMLQuantizationType:
    if tensor.ndim == 1:
        return gguf.GGMLQuantizationType.F32
    # The embedding is also the output layer, where four bits cost the most accuracy.
    return gguf.GGMLQuantizationType["Q8_0" if "embed_tokens" in name else "Q4_0"]


def _interleave_rotary_halves(tensor: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates each head's two halves; llama.cpp rotates neighbouring pairs."""
    halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(tensor.shape)
