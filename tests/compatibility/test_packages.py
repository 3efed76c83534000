"""A package written by a release opens, whole, in every later one. The files in format_*/ are never written again."""

from pathlib import Path

import numpy as np
import pytest

import triga
from packages import INPUTS, MODEL
from support import run_onnxruntime, run_triga, triga_json

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize(("name", "error"), [("float", 1e-5), ("int8", 0.05), ("int4", 0.2), ("blob_and_plan", 1e-5)])
def test_format_1_gives_the_models_answers(name, error, device):
    session = triga.Session(FORMAT_1 / f"{name}.triga", devices=[device])
    assert session.inputs[0].name == "x"
    assert {"conv", "pool", "dense"} <= {node for region in session.placement for node in region.nodes}
    expected = run_onnxruntime(MODEL, INPUTS)["y"]
    assert np.linalg.norm(session.run(INPUTS)["y"] - expected) < error * np.linalg.norm(expected)


def test_format_1_keeps_its_extras_when_it_is_written_again(tmp_path):
    def extras(package):
        return triga_json("inspect", package)["package"]["extras"]

    kept = extras(FORMAT_1 / "blob_and_plan.triga")
    assert {extra["kind"] for extra in kept} == {"region", "plan"}
    run_triga(
        "tune", FORMAT_1 / "blob_and_plan.triga", "--devices", "cpu", "--seconds", 0.1, "-o", tmp_path / "a.triga"
    )
    assert extras(tmp_path / "a.triga")[: len(kept)] == kept


def test_format_1_runs_from_its_blob():
    session = triga.Session(FORMAT_1 / "blob_and_plan.triga", devices=["example", "cpu"], threads=2)
    np.testing.assert_allclose(session.run(INPUTS)["y"], run_onnxruntime(MODEL, INPUTS)["y"], atol=1e-3)
    assert "example" in {region.device for region in session.placement}
