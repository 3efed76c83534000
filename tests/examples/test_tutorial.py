"""Runs the `sh` blocks of docs/tutorial.md, and holds what they print against its `text` blocks."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import check_rockchip
from support import BUILD, ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text()
PIXELS_OF_THE_FRAME = 4  # One pixel of the model's picture.


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


def boxes(start, text):
    return np.array(re.findall(rf"^{start} (\d+) (\d+) (\d+) (\d+)", text, re.MULTILINE), int)


@pytest.mark.skipif(not check_rockchip.ENVIRONMENT.exists(), reason="`tools/install.sh test` installs the toolkit")
def test_the_tutorial_finds_the_cards(tmp_path):
    prefix = tmp_path / "prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True)
    shutil.copytree(ROOT / "examples" / "detect", tmp_path / "examples" / "detect", ignore=shutil.ignore_patterns("_*"))
    environment = os.environ | {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
        "VIRTUAL_ENV": sys.prefix,
        "TRIGA_RKNN_TOOLKIT": str(check_rockchip.ENVIRONMENT),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    command = ["bash", "-ex", "-c", blocks("sh")]
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr

    cards = boxes("a red card lies at", process.stdout)
    assert cards.shape == (2, 4)
    np.testing.assert_allclose(boxes("box", process.stdout), np.tile(cards, (2, 1)), atol=PIXELS_OF_THE_FRAME)
    np.testing.assert_array_equal(boxes("a red card lies at", blocks("text")), cards)
    np.testing.assert_allclose(boxes("box", blocks("text")), cards, atol=PIXELS_OF_THE_FRAME)

    for chip in ("rknn rk3588", "qnn sm8650"):
        assert re.search(rf"region +\w+ for {chip}", process.stdout), chip
    assert re.search(r'Conv "rays" +qnn', process.stdout)
    assert "rays" in (tmp_path / "build" / "tutorial" / "report.html").read_text()
