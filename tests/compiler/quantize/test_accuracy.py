import json

import numpy as np
import onnx
import pytest

import dataset
import triga
from compiler.quantize.small_models import SHAPE, Compiled, chain, dense, samples
from support import ROOT, parse_model, random_array, run_onnxruntime, triga_json

UNEVEN = np.geomspace(1, 1 / 300, 8)


def branching():
    """Every operator that can work on integers, between convolutions."""
    return parse_model(
        """g (float[1, 4, 8, 8] x) => (float[1, 3] y) {
            a = Conv <pads = [1, 1, 1, 1]> (x, w1)
            r = Relu(a)
            b = Conv(r, w2)
            sum = Add(r, b)
            mean = GlobalAveragePool(sum)
            squeezed = Conv(mean, w2)
            gate = Sigmoid(squeezed)
            gated = Mul(sum, gate)
            small = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (gated)
            large = Resize(small, , twice)
            back = ConvTranspose <strides = [2, 2], group = 2> (small, w3)
            joined = Concat <axis = 1> (large, back, r)
            pooled = AveragePool <kernel_shape = [4, 4], strides = [4, 4]> (joined)
            flat = Flatten(pooled)
            y = Gemm <transB = 1> (flat, w4, b4)
        }""",
        w1=random_array(8, 4, 3, 3, seed=1) / 6,
        w2=random_array(8, 8, 1, 1, seed=2) / 3,
        w3=random_array(8, 4, 2, 2, seed=3) / 2,
        w4=random_array(3, 96, seed=4) / 10,
        b4=random_array(3, seed=5),
        twice=np.float32([1, 1, 2, 2]),
    )


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("ranges", ["mse", "minmax", "percentile"])
def test_int8_is_close_and_has_no_float_between_layers(tmp_path, ranges, device):
    compiled = Compiled(branching(), tmp_path, precision="int8", calibration=samples(), ranges=ranges)
    assert 1e-4 < compiled.error(device=device) < 0.04
    assert {tensor.bits for tensor in compiled.report.tensors} == {8}
    layers = " ".join(tensor.layer for tensor in compiled.report.tensors if tensor.kind == "activation")
    assert all(kind in layers for kind in ("Add", "Mul", "MaxPool", "Resize", "Concat", "AveragePool"))


def test_int16_activations_add_almost_nothing_to_the_error_of_the_weights(tmp_path):
    narrow = Compiled(chain(), tmp_path, calibration=samples()).error()
    wide = Compiled(chain(), tmp_path, precision="int16", calibration=samples())
    assert {(tensor.kind, tensor.bits) for tensor in wide.report.tensors} == {("activation", 16), ("weights", 8)}
    assert wide.error() < narrow / 2


@pytest.mark.parametrize("name", ["model.triga", "model.onnx"])
def test_fp16_halves_the_weights_unless_they_would_overflow(tmp_path, name):
    compiled = Compiled(dense(256, 256), tmp_path, name, precision="fp16")
    assert compiled.report is None
    assert compiled.path.stat().st_size < 0.6 * compiled.source.stat().st_size
    assert 0 < compiled.error((1, 256)) < 1e-3
    huge = parse_model("g (float[1, 4] x) => (float[1, 3] y) { y = MatMul(x, w) }", w=random_array(4, 3) * 1e6)
    assert Compiled(huge, tmp_path, name, precision="fp16").error((1, 4)) < 1e-6


def test_fp16_weights_in_an_onnx_model_run_in_onnx_runtime(tmp_path):
    compiled = Compiled(branching(), tmp_path, "model.onnx", precision="fp16")
    (inputs,) = samples(1)
    expected, actual = (run_onnxruntime(path, inputs)["y"] for path in (compiled.source, compiled.path))
    np.testing.assert_allclose(actual, expected, atol=5e-3)


def test_equalization_rescues_uneven_channels(tmp_path):
    even = Compiled(chain(), tmp_path, calibration=samples()).error()
    compiled = Compiled(chain(UNEVEN), tmp_path, calibration=samples())
    assert compiled.tensor("hidden").equalized
    assert not compiled.report.widened
    assert compiled.error() < 2 * even


def test_compare_sees_through_equalization(tmp_path):
    compiled = Compiled(chain(UNEVEN), tmp_path, calibration=samples())
    np.save(tmp_path / "x.npy", samples(1)[0]["x"])
    arguments = [compiled.path, tmp_path / "x.npy", "--devices", "cpu", "--against", compiled.source]
    assert "hidden" in json.dumps(triga_json("compare", *arguments)["layers"])


def test_a_tensor_that_mixes_ranges_gets_16_bits_unasked(tmp_path):
    compiled = Compiled(chain(UNEVEN), tmp_path, calibration=samples(), equalize=False)
    assert [(layer.layer, layer.precision) for layer in compiled.report.widened] == [('Conv "first"', "int16")]
    assert compiled.error() < 0.03


def test_scores_joined_to_boxes_keep_their_precision(tmp_path):
    detector = parse_model(
        """g (float[1, 4, 8, 8] x) => (float[1, 7, 8, 8] y) {
            places = Conv(x, w1)
            boxes = Mul(places, side)
            logits = Conv(x, w2)
            scores = Sigmoid(logits)
            y = Concat <axis = 1> (boxes, scores)
        }""",
        w1=random_array(4, 4, 1, 1, seed=1),
        w2=random_array(3, 4, 1, 1, seed=2) / 2,
        side=np.float32(640),
    )
    expected, actual = Compiled(detector, tmp_path, calibration=samples()).outputs(samples(2))
    assert np.abs(actual - expected)[:, :, 4:].max() < 0.02


def test_bias_correction_removes_the_mean_error(tmp_path):
    inputs = [{"x": sample["x"] / 10 + 5} for sample in samples(40, (1, 256))]

    def mean_error(correct_bias):
        options = {"precision": "int16", "calibration": inputs, "correct_bias": correct_bias}
        expected, actual = Compiled(dense(256, 16), tmp_path, **options).outputs(inputs)
        return np.abs((actual - expected).mean(axis=0)).mean()

    assert mean_error(True) < mean_error(False) / 10


def test_the_rounding_errors_of_a_kernel_cancel_on_a_flat_picture(tmp_path):
    weights = random_array(64, 1, 5, 5)
    model = parse_model("g (float[1, 1, 5, 5] x) => (float[1, 64, 1, 1] y) { y = Conv(x, w) }", w=weights)
    flat = [{"x": np.ones((1, 1, 5, 5), np.float32)}]
    compiled = Compiled(
        model, tmp_path, calibration=[*flat, {"x": 0 * flat[0]["x"]}], ranges="minmax", correct_bias=False
    )
    expected, actual = compiled.outputs(flat)
    assert np.all(np.abs(actual - expected).ravel() <= 0.51 * np.array(compiled.tensor("w").scale))


def with_one_coarse_layer():
    """The second layer's weights on all but one channel are lost beside those on that one, which is always 0."""
    second = random_array(8, 8, seed=2)
    second[0] *= 100
    first = random_array(4, 8, seed=1)
    first[:, 0] = 0
    return parse_model(
        """g (float[1, 4] x) => (float[1, 3] y) {
            [first] a = MatMul(x, w1)
            b = Tanh(a)
            [second] c = MatMul(b, w2)
            d = Tanh(c)
            [third] y = MatMul(d, w3)
        }""",
        w1=first / 2,
        w2=second / 3,
        w3=random_array(8, 3, seed=3),
    )


def test_max_error_widens_only_the_layer_at_fault(tmp_path):
    options = {"calibration": samples(200, (1, 4))}
    assert Compiled(with_one_coarse_layer(), tmp_path, **options).report.error > 0.1
    compiled = Compiled(with_one_coarse_layer(), tmp_path, max_error=0.04, **options)
    assert [(layer.layer, layer.precision) for layer in compiled.report.widened] == [('MatMul "second"', "fp32")]
    assert compiled.report.error <= 0.04
    assert compiled.error((1, 4)) < 0.06


def test_the_measure_can_be_the_users(tmp_path):
    def largest(expected, actual):
        return np.abs(expected["y"] - actual["y"]).max()

    def broken(expected, actual):
        raise KeyError("mine")

    options = {"calibration": samples(40, (1, 4)), "max_error": 1e-4}
    report = Compiled(with_one_coarse_layer(), tmp_path, measure=largest, **options).report
    assert report.error <= 1e-4
    assert len(report.widened) == 3
    with pytest.raises(triga.Error, match="with every layer in float it is 1"):
        Compiled(dense(), tmp_path, measure=lambda *_: 1, **options)
    with pytest.raises(triga.Error, match="mine") as raised:
        Compiled(dense(), tmp_path, measure=broken, **options)
    assert isinstance(raised.value.__cause__, KeyError)


def test_the_report_is_measured_on_samples_that_calibration_did_not_see(tmp_path):
    others = samples(8, first_seed=900)
    compiled = Compiled(chain(), tmp_path, calibration=samples(), validation=others)
    (output,) = compiled.report.outputs
    assert output.relative_error == pytest.approx(compiled.error(), rel=1e-3)
    assert output.snr_db == pytest.approx(-20 * np.log10(output.relative_error))
    assert all(25 < tensor.snr_db < 60 for tensor in compiled.report.tensors)
    for count, split in {20: (18, 2, True), 2: (2, 2, False)}.items():
        report = Compiled(chain(), tmp_path, calibration=samples(count)).report
        assert (report.calibration_samples, report.validation_samples, report.held_out) == split


def test_a_qdq_model_runs_in_onnx_runtime_and_keeps_its_scales(tmp_path):
    compiled = Compiled(branching(), tmp_path, "model.onnx", calibration=samples())
    assert "QuantizeLinear" in {node.op_type for node in onnx.load(compiled.path).graph.node}
    inputs = {"x": random_array(*SHAPE)}
    exact, ours = (outputs[0] for outputs in compiled.outputs([inputs]))
    np.testing.assert_allclose(run_onnxruntime(compiled.path, inputs)["y"], ours, atol=0.01 * np.abs(exact).max())
    assert compiled.error() < 0.04

    again = tmp_path / "again.triga"
    assert "keeps its scales" in triga.compile(compiled.path, again, precision="int8").notes[0]
    np.testing.assert_allclose(triga.Session(again, devices=["cpu"]).run(inputs)["y"], ours, atol=1e-6)


def test_the_demo_model_loses_at_most_three_tenths_of_a_point(tmp_path):
    folder = ROOT / "examples" / "fashion"
    if not dataset.FOLDER.exists():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    model, package = folder / "fashion.onnx", tmp_path / "fashion.triga"
    name = triga.Session(model, devices=["cpu"]).inputs[0].name

    def feeds(split, count):
        return [{name: picture[np.newaxis].astype(np.float32)} for picture in dataset.pictures(split)[:count]]

    def accuracy(path):
        session = triga.Session(path, devices=["cpu"], threads=1)
        guesses = [next(iter(session.run(feed).values())).argmax() for feed in feeds("t10k", 10_000)]
        return 100 * np.mean(guesses == dataset.classes("t10k"))

    triga.compile(model, package, precision="int8", calibration=feeds("train", 100))
    exact, quantized = accuracy(model), accuracy(package)
    assert exact > 90
    assert quantized >= exact - 0.3
