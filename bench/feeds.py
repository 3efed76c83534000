"""Seeded inputs for the benchmark models."""

from pathlib import Path

import numpy as np

import suite
from engines import Feeds


def text_feeds(length: int) -> Feeds:
    ids = np.random.default_rng(length).integers(suite.MINILM_VOCABULARY, size=(1, length))
    return dict(zip(suite.TEXT_INPUTS, (ids, np.ones_like(ids), np.zeros_like(ids)), strict=True))


def suite_feeds(name: str) -> Feeds:
    if name == "minilm":
        return text_feeds(suite.TOKENS)
    return {"input": np.random.default_rng(0).standard_normal((1, *suite.picture_shape(name)), dtype=np.float32)}


def calibration_feeds(name: str) -> list[Feeds]:
    """Normal noise, which is also what the benchmarks feed."""
    samples = np.random.default_rng(1).standard_normal((4, 1, *suite.picture_shape(name)), dtype=np.float32)
    return [{"input": sample} for sample in samples]


def frame_feeds(model: Path) -> Feeds:
    """Quiet noise for a model whose inputs are floats of fixed shapes, or for Silero's voice detector."""
    import onnx

    shapes = {
        value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in onnx.load(model).graph.input
    }
    feeds: Feeds = {}
    if shapes.keys() == {"input", "state", "sr"}:
        shapes = {"input": [1, 576], "state": [2, 1, 128]}
        feeds["sr"] = np.array(16000)
    random = np.random.default_rng(0)
    return feeds | {name: 0.1 * random.standard_normal(shape, dtype=np.float32) for name, shape in shapes.items()}
