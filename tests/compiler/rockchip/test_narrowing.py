"""What Triga makes of a toolkit that is missing or that fails, shown with a counterfeit one."""

import json
import os
import sys
import venv

import numpy as np
import onnx
import pytest

from hosts import is_running, wait_until
from interrupting import interrupted_command, interrupted_python
from rockchip_board import counterfeit_toolkit
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime, run_triga, save_model

# The counterfeit does what FAULT says to any model with a Tanh, which is the region's third node.
MODEL = parse_model(
    """g (float[1, 16, 32, 32] x) => (float[1, 16, 32, 32] y) {
        [first] a = Conv <pads = [1, 1, 1, 1]> (x, w)
        [pool] b = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (a)
        [odd] c = Tanh (b)
        [last] y = Conv <pads = [1, 1, 1, 1]> (c, w)
    }""",
    w=random_array(16, 16, 3, 3),
)
ROW = "print('D RKNN: [1:2:3.4] 2    {0} FLOAT16  CPU    (1,16,32,32) (1,16,32,32) 0/0/0 4    {0}:node{1} ')"


@pytest.fixture
def compile_model(tmp_path):
    def run(*flags, fault="", model=MODEL, chip="rk3588", status=0):
        environment = {**os.environ, "FAULT": fault, "TRIGA_RKNN_TOOLKIT": str(counterfeit_toolkit("9.9"))}
        command = ("compile", save_model(model, tmp_path), "-o", tmp_path / "model.triga", "--target", chip, *flags)
        return run_triga(*command, "--verbose", env=environment, status=status).stderr

    return run


def keys(folder, kind):
    report = json.loads(run_triga("inspect", folder / "model.triga", "--devices", "cpu", "--json").stdout)
    return [extra["key"] for extra in report["package"]["extras"] if extra["kind"] == kind]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise ValueError('no such thing')", "no such thing"),
        ("print('E RKNN: [1:2:3.4] register overflow')", "register overflow"),
        ("print('E build: cannot do node3')", "build: cannot do node3"),
        ("os.kill(os.getpid(), 9)", "it ended with signal 9"),
    ],
)
def test_a_refused_region_is_narrowed_by_one_node(compile_model, tmp_path, fault, reason):
    log = compile_model("--option", f"rknn.keep={tmp_path / 'kept'}", fault=fault)
    assert f'"odd" stays off rk3588: the toolkit refuses it: {reason}' in log
    assert keys(tmp_path, "finding") == ["odd"]
    assert len(keys(tmp_path, "region")) == len(list(tmp_path.glob("kept/*.rknn"))) == 2
    assert len(list(tmp_path.glob("kept/refused-*.log"))) == 1
    assert b"toolkit 9.9\n" in (tmp_path / "model.triga").read_bytes()


def test_only_heavy_layers_are_taken_from_the_toolkits_cpu(compile_model, tmp_path):
    light = f"print('E RKNN: [1:2:3.4] Unkown op target: 0'); {ROW.format('Tanh', 3)}"
    assert 'will use the CPU for Tanh for Tanh "odd"' in compile_model(fault=light)
    assert keys(tmp_path, "finding") == []
    compile_model(fault=f"if self.model.count(b'kernel_shape') == 3: {ROW.format('Conv', 4)}")
    assert keys(tmp_path, "finding") == ["last"]


def test_layers_that_overflow_fp16_on_the_samples_stay_off(compile_model, tmp_path):
    (tmp_path / "samples").mkdir()
    for index, scale in enumerate((1, 1e4)):
        np.save(tmp_path / "samples" / f"{index}.npy", random_array(1, 16, 32, 32) * np.float32(scale))
    assert "overflows fp16" in compile_model("--precision", "fp16", "--calibration", tmp_path / "samples")
    assert keys(tmp_path, "finding") == ["first", "pool", "odd"]
    assert len(keys(tmp_path, "region")) == 1


def test_a_constant_that_overflows_fp16_needs_no_samples(compile_model, tmp_path):
    text = "g (float[4, 8] x) => (float[4, 8] y) { [product] p = MatMul (x, w) s = Softmax (p) [huge] y = Mul (s, k) }"
    compile_model(model=parse_model(text, w=random_array(8, 8), k=np.float32(1e6)))
    assert keys(tmp_path, "finding") == ["huge"]


def test_a_quantized_region_is_written_in_int8_and_computes_what_the_package_does(compile_model, tmp_path):
    x = random_array(1, 16, 32, 32)
    (tmp_path / "samples").mkdir()
    np.save(tmp_path / "samples/x.npy", x)
    compile_model("--calibration", tmp_path / "samples", "--option", f"rknn.keep={tmp_path / 'kept'}")
    (region,) = tmp_path.glob("kept/*.onnx")
    types = {constant.data_type for constant in onnx.load(region).graph.initializer}
    assert onnx.TensorProto.INT8 in types
    assert onnx.TensorProto.UINT8 not in types
    run_triga(
        "run", tmp_path / "model.triga", tmp_path / "samples/x.npy", "--devices", "reference", "--output", tmp_path
    )
    expected = np.load(tmp_path / "y.npy")
    assert_same_outputs(run_onnxruntime(region, {"input0": x}), {"output0": expected}, atol=expected.std() / 100)


def test_each_listed_shape_and_the_taps_get_their_own_programs(compile_model, tmp_path):
    model = parse_model(
        "g (float[N, 8] x) => (float[N, 8] y) { p = MatMul (x, w) y = Softmax (p) }", w=random_array(8, 8)
    )
    assert "needs shapes that are fixed" in compile_model(model=model, status=1)
    compile_model("--shape", "x=1x8", "--shape", "x=4x8", "--taps", model=model)
    assert len(keys(tmp_path, "region")) == len(keys(tmp_path, "tapped region")) == 2


def test_mistakes_get_their_cause_and_remedy(compile_model, tmp_path):
    assert "rknn: rk3562, rk3566, rk3568, rk3576, rk3588, rv1126b" in compile_model(chip="rk3399", status=1)
    assert "it has toolkit and keep" in compile_model("--option", "rknn.speed=1", status=1)
    missing = compile_model("--option", f"rknn.toolkit={tmp_path / 'nowhere'}", status=1)
    assert "nowhere: it is not installed; run `triga install rknn`" in missing
    venv.create(tmp_path / "empty", symlinks=True)
    empty = compile_model("--option", f"rknn.toolkit={tmp_path / 'empty'}", status=1)
    assert "No module named 'rknn'; run `triga install rknn`" in empty
    assert not (tmp_path / "model.triga").exists()


PORT = "{{'dtype': 'float32', 'shape': {shape}, 'idx': 0, 'is_output': {output}}}"
DEEP = "[" * 1_000_000 + "]" * 1_000_000


@pytest.mark.parametrize(
    ("shape", "listed", "inputs", "status"),
    [("[4]", "{}", "x", 0), (DEEP, "{}", "x", 1), ("[4]", f"{{'x': {DEEP}}}", "x", 1), ("[4]", "{}", "xz", 1)],
    ids=["sound", "nested shape", "nested list", "one index twice"],
)
def test_a_blob_that_describes_itself_wrongly_is_not_wrapped(tmp_path, shape, listed, inputs, status):
    ports = ", ".join(f"'{name}': {PORT.format(shape=shape, output=name == 'y')}" for name in f"{inputs}y")
    summary = b'{"connection": [], "target_platform": ["rk3588"], "version": "2.3.2"}'
    model = f"{{'attrs': {{{ports}}}, 'dynamic_shapes': {listed}}}".encode()
    blob = tmp_path / "model.rknn"
    blob.write_bytes(b"RKNN" + len(summary).to_bytes(8, "little") + summary + len(model).to_bytes(4, "little") + model)
    process = run_triga("compile", blob, "-o", tmp_path / "model.triga", status=status)
    assert ("is damaged" in process.stderr) == bool(status)


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="the toolkit needs an older Python")
def test_installing_leaves_a_users_folder_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    refused = run_triga("install", "rknn", "--folder", tmp_path, "--python", sys.executable, status=1).stderr
    assert "is not a virtual environment" in refused
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    assert (
        "with no-python" in run_triga("install", "rknn", "--folder", tmp_path, "--python", "no-python", status=1).stderr
    )
    assert "only rknn" in run_triga("install", "qnn", status=2).stderr


@pytest.mark.parametrize("caller", ["command", "python"])
def test_ctrl_c_ends_the_toolkit_and_what_it_started(tmp_path, caller):
    toolkit = counterfeit_toolkit()
    model, started, temporary = save_model(MODEL, tmp_path), tmp_path / "started", tmp_path / "temporary"
    temporary.mkdir()
    started.touch()
    fault = f"os.system('echo {{}} {{}} $$ > {started}; exec sleep 3600'.format(os.getppid(), os.getpid()))"
    place = {"cwd": tmp_path, "env": os.environ | {"FAULT": fault, "TRIGA_RKNN_TOOLKIT": toolkit, "TMPDIR": temporary}}
    if caller == "command":
        compiling = interrupted_command("compile", model, "-o", "out", "--target", "rk3588", **place)
    else:
        compiling = interrupted_python(f"triga.compile('{model}', 'out', targets=['rk3588'])", **place)
    with compiling:
        processes = wait_until(lambda: started.read_text().split())
    wait_until(lambda: not any(map(is_running, processes)))
    assert list(temporary.iterdir()) == []
    assert not (tmp_path / "out").exists()
