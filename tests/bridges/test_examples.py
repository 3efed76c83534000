"""The examples of examples/bridges that need no more than ONNX Runtime and LiteRT, and triga.library_path."""

import numpy as np
import pytest

import triga
from bridge_hosts import run_example
from support import parse_model
from tflite_models import given, model_of, serialize, single

NEGATIONS = {
    "in_onnxruntime.py": parse_model("g (float[2] x) => (float[2] y) { y = Neg(x) }").SerializeToString(),
    "in_litert.py": serialize(model_of(single("NEG", given([0, 0], "float32")))),
}


@pytest.mark.parametrize("example", NEGATIONS)
def test_example(example, tmp_path):
    (tmp_path / "model").write_bytes(NEGATIONS[example])
    np.save(tmp_path / "input.npy", np.float32([1, -2]))
    process = run_example(example, tmp_path / "model", tmp_path / "input.npy")
    assert process.stdout == "[-1.  2.]\n"
    assert " runs 1 node" in process.stderr


def test_an_unknown_bridge_gets_the_list():
    with pytest.raises(triga.InvalidArgumentError, match="one of onnxruntime, litert, nnapi"):
        triga.library_path("tflite")
