"""Rockchip's own toolkit, which tools/install.sh installs. `make check-rockchip` does the same with whole models."""

import json
import re
import subprocess

import numpy as np
import onnx
import pytest

import check_rockchip
import triga
from rockchip_board import Board, assert_runs_on_a_board, describe_region
from support import BUILD, ROOT, assert_same_outputs, parse_model, random_array, run_onnxruntime, run_triga, save_model

TOOLKIT = check_rockchip.ENVIRONMENT
pytestmark = pytest.mark.skipif(not TOOLKIT.exists(), reason="`tools/install.sh test` installs the toolkit")

CNN = parse_model(
    """g (float[1, 3, 32, 32] x) => (float[1, 10, 15, 15] y) {
        [stem] a = Conv <pads = [1, 1, 1, 1]> (x, w)
        gate = Sigmoid (a)
        b = Mul (a, gate)
        [depthwise] c = Conv <pads = [1, 1, 1, 1], group = 32> (b, d)
        e = Add (b, c)
        [wave] s = Sin (e)
        [mix] m = Conv <strides = [2, 2]> (s, v)
        r = Relu (m)
        [head] y = Conv (r, u)
    }""",
    w=random_array(32, 3, 3, 3) / 8,
    d=random_array(32, 1, 3, 3) / 8,
    v=random_array(16, 32, 3, 3) / 8,
    u=random_array(10, 16, 1, 1),
)
SAMPLES = [{"x": random_array(1, 3, 32, 32, seed=seed)} for seed in range(3)]


def inspect(package):
    return json.loads(run_triga("inspect", package, "--devices", "cpu", "--json").stdout)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_a_cnn_is_on_the_npu_and_the_simulator_agrees(tmp_path, precision):
    source, folder = save_model(CNN, tmp_path), tmp_path / "résultats gardés"
    found = check_rockchip.check(BUILD / "bin/triga", source, SAMPLES, precision, folder, "rk3588")
    assert (found.regions, found.share) == (2, 1)
    assert found.cosine >= check_rockchip.LEAST_COSINE[precision]
    logs = "".join(log.read_text() for log in folder.glob("*.log"))
    stem_types = re.findall(r"\d +Conv\w* +(\w+) +NPU +\(1,3,32,32\)", logs)
    assert stem_types == ["INT8" if precision == "int8" else "FLOAT16"]
    assert b"toolkit 2.3.2\n" in (folder / "model.triga").read_bytes()
    assert_runs_on_a_board(folder, tmp_path / "board", check_rockchip.LEAST_COSINE[precision])


def test_masked_attention_compiles_for_several_chips_and_the_package_runs_on_a_cpu(tmp_path):
    model = parse_model(
        """g (float[1, 2, 16, 32] q, float[1, 2, 16, 32] k, float[1, 1, 16, 16] mask) => (float[1, 2, 16, 32] y) {
            y = Attention (q, k, k, mask)
        }""",
        opset=23,
    )
    inputs = {"q": random_array(1, 2, 16, 32), "k": random_array(1, 2, 16, 32, seed=1)}
    inputs["mask"] = np.triu(np.full((1, 1, 16, 16), np.finfo(np.float32).min), 1)
    options = ("--option", f"rknn.toolkit={TOOLKIT}", "--option", f"rknn.keep={tmp_path / 'kept'}")
    package = tmp_path / "model.triga"
    run_triga(
        "compile", save_model(model, tmp_path), "-o", package, "--target", "rk3588", "--target", "rk3576", *options
    )
    extras = inspect(package)["package"]["extras"]
    assert [(extra["kind"], extra["target"]) for extra in extras] == [("region", "rk3576"), ("region", "rk3588")]

    expected = run_onnxruntime(model, inputs)
    region = next((tmp_path / "kept").glob("*.onnx"))
    kept = run_onnxruntime(region, {f"input{index}": array for index, array in enumerate(inputs.values())})
    assert_same_outputs({"y": kept["output0"]}, expected)
    for name, array in inputs.items():
        np.save(tmp_path / f"{name}.npy", array)
    run_triga("run", package, *(f"{name}={tmp_path / name}.npy" for name in inputs), "--output", tmp_path)
    assert_same_outputs({"y": np.load(tmp_path / "y.npy")}, expected)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_joining_a_detectors_anchors_adds_no_square_matrix_to_the_blob(tmp_path, precision):
    model = parse_model(
        """g (float[1, 3, 30, 30] x) => (float[1, 2250, 2] y) {
            near = Conv (x, w)
            far = Conv <strides = [2, 2]> (x, w)
            a = Reshape (near, anchors)
            b = Reshape (far, anchors)
            c = Concat <axis = 1> (a, b)
            y = MatMul (c, v)
        }""",
        w=random_array(4, 3, 1, 1),
        v=random_array(2, 2),
        anchors=np.array([1, -1, 2]),
    )
    source, samples, folder = save_model(model, tmp_path), [{"x": random_array(1, 3, 30, 30)}], tmp_path / "results"
    found = check_rockchip.check(BUILD / "bin/triga", source, samples, precision, folder, "rk3588")
    assert (found.regions, found.share) == (1, 1)
    assert found.cosine >= check_rockchip.LEAST_COSINE[precision]
    assert (folder / "model.triga").stat().st_size < 2250**2 / 4
    assert_runs_on_a_board(folder, tmp_path / "board", check_rockchip.LEAST_COSINE[precision])


@pytest.fixture(scope="module")
def blob(tmp_path_factory):
    """Made as a user of the toolkit would, with two listed shapes."""
    folder = tmp_path_factory.mktemp("blob")
    text = "g (float[1, 3, H, 16] image) => (float[1, 8, H, 16] map) { map = Conv (image, w) }"
    model = parse_model(text, w=random_array(8, 3, 1, 1))
    model.ir_version = 8
    save_model(model, folder)
    script = f"""
import runpy
converter = runpy.run_path({str(ROOT / "src/compiler/targets/rockchip/toolkit.py")!r})["import_toolkit"]()()
converter.config(target_platform="rk3566", dynamic_input=[[[1, 3, 16, 16]], [[1, 3, 32, 16]]])
converter.load_onnx("model.onnx")
converter.build(do_quantization=False)
converter.export_rknn("model.rknn")
"""
    subprocess.run([TOOLKIT / "bin/python", "-I", "-c", script], cwd=folder, check=True, capture_output=True)
    return folder / "model.rknn"


def test_a_blob_is_wrapped_once_with_its_ports_and_shapes(blob, tmp_path):
    package = tmp_path / "model.triga"
    run_triga("compile", blob, "-o", package)
    contents = package.read_bytes()
    assert contents.count(blob.read_bytes()) == 1
    assert b"chip rk3566\ntoolkit 2.3.2\nwrapped 1\ninput same-order image\noutput same-order map\n" in contents
    assert "it is a program for rknn" in run_triga("bench", package, "--devices", "cpu", status=1).stderr
    run_triga("compile", blob, "-o", package, "--option", "rknn.pixels=1", "--shape", "image=1x32x16x3")
    assert b"input channels-last image\n" in package.read_bytes()

    assert "wrap it first" in run_triga("inspect", blob, status=1).stderr
    for flags, message in [
        (("--target", "rk3588"), "compiled already, for rk3566"),
        (("--shape", "image=1x3x48x16"), "not made for float32[1,3,48,16]"),
        (("--option", "rknn.cores=1"), 'no option "cores"'),
    ]:
        assert message in run_triga("compile", blob, "-o", package, *flags, status=1).stderr

    whole = blob.read_bytes()
    for damaged in (
        whole[:4],
        whole[:-100],
        whole.replace(b"'idx'", b"'xdi'"),
        whole.replace(b"[1, 3, 32", b"[1,-3, 32"),
    ):
        (tmp_path / "damaged.rknn").write_bytes(damaged)
        assert "is damaged" in run_triga("compile", tmp_path / "damaged.rknn", "-o", package, status=1).stderr


@pytest.mark.parametrize(("pixels", "int8"), [(False, False), (True, False), (True, True)])
def test_a_wrapped_blob_runs_at_each_of_its_shapes_with_its_own_mean(blob, tmp_path, pixels, int8):
    """The stand-in takes the side file's word for the mean and the type."""
    package, rows, regions = tmp_path / "model.triga", [], {}
    run_triga("compile", blob, "-o", package, "--option", f"rknn.pixels={int(pixels)}")
    for height in (32, 16):
        regions[height] = model = onnx.load(blob.with_suffix(".onnx"))
        for port in (*model.graph.input, *model.graph.output):
            port.type.tensor_type.shape.dim[2].dim_value = height
        rows += [*describe_region(save_model(model, tmp_path, f"{height}.onnx")), ("normalized", "image", 128, 64)]
        rows += [("quantized", "image", 1 / 64, 0)] * int8
    with Board(tmp_path / "board", "rk3566") as board:
        board.learn_wrapped(package, rows)
        session = triga.Session(package, ["rknn"], options=board.options)
        for height in (16, 32, 16):
            image = np.random.default_rng(height).integers(0, 256, (1, 3, height, 16)).astype(np.float32)
            outputs = session.run({"image": image.transpose(0, 2, 3, 1).astype(np.uint8) if pixels else image})
            assert_same_outputs(outputs, run_onnxruntime(regions[height], {"image": (image - 128) / 64}), atol=0.01)
        assert board.journal("load", "duplicate") == ["load", "duplicate"]
        assert bool(board.journal("copy")) == (not int8)
