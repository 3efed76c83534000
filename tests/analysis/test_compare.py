"""`triga compare`. A wrong driver is tried in compare_test.cpp."""

import numpy as np
import pytest

from support import parse_model, random_array, run_triga, save_model, triga_json

WEIGHTS = {"w": random_array(4, 3, 3, 3) / 5, "v": random_array(4, 4, 1, 1, seed=1) / 2}


def network(between, output="y", **constants):
    text = f"""g (float[1, 3, 8, 8] x) => (float[1, 4, 6, 6] {output}) {{
        ["stem/conv"] c = Conv(x, w) ["stem/relu"] r = Relu(c) ["mix"] m = Conv(r, v) {between}
        ["head"] {output} = Softmax<axis = 1>(d) }}"""
    return parse_model(text, **WEIGHTS, **constants)


@pytest.fixture
def original(tmp_path):
    return save_model(network('["bend"] d = Sin(m)'), tmp_path)


@pytest.fixture
def sample(tmp_path):
    np.save(tmp_path / "x.npy", random_array(1, 3, 8, 8))
    return tmp_path / "x.npy"


def quantized(folder, step):
    between = '["bend"] s = Sin(m) ["round"] q = QuantizeLinear(s, step, offset) d = DequantizeLinear(q, step, offset)'
    return save_model(network(between, step=np.float32(step), offset=np.int8(0)), folder, "quantized.onnx")


def test_a_right_device_passes_with_the_users_names(original, sample):
    report = triga_json("compare", original, sample, "--devices", "cpu")
    assert report["passed"]
    assert report["first_wrong"] is None
    assert ["stem/conv", "stem/relu"] in [layer["nodes"] for layer in report["layers"]]
    assert {layer["device"] for layer in report["layers"]} == {"cpu"}
    assert [output["tensor"] for output in report["outputs"]] == ["y"]


def test_fine_quantization_passes_unless_the_tolerance_is_finer(original, sample, tmp_path):
    arguments = ["compare", quantized(tmp_path, 1 / 127), sample, "--against", original]
    assert "within the tolerance" in run_triga(*arguments).stdout
    run_triga(*arguments, "--tolerance", "1e-4", status=1)


def test_coarse_quantization_is_traced_to_its_layer(original, sample, tmp_path):
    arguments = ["compare", quantized(tmp_path, 1.5), sample, "--devices", "cpu", "--against", original]
    assert "The first layer that goes wrong is" in run_triga(*arguments, status=1).stdout
    wrong = triga_json(*arguments, status=1)["first_wrong"]
    assert wrong["tensor"] == "d"


def test_an_unrelated_model_is_refused(original, sample, tmp_path):
    other = save_model(network("d = Sin(m)", output="z"), tmp_path, "other.onnx")
    assert 'has no output "y"' in run_triga("compare", original, sample, "--against", other, status=1).stderr
