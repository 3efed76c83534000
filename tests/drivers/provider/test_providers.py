"""The `provider` driver on the vendors' real libraries: Qualcomm's compiler and emulator, and OpenVINO on the CPU."""

import json
import os
import platform
import subprocess
import sys
import sysconfig
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import triga
from rockchip_board import Board, blobs_in
from support import (
    BUILD,
    UNDER_ADDRESS_SANITIZER,
    assert_same_outputs,
    parse_model,
    random_array,
    run_onnxruntime,
    run_triga,
    save_model,
)

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the emulator and OpenVINO are for x86-64")
loads_openvino = pytest.mark.skipif(UNDER_ADDRESS_SANITIZER, reason="the sanitizer forbids OpenVINO's RTLD_DEEPBIND")

ON_INTEL = "GenuineIntel" in Path("/proc/cpuinfo").read_text()
needs_intel = pytest.mark.skipif(not ON_INTEL, reason="OpenVINO's plug-in takes only Intel's processors")

PICTURE = random_array(1, 3, 16, 16)
CONV4 = parse_model(
    """g (float[1, 3, 16, 16] x) => (float[1, 128, 8, 8] y) {
        [first] a = Conv (x, w0)
        [second] b = Conv (a, w1)
        [third] c = Conv (b, w2)
        [fourth] y = Conv (c, w3)
    }""",
    **{
        f"w{layer}": random_array(outputs, inputs, 3, 3, seed=layer) / (3 * inputs**0.5)
        for layer, (inputs, outputs) in enumerate(pairwise([3, 16, 32, 64, 128]))
    },
)
# Its activations and its product are several operators in ONNX.
BLOCK = parse_model(
    """g (float[1, 3, 16, 16] x) => (float[1, 49, 5] y) {
        [stem] a = Conv <strides = [2, 2]> (x, w, bias)
        [relu] r = Relu (a)
        [mix] m = Conv (r, v)
        [gate] s = Sigmoid (m)
        [silu] t = Mul (m, s)
        [turn] n = Transpose <perm = [0, 2, 3, 1]> (t)
        [rows] f = Reshape (n, shape)
        [dense] d = MatMul (f, u)
        [shift] e = Add (d, offset)
        [again] g = Relu (e)
        [last] y = MatMul (g, z)
    }""",
    w=random_array(8, 3, 3, 3) / 5,
    bias=random_array(8),
    v=random_array(8, 8, 1, 1) / 3,
    shape=np.array([1, 49, 8]),
    u=random_array(8, 5) / 3,
    offset=random_array(5),
    z=random_array(5, 5),
)
DETECTOR = parse_model(
    """g (float[1, 3, 16, 16] x) => (int64[K, 3] y) {
        [head] h = Conv <strides = [8, 8]> (x, w)
        [scores] s = Reshape (h, shape)
        [nms] y = NonMaxSuppression (boxes, s, most, overlap)
    }""",
    w=random_array(1, 3, 8, 8) / 14,
    shape=np.array([1, 1, 4]),
    boxes=np.float32([[[0, 0, 2, 2], [0, 0, 2, 2.1], [5, 5, 6, 6], [8, 8, 9, 9]]]),
    most=np.array([4]),
    overlap=np.float32([0.5]),
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder of its own, with an empty cache and with the wheels in reach."""
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cache").mkdir()
    (tmp_path / "samples").mkdir()
    np.save("samples/x.npy", PICTURE)


def as_flags(options):
    return [word for option in options for word in ("--option", option)]


def compiled(model, precision="int8", chip="sm8650", options=(), status=0):
    quantized = [] if precision == "fp32" else ["--precision", precision, "--calibration", "samples"]
    arguments = ["-o", "model.triga", "--target", chip, *quantized, *as_flags(options)]
    process = run_triga("compile", save_model(model, "."), *arguments, status=status)
    return process.stderr if status else "model.triga"


def run(path, devices, *options):
    """The output, and what was logged."""
    arguments = ["--devices", devices, "--output", "results", "--verbose", *as_flags(options)]
    log = run_triga("run", path, "samples/x.npy", *arguments).stderr
    return np.load("results/y.npy"), log


def placement(path, *arguments):
    return json.loads(run_triga("inspect", path, "--json", *arguments).stdout)["placement"]


def devices_of(regions):
    return {node: region["device"] for region in regions for node in region["nodes"]}


def described(name, *options):
    listed = json.loads(run_triga("devices", "--json", *as_flags(options)).stdout)["devices"]
    return next(device for device in listed if device["name"] == name)


def assert_agrees_with_cpu(result, path, cosine=0.999):
    expected = run(path, "cpu")[0]
    assert np.vdot(result, expected) / np.linalg.norm(result) / np.linalg.norm(expected) > cosine


def build_library(name, source):
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-o", name, "-"], input=source, text=True, check=True)
    return os.path.realpath(name)


def test_the_emulator_says_what_it_is_and_is_not_chosen_unasked():
    device = described("qnn")
    assert (device["emulated"], device["hardware"], device["kind"]) == (True, "sm8650", "npu")
    assert "onnxruntime_qnn 2.7.0" in device["library_version"]
    assert "qnn" not in devices_of(placement(compiled(CONV4))).values()


@pytest.mark.parametrize("precision", ["int8", "int16", "fp32"])
def test_a_package_runs_from_its_stored_binary(precision):
    package = compiled(CONV4, precision)
    assert_agrees_with_cpu(run(package, "qnn", "qnn.compiler=0")[0], package)


def test_a_model_is_compiled_on_the_device_and_then_comes_from_the_cache():
    model = save_model(BLOCK, ".")
    first = run(model, "qnn")[0]
    assert_agrees_with_cpu(first, model)
    np.testing.assert_array_equal(run(model, "qnn")[0], first)


def test_a_chip_without_floats_takes_every_layer_that_is_quantized():
    package = compiled(BLOCK, chip="qcs6490")
    devices = devices_of(placement(package, "--devices", "qnn,cpu", "--option", "qnn.chip=qcs6490"))
    assert [devices[node] for node in ("stem", "mix", "silu", "dense", "last")] == ["qnn"] * 4 + ["cpu"]
    assert_agrees_with_cpu(run(package, "qnn,cpu", "qnn.chip=qcs6490")[0], package, cosine=0.99)


def test_a_clamp_keeps_its_floor_when_its_ceiling_is_beyond_the_encoding():
    text = """g (float[1, 3, 16, 16] x) => (float[1, 8, 16, 16] y) {
        q = QuantizeLinear (x, scale, zero)
        d = DequantizeLinear (q, scale, zero)
        v = DequantizeLinear (w, scale)
        c = Conv (d, v)
        r = Clip (c, floor, ceiling)
        p = QuantizeLinear (r, scale, zero)
        y = DequantizeLinear (p, scale, zero)
    }"""
    numbers = {"scale": np.float32(0.04), "zero": np.uint8(114), "floor": np.float32(0), "ceiling": np.float32(6)}
    model = save_model(parse_model(text, w=(random_array(8, 3, 1, 1) * 10).astype(np.int8), **numbers), ".")
    assert_agrees_with_cpu(run(model, "qnn")[0], model)


def test_a_detector_is_split_with_the_cpu():
    package = compiled(DETECTOR)
    devices = devices_of(placement(package, "--devices", "qnn,cpu"))
    assert (devices["head"], devices["nms"]) == ("qnn", "cpu")
    np.testing.assert_array_equal(run(package, "qnn,cpu")[0], run(package, "cpu")[0])


def test_what_the_vendor_refuses_is_not_left_to_its_own_fallback():
    text = "g (float[1, 3, 16, 16] x) => (float[1, 3, 16, 16] y) { [relu] r = Relu (x) [odd] y = Sinh (r) }"
    model = save_model(parse_model(text), ".")
    regions = placement(model, "--devices", "qnn,cpu")
    assert devices_of(regions) == {"relu": "qnn", "odd": "cpu"}
    assert "the vendor's stack does not take it" in regions[-1]["reason"]
    assert '"odd"' in run_triga("run", model, "samples/x.npy", "--devices", "qnn", status=1).stderr


@pytest.mark.parametrize("size", ["", " size=32x32"])
def test_preprocessing_stays_on_the_cpu_whatever_the_frames_size(size):
    run_triga("compile", save_model(CONV4, "."), "-o", "model.triga", "--preprocess", f"format=nv12{size}")
    frames, network = placement("model.triga", "--devices", "qnn,cpu")
    assert (frames["device"], network["device"]) == ("cpu", "qnn")
    assert "ONNX, which cannot read a camera's frame" in frames["reason"]


def test_a_binary_that_the_vendor_rejects_is_rebuilt_or_passed_over():
    package = compiled(CONV4, options=["qnn.chip.sm8650.soc_model=87"])
    result, log = run(package, "qnn")
    assert "qnn prepares a region anew, in place of the packaged one: " in log
    assert_agrees_with_cpu(result, package)

    regions = placement(package, "--devices", "qnn,cpu", "--option", "qnn.compiler=0")
    assert set(devices_of(regions).values()) == {"cpu"}
    assert "could not load the program" in regions[0]["reason"]


@pytest.mark.parametrize("mode", ["power_saving", "sustained", "burst"])
def test_a_performance_mode_brings_its_own_options(mode):
    """The emulator has no modes, so one of them is given an option that does show."""
    options = {
        "qnn.packages": sysconfig.get_path("platlib"),
        "qnn.performance.burst.backend_path": "no",
    }
    session = triga.Session(CONV4.SerializeToString(), devices=["qnn", "cpu"], options=options, performance=mode)
    assert {region.device for region in session.placement} == {"cpu" if mode == "burst" else "qnn"}


def assert_moves_to_the_cpu(option, *words):
    model = save_model(CONV4, ".")
    reason = placement(model, "--devices", "qnn,cpu", "--option", option)[0]["reason"]
    assert all(word in reason for word in words), reason
    assert_same_outputs({"y": run(model, "qnn,cpu", option)[0]}, run_onnxruntime(CONV4, {"x": PICTURE}))


def test_a_missing_wheel():
    assert_moves_to_the_cpu("qnn.packages=samples", "onnxruntime_qnn is not in", 'pip install "triga[qualcomm]"')
    assert "triga[qualcomm]" in compiled(CONV4, options=["qnn.packages=samples"], status=1)


def test_a_runtime_that_is_too_old():
    source = """
        static const void* table(unsigned version) { return 0; }
        static const char* release(void) { return "1.20.1"; }
        static const void* base[] = {table, release};
        const void* OrtGetApiBase(void) { return base; }"""
    option = f"qnn.runtime={build_library('old.so', source)}"
    assert_moves_to_the_cpu(option, "ONNX Runtime is 1.20.1, and 1.24 or later is needed", "pip install")


def test_a_library_that_is_no_plug_in():
    assert_moves_to_the_cpu("qnn.library=libQnnSystem.so", "2.7.0 on ONNX Runtime", "does not start", "pip install")


def test_a_backend_that_does_not_fit_the_plug_in():
    source = "int QnnInterface_getProviders(void* providers, unsigned* count) { return 1; }"
    option = f"qnn.option.backend_path={build_library('other.so', source)}"
    assert_moves_to_the_cpu(option, "could not say what it supports", "SetupBackend failed")


def test_a_compiler_that_crashes():
    source = "int QnnInterface_getProviders(void) { __builtin_trap(); }"
    option = f"qnn.option.backend_path={build_library('crashes.so', source)}"
    assert_moves_to_the_cpu(option, "signal 4")
    assert "signal 4" in compiled(CONV4, options=[option], status=1)


def test_a_snapdragon_865_is_told_to_use_its_gpu(tmp_path):
    (tmp_path / "compatible").write_text("qcom,qrb5165-rb5\0qcom,sm8250\0")
    option = "qnn.device_tree=compatible"
    assert described("qnn", option, "qnn.packages=samples")["reason"].startswith("sm8250 (Snapdragon 865")
    assert_moves_to_the_cpu(option, "use the devices opencl,cpu")


def test_a_board_is_known_by_its_code_name(tmp_path):
    (tmp_path / "compatible").write_text("qcom,kalama-mtp\0qcom,kalama\0qcom,mtp\0")
    assert described("qnn", "qnn.device_tree=compatible")["hardware"] == "sm8550"


@pytest.mark.parametrize(
    ("option", "message"),
    [("vtcm_mb=4", '"option.vtcm_mb"'), ("chip=sm1", "sm8650"), ("kind=dsp", "cpu, gpu"), ("compiler=no", "0 or 1")],
)
def test_a_wrong_option(option, message):
    arguments = ["--devices", "qnn,cpu", "--option", f"qnn.{option}"]
    assert message in run_triga("inspect", save_model(CONV4, "."), *arguments, status=1).stderr


@pytest.mark.parametrize("group", ["cache/", "offline/", "settings/", "operators/Network"])
def test_part_of_the_conformance_suite(group):
    assert "qnn conforms" in run_triga("conform", "qnn", "--filter", group).stdout


@loads_openvino
@needs_intel
def test_openvino():
    result = run(save_model(BLOCK, "."), "openvino")[0]
    assert_same_outputs({"y": result}, run_onnxruntime(BLOCK, {"x": PICTURE}))


@loads_openvino
@pytest.mark.skipif(ON_INTEL, reason="this processor is Intel's")
def test_openvino_on_another_makers_processor():
    message = run_triga("run", save_model(BLOCK, "."), "samples/x.npy", "--devices", "openvino", status=1).stderr
    assert "finds no Intel CPU; list the device cpu instead" in message


def configure_like(monkeypatch, original):
    """Adds the device `mine`."""
    monkeypatch.setenv("TRIGA_DRIVER_PATH", str(Path.cwd()))
    text = (BUILD / "lib" / f"triga_provider_{original}.manual.conf").read_text()
    Path("triga_provider_mine.conf").write_text(text, encoding="utf-8-sig", newline="\r\n")


@loads_openvino
@needs_intel
def test_a_device_from_a_file_is_chosen_unlisted(monkeypatch):
    configure_like(monkeypatch, "openvino")
    assert set(devices_of(placement(save_model(BLOCK, "."))).values()) == {"mine"}


def test_another_device_needs_only_a_file(monkeypatch):
    configure_like(monkeypatch, "qnn")
    Path("triga_provider_broken.conf").write_text("vendor = Nobody\nprovider\n")
    regions = placement(save_model(CONV4, "."), "--devices", "mine,cpu", "--allow-fp16")
    assert set(devices_of(regions).values()) == {"mine"}
    assert "triga_provider_broken.conf: line 2: it is not KEY = VALUE" in described("broken")["reason"]


def test_one_package_serves_the_cpu_a_snapdragon_and_a_rockchip(tmp_path):
    with Board(tmp_path / "board") as board:
        package = board.compile(save_model(CONV4, "."), "--target", "sm8650", "--calibration", "samples")
        options = [f"{key}={value}" for key, value in board.options.items()]
        assert_agrees_with_cpu(run(package, "rknn,cpu", *options)[0], package)
        assert set(board.values("run", "blob")) == blobs_in(package) != set()
    assert_agrees_with_cpu(run(package, "qnn", "qnn.compiler=0")[0], package)


def test_compare_holds_a_device_without_float32_to_the_tolerance_of_fp16():
    command = ("compare", save_model(CONV4, "."), "samples/x.npy", "--json", "--devices")
    tolerances = [json.loads(run_triga(*command, device).stdout)["tolerance"] for device in ("cpu", "qnn,cpu")]
    assert tolerances == [0.001, 0.02]
