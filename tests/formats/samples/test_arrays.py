import numpy as np
import onnx
import pytest

from formats.samples.echo import read_as, refusal
from support import random_array

VALUES = random_array(2, 3, 4)


def save(folder, array, name="x.npy", version=None):
    with (folder / name).open("wb") as file:
        np.lib.format.write_array(file, array, version)
    return folder / name


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("array", [VALUES, np.asfortranarray(VALUES), np.asfortranarray(VALUES.astype(">f4"))])
def test_npy_in_any_version_and_order(tmp_path, array, version):
    file = save(tmp_path, array, "naïve name.NPY", version)
    np.testing.assert_array_equal(read_as("float[2, 3, 4]", file), VALUES)


@pytest.mark.parametrize(
    ("tensor", "array"),
    [
        ("double[N]", np.array([1 + 2**-40, -3])),
        ("float16[1]", np.float16([0.5])),
        ("int64[2]", np.array([2**62 + 1, -1])),
        ("uint8[N, 2]", np.zeros((0, 2), np.uint8)),
        ("bool[2]", np.array([True, False])),
        ("int32", np.array(7, np.int32)),
    ],
)
def test_npy_types_come_back_exactly(tmp_path, tensor, array):
    np.testing.assert_array_equal(read_as(tensor, save(tmp_path, array)), array, strict=True)


def test_another_type_is_converted_only_on_request(tmp_path):
    file = save(tmp_path, VALUES.astype(np.float64))
    assert 'input "x" needs the type float32, but the file holds float64' in refusal("float[2, 3, 4]", file)
    np.testing.assert_array_equal(read_as("float[2, 3, 4]", file, "--convert"), VALUES, strict=True)


@pytest.mark.parametrize("number", [256, -1, 0.5, np.nan])
def test_conversion_to_integers_loses_nothing(tmp_path, number):
    assert "is no uint8" in refusal("uint8[1]", save(tmp_path, np.array([number])), "--convert")


def test_wrong_shape(tmp_path):
    assert "needs the shape [?,4,3], but the file holds [2,3,4]" in refusal("float[N, 4, 3]", save(tmp_path, VALUES))


@pytest.mark.parametrize("array", [np.array(["a"]), np.array([1j]), np.array([None]), np.zeros(1, [("a", "f4")])])
def test_npy_of_other_things_than_numbers(tmp_path, array):
    assert any(cause in refusal("float[1]", save(tmp_path, array)) for cause in ("only numbers", "records"))


@pytest.mark.parametrize(("size", "cause"), [(0, "not a .npy"), (7, "truncated"), (40, "truncated"), (200, "96 bytes")])
def test_truncated_npy(tmp_path, size, cause):
    file = save(tmp_path, VALUES)
    file.write_bytes(file.read_bytes()[:size])
    assert cause in refusal("float[2, 3, 4]", file)


def test_npy_that_claims_a_huge_shape(tmp_path):
    file = save(tmp_path, VALUES)
    file.write_bytes(file.read_bytes().replace(b"(2, 3, 4), }" + b" " * 20, b"(4294967296, 4294967296, 4), }  "))
    assert "overflows" in refusal("float[A, B, 4]", file)


def test_onnx_tensor(tmp_path):
    onnx.save_tensor(onnx.numpy_helper.from_array(VALUES), tmp_path / "x.pb")
    np.testing.assert_array_equal(read_as("float[2, 3, 4]", tmp_path / "x.pb"), VALUES)


def test_raw_takes_an_unknown_length_from_its_size(tmp_path):
    VALUES.tofile(tmp_path / "x.raw")
    np.testing.assert_array_equal(read_as("float[2, N, 4]", tmp_path / "x.raw"), VALUES)
    np.testing.assert_array_equal(read_as("float[A, B, C]", tmp_path / "x.raw", "--shape", "x=2x3x4"), VALUES)
    assert "give --shape" in refusal("float[A, B, C]", tmp_path / "x.raw")
    assert "the file has 96 bytes" in refusal("float[1, 25]", tmp_path / "x.raw")


@pytest.mark.parametrize("stored", [np.int64, np.float32])
def test_raw_for_an_integer_input_is_native_or_float32(tmp_path, stored):
    np.array([101, 7, 102], stored).tofile(tmp_path / "x.raw")
    assert read_as("int64[1, 3]", tmp_path / "x.raw").tolist() == [[101, 7, 102]]


def test_raw_in_the_other_layout(tmp_path):
    planar = random_array(1, 3, 5, 6)
    interleaved = planar.transpose(0, 2, 3, 1)
    interleaved.tofile(tmp_path / "x.raw")
    np.testing.assert_array_equal(read_as("float[1, 3, 5, 6]", tmp_path / "x.raw", "--raw-layout", "nhwc"), planar)
    planar.tofile(tmp_path / "x.raw")
    np.testing.assert_array_equal(read_as("float[1, 5, 6, 3]", tmp_path / "x.raw", "--raw-layout", "nchw"), interleaved)
