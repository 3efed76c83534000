import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import triga
from hosts import wait_until
from support import (
    assert_matches_onnxruntime,
    counting_model,
    make_model,
    open_model,
    parse_model,
    random_array,
    save_model,
)

WEIGHTS = random_array(4, 2)
DENSE = parse_model("g (float[batch, 4] x) => (float[batch, 2] y) { [dense] y = MatMul(x, w) }", w=WEIGHTS)
NEGATE = parse_model("g (float[n] x) => (float[n] y) { y = Neg(x) }")
FOR_EVER = {"turns": 2**62}


def test_describes_the_model(tmp_path):
    session = triga.Session(save_model(DENSE, tmp_path, "modèle 1.ONNX"), devices=["cpu"], threads=1)
    assert session.inputs == [triga.TensorInfo("x", np.float32, ["batch", 4])]
    assert session.outputs == [triga.TensorInfo("y", np.float32, ["batch", 2])]
    assert [(region.device, region.nodes) for region in session.placement] == [("cpu", ["dense"])]
    profile = session.profile({"x": random_array(1, 4)})
    assert {node for kernel in profile for node in kernel.nodes} == {"dense"}


def test_lists_the_devices():
    assert {("cpu", "cpu", True), ("reference", "cpu", True)} <= {device[:3] for device in triga.devices()}


@pytest.mark.parametrize("dtype", "?bBhHiIqQefd")
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3), (300, 300)])
def test_every_type_goes_in_and_comes_out(dtype, shape):
    x = np.asarray(np.abs(random_array(*shape) * 9), dtype)
    model = make_model([onnx.helper.make_node("Identity", ["x"], ["y"])], {"x": x}, ["y"])
    y = open_model(model).run({"x": x})["y"]
    assert isinstance(y, np.ndarray)
    assert y.flags.writeable
    assert not np.shares_memory(x, y)
    np.testing.assert_array_equal(y, x, strict=True)


def test_an_input_in_read_only_memory_is_never_written(tmp_path):
    model = parse_model(
        """g (float[1, 5, 64] x) => (float[5, 32] y) {
            rows = Reshape(x, shape)
            left, right = Split<axis = 1, num_outputs = 2>(rows)
            y = Mul(left, right)
        }""",
        shape=np.array([5, 64]),
    )
    np.save(tmp_path / "x.npy", random_array(1, 5, 64))
    assert_matches_onnxruntime(model, {"x": np.load(tmp_path / "x.npy", mmap_mode="r")})


@pytest.mark.parametrize(
    "rearrange",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.astype(">f4"),
        lambda x: np.frombuffer(b"-" + x.tobytes(), np.float32, offset=1).reshape(x.shape),
        np.ndarray.tolist,
    ],
)
def test_takes_an_array_however_it_lies_in_memory(rearrange):
    x = random_array(3, 4)
    np.testing.assert_allclose(open_model(DENSE).run({"x": rearrange(x)})["y"], x @ WEIGHTS, atol=1e-5)


@pytest.mark.parametrize("length", [3, 100_000])
def test_results_outlive_later_runs_and_the_session(length):
    session = open_model(NEGATE)
    results = [session.run({"x": np.full(length, value, np.float32)})["y"] for value in range(5)]
    del session
    gc.collect()
    assert [set(result) for result in results] == [{-value} for value in range(5)]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, r'input "x" is missing; the model takes float32\[batch,4\]'),
        ({"z": random_array(1, 4)}, 'no input "z"; it has "x"'),
        ({0: random_array(1, 4)}, 'no input "0"'),
        ({"x": np.zeros((1, 4))}, r'input "x" is float64\[1,4\], but the model takes float32\[batch,4\]'),
        ({"x": random_array(1, 5)}, r'input "x" is float32\[1,5\]'),
        ({"x": random_array(4)}, r'input "x" is float32\[4\]'),
        ({"x": np.zeros((1,) * 13, np.float32)}, '"x" is float32'),
        ({"x": np.zeros((1, 4), complex)}, '"x" is complex128'),
        ({"x": "four"}, '"x" is <U4'),
        ({"x": None}, '"x" is object'),
        ({"x": [[1], [2, 3]]}, '"x" is not an array'),
        ([random_array(1, 4)], 'must be a dict from name to array; the model has "x"'),
    ],
)
def test_a_wrong_input_is_named_and_the_session_stays_usable(inputs, message):
    session = open_model(DENSE)
    session.run({"x": random_array(1, 4)})
    with pytest.raises(triga.InvalidArgumentError, match=message):
        session.run(inputs)
    assert session.run({"x": random_array(2, 4)})["y"].shape == (2, 2)


def test_a_python_number_is_never_rounded_to_fit():
    with pytest.raises(triga.Error, match='"turns" has values that int64 cannot hold'):
        open_model(counting_model()).run({"turns": 2.5})


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"devices": ["gpu"]}, r'no device "gpu"; there are .*cpu'),
        ({"devices": ["cpu", "cpu"]}, "listed twice"),
        ({"threads": -1}, "threads is -1"),
        ({"options": {"cpus.isa": "x"}}, r'"cpus\.isa" is not DEVICE\.KEY'),
        ({"options": {"cpu.colour": "red"}}, "colour"),
        ({"priority": "urgent"}, "low, normal, high"),
    ],
)
def test_a_wrong_option_is_named(keywords, message):
    with pytest.raises(triga.InvalidArgumentError, match=message):
        open_model(DENSE, **keywords)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(triga.FileError, match=r"absent\.onnx"):
        triga.Session(tmp_path / "absent.onnx")


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize(
    ("operator", "bad", "good"),
    [("Add", [1, 2], [1, 2, 3]), ("Gather", [3], [2]), ("Div", [0], [2]), ("Reshape", [2], [3])],
)
def test_an_error_in_a_run_names_the_node(device, operator, bad, good):
    model = parse_model(f"g (int64[n] a, int64[m] b) => (int64[k] y) {{ [culprit] y = {operator}(a, b) }}")
    session = open_model(model, [device])
    with pytest.raises(triga.Error, match=f'{operator} "culprit"'):
        session.run({"a": [4, 5, 6], "b": bad})
    assert session.run({"a": [4, 5, 6], "b": good})["y"].size > 0


@pytest.mark.parametrize("turns", [0, 1, 2, 5])
def test_a_loop_may_swap_grow_and_pass_through_its_values(turns):
    model = parse_model("""
        g (int64 turns, float[2] a, float[3] b) => (float[?] p, float[?] q, float[?] r) {
            p, q, r = Loop(turns, "", a, b, a) <body = b (int64 turn, bool going, float[?] x, float[?] y, float[?] z)
                    => (bool still, float[?] x2, float[?] y2, float[?] z2) {
                still = Identity(going)
                x2 = Identity(y)
                y2 = Identity(x)
                z2 = Concat<axis = 0>(z, x)
            }>
        }""")
    assert_matches_onnxruntime(model, {"turns": np.array(turns), "a": random_array(2), "b": random_array(3, seed=1)})


def test_threads_share_a_session():
    session = open_model(NEGATE, threads=2)

    def negates(length):
        x = random_array(length * 500, seed=length)
        return np.array_equal(session.run({"x": x})["y"], -x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(negates, range(200)))


def test_a_timeout_ends_an_endless_loop():
    session = open_model(counting_model())
    with pytest.raises(triga.CancelledError, match="deadline"):
        session.run(FOR_EVER, timeout=0.02)
    assert session.run({"turns": 3})["count"] == 3


def test_another_thread_runs_meanwhile_and_can_cancel():
    session = open_model(counting_model())
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(session.run, FOR_EVER, timeout=60)

        def run_and_cancel():
            assert session.run({"turns": 3})["count"] == 3
            session.cancel()
            return endless.done()

        wait_until(run_and_cancel)
        with pytest.raises(triga.CancelledError, match="cancelled"):
            endless.result()


def test_a_forked_child_runs_and_closes_its_parents_session(tmp_path):
    script = """
import os, signal, sys, time, numpy, triga
session = triga.Session(sys.argv[1], ["cpu"], 2)
time.sleep(0.05)  # So that the workers are likely to be asleep. The outcome is the same if they are not.
if os.fork() == 0:
    signal.alarm(30)
    assert set(session.run({"x": numpy.ones(10**6, "float32")})["y"]) == {-1}
    del session
    sys.exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.check_output([sys.executable, "-c", script, save_model(NEGATE, tmp_path)], timeout=60) == b"7\n"
