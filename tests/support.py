"""What the Python tests share: the build tree, small ONNX models, and ONNX Runtime as a second opinion."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TRIGA_BUILD_DIR", ROOT / "build" / "release")).resolve()
PLUGINS = BUILD / "tests" / "plugins"
# `make test-sanitize` preloads it.
UNDER_ADDRESS_SANITIZER = "libasan" in os.environ.get("LD_PRELOAD", "")
# For helpers that give other numbers at each call. It starts afresh for each test.
RANDOM = np.random.default_rng(0)


def run_triga(*arguments, status=0, **keywords):
    """Runs the `triga` command, checks its exit status and returns the finished process."""
    command = [BUILD / "bin" / "triga", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **keywords)
    assert process.returncode == status, f"exit status {process.returncode}\n{process.stdout}{process.stderr}"
    return process


def triga_json(*arguments, **keywords):
    """What the command prints with --json."""
    return json.loads(run_triga(*arguments, "--json", **keywords).stdout)


def output_of(*command, **environment):
    """What a command prints, with more variables in its environment."""
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def random_array(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def parse_model(text, opset=18, domains=(), **constants):
    """A model from a graph in ONNX's text syntax, with the arrays in `constants` as initializers.

    parse_model("g (float[N, 4] x) => (float[N, 2] y) { [dense] y = MatMul(x, w) }", w=random_array(4, 2))
    """
    imports = ", ".join([f'"" : {opset}', *(f'"{domain}" : 1' for domain in domains)])
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]>\n{text}")
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return model


def counting_model():
    """A Loop that counts its `turns`, so that a run takes as long as its caller likes."""
    return parse_model("""
        g (int64 turns) => (int64 count) <int64 zero = {0}, int64 one = {1}> {
            count = Loop(turns, "", zero) <body = b (int64 turn, bool going, int64 sum) => (bool still, int64 next) {
                still = Identity(going)
                next = Add(sum, one)
            }>
        }""")


def make_model(nodes, inputs, outputs, constants=None, opset=18):
    """A model from onnx.helper nodes. `inputs` and `constants` map names to arrays; `outputs` lists names."""
    declared = [
        onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in inputs.items()
    ]
    results = [onnx.helper.make_empty_tensor_value_info(name) for name in outputs]
    initializers = [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in (constants or {}).items()]
    graph = onnx.helper.make_graph(nodes, "test", declared, results, initializers)
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=10)


def save_model(model, folder, name="model.onnx"):
    path = Path(folder, name)
    path.write_bytes(model.SerializeToString())
    return path


def open_model(model, devices=("cpu",), threads=1, **keywords):
    """A triga.Session on an ONNX model in memory."""
    import triga  # Late, so that tests of the command alone do not need the module built.

    return triga.Session(model.SerializeToString(), devices=list(devices), threads=threads, **keywords)


def run_onnxruntime(model, inputs):
    """The outputs by name, from an ONNX model or its path, with ONNX Runtime's rewrites off."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))


def assert_same_outputs(actual, expected, rtol=1e-3, atol=1e-4):
    """Compares two dicts of arrays: names, types and shapes exactly, integers exactly, floats within tolerance."""
    assert list(actual) == list(expected)
    for name, wanted in expected.items():
        assert (actual[name].dtype, actual[name].shape) == (wanted.dtype, wanted.shape), name
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(actual[name], wanted, rtol=rtol, atol=atol, err_msg=name)
        else:
            np.testing.assert_array_equal(actual[name], wanted, err_msg=name)


def assert_matches_onnxruntime(model, inputs, devices=("cpu",), **tolerance):
    assert_same_outputs(open_model(model, devices).run(inputs), run_onnxruntime(model, inputs), **tolerance)
