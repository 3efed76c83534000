import numpy as np
import pytest

from formats.samples.echo import echo_model
from support import parse_model, run_triga, save_model, triga_json

SUBTRACTION = """g (float[1, 2] "ids:0", float[1, 2] b) => (float[1, 2] "y:0", float[1, 2] n) {
    "y:0" = Sub("ids:0", b)
    n = Neg(b)
}"""


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(["a.raw", "b.RAW", "café #2.raw"], start=1):
        np.float32([[number, 10 * number]]).tofile(tmp_path / name)
    return tmp_path


def run_list(folder, model, text, status=0):
    (folder / "list.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run_triga("run", model, "--input-list", folder / "list.txt", "--output", folder / "out", status=status)


def results(folder, name):
    count = len(list((folder / "out").iterdir()))
    return [np.fromfile(folder / "out" / f"Result_{n}" / name, np.float32).tolist() for n in range(count)]


@pytest.mark.parametrize(
    "text",
    [
        "a.raw\nb.RAW\ncafé #2.raw\n",
        "\ufeffa.raw \r\n\r\n\tb.RAW\r\ncafé #2.raw",
        "a.raw\rb.RAW\rcafé #2.raw\r",
        '#conv5 fc7\n%y\nx:=a.raw\n# the rest\n"b.RAW"\nx:=café #2.raw\n',
    ],
)
def test_lists_as_people_save_them(folder, text):
    run_list(folder, echo_model(folder, "float[1, 2]"), text)
    assert results(folder, "y.raw") == [[1, 10], [2, 20], [3, 30]]


def test_several_inputs_by_name_or_in_order(folder):
    model = save_model(parse_model(SUBTRACTION), folder)
    run_list(folder, model, "%y:0\nb:=a.raw ids:0:=café #2.raw\na.raw  b.RAW\n")
    assert results(folder, "y:0.raw") == [[2, 20], [-1, -10]]
    assert not (folder / "out" / "Result_0" / "n.raw").exists()


def test_samples_fill_a_fixed_batch(folder):
    run_list(folder, echo_model(folder, "float[2, 2]"), "a.raw\nb.RAW\ncafé #2.raw\n")
    assert results(folder, "y.raw") == [[1, 10], [2, 20], [3, 30]]


def test_relative_paths_start_at_the_working_folder_first(folder):
    (folder / "lists").mkdir()
    (folder / "lists" / "list.txt").write_text("a.raw")
    np.float32([7, 7]).tofile(folder / "lists" / "a.raw")
    run_triga("run", echo_model(folder, "float[1, 2]"), "--input-list", "lists/list.txt", "-o", "out", cwd=folder)
    assert results(folder, "y.raw") == [[1, 10]]


def test_folder_is_read_in_order_without_hidden_files(folder):
    (folder / "._a.raw").write_bytes(b"macOS")
    report = triga_json("run", echo_model(folder, "float[1, 2]"), "--input-list", folder)
    assert [result["outputs"][0]["values"] for result in report["results"]] == [[1, 10], [2, 20], [3, 30]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n\n", "list.txt: the list names no samples"),
        ("a.raw\n\ngone.raw", "list.txt:3: cannot open gone.raw"),
        ("a.raw b.RAW", "b.RAW is one file too many"),
        ("a.raw\r\nz:=a.raw", 'list.txt:2: the model has no input "z"'),
        ("x:=a.raw x:=a.raw", 'list.txt:1: input "x" is given twice'),
        ("%z\na.raw", '"z"'),
        ("a.raw".encode("utf-16"), "not UTF-8"),
    ],
)
def test_errors_name_the_line(folder, text, cause):
    assert cause in run_list(folder, echo_model(folder, "float[1, 2]"), text, status=1).stderr
