"""The aarch64 build under qemu-user, which shows that results are right and says nothing of speed. `make test-arm`."""

import re
import subprocess

import numpy as np
import pytest

import dataset
from support import ROOT, run_triga

ARM_BUILD = ROOT / "build" / "aarch64"
LIBRARY = ARM_BUILD / "lib" / "libtriga.so"
MODEL = ROOT / "examples" / "fashion" / "fashion.onnx"
GLIBC = {"libc.so.6", "libm.so.6", "ld-linux-aarch64.so.1"}
PICTURES = 16

# Plain NEON; with dot products; with int8 matrix products.
on_each_processor = pytest.mark.parametrize("processor", ["cortex-a53", "cortex-a76", "max"])


def emulate(processor, program, *arguments, status=0):
    command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", processor, ARM_BUILD / "bin" / program]
    process = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
    assert process.returncode == status, process.stdout + process.stderr
    return process


def scores(folder):
    return np.concatenate([np.load(folder / f"Result_{n}" / "probabilities.npy") for n in range(PICTURES)])


@on_each_processor
def test_kernels(processor):
    assert re.search(r"PASSED  \] [1-9]", emulate(processor, "drivers_cpu_test", "--gtest_brief=1").stdout)


@on_each_processor
@pytest.mark.parametrize("quantized", [False, True])
def test_package_from_the_host_gives_the_hosts_answers(tmp_path, processor, quantized):
    package, pictures = tmp_path / "fashion.triga", tmp_path / "pictures"
    pictures.mkdir()
    for index, picture in enumerate(dataset.pictures("t10k")[:PICTURES]):
        np.save(pictures / f"{index:02}.npy", picture[None].astype(np.float32))
    run_triga(
        "compile", MODEL, "-o", package, *(["--precision", "int8", "--calibration", pictures] if quantized else [])
    )

    run = ("run", package, "--devices", "cpu", "--input-list", pictures, "--format", "npy", "--output")
    run_triga(*run, tmp_path / "host")
    emulate(processor, "triga", *run, tmp_path / "arm")
    np.testing.assert_allclose(scores(tmp_path / "arm"), scores(tmp_path / "host"), atol=1e-4)


def test_a_model_that_is_not_compiled_is_refused_with_the_remedy():
    assert "triga compile" in emulate("cortex-a53", "triga", "inspect", MODEL, status=1).stderr


def test_runtime_is_small_and_needs_only_the_c_library(tmp_path):
    subprocess.run(["aarch64-linux-gnu-strip", LIBRARY, "-o", tmp_path / "stripped.so"], check=True)
    assert (tmp_path / "stripped.so").stat().st_size <= 3_000_000
    sections = subprocess.check_output(["aarch64-linux-gnu-objdump", "--private-headers", LIBRARY], text=True)
    assert set(re.findall(r"NEEDED\s+(\S+)", sections)) <= GLIBC
