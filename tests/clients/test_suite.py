"""The benchmark suite through ONNX Runtime, with its CPU fallback off. TRIGA_SUITE names the folder."""

import os
from pathlib import Path

import pytest

import suite
from bridge_hosts import open_in_onnxruntime
from engines import FLOAT_TOLERANCE, open_onnxruntime, open_triga, relative_error
from feeds import suite_feeds, text_feeds

FOLDER = Path(os.environ.get("TRIGA_SUITE", "build/suite"))


@pytest.mark.parametrize("name", suite.MODELS)
def test_float(name):
    model, feeds = suite.float_file(FOLDER, name), suite_feeds(name)
    actual = open_in_onnxruntime(model, fallback=False).run(None, feeds)
    assert relative_error(actual, open_onnxruntime(model, 1)(feeds)) < FLOAT_TOLERANCE


@pytest.mark.parametrize("name", suite.CNNS)
def test_quantized(name):
    """Rounding differs between engines, so this compares with Triga on its own."""
    model, feeds = suite.quantized_file(FOLDER, name), suite_feeds(name)
    actual = open_in_onnxruntime(model, fallback=False).run(None, feeds)
    assert relative_error(actual, open_triga(model, 1)(feeds)) < FLOAT_TOLERANCE


def test_dynamic_lengths():
    model = suite.float_file(FOLDER, suite.DYNAMIC_MINILM)
    bridged, plain = open_in_onnxruntime(model, fallback=False), open_onnxruntime(model, 1)
    for feeds in map(text_feeds, (9, 40, 17)):
        assert relative_error(bridged.run(None, feeds), plain(feeds)) < FLOAT_TOLERANCE
