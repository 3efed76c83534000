"""Builds the C example as an application would, against an installation that has been moved."""

import numpy as np
import pytest

import dataset
from support import BUILD, ROOT, output_of

EXAMPLE = ROOT / "examples" / "classify"
MODEL = ROOT / "examples" / "fashion" / "fashion.onnx"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def assert_classifies(program, folder, **environment):
    dataset.pictures("t10k")[0].astype(np.float32).tofile(folder / "picture.raw")
    assert output_of(program, MODEL, folder / "picture.raw", **environment).startswith(
        f"class {dataset.classes('t10k')[0]},"
    )


def test_cmake_package(prefix, tmp_path):
    output_of("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert_classifies(tmp_path / "classify", tmp_path)


def test_pkg_config(prefix, tmp_path):
    flags = output_of(
        "pkg-config", "--cflags", "--libs", "triga", PKG_CONFIG_PATH=str(prefix / "lib" / "pkgconfig")
    ).split()
    output_of("cc", "-std=c99", "-pedantic-errors", EXAMPLE / "classify.c", *flags, "-o", tmp_path / "classify")
    assert_classifies(tmp_path / "classify", tmp_path, LD_LIBRARY_PATH=str(prefix / "lib"))


def test_driver_builds_against_the_installed_header(prefix, tmp_path):
    output_of("cmake", "-S", ROOT / "examples" / "driver", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    (tmp_path / "libtriga_driver_example.manual.so").rename(tmp_path / "libtriga_driver_mine.so")
    assert "mine conforms" in output_of(prefix / "bin" / "triga", "conform", "mine", TRIGA_DRIVER_PATH=str(tmp_path))


def test_installed_command_finds_its_drivers_and_trigad(prefix):
    assert "example conforms" in output_of(prefix / "bin" / "triga", "conform", "example", "--filter", "run/")


@pytest.mark.parametrize("name", ["libtriga_onnxruntime.so", "libtriga_litert.so", "libneuralnetworks.so"])
def test_a_bridge_finds_the_library_beside_it(prefix, name):
    assert f"=> {prefix}/lib/libtriga.so.1 " in output_of("ldd", prefix / "lib" / name)


def test_installed_command(prefix):
    assert "probabilities" in output_of(prefix / "bin" / "triga", "inspect", MODEL)
