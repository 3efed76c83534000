"""Exports the benchmark suite to ONNX. Needs PyTorch, timm, transformers and onnx.

The weights are seeded, not trained, which is enough for speed. `--pretrained` instead downloads
the named timm models and writes them with ImageNet's labels, for checks of accuracy.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import timm
import torch
import transformers
from timm.data import ImageNetInfo
from torch import nn

import suite

OPSET = 17
CONV4_CHANNELS = (3, 16, 32, 64, 128)


class MiniLm(nn.Module):
    """The architecture of all-MiniLM-L6-v2, with the inputs and output of its published export."""

    def __init__(self) -> None:
        super().__init__()
        config = transformers.BertConfig(
            vocab_size=suite.MINILM_VOCABULARY,
            hidden_size=384,
            num_hidden_layers=6,
            num_attention_heads=12,
            intermediate_size=1536,
            attn_implementation="eager",
        )
        self.encoder = transformers.BertModel(config, add_pooling_layer=False)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.encoder(input_ids=ids, attention_mask=mask, token_type_ids=types)[0]


@torch.no_grad()
def vary_parameters(model: nn.Module) -> None:
    """Replaces the zeros and ones of a fresh model, which an engine could fold away."""
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            parameter.normal_(std=0.1)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d | nn.LayerNorm):
            module.weight.uniform_(0.5, 1.0)


@torch.no_grad()
def fit_batch_norm(model: nn.Module, name: str) -> None:
    """Gives each batch norm the statistics of its input, so that activations stay near 1."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    model.train()(torch.randn(4, *suite.picture_shape(name)))


def export_vision(model: nn.Module, picture: tuple[int, ...], file: Path) -> None:
    torch.onnx.export(
        model.eval(),
        (torch.zeros(1, *picture),),
        file,
        input_names=["input"],
        output_names=["output"],
        opset_version=OPSET,
        dynamo=False,
    )


def export_minilm(file: Path, *, dynamic: bool) -> None:
    model = MiniLm()
    vary_parameters(model)
    output = "last_hidden_state"
    axes = {name: {0: "batch_size", 1: "sequence_length"} for name in (*suite.TEXT_INPUTS, output)}
    torch.onnx.export(
        model.eval(),
        tuple(torch.ones(1, suite.TOKENS, dtype=torch.int64) for _ in suite.TEXT_INPUTS),
        file,
        input_names=list(suite.TEXT_INPUTS),
        output_names=[output],
        dynamic_axes=axes if dynamic else None,
        opset_version=OPSET,
        dynamo=False,
    )


def export_seeded(name: str, file: Path) -> None:
    torch.manual_seed(0)
    if name in ("minilm", suite.DYNAMIC_MINILM):
        export_minilm(file, dynamic=name == suite.DYNAMIC_MINILM)
    elif name == "conv4":
        layers = [nn.Conv2d(inputs, outputs, 3) for inputs, outputs in pairwise(CONV4_CHANNELS)]
        export_vision(nn.Sequential(*layers), suite.picture_shape(name), file)
    else:
        model = timm.create_model(name)
        vary_parameters(model)
        if name in suite.TIMM_CNNS:
            fit_batch_norm(model, name)
        export_vision(model, suite.picture_shape(name), file)


def export_pretrained(name: str, file: Path) -> None:
    export_vision(timm.create_model(name, pretrained=True), suite.picture_shape(name), file)
    labels = "".join(f"{label}\n" for label in ImageNetInfo().label_descriptions())
    file.with_name("imagenet.txt").write_text(labels, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=[*suite.MODELS, suite.DYNAMIC_MINILM])
    parser.add_argument("--pretrained", action="store_true")
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    export = export_pretrained if arguments.pretrained else export_seeded
    for name in arguments.models:
        file = suite.float_file(arguments.folder, name)
        export(name, file)
        print(file, flush=True)


if __name__ == "__main__":
    main()
