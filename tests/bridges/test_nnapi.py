"""NNAPI's objects and rules."""

import mmap
import os
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

from nnapi_client import (
    BAD_DATA,
    BAD_STATE,
    TOO_SMALL,
    UNEXPECTED_NULL,
    UNMAPPABLE,
    Model,
    NnapiError,
    call,
    devices,
    get,
    library,
    operand_type,
    output_shape,
    status,
)
from support import random_array

ADD, CONV_2D, LSH_PROJECTION, RELU, TANH, GATHER = 0, 3, 15, 19, 28, 51
X, WEIGHTS = random_array(2, 40), random_array(40, seed=1)


@pytest.fixture(autouse=True)
def verbose(monkeypatch):
    monkeypatch.setenv("TRIGA_NNAPI_OPTIONS", " devices = cpu ; threads=1; verbose=true;\n")


def adder(shape=X.shape):
    """relu(x + WEIGHTS), with the later operation added first."""
    model = Model()
    x, total, y = model.tensor(shape), model.tensor(), model.tensor()
    model.add(RELU, [total], [y])
    model.add(ADD, [x, WEIGHTS, 0], [total])
    return model.finish([x], [y])


def prepared(compilation, output):
    execution = get("Execution_create", compilation)
    call("Execution_setInput", execution, 0, None, X)
    call("Execution_setOutput", execution, 0, None, output)
    return execution


def assert_added(output, x=X):
    np.testing.assert_array_equal(output, (x + WEIGHTS).clip(0))


def test_threads_run_one_compilation_on_their_own_shapes():
    model = adder((0, 40))
    compilation = model.compile()
    inputs = [random_array(1 + seed % 5, 40, seed=seed) for seed in range(32)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: assert_added(model.run(x, compilation=compilation)[0], x), inputs))


def test_an_asynchronous_run_outlives_every_handle_but_its_event():
    model, output = adder(), np.zeros_like(X)
    compilation = model.compile()
    execution = prepared(compilation, output)
    event = get("Execution_startCompute", execution)
    assert status("Execution_compute", execution) == BAD_STATE
    for kind, handle in {"Model": model.handle, "Compilation": compilation, "Execution": execution}.items():
        status(f"{kind}_free", handle)
    call("Event_wait", event)
    call("Event_wait", event)
    status("Event_free", event)
    assert_added(output)


def test_a_burst_and_an_unaligned_output():
    compilation, output = adder().compile(), np.zeros(X.nbytes + 1, np.uint8)[1:]
    execution = prepared(compilation, output)
    assert status("Execution_burstCompute", execution, get("Burst_create", adder().compile())) == BAD_DATA
    call("Execution_burstCompute", execution, get("Burst_create", compilation))
    assert_added(output.view(np.float32).reshape(X.shape))


def test_a_small_output_is_untouched_and_its_shape_is_told():
    output = np.zeros(3, np.float32)
    execution = prepared(adder().compile(), output)
    assert status("Execution_compute", execution) == TOO_SMALL
    assert status("Execution_getOutputOperandRank", execution, 0, byref(c_uint32())) == TOO_SMALL
    assert (output_shape(execution, 0), output.any()) == (X.shape, False)


def memory_of(path, size, protection=mmap.PROT_READ, offset=0):
    with path.open("r+b" if protection & mmap.PROT_WRITE else "rb") as file:
        return get("Memory_createFromFd", c_size_t(size), protection, file.fileno(), c_size_t(offset))


def test_weights_inputs_and_outputs_in_files(tmp_path):
    (tmp_path / "weights").write_bytes(bytes(mmap.PAGESIZE + 2) + WEIGHTS.tobytes())
    (tmp_path / "frames").write_bytes(X.tobytes() * 2)
    weights = memory_of(tmp_path / "weights", 2 + WEIGHTS.nbytes, offset=mmap.PAGESIZE)
    frames = memory_of(tmp_path / "frames", 2 * X.nbytes, mmap.PROT_READ | mmap.PROT_WRITE)
    model, size = Model(), c_size_t(X.nbytes)
    x, w, y = model.tensor(X.shape), model.tensor(WEIGHTS.shape), model.tensor(X.shape)
    call("Model_setOperandValueFromMemory", model.handle, w.index, weights, c_size_t(2), c_size_t(WEIGHTS.nbytes))
    model.add(ADD, [x, w, 1], [y])
    execution = get("Execution_create", model.finish([x], [y]).compile())
    assert status("Execution_setInputFromMemory", execution, 0, None, frames, c_size_t(-1), size) == BAD_DATA
    assert (
        status(
            "Execution_setOutputFromMemory",
            execution,
            0,
            None,
            memory_of(tmp_path / "frames", X.nbytes),
            c_size_t(0),
            size,
        )
        == BAD_DATA
    )
    call("Execution_setInputFromMemory", execution, 0, None, frames, c_size_t(0), size)
    call("Execution_setOutputFromMemory", execution, 0, None, frames, size, size)
    call("Execution_compute", execution)
    assert_added(np.fromfile(tmp_path / "frames", np.float32, offset=X.nbytes).reshape(X.shape))
    for arguments, result in [({"size": 2 * X.nbytes + 1}, BAD_DATA), ({"size": 4, "offset": 4}, UNMAPPABLE)]:
        with pytest.raises(NnapiError, match=str(result)):
            memory_of(tmp_path / "frames", **arguments)


def test_a_short_constant_is_copied_at_once():
    model, value = Model(), np.float32([1, 2])
    x, y = model.tensor([2]), model.tensor()
    model.add(ADD, [x, value, 0], [y])
    value[:] = 0
    assert model.finish([x], [y]).run(np.float32([1, 1]))[0].tolist() == [2, 3]


def test_caching(tmp_path, capfd):
    def run(folder):
        model = adder()
        compilation = model.compile(finish=False)
        call("Compilation_setCaching", compilation, os.fsencode(folder), bytes(range(32)))
        call("Compilation_finish", compilation)
        assert_added(model.run(X, compilation=compilation)[0])
        return "not from the cache" not in capfd.readouterr().err

    assert [run(tmp_path), run(tmp_path)] == [False, True]
    (package,) = tmp_path.iterdir()
    package.write_bytes(package.read_bytes()[:100])
    assert [run(tmp_path), run(tmp_path), run(tmp_path / "absent")] == [False, True, False]


def test_devices_and_timing(capfd):
    listed = devices("triga-reference")
    assert get("Device_getFeatureLevel", c_void_p(listed[0][0]), kind=c_int64).value == 29
    assert get("Device_getType", c_void_p(devices("triga-cpu")[0][0]), kind=c_int32).value == 2
    compilation, output = get("Compilation_createForDevices", adder().handle, *listed), np.zeros_like(X)
    call("Compilation_setPreference", compilation, 0)
    call("Compilation_finish", compilation)
    execution = prepared(compilation, output)
    call("Execution_setMeasureTiming", execution, True)
    call("Execution_compute", execution)
    assert_added(output)
    assert "triga: reference runs 2 nodes" in capfd.readouterr().err
    assert get("Execution_getDuration", execution, 1, kind=c_uint64).value < 2**64 - 1
    assert status("Execution_setMeasureTiming", prepared(adder().compile(), output), True) == BAD_DATA


def test_unsupported_operations_are_reported_one_by_one(capfd):
    model = Model()
    x, *results = (model.tensor([1, 2, 2, 1]) for _ in range(6))
    model.add(TANH, [results[1]], [results[2]])
    model.add(LSH_PROJECTION, [x], [results[0]])
    model.add(RELU, [results[0]], [results[1]])
    model.add(CONV_2D, [results[2], random_array(1, 1, 1, 3), random_array(1), 1, 1, 1, 0], [results[3]])
    model.add(RELU, [results[3], 1], [results[4]])
    model.finish([x], results[-1:])
    assert model.supported("triga-cpu") == [True, False, True, False, False]
    assert model.supported("triga-example") == [False, False, True, False, False]
    assert status("Compilation_finish", model.compile(finish=False)) == BAD_DATA
    assert "Compilation_finish: operation 1, of code 15: it is not supported" in capfd.readouterr().err


def test_a_failed_run_is_a_result_code():
    model = Model()
    index, y = model.tensor([1], "int32"), model.tensor()
    model.add(GATHER, [WEIGHTS, 0, index], [y])
    compilation = model.finish([index], [y]).compile()
    with pytest.raises(NnapiError):
        model.run(np.int32([40]), compilation=compilation)
    assert model.run(np.int32([3]), compilation=compilation)[0] == WEIGHTS[3]


@pytest.mark.parametrize("wiring", [[(0, 1), (1, 1)], [(2, 1), (1, 2)], [(2, 1)], [(0, 2)], [(0, 1), (1, 0)]], ids=str)
def test_a_miswired_model_cannot_be_finished(wiring):
    model = Model()
    tensors = [model.tensor([1]) for _ in range(3)]
    for source, result in wiring:
        model.add(RELU, [tensors[source]], [tensors[result]])
    with pytest.raises(NnapiError, match=str(BAD_DATA)):
        model.finish(tensors[:1], tensors[1:2])


def test_misuse_gets_nnapi_s_codes(monkeypatch):
    fresh, finished, out = Model(), adder(), byref(c_void_p())
    fresh.tensor([2])
    execution = get("Execution_create", finished.compile())
    for expected, *arguments in [
        (BAD_DATA, "Model_addOperand", fresh.handle, operand_type(15)),
        (BAD_DATA, "Model_addOperand", fresh.handle, operand_type(5, [1], 0)),
        (BAD_DATA, "Model_addOperand", fresh.handle, operand_type(5, [1], 1, 256)),
        (BAD_DATA, "Model_addOperand", fresh.handle, operand_type(1, [1])),
        (BAD_DATA, "Model_setOperandValue", fresh.handle, 0, X),
        (BAD_DATA, "Model_setOperandValue", fresh.handle, -1, X),
        (BAD_DATA, "Model_addOperation", fresh.handle, RELU, [0], [1]),
        (BAD_DATA, "Model_addOperation", fresh.handle, 500, [0], [0]),
        (BAD_DATA, "Model_identifyInputsAndOutputs", fresh.handle, [0], [0]),
        (BAD_STATE, "Model_addOperand", finished.handle, operand_type(0)),
        (BAD_STATE, "Compilation_create", fresh.handle, out),
        (BAD_DATA, "Compilation_createForDevices", finished.handle, *devices("triga-cpu", "triga-cpu"), out),
        (BAD_DATA, "Compilation_setPreference", finished.compile(finish=False), 3),
        (BAD_STATE, "Compilation_finish", finished.compile()),
        (BAD_STATE, "Execution_create", finished.compile(finish=False), out),
        (BAD_DATA, "Execution_setInput", execution, 1, None, X),
        (BAD_DATA, "Execution_setInput", execution, 0, None, WEIGHTS),
        (BAD_DATA, "Execution_setInput", execution, 0, operand_type(3, [40, 2]), X),
        (UNEXPECTED_NULL, "Execution_setInput", execution, 0, None, None, c_size_t(X.nbytes)),
        (BAD_DATA, "Execution_compute", execution),
        (BAD_STATE, "Execution_getOutputOperandRank", execution, 0, byref(c_uint32())),
        (UNEXPECTED_NULL, "Model_finish", None),
        (UNEXPECTED_NULL, "Event_wait", None),
    ]:
        assert status(*arguments) == expected, arguments
    monkeypatch.setenv("TRIGA_NNAPI_OPTIONS", "threads")
    assert status("Compilation_create", finished.handle, out) == BAD_DATA


def test_only_the_marks_of_feature_level_3_are_exported():
    assert hasattr(library(), "ANeuralNetworks_getDeviceCount")
    assert not hasattr(library(), "ANeuralNetworksCompilation_setTimeout")
