"""The main job from each way of installing Triga, away from the checkout. `make test-dist`; Arm runs under qemu."""

import os
import sys

import numpy as np
import pytest
from PIL import Image

import dataset
from support import ROOT, output_of

FASHION = ROOT / "examples" / "fashion"
ARM_ROOT = ROOT / "build" / "arm-root"
QEMU = ["qemu-aarch64", "-cpu", "cortex-a76", "-L", ARM_ROOT]
TRUTH = int(dataset.classes("t10k")[0])
FROM_PYTHON = """
import sys, numpy, triga
triga.compile(sys.argv[1], "model.triga")
session = triga.Session("model.triga")
[scores] = session.run({session.inputs[0].name: numpy.load("picture.npy")}).values()
print(scores.argmax())
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH")
    picture = dataset.pictures("t10k")[:1]
    Image.fromarray(picture[0, 0]).save("picture.png")
    np.save("picture.npy", picture.astype(np.float32))


def built(pattern):
    return max((ROOT / "dist").glob(pattern), key=lambda file: file.stat().st_mtime)


def assert_command_classifies(*triga):
    labels = FASHION / "labels.txt"
    printed = output_of(*triga, "run", FASHION / "fashion.onnx", "picture.png", "--labels", labels)
    named = [label for label in labels.read_text().splitlines() if label in printed]
    assert min(named, key=printed.index) == labels.read_text().splitlines()[TRUTH]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(tmp_path, source):
    output_of(sys.executable, "-m", "venv", "venv")
    programs = tmp_path / "venv" / "bin"
    wheel = built(f"triga-*{os.uname().machine}.whl")
    output_of(programs / "pip", "install", "--quiet", wheel if source == "wheel" else f"git+{ROOT.as_uri()}")
    assert_command_classifies(programs / "triga")
    assert int(output_of(programs / "python", "-c", FROM_PYTHON, FASHION / "fashion.onnx")) == TRUTH
    assert "example conforms" in output_of(programs / "triga", "conform", "example", "--filter", "run/")
    [package] = tmp_path.glob("venv/lib/*/site-packages/triga")
    assert {"py.typed", "_native.pyi"} <= {file.name for file in package.iterdir()}
    assert [file.name for file in package.glob("lib/libtriga.so*")] == ["libtriga.so.1"]


def test_deb(tmp_path):
    output_of("dpkg", "--extract", built(f"triga_*_{output_of('dpkg', '--print-architecture').strip()}.deb"), "root")
    triga = tmp_path / "root" / "usr" / "bin" / "triga"
    assert_command_classifies(triga)
    assert "example conforms" in output_of(triga, "conform", "example", "--filter", "run/")
    assert not list(tmp_path.glob("root/**/_native*"))
    library = tmp_path / "root" / "usr" / "lib" / "libtriga.so"
    assert library.readlink().name == "libtriga.so.1"
    assert "soname: [libtriga.so.1]" in output_of("readelf", "--dynamic", library, LC_ALL="C")


def test_arm_deb(tmp_path):
    output_of("dpkg", "--extract", built("triga_*_arm64.deb"), "root")
    assert_command_classifies(*QEMU, tmp_path / "root" / "usr" / "bin" / "triga")


def test_arm_wheel(tmp_path):
    platforms = ["--platform", "linux_aarch64", "--platform", "manylinux_2_28_aarch64", "--only-binary", ":all:"]
    output_of(
        sys.executable, "-m", "pip", "install", "--quiet", "--target", "site", *platforms, built("triga-*aarch64.whl")
    )
    assert_command_classifies(*QEMU, tmp_path / "site" / "triga" / "bin" / "triga")
    python = [*QEMU, ARM_ROOT / "usr" / "bin" / "python3.11"]
    assert int(output_of(*python, "-c", FROM_PYTHON, FASHION / "fashion.onnx", PYTHONPATH="site")) == TRUTH
