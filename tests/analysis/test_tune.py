"""Tuning, with the example driver and faulty copies of it."""

import numpy as np
import pytest

import triga
from hosts import AMPLE_SECONDS
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime, run_triga, save_model, triga_json

MODEL = parse_model(
    """g (float[1, 3, 12, 12] x) => (float[1, 4, 6, 6] y) {
        [conv] c = Conv <pads = [1, 1, 1, 1]> (x, w)
        [pool] p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (c)
        [mix] y = Conv (p, v)
    }""",
    w=random_array(8, 3, 3, 3),
    v=random_array(4, 8, 1, 1),
)
INPUTS = {"x": random_array(1, 3, 12, 12)}
SLOW = {"devices": ["example", "cpu"], "threads": 1, "options": {"example.delay_us": 50000}}


@pytest.fixture
def model(tmp_path, plugins, empty_cache):
    return save_model(MODEL, tmp_path)


def devices_of(path, **arguments):
    return {region.device for region in triga.Session(path, **arguments).placement}


def test_a_slow_device_is_left_out_under_the_same_conditions_only(model):
    assert "example" in devices_of(model, **SLOW)
    tuning = triga.tune(model, INPUTS, seconds=AMPLE_SECONDS, **SLOW)
    assert list(tuning.candidates) == ["cpu", "example"]
    assert tuning.findings == []
    assert devices_of(model, **SLOW) == {"cpu"}
    assert "example" in devices_of(model, **{**SLOW, "options": {}})
    assert "example" in devices_of(model, **{**SLOW, "threads": 2})


def test_a_package_carries_its_plan(model, tmp_path, monkeypatch):
    package = tmp_path / "tuned.triga"
    flags = ["--devices", "example,cpu", "--threads", "1", "--option", "example.delay_us=50000"]
    flags += ["--seconds", AMPLE_SECONDS]
    run_triga("tune", model, *flags, "-o", package)
    report = triga_json("tune", package, *flags, "-o", package)
    assert report["candidates"][0]["name"] == "cpu"
    assert run_triga("inspect", package).stdout.count("plan") == 1
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another"))
    assert devices_of(package, **SLOW) == {"cpu"}


def test_compare_follows_the_plan_and_pins(model, tmp_path):
    np.save(tmp_path / "x.npy", INPUTS["x"])
    flags = ["--devices", "faulty,cpu", "--option", "faulty.fault=averages_max_pools", "--pin", "Conv=faulty"]
    compare = ["compare", model, tmp_path / "x.npy", *flags]
    assert triga_json(*compare, status=1)["first_wrong"]["name"] == "pool"
    run_triga("tune", model, tmp_path / "x.npy", *flags, "--seconds", AMPLE_SECONDS)
    layers = triga_json(*compare)["layers"]
    assert {layer["device"] for layer in layers if layer["name"] == "pool"} == {"cpu"}


def test_a_wrong_operator_is_named_and_routed_around(model):
    arguments = {
        "devices": ["faulty", "cpu"],
        "options": {"faulty.fault": "averages_max_pools"},
        "pins": {"Conv": "faulty"},
    }
    expected = run_onnxruntime(MODEL, INPUTS)
    assert not np.allclose(triga.Session(model, **arguments).run(INPUTS)["y"], expected["y"], atol=0.1)

    tuning = triga.tune(model, INPUTS, seconds=AMPLE_SECONDS, **arguments)
    assert [finding[:2] for finding in tuning.findings] == [("faulty", "pool")]
    session = triga.Session(model, **arguments)
    assert_same_outputs(session.run(INPUTS), expected)
    (region,) = (region for region in session.placement if region.device == "cpu" and "pool" in region.nodes)
    assert "faulty: it differs from the reference" in region.reason


@pytest.mark.parametrize(("fault", "reason"), [("miscomputes", "output is wrong"), ("crashes", "faulty failed")])
def test_a_device_that_cannot_be_narrowed_to_a_node_is_left_out(model, fault, reason):
    arguments = {"devices": ["faulty", "cpu"], "options": {"faulty.fault": fault}}
    device, node, why = triga.tune(model, INPUTS, seconds=AMPLE_SECONDS, **arguments).findings[-1]
    assert (device, node) == ("faulty", None)
    assert reason in why
    assert devices_of(model, **arguments) == {"cpu"}


def test_numbers_and_lists_take_the_types_of_their_inputs(model, tmp_path):
    typed = save_model(parse_model("g (double[3] x, int64 index) => (y) { y = Gather(x, index) }"), tmp_path)
    tuning = triga.tune(typed, {"x": [1, 2, 3], "index": 2}, ["cpu"], seconds=AMPLE_SECONDS)
    assert "cpu" in tuning.candidates
    with pytest.raises(triga.InvalidArgumentError, match='"index" has values that int64 cannot hold'):
        triga.tune(typed, {"x": [1, 2, 3], "index": 1.5}, ["cpu"])


def test_mistakes_are_named(model):
    with pytest.raises(triga.InvalidArgumentError, match="needs cpu"):
        triga.tune(model, INPUTS, devices=["example"])
    with pytest.raises(triga.InvalidArgumentError, match='"x" is missing'):
        triga.tune(model, {})
    with pytest.raises(triga.InvalidArgumentError, match="the model itself"):
        triga.tune(model, INPUTS, destination=model)
    assert '"Cnov" is pinned' in run_triga("inspect", model, "--pin", "Cnov=cpu", status=1).stderr
