"""`triga compile`, and what becomes of a package afterwards."""

import os
import resource
import signal
import struct
import subprocess

import numpy as np
import pytest

import triga
from support import (
    BUILD,
    assert_same_outputs,
    parse_model,
    random_array,
    run_onnxruntime,
    run_triga,
    save_model,
    triga_json,
)

DENSE = parse_model(
    "g (float[batch, 64] x) => (float[batch, 200] y) { [dense] h = MatMul(x, w) [relu] y = Relu(h) }",
    w=random_array(64, 200),
)
INPUTS = {"x": random_array(3, 64)}


@pytest.fixture
def source(tmp_path):
    return save_model(DENSE, tmp_path, "modèle one.onnx")


@pytest.fixture
def package(source):
    triga.compile(source, source.with_suffix(".triga"))
    return source.with_suffix(".triga")


def open_package(source):
    return triga.Session(source, ["cpu"])


def test_a_package_needs_nothing_else(source, package):
    source.unlink()
    for _ in ("cold", "warm"):
        session = open_package(package)
        assert session.inputs == [("x", np.float32, ["batch", 64])]
        assert_same_outputs(session.run(INPUTS), run_onnxruntime(DENSE, INPUTS))


def test_the_command_and_python_give_the_same_bytes(source, tmp_path):
    labels = [f"class {index}" for index in range(200)]
    (tmp_path / "labels.txt").write_text("\ufeff" + "\r\n".join(labels) + "\r\n\r\n")
    arguments = ["--shape", "x=3x64", "--labels", tmp_path / "labels.txt", "--metadata", "licence=a=b"]
    report = triga_json("compile", source, "-o", tmp_path / "a.triga", *arguments)
    triga.compile(source, tmp_path / "b.triga", {"x": [3, 64]}, labels=labels, metadata={"licence": "a=b"})
    assert (tmp_path / "a.triga").read_bytes() == (tmp_path / "b.triga").read_bytes()

    shown = triga_json("inspect", tmp_path / "a.triga")
    assert (shown["outputs"][0]["shape"], shown["labels"], shown["metadata"]["licence"]) == ([3, 200], labels, "a=b")
    assert (shown["package"]["format_version"], shown["package"]["bytes"]) == (1, report["bytes"])
    assert 64 * 200 * 4 in [segment["bytes"] for segment in shown["package"]["segments"]]


def test_a_package_names_the_custom_operators_that_it_needs(tmp_path):
    class Twice(triga.CustomOp):
        name = "example::Twice"
        infer = staticmethod(lambda attributes, inputs: [(inputs[0].dtype, inputs[0].shape)])

        def run(self, inputs):
            return [inputs[0] * 2]

    model = parse_model("g (float[1] x) => (float[1] y) { y = example.Twice(x) }", domains=["example"])
    path = tmp_path / "custom.triga"
    triga.compile(save_model(model, tmp_path), path, custom_ops=[Twice])
    assert triga_json("inspect", path)["package"]["custom_ops"] == ["example::Twice"]
    with pytest.raises(triga.UnsupportedError, match="example::Twice"):
        open_package(path)
    assert triga.Session(path, ["cpu"], custom_ops=[Twice]).run({"x": [4]})["y"] == [8]


def flip(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1], "truncated"),
        (lambda content: content[:5], "truncated"),
        (lambda content: content + b"\0", "follow its end"),
        (lambda content: flip(content, 0), "first bytes are damaged"),
        (lambda content: flip(content, len(content) // 2), "altered"),
        (lambda content: flip(content, len(content) - 1), "altered"),
        (lambda content: content[:8] + struct.pack("<I", 2) + content[12:], "format version 2, which is newer"),
    ],
)
def test_damage_is_refused_even_with_a_warm_cache(package, damage, cause):
    open_package(package).run(INPUTS)
    before = package.stat()
    package.write_bytes(damage(package.read_bytes()))
    os.utime(package, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(triga.Error, match=cause):
        open_package(package)
    assert cause in run_triga("inspect", package, status=1).stderr


@pytest.mark.parametrize("killed", [False, True])
def test_a_compile_that_runs_out_of_room_leaves_the_old_file(source, package, killed):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    before = package.read_bytes()
    command = [BUILD / "bin" / "triga", "compile", source, "-o", package, "--shape", "x=1x64"]
    process = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_files, check=False)
    assert process.returncode == (-signal.SIGXFSZ if killed else 1)
    assert killed or f"cannot write {package}" in process.stderr
    assert package.read_bytes() == before
    assert killed or set(package.parent.iterdir()) == {source, package}


def test_an_open_session_survives_a_new_package(package, tmp_path):
    session = open_package(package)
    triga.compile(save_model(parse_model("g (float[1] x) => (float[1] y) { y = Neg(x) }"), tmp_path), package)
    assert_same_outputs(session.run(INPUTS), run_onnxruntime(DENSE, INPUTS))
    assert open_package(package).run({"x": [1]})["y"] == [-1]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"shapes": {"image": [1, 64]}}, 'no input "image"; its inputs are x'),
        ({"shapes": {"x": [1, 65]}}, r"cannot become \[1,65\]"),
        ({"shapes": {"x": [-1, 64]}}, "list of lengths"),
        ({"shapes": {"x": "1x64"}}, "'1x64', but must be a list of lengths"),
        ({"metadata": {"triga.frame.x": "rgb"}}, "Triga's own"),
        ({"labels": "labels.txt"}, "list of names"),
        ({"labels": {0: "cat"}}, "list of names"),
        ({"shapes": [1, 64]}, "shapes must be a dict"),
        ({"sample_reading": triga.SampleReading(mean=127)}, "--preprocess"),
        ({"sample_reading": triga.SampleReading(std=2), "calibration": [INPUTS]}, "only to JPEG and PNG"),
        ({"calibration": "photo.jpg"}, "is one sample; give a folder"),
    ],
)
def test_bad_options_write_nothing(source, keywords, cause):
    with pytest.raises(triga.InvalidArgumentError, match=cause):
        triga.compile(source, source.with_suffix(".triga"), **keywords)
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["compile", "--labels", "kept", "-o", "./kept"], 2),
        (["compile", "--calibration", "kept", "-o", "./kept"], 1),
        (["compile", "-o", "kept.tflite"], 1),
        (["tune", "x=kept", "-o", "./kept"], 2),
        (["tune", "-o", "kept.ONNX"], 1),
    ],
)
def test_no_other_kind_of_file_is_overwritten(source, arguments, status):
    command, *options = arguments
    kept = source.parent / options[-1]
    kept.write_text("precious")
    assert "name" in run_triga(command, source, *options, cwd=source.parent, status=status).stderr
    assert kept.read_text() == "precious"


@pytest.mark.parametrize(
    ("command", "flag", "status"), [("compile", "-o", 1), ("tune", "-o", 1), ("bench", "--trace", 2)]
)
def test_the_model_is_known_under_another_name(source, command, flag, status):
    (alias := source.parent / "alias").hardlink_to(source)
    assert "another name" in run_triga(command, source, flag, alias, status=status).stderr


def test_labels_of_another_count_are_warned_of(source):
    (labels := source.parent / "labels.txt").write_text("cat\ndog")
    process = run_triga("compile", source, "-o", source.with_suffix(".triga"), "--labels", labels)
    assert "there are 2 labels, but the output has 200 classes" in process.stderr


def test_the_model_is_never_overwritten(source):
    assert "would be lost" in run_triga("compile", source, "-o", f"./{source.name}", cwd=source.parent, status=1).stderr
    assert "No such file" in run_triga("compile", source, "-o", source.parent / "absent" / "m.triga", status=1).stderr
    assert source.read_bytes() == DENSE.SerializeToString()
