"""Exports the benchmark suite to ONNX. Needs PyTorch, timm, transformers, ultralytics and onnx.

The weights are seeded, not trained, which is enough for speed. `--pretrained` instead downloads
the named timm models and writes them with ImageNet's labels, for checks of accuracy.
"""

import argparse
from pathlib import Path

import timm
import torch
from timm.data import ImageNetInfo
from torch import nn

import networks
import suite

OPSET = 17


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
    output = "last_hidden_state"
    axes = {name: {0: "batch_size", 1: "sequence_length"} for name in (*suite.TEXT_INPUTS, output)}
    torch.onnx.export(
        networks.seeded("minilm"),
        tuple(torch.ones(1, suite.TOKENS, dtype=torch.int64) for _ in suite.TEXT_INPUTS),
        file,
        input_names=list(suite.TEXT_INPUTS),
        output_names=[output],
        dynamic_axes=axes if dynamic else None,
        opset_version=OPSET,
        dynamo=False,
    )


def export_seeded(name: str, file: Path) -> None:
    if name in ("minilm", suite.DYNAMIC_MINILM):
        export_minilm(file, dynamic=name == suite.DYNAMIC_MINILM)
    else:
        export_vision(networks.seeded(name), suite.picture_shape(name), file)


def export_pretrained(name: str, file: Path) -> None:
    export_vision(timm.create_model(name, pretrained=True), suite.picture_shape(name), file)
    labels = "".join(f"{label}\n" for label in ImageNetInfo().label_descriptions())
    file.with_name("imagenet.txt").write_text(labels, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--models", nargs="+", default=[*suite.MODELS, *suite.OUTSIDE, suite.DYNAMIC_MINILM, suite.PROBE]
    )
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
