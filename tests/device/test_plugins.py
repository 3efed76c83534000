"""Finding and loading vendors' drivers, and the example among them."""

import os
import shutil

import numpy as np
import pytest

import triga
from hosts import assert_dense, dense_model, devices_of, hosts_of, nodes_on, system_service
from support import (
    BUILD,
    PLUGINS,
    assert_same_outputs,
    open_model,
    parse_model,
    random_array,
    run_onnxruntime,
    run_triga,
    save_model,
    triga_json,
)

pytestmark = pytest.mark.usefixtures("plugins")

ADD = parse_model("g (float[4] a, float[4] b) => (float[4] y) { y = Add(a, b) }")


def small_network():
    return parse_model(
        """g (float[N, 3, 12, 12] x) => (float[N, 5] y) {
            [conv] c = Conv <pads = [1, 1, 1, 1]> (x, w, b)
            [relu] r = Relu(c)
            [pool] p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
            [flatten] f = Flatten(p)
            [dense] d = Gemm <transB = 1> (f, m)
            [softmax] y = Softmax(d)
        }""",
        w=random_array(8, 3, 3, 3),
        b=random_array(8),
        m=random_array(5, 288) / 50,
    )


@pytest.mark.parametrize("isolate", ["0", "1"])
def test_example_shares_a_network_with_the_fallback(isolate):
    model = small_network()
    session = open_model(model, ["example", "reference"], options={"example.isolate": isolate})
    for batch in (1, 3, 1):
        inputs = {"x": random_array(batch, 3, 12, 12)}
        assert_same_outputs(session.run(inputs), run_onnxruntime(model, inputs))
    assert nodes_on(session, "example") >= {"conv", "pool", "dense"}
    assert "softmax" in nodes_on(session, "reference")
    kernels = {(time.kernel, time.nodes[0]) for time in session.profile(inputs) if time.device == "example"}
    assert kernels == {("conv", "conv"), ("pool", "pool"), ("matmul", "dense")}


def test_example_ops_narrows_the_operators():
    session = open_model(small_network(), ["example", "reference"], options={"example.ops": "Conv, matmul"})
    assert nodes_on(session, "example") >= {"conv", "dense"}
    assert any("pool" in region.nodes and "example.ops" in region.reason for region in session.placement)


def test_example_is_never_chosen_unasked():
    assert "example" in [device.name for device in triga.devices() if device.available]
    assert "example" not in devices_of(open_model(dense_model(), []))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("ops", "conv,fft", "conv,pool,matmul,add,relu"),
        ("delay_us", "-1", "microseconds"),
        ("colour", "red", "colour=red"),
        ("isolate", "yes", "0 or 1"),
        ("deadline_ms", "0", "milliseconds"),
        ("target", "z80", "example, example2"),
    ],
)
def test_bad_option(key, value, message):
    with pytest.raises(triga.InvalidArgumentError, match=message):
        open_model(dense_model(), ["example", "reference"], options={f"example.{key}": value})


def test_driver_on_the_path_is_chosen_if_it_asks_to_be(tmp_path, monkeypatch):
    folder = tmp_path / "pilotes à moi"
    folder.mkdir()
    shutil.copy(PLUGINS / "libtriga_driver_minimal.manual.so", folder / "libtriga_driver_npu.so")
    monkeypatch.setenv("TRIGA_DRIVER_PATH", f"::{tmp_path / 'missing'}:{folder}")
    session = open_model(ADD, [])
    assert devices_of(session) == {"npu"}
    assert hosts_of(os.getpid(), "npu")
    np.testing.assert_array_equal(session.run({"a": [1, 2, 3, 4], "b": [4, 4, 4, 4]})["y"], [5, 6, 7, 8])


def test_files_that_are_no_drivers_are_listed_with_the_reason(tmp_path, monkeypatch):
    (tmp_path / "libtriga_driver_text.so").write_text("not a library")
    shutil.copy(BUILD / "lib" / "libtriga.so", tmp_path / "libtriga_driver_other.so")
    monkeypatch.setenv("TRIGA_DRIVER_PATH", str(tmp_path))
    reasons = {device.name: device.reason for device in triga.devices() if not device.available}
    assert "cannot load" in reasons["text"]
    assert "does not export triga_driver_entry" in reasons["other"]
    assert_dense(open_model(dense_model(), []))


def test_fixed_shapes():
    session = open_model(dense_model(), ["faulty", "reference"], options={"faulty.fault": "fixed_shapes"})
    assert [(region.device, "needs fixed shapes" in region.reason) for region in session.placement] == [
        ("reference", True)
    ]


def test_shape_outside_the_range_runs_elsewhere():
    session = open_model(dense_model(), ["faulty", "reference"], options={"faulty.fault": "narrow_range"})
    assert_dense(session, rows=16)
    assert devices_of(session) == {"faulty"}
    assert_dense(session, rows=17)
    assert "lengths from 2 to 16" in session.placement[0].reason


@pytest.mark.parametrize("isolate", ["0", "1"])
def test_driver_that_takes_only_its_own_memory(isolate):
    options = {"faulty.fault": "needs_own_memory", "faulty.isolate": isolate}
    assert_dense(open_model(dense_model(), ["faulty"], options=options))


def test_second_start_loads_the_program_from_the_cache(tmp_path):
    """The compiler is broken through a service, because a client's own options are part of the cache's key."""
    package = tmp_path / "dense.triga"
    triga.compile(save_model(dense_model(), tmp_path), package)
    np.save(tmp_path / "x.npy", random_array(2, 48))
    for fault, cache, status in [("loads_only", "cold", 1), ("", "warm", 0), ("loads_only", "warm", 0)]:
        with system_service(tmp_path, drivers={"faulty": {"options": {"fault": fault}}}) as service:
            environment = os.environ | {"TRIGA_SOCKET": service.socket, "XDG_CACHE_HOME": str(tmp_path / cache)}
            run_triga("run", package, tmp_path / "x.npy", "--devices", "faulty", env=environment, status=status)


def check_devices(fault, status):
    report = triga_json("devices", "--check", "--option", f"faulty.fault={fault}", status=status)
    return {device["name"]: device for device in report["devices"]}


def test_check_gives_versions_and_keeps_a_drivers_chatter_out_of_the_results():
    devices = check_devices("prints", status=0)
    assert all(device["test"]["outcome"] == "passed" for device in devices.values() if device["available"])
    assert (devices["minimal"]["library_version"], devices["minimal"]["core_version"]) == ("2.3", "0.9")


@pytest.mark.parametrize(
    ("fault", "reason"), [("absent", "/dev/npu is missing; load the npu module"), ("crashes_opening", "signal 11")]
)
def test_check_says_why_a_device_is_not_there(fault, reason):
    assert reason in check_devices(fault, status=0)["faulty"]["reason"]


def test_check_catches_wrong_numbers():
    text = run_triga("devices", "--check", "--option", "faulty.fault=miscomputes", status=1).stdout
    assert "FAILED: wrong numbers" in text
    assert "leave faulty out of the device list" in text
