import json
from pathlib import Path
from subprocess import run

import numpy as np
import onnx
import pytest
from PIL import Image

from support import BUILD, make_model, parse_model, run_triga, save_model

SCORES = np.float32([[0, 5, 1, 9, 2, np.nan, 3, 4, 8, 7]])
NAMES = ["zero", "one", "two", "thrée, or so", "four", "five", "six", "seven", "eight", "nine"]


@pytest.fixture
def model(tmp_path):
    text = "g (float[1, 10] a, float[1, 10] b) => (float[1, 10] y) { y = Sub(a, b) }"
    np.save(tmp_path / "scores.npy", SCORES)
    np.save(tmp_path / "lr=0.npy", np.zeros_like(SCORES))
    return save_model(parse_model(text), tmp_path)


def run_in_folder(model, *arguments, status=0):
    return run_triga("run", model, *arguments, status=status, cwd=model.parent)


@pytest.mark.parametrize(
    "files", [["scores.npy", "./lr=0.npy"], ["b=lr=0.npy", "a=scores.npy"], ["b=lr=0.npy", "--threads=1", "scores.npy"]]
)
def test_files_go_by_name_or_in_order(model, files):
    run_in_folder(model, *files, "--output", "new/folder")
    np.testing.assert_array_equal(np.load(model.parent / "new" / "folder" / "y.npy"), SCORES)


@pytest.mark.parametrize("text", ["\n".join(NAMES), "\ufeff" + " \r\n".join(NAMES) + "\r\n\r\n"])
def test_top_classes(model, text):
    (model.parent / "labels.txt").write_bytes(text.encode())
    arguments = ("scores.npy", "b=lr=0.npy", "--labels", "labels.txt", "--top", "2")
    process = run_in_folder(model, *arguments)
    assert process.stderr == ""
    assert process.stdout.splitlines() == [
        "y: float32[1,10]  min 0  max 9  mean 4.333  1 NaN",
        "  9.0000  #3  thrée, or so",
        "  8.0000  #8  eight",
    ]
    (output,) = json.loads(run_in_folder(model, *arguments, "--json").stdout)["outputs"]
    assert output["top"] == [{"index": 3, "label": NAMES[3], "score": 9}, {"index": 8, "label": "eight", "score": 8}]


def test_labels_in_another_encoding_are_refused(model):
    (model.parent / "labels.txt").write_text("\n".join(NAMES), encoding="latin-1")
    process = run_in_folder(model, "scores.npy", "b=lr=0.npy", "--labels", "labels.txt", status=1)
    assert "labels.txt:4: not UTF-8" in process.stderr


@pytest.mark.parametrize(("deviation", "warns"), [("0.229,0.224,0.225", True), ("58.4", False), ("1", False)])
def test_a_deviation_for_pixels_up_to_one_is_warned_of(tmp_path, deviation, warns):
    Image.new("RGB", (4, 4)).save(tmp_path / "x.png")
    model = save_model(parse_model("g (float[1, 3, 8, 8] x) => (y) { y = Neg(x) }"), tmp_path)
    assert ("multiply them by 255" in run_in_folder(model, "x.png", "--std", deviation).stderr) == warns


def test_labels_of_another_count_are_not_used(model):
    (model.parent / "labels.txt").write_text("\n".join(NAMES[1:]))
    process = run_in_folder(model, "scores.npy", "b=lr=0.npy", "--labels", "labels.txt")
    assert "has 9 labels, but no output has that many classes" in process.stderr
    assert "four" not in process.stdout


def test_output_names_stay_in_the_folder_and_apart(tmp_path):
    names = ["a/b", "a_b", "A_B", "../up", str(tmp_path / "absolute"), "..", "n" * 300, "n" * 301, "esc\x1b[2J"]
    constants = {f"c{index}": np.float32(index) for index in range(len(names))}
    nodes = [onnx.helper.make_node("Add", ["x", c], [name]) for c, name in zip(constants, names, strict=True)]
    np.save(tmp_path / "x.npy", np.float32([0]))
    model = save_model(make_model(nodes, {"x": np.float32([0])}, names, constants), tmp_path)

    report = json.loads(run_in_folder(model, "x.npy", "-o", tmp_path / "out", "--json").stdout)
    files = [Path(output["file"]) for output in report["outputs"]]
    assert {file.parent for file in files} == {tmp_path / "out"}
    assert [np.load(file).item() for file in files] == list(range(len(names)))
    assert files[1].name == "a_b.npy"
    assert "\x1b" not in run_in_folder(model, "x.npy").stdout


@pytest.mark.parametrize(("format", "dtype"), [("raw", np.float32), ("native-raw", np.int64)])
def test_raw_outputs(tmp_path, format, dtype):
    model = save_model(parse_model("g (int64[2] x) => (int64[2] y) { y = Neg(x) }"), tmp_path)
    np.save(tmp_path / "x.npy", [1, 2])
    assert "[-1, -2]" in run_in_folder(model, "x.npy", "-o", ".", "--format", format).stdout
    assert np.fromfile(tmp_path / "y.raw", dtype).tolist() == [-1, -2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["scores.npy"], 'no file is given for input "b" float32[1,10]'),
        (["scores.npy", "c=scores.npy"], 'no input "c"; its inputs are "a" float32[1,10], "b"'),
        (["scores.npy", "gone.npy"], "cannot open gone.npy"),
        (["scores.npy", "model.onnx"], "model.onnx: an input file ends in .npy"),
        (["scores.npy", "scores.npy", "--mean", "127"], "apply only to JPEG and PNG files"),
        (["scores.npy", "scores.npy", "--devices", "abacus"], "abacus"),
        (["scores.npy", "scores.npy", "--shape", "a=2x10"], "cannot become [2,10]"),
        (["scores.npy", "scores.npy", "--output", "scores.npy"], "cannot make the folder scores.npy"),
        (["scores.npy", "scores.npy", "--custom-ops", "./gone.so"], "gone.so"),
    ],
)
def test_a_failure_is_one_message_and_status_1(model, arguments, cause):
    process = run_in_folder(model, *arguments, status=1)
    (message,) = process.stderr.splitlines()
    assert cause in message
    assert process.stdout == ""


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(None, "cannot open"), (b"", "empty"), (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "LFS")],
)
def test_a_file_that_is_no_model(tmp_path, contents, cause):
    if contents is not None:
        (tmp_path / "m.onnx").write_bytes(contents)
    (message,) = run_triga("run", "m.onnx", status=1, cwd=tmp_path).stderr.splitlines()
    assert cause in message
    assert message.count("m.onnx") == 1


def test_results_that_cannot_be_written_are_a_failure(model):
    with Path("/dev/full").open("w") as full:
        assert run([BUILD / "bin" / "triga", "inspect", model], stdout=full, check=False).returncode == 1
