"""Writes a Llama-like model with 4-bit weights: model.onnx by the builder of ONNX Runtime, and model.gguf."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
import transformers

Q4_0 = gguf.GGMLQuantizationType.Q4_0


def write_onnx(name: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        source = ["--input" if Path(name).is_dir() else "--model_name", name]
        settings = ["--precision", "int4", "--execution_provider", "cpu", "--cache_dir", cache]
        settings += ["--extra_options", "hf_token=false"]  # Or it insists on a login, even for a public model.
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
        subprocess.run([*builder, *source, "--output", folder, *settings], check=True)


def in_pairs(weights: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring elements of a head together, not those half a head apart."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def write_gguf(name: str, path: Path) -> None:
    """Every matrix in blocks of 32, as in the ONNX file. It has no tokenizer, which llama-bench does not need."""
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    config = model.config
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for source, parameter in model.named_parameters():
        weights = parameter.detach().float().numpy()
        if "q_proj" in source or "k_proj" in source:
            weights = in_pairs(
                weights, config.num_attention_heads if "q_proj" in source else config.num_key_value_heads
            )
        target = names.get_name(source, try_suffixes=[".weight"])
        if weights.ndim == 2:
            writer.add_tensor(target, gguf.quantize(weights, Q4_0), raw_dtype=Q4_0)
        else:
            writer.add_tensor(target, weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="on Hugging Face, or a folder")
    arguments = parser.parse_args()
    write_onnx(arguments.model, arguments.folder)
    write_gguf(arguments.model, arguments.folder / "model.gguf")


if __name__ == "__main__":
    main()
