"""The real toolkit's packages of whole models, through the stand-in. `make check-rockchip` makes them and runs this."""

import os
from pathlib import Path

import pytest

from check_rockchip import LEAST_COSINE
from rockchip_board import assert_runs_on_a_board

RESULTS = os.environ.get("TRIGA_ROCKCHIP_RESULTS")
FOLDERS = sorted(package.parent for package in Path(RESULTS).glob("*/model.triga")) if RESULTS else [None]


@pytest.mark.skipif(not RESULTS, reason="`make check-rockchip` compiles the models")
@pytest.mark.parametrize("results", FOLDERS, ids=lambda folder: folder and folder.name)
def test_every_blob_runs_and_the_answers_are_the_cpus(results, tmp_path):
    assert_runs_on_a_board(results, tmp_path, LEAST_COSINE[results.name.split("-")[-1]])
