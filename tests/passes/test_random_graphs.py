"""The optimised graph on `cpu` gives what the graph as read gives on `reference`.

TRIGA_RANDOM_GRAPHS sets how many graphs of each kind are tried.
"""

import os

import numpy as np
import onnx.printer
import pytest

import triga
from passes.random_graphs import RandomGraph
from support import open_model

COUNT = int(os.environ.get("TRIGA_RANDOM_GRAPHS", "200"))


def assert_close(actual, expected, least_share):
    for name, wanted in expected.items():
        assert actual[name].shape == wanted.shape, name
        close = np.isclose(actual[name], wanted, rtol=1e-3, atol=1e-4, equal_nan=True)
        assert close.sum() >= least_share * close.size, name


def check(seed, quantized):
    graph = RandomGraph(seed, quantized)
    model = graph.model()
    # Sums in another order may fall on the other side of a rounding point, but only now and then.
    least_share = 0.95 if quantized else 1
    try:
        reference, optimized = open_model(model, ["reference"]), open_model(model, ["cpu"])
        assert_close(optimized.run({"x": graph.input}), reference.run({"x": graph.input}), least_share)
        other = {"x": graph.other_input()}
        try:
            expected = reference.run(other)
        except triga.Error:
            return  # Some constant of the graph fits only the first shape.
        assert_close(optimized.run(other), expected, least_share)
    except Exception as error:
        error.add_note(f"seed {seed}\n{onnx.printer.to_text(model.graph)}")
        raise


@pytest.mark.parametrize("quantized", [False, True], ids=["float", "quantized"])
def test_optimized_graph_equals_reference(quantized):
    for seed in range(COUNT):
        check(seed, quantized)
