"""Checks Triga against ONNX Runtime on the trained models that export_trained.py wrote."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

import triga

Arrays = dict[str, NDArray[Any]]

TOLERANCE = 1e-3  # Of an output's largest magnitude.
END_OF_TEXT = "<|endoftext|>"


class Pair:
    """One model in both engines. Remembers how far their results have differed."""

    def __init__(self, file: Path, devices: list[str]) -> None:
        self.session = triga.Session(file, devices=devices)
        self.peer = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
        self.worst = 0.0

    def run_peer(self, inputs: Arrays) -> Arrays:
        return dict(zip([output.name for output in self.peer.get_outputs()], self.peer.run(None, inputs), strict=True))

    def compare(self, ours: Arrays, theirs: Arrays) -> Arrays:
        for name, actual in ours.items():
            expected = theirs[name]
            fits = actual.shape == expected.shape and np.isfinite(actual).all()
            self.worst = max(self.worst, np.abs(actual - expected).max() / np.abs(expected).max() if fits else np.inf)
        return ours

    def run(self, inputs: Arrays) -> Arrays:
        return self.compare(self.session.run(inputs), self.run_peer(inputs))


def transcribe(pair: Pair, encoder: Pair, inputs: Arrays) -> Iterator[int]:
    heard = encoder.run({"features": inputs["features"]})
    pair.worst = encoder.worst
    tokens = inputs["tokens"]
    while True:
        token = int(pair.run({"tokens": tokens, **heard})["logits"].argmax())
        yield token
        tokens = np.append(tokens, [[token]], axis=1)


def continue_text(pair: Pair, inputs: Arrays) -> Iterator[int]:
    """Triga keeps the cache as state, and the peer is handed its own back."""
    cache = {name.replace("past", "present"): name for name in inputs if name != "tokens"}
    for present, past in cache.items():
        pair.session.bind_state(present, past, inputs[past])
    while True:
        theirs = pair.run_peer(inputs)
        token = int(pair.compare(pair.session.run({"tokens": inputs["tokens"]}), theirs)["logits"].argmax())
        yield token
        inputs = {"tokens": np.array([[token]]), **{past: theirs[present] for present, past in cache.items()}}


def read_out(tokens: Iterator[int], folder: Path, most: int) -> str:
    words = json.loads((folder / "words.json").read_text(encoding="utf-8"))
    text = ""
    for _, token in zip(range(most), tokens, strict=False):
        if words[token] == END_OF_TEXT:
            break
        text += words[token]
    return repr(text)


def check(folder: Path, devices: list[str]) -> tuple[float, str]:
    """The worst difference, and what Triga's results were."""
    pair = Pair(folder / "model.onnx", devices)
    samples = [dict(np.load(file)) for file in sorted(folder.glob("inputs*.npz"))]
    if folder.name == "whisper":
        shown = read_out(transcribe(pair, Pair(folder / "encoder.onnx", devices), samples[0]), folder, most=100)
    elif folder.name == "distilgpt2":
        shown = read_out(continue_text(pair, samples[0]), folder, most=24)
    else:
        shown = ", ".join(str(list(next(iter(pair.run(sample).values())).shape)) for sample in samples)
    return pair.worst, shown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="one for each model")
    parser.add_argument("--devices", default="cpu")
    arguments = parser.parse_args()
    agreed = True
    for folder in arguments.folders:
        worst, shown = check(folder, arguments.devices.split(","))
        agreed &= worst <= TOLERANCE
        print(f"{folder.name:14} {'agrees' if worst <= TOLERANCE else 'DIFFERS':8} {worst:7.1e}  {shown}", flush=True)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
