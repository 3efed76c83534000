"""`precision="int4"` and "int8-blocks"."""

import numpy as np
import pytest

import triga
from support import parse_model, random_array, run_onnxruntime, save_model

IDS = {"ids": np.array([3, 299, 0, 17])}


def tied_model(table):
    """The table is also the last layer's weights. Its rows do not divide into blocks."""
    return parse_model(
        """g (int64[N] ids) => (float[N, 300] logits) {
            x = Gather(table, ids)
            [dense] sums = Gemm(x, weights, bias)
            hidden = Relu(sums)
            logits = Gemm<transB = 1>(hidden, table)
        }""",
        table=table,
        weights=random_array(120, 120, seed=1) / 10,
        bias=random_array(120, seed=2),
    )


@pytest.mark.parametrize(("precision", "bits", "bound"), [("int4", 4, 0.15), ("int8-blocks", 8, 0.015)])
@pytest.mark.parametrize("magnitude", [1, 1e-7])
def test_weights_shrink_and_answers_stay_close(precision, bits, bound, magnitude, tmp_path):
    model = tied_model(random_array(300, 120) * np.float32(magnitude))
    source = save_model(model, tmp_path)
    for name in ["small.triga", "small.onnx"]:
        triga.compile(source, tmp_path / name, precision=precision)
    assert (tmp_path / "small.triga").stat().st_size < source.stat().st_size * (bits + 5) / 32

    session = triga.Session(tmp_path / "small.triga", devices=["cpu"])
    assert [entry.kernel for entry in session.profile(IDS)].count(f"matmul {bits}-bit blocks") == 2
    logits, expected = session.run(IDS)["logits"], run_onnxruntime(model, IDS)["logits"]
    assert np.linalg.norm(logits - expected) < bound * np.linalg.norm(expected)
    written = run_onnxruntime(tmp_path / "small.onnx", IDS)["logits"]
    # Rows from a quantized table have many ties, which two engines round to different steps.
    assert np.linalg.norm(logits - written) < 0.02 * np.linalg.norm(written)


def test_a_weight_that_is_not_finite_is_refused(tmp_path):
    table = random_array(300, 120)
    table[5, 5] = np.inf
    with pytest.raises(triga.Error, match=r"Gather.*a weight is inf"):
        triga.compile(save_model(tied_model(table), tmp_path), tmp_path / "small.triga", precision="int4")


def test_a_model_with_nothing_to_put_in_blocks_is_refused(tmp_path):
    model = parse_model("g (float[1, 4] x) => (float[1, 2] y) { y = MatMul(x, w) }", w=random_array(4, 2))
    with pytest.raises(triga.Error, match="quantize it to int8 instead"):
        triga.compile(save_model(model, tmp_path), tmp_path / "small.triga", precision="int4")
