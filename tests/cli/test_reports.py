import numpy as np
import pytest

from support import parse_model, random_array, run_triga, save_model, triga_json

NETWORK = """g (float[batch, 4, height, 8] x) => (float[batch, 4, height, 8] y) {
    [first] a = Conv<pads = [1, 1, 1, 1]>(x, w)
    [rectify] b = Relu(a)
    [second] y = Conv<pads = [1, 1, 1, 1]>(b, w)
}"""


@pytest.fixture
def model(tmp_path):
    return save_model(parse_model(NETWORK, w=random_array(4, 4, 3, 3)), tmp_path)


def test_inspect_shows_the_users_model(model):
    found = triga_json("inspect", model, "--devices", "cpu")
    assert found["inputs"] == [{"name": "x", "dtype": "float32", "shape": ["batch", 4, "height", 8]}]
    assert found["operators"] == {"Conv": 2, "Relu": 1}
    assert [(region["device"], region["nodes"]) for region in found["placement"]] == [
        ("cpu", ["first", "rectify", "second"])
    ]
    assert "give --shape" in found["memory"]["arena_unknown"]
    assert "x  float32  [batch,4,height,8]" in run_triga("inspect", model).stdout


def test_inspect_measures_memory_for_a_shape(model):
    found = triga_json("inspect", model, "--devices", "cpu", "--shape", "x=2x4x16x8")
    assert found["outputs"][0]["shape"] == [2, 4, 16, 8]
    assert found["memory"]["arena_bytes"] >= found["memory"]["peak_live_bytes"] >= 2 * 4 * 16 * 8 * 4


def test_bench_keeps_start_up_apart(model):
    found = triga_json("bench", model, "--runs", "7", "--threads", "2", "--shape", "x=1x4x16x8")
    assert (found["latency"]["runs"], found["threads"], found["shapes"]) == (7, 2, {"x": [1, 4, 16, 8]})
    assert 0 < found["latency"]["min_seconds"] <= found["latency"]["median_seconds"] <= found["latency"]["max_seconds"]
    assert found["startup"]["seconds"] > found["startup"]["open_seconds"] > 0


def test_bench_says_when_it_guesses_a_shape(model):
    assert "give --shape" in run_triga("bench", model, "--seconds", "0").stderr


def test_profile_names_the_layers_and_counts_their_work(model):
    np.save(model.parent / "x.npy", random_array(1, 4, 16, 8))
    arguments = ("bench", model, model.parent / "x.npy", "--devices", "cpu", "--profile", "--runs", "3")
    layers = triga_json(*arguments)["layers"]
    assert {node for layer in layers for node in layer["nodes"]} == {"first", "rectify", "second"}
    two_convolutions = 2 * (16 * 8 * 4) * (2 * 4 * 3 * 3)
    assert sum(layer["operations"] for layer in layers) == pytest.approx(two_convolutions, rel=0.05)
    assert "GFLOP/s" in run_triga(*arguments).stdout


def test_devices():
    devices = {device["name"]: device for device in triga_json("devices")["devices"]}
    assert devices["cpu"]["available"]
    assert devices["reference"]["available"]
    assert all(device["available"] or device["reason"] for device in devices.values())
