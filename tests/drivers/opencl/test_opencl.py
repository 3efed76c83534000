"""The opencl device as users meet it: whole models, its caches, and what happens when it cannot work."""

import os

import numpy as np
import pytest

import triga
from support import (
    assert_matches_onnxruntime,
    assert_same_outputs,
    open_model,
    parse_model,
    random_array,
    run_onnxruntime,
    run_triga,
    save_model,
    triga_json,
)

DEVICES = triga_json("devices")["devices"]
OPENCL = next(device for device in DEVICES if device["name"] == "opencl")
pytestmark = pytest.mark.skipif(not OPENCL["available"], reason=OPENCL["reason"])
needs_pocl = pytest.mark.skipif("PoCL" not in OPENCL["version"], reason="uses PoCL's environment variables")

CNN = parse_model(
    """cnn (float[1, 3, 12, 12] x) => (float[1, 5] y) {
      [stem] a = Conv<pads = [1, 1, 1, 1]>(x, w1)
      b = Relu(a)
      [inner] c = Conv<pads = [1, 1, 1, 1]>(b, w2)
      [skip] d = Add(c, b)
      e = GlobalAveragePool(d)
      f = Flatten(e)
      [head] y = MatMul(f, w3)
    }""",
    w1=random_array(8, 3, 3, 3),
    w2=random_array(8, 8, 3, 3) / 8,
    w3=random_array(8, 5),
)
PICTURE = {"x": random_array(1, 3, 12, 12)}
DENSE = parse_model("dense (float[9, 40] x) => (float[9, 6] y) { y = MatMul(x, w) }", w=random_array(40, 6))


def run_in_new_process(folder, model, inputs, *arguments, status=0, **environment):
    """Runs `triga run` with its cache in `folder`, and checks the outputs. Returns what it logged."""
    files = []
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
        files.append(folder / f"{name}.npy")
    environment = {
        **os.environ,
        "POCL_CACHE_DIR": os.environ["XDG_CACHE_HOME"],
        "XDG_CACHE_HOME": folder,
        **environment,
    }
    command = ["run", save_model(model, folder), *files, "--output", folder / "out", "--verbose", *arguments]
    log = run_triga(*command, status=status, env=environment).stderr
    if status == 0:
        assert_same_outputs({"y": np.load(folder / "out" / "y.npy")}, run_onnxruntime(model, inputs))
    return log


def test_a_cnn_runs_without_fallback_and_each_kernel_is_timed():
    session = open_model(CNN, ["opencl"])
    assert_same_outputs(session.run(PICTURE), run_onnxruntime(CNN, PICTURE))
    times = {time.kernel: time for time in session.profile(PICTURE)}
    assert list(times["conv 3x3 + add"].nodes) == ["inner", "skip"]
    assert all(time.seconds > 0 for time in times.values())


def test_fp16_is_used_only_when_allowed():
    model = parse_model("g (float[4] x) => (float[4] y) { y = Neg(x) }")
    x = random_array(4)
    np.testing.assert_array_equal(open_model(model, ["opencl"]).run({"x": x})["y"], -x)
    np.testing.assert_array_equal(open_model(model, ["opencl"], allow_fp16=True).run({"x": x})["y"], -x.astype("f2"))


def test_an_encoder_takes_any_length_without_fallback():
    model = parse_model(
        """encoder (int64[1, N] ids, int64[1, N] mask) => (float[1, N, 8] y) {
          embedded = Gather(table, ids)
          x = LayerNormalization(embedded, gain)
          keys = Transpose<perm = [0, 2, 1]>(x)
          scores = MatMul(x, keys)
          visible = Cast<to = 9>(mask)
          masked = Where(visible, scores, lowest)
          weights = Softmax(masked)
          y = MatMul(weights, x)
        }""",
        table=random_array(20, 8),
        gain=random_array(8),
        lowest=np.float32(-3.4e38),
    )
    session = open_model(model, ["opencl"])
    for length in (5, 1, 19):
        inputs = {"ids": np.arange(length)[None], "mask": (np.arange(length)[None] < 4).astype(np.int64)}
        assert_same_outputs(session.run(inputs), run_onnxruntime(model, inputs))
    with pytest.raises(triga.Error, match=r"Gather.*out of range"):
        session.run({"ids": np.array([[20]]), "mask": np.array([[1]])})


def test_what_it_refuses_goes_to_the_next_device_and_comes_back():
    model = parse_model(
        "g (float[3, 4] x) => (float[3, 4] y) { a = Exp(x) [sums] b = CumSum(a, axis) y = Sqrt(b) }", axis=np.int64(1)
    )
    assert_matches_onnxruntime(model, {"x": random_array(3, 4)}, ["opencl", "reference"])
    with pytest.raises(triga.Error, match=r"sums.*no kernel for Accumulate"):
        open_model(model, ["opencl"])


def test_a_second_start_compiles_and_tunes_nothing(tmp_path):
    def start(seconds):
        arguments = ["--devices", "opencl", "--option", f"opencl.tuning_seconds={seconds}"]
        return run_in_new_process(tmp_path, DENSE, {"x": random_array(9, 40)}, *arguments)

    first = start(200)
    assert "compiling product" in first
    assert "tuned matmul" in first
    for later in (start(200), start(0)):
        assert "compiling" not in later
        assert "tuned" not in later

    for entry in (tmp_path / "triga").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1])
    assert "compiling product" in start(0)


@pytest.mark.parametrize(
    ("arguments", "environment", "reason"),
    [
        (["--option", "opencl.library=/nowhere/libOpenCL.so"], {}, "no OpenCL library"),
        (["--option", "opencl.library=libm.so.6"], {}, "has no clGetPlatformIDs"),
        ([], {"OCL_ICD_VENDORS": "/nowhere/"}, "no OpenCL device"),
        pytest.param([], {"POCL_EXTRA_BUILD_FLAGS": "-Dp=1"}, "could not build the kernel", marks=needs_pocl),
        pytest.param([], {"POCL_MEMORY_LIMIT": "1"}, "out of memory", marks=needs_pocl),
    ],
)
def test_a_device_that_cannot_work_says_why_and_the_next_takes_over(tmp_path, arguments, environment, reason):
    # With a limit of 1 GB, PoCL's largest buffer is 256 MB.
    side = np.array([8200 if "POCL_MEMORY_LIMIT" in environment else 2] * 2)
    model = parse_model(
        "g (float[1] x) => (float[1, 1] y) { a = Expand(x, side) b = Relu(a) y = ReduceMax(b) }", side=side
    )
    for devices, status in (("opencl", 1), ("opencl,reference", 0)):
        command = ["--devices", devices, *arguments]
        inputs = {"x": np.float32([3])}
        assert reason in run_in_new_process(tmp_path, model, inputs, *command, status=status, **environment)


@needs_pocl
def test_a_second_device_has_a_number(tmp_path):
    two = {"POCL_DEVICES": "pthread pthread"}
    listed = triga_json("devices", env=os.environ | two)["devices"]
    assert [device["name"] for device in listed if device["name"].startswith("opencl")] == ["opencl", "opencl:1"]
    inputs = {"x": random_array(9, 40)}
    run_in_new_process(tmp_path, DENSE, inputs, "--devices", "opencl:1", **two)
    assert "there are 2" in run_in_new_process(tmp_path, DENSE, inputs, "--devices", "opencl:2", status=1, **two)


def test_a_shape_computed_from_an_input_is_refused_before_running():
    model = parse_model("g (float[1] x, int64[2] n) => (float[?] y) { [product] m = ReduceProd(n) y = Expand(x, m) }")
    with pytest.raises(triga.UnsupportedError, match=r"product.*no kernel for Reduce of int64"):
        open_model(model, ["opencl"])


@pytest.mark.parametrize(("key", "value"), [("tuning_seconds", "-1"), ("weights", "both"), ("tile", "4")])
def test_a_bad_option_is_named(key, value):
    with pytest.raises(triga.Error, match=key):
        open_model(DENSE, ["opencl"], options={f"opencl.{key}": value})
