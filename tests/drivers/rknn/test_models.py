"""Compiled regions through the stand-in, which computes them with ONNX Runtime."""

import json

import numpy as np
import pytest

import triga
from rockchip_board import counterfeit_toolkit
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime, run_triga, save_model

FP16 = {"rtol": 1e-2, "atol": 1e-2}

# Rows that need padding; blocks of channels that are not full; planes that the library must unpack; other ranks.
PORTS = parse_model(
    """g (float[2, 3, 10, 14] picture, float[2, 21, 10, 14] features, float[2, 5, 7] tokens)
      => (float[2, 21, 10, 14] map, float[2, 13, 5, 7] small, float[2, 13] scores, float[2, 13, 1, 5, 7] volume) {
        [stem] a = Conv <pads = [1, 1, 1, 1]> (picture, w)
        [sum] map = Add (a, features)
        [reduce] small = Conv <strides = [2, 2]> (map, v)
        [mean] scores = ReduceMean <keepdims = 0> (small, axes)
        b = Reshape (small, five)
        c = Reshape (tokens, also_five)
        [scale] volume = Mul (b, c)
    }""",
    w=random_array(21, 3, 3, 3) / 5,
    v=random_array(13, 21, 1, 1) / 5,
    axes=np.array([2, 3]),
    five=np.array([2, 13, 1, 5, 7]),
    also_five=np.array([2, 1, 1, 5, 7]),
)
CNN = parse_model(
    """g (float[1, 3, H, 20] x) => (float[1, 24, H, 20] y) {
        [first] a = Conv <pads = [1, 1, 1, 1]> (x, w)
        [wave] b = Sin (a)
        [second] c = Conv <pads = [1, 1, 1, 1]> (b, v)
        [squash] d = Softmax <axis = 1> (c)
        [third] y = Conv <pads = [1, 1, 1, 1]> (d, v)
    }""",
    w=random_array(24, 3, 3, 3) / 5,
    v=random_array(24, 24, 3, 3) / 15,
)
FIXED = ("--shape", "x=1x3x16x20")
X = {"x": random_array(1, 3, 16, 20)}


def inputs_for(model, seed):
    shapes = {value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim] for value in model.graph.input}
    return {name: random_array(*shape, seed=seed) for name, shape in shapes.items()}


def open_on(board, package, devices=("rknn", "cpu"), **options):
    return triga.Session(
        package, devices, options=board.options | {f"rknn.{key}": value for key, value in options.items()}
    )


def devices(session):
    return [region.device for region in session.placement]


@pytest.mark.parametrize("zero_copy", [1, 0])
@pytest.mark.parametrize("chip", ["rk3566", "rk3588"])
def test_every_layout_in_fp16(make_board, tmp_path, chip, zero_copy):
    board = make_board(chip)
    session = open_on(board, board.compile(save_model(PORTS, tmp_path)), ["rknn"], zero_copy=zero_copy)
    for seed in (0, 1):
        inputs = inputs_for(PORTS, seed)
        assert_same_outputs(session.run(inputs), run_onnxruntime(PORTS, inputs), **FP16)
    assert ("copy of an input" in board.journal("copy")) == (not zero_copy)


@pytest.mark.parametrize("zero_copy", [1, 0])
def test_int8_regions_and_the_same_package_on_the_cpu(board, tmp_path, zero_copy):
    (tmp_path / "samples").mkdir()
    np.save(tmp_path / "samples/x.npy", X["x"])
    package = board.compile(
        save_model(CNN, tmp_path), *FIXED, "--precision", "int8", "--calibration", tmp_path / "samples"
    )
    session = open_on(board, package, zero_copy=zero_copy)
    expected = triga.Session(package, ["reference"]).run(X)
    assert_same_outputs(session.run(X), expected, atol=0.03)
    assert devices(session).count("rknn") == 2
    assert any("quantized" in side.read_text() for side in board.kept.glob("*.txt"))
    assert_same_outputs(triga.Session(package, ["cpu"]).run(X), expected, atol=0.03)


def test_listed_shapes_are_on_the_npu_without_a_device_list(board, tmp_path):
    package = board.compile(save_model(CNN, tmp_path), *FIXED, "--shape", "x=1x3x9x20")
    session = open_on(board, package, devices=None)
    for height, runs in [(16, 2), (9, 4), (12, 4), (16, 6)]:
        inputs = {"x": random_array(1, 3, height, 20)}
        assert_same_outputs(session.run(inputs), run_onnxruntime(CNN, inputs), **FP16)
        assert len(board.journal("run")) == runs


@pytest.mark.parametrize("settings", [{"fail": {"set_io_mem": -5}}, {"descriptors": 0}])
def test_tensors_are_copied_if_the_library_will_not_bind_them(make_board, tmp_path, settings):
    board = make_board(**settings)
    session = open_on(board, board.compile(save_model(CNN, tmp_path), *FIXED))
    assert_same_outputs(session.run(X), run_onnxruntime(CNN, X), **FP16)
    assert devices(session) == ["rknn", "cpu", "rknn"]
    assert board.journal("copy") == ["copy of an input", "copy of an output"] * 2


def test_the_librarys_layers_are_in_the_profile(board, tmp_path):
    session = open_on(board, board.compile(save_model(CNN, tmp_path), *FIXED))
    session.run(X)
    profile = [time for time in session.profile(X) if time.device == "rknn"]
    layers = [time for time in profile if time.kernel.startswith(("Conv ", "Softmax "))]
    assert [(time.kernel.split()[0], time.nodes) for time in layers] == [
        ("Conv", ["first"]),
        ("Conv", ["second"]),
        ("Softmax", ["squash"]),
        ("Conv", ["third"]),
    ]
    assert [time.kernel for time in profile[:2]] == ["convert inputs", "InputOperator float16 on CPU"]
    assert profile[1].seconds == pytest.approx(1e-6)


@pytest.mark.parametrize(
    ("settings", "cause", "remedy"),
    [
        (
            {"fail": {"init": -6}},
            "2.3.2 rejected it (status -6: the model is invalid",
            "`triga compile --target rk3588`",
        ),
        ({"library": "2.1.0"}, "toolkit 2.3.2 made it, and the board's library is only 2.1.0", "install version 2.3.2"),
        ({"fail": {"run": -1}}, "could not run the model (status -1", "RKNN_LOG_LEVEL"),
    ],
)
def test_a_rejected_blob_gives_the_cause_and_the_remedy_and_the_cpu_takes_over(
    make_board, tmp_path, settings, cause, remedy
):
    board = make_board(**settings)
    session = open_on(board, board.compile(save_model(CNN, tmp_path), *FIXED))
    assert_same_outputs(session.run(X), run_onnxruntime(CNN, X))
    reasons = {region.device: region.reason for region in session.placement}
    assert cause in reasons["cpu"]
    assert remedy in reasons["cpu"]


def test_a_package_for_another_chip_says_which_to_compile_for(make_board, tmp_path):
    session = open_on(make_board("rk3576"), make_board("rk3588").compile(save_model(CNN, tmp_path), *FIXED))
    assert devices(session) == ["cpu"]
    assert "`triga compile --target rk3576`" in session.placement[0].reason


def test_conformance_with_programs(board, tmp_path):
    options = (f"--option=rknn.toolkit={counterfeit_toolkit()}", f"--option=rknn.keep={board.kept}")
    run_triga("conform", "rknn", "--target", "rk3588", "--export", tmp_path / "cases", *options)
    board.learn(board.kept)
    arguments = ("conform", "rknn", "--precompiled", tmp_path / "cases", "--rounds", 10, *board.arguments)
    checks = json.loads(run_triga(*arguments, "--json").stdout)["checks"]
    assert sum(check["group"] == "operators" and check["outcome"] == "passed" for check in checks) >= 200
    run_triga(*arguments, "--filter", "concurrency/", "--option", "rknn.isolate=0")
    assert board.journal("contexts")[-1] == "contexts 0"
