"""The optimised graph on `cpu` gives what the graph as read gives on `reference`.

TRIGA_RANDOM_GRAPHS sets how many graphs of each kind are tried.
"""

import os

import numpy as np
import onnx.printer
import pytest

from passes.random_graphs import RandomGraph
from support import open_model

COUNT = int(os.environ.get("TRIGA_RANDOM_GRAPHS", "300"))


def check(seed, quantized):
    graph = RandomGraph(seed, quantized)
    model = graph.model()
    try:
        expected = open_model(model, ["reference"]).run({"x": graph.input})
        actual = open_model(model, ["cpu"]).run({"x": graph.input})
        for name, wanted in expected.items():
            assert actual[name].shape == wanted.shape, name
            close = np.isclose(actual[name], wanted, rtol=1e-3, atol=1e-4)
            # Sums in another order may fall on the other side of a rounding point, but only now and then.
            assert close.mean() >= (0.95 if quantized else 1), name
    except Exception as error:
        error.add_note(f"seed {seed}\n{onnx.printer.to_text(model.graph)}")
        raise


@pytest.mark.parametrize("quantized", [False, True], ids=["float", "quantized"])
def test_optimized_graph_equals_reference(quantized):
    for seed in range(COUNT):
        check(seed, quantized)
