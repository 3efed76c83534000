import json

import numpy as np
import pytest

import triga
from compiler.quantize.small_models import Compiled, chain, dense, samples


def encoding_of_range(folder, low, high):
    calibration = [{"x": np.float32([[low, high, low, high]])}]
    return Compiled(dense(), folder, calibration=calibration, ranges="minmax").tensor("x")


# From the SNPE 2.5 Reference Guide: a quantizer's log, and the examples of its page on quantized models.
@pytest.mark.parametrize(
    ("low", "high", "scale", "offset"),
    [
        (-2.127063, 2.630841, 0.018658, -114),
        (-3.182152, 3.813096, 0.027432, -116),
        (-2.350746, 2.260332, 0.018083, -130),
        (-1.348760, 1.317393, 0.010456, -129),
        (-0.795907, 0.777397, 0.006170, -129),
    ],
)
def test_snpe_logged_encodings(tmp_path, low, high, scale, offset):
    tensor = encoding_of_range(tmp_path, low, high)
    assert tensor.offset == [offset]
    assert [*tensor.scale, *tensor.min, *tensor.max] == pytest.approx([scale, low, high], abs=1e-6)


@pytest.mark.parametrize(
    ("seen", "encoded"),
    [
        ((-1.8, 0.5), (-1.803922, 0.496078)),
        ((-5.1, 5.1), (-5.12, 5.08)),
        ((5, 10), (0, 10)),
        ((-20, -6), (-20, 0)),
        ((0, 0), (0, 0.01)),
    ],
)
def test_snpe_shifts_a_range_to_hold_zero(tmp_path, seen, encoded):
    tensor = encoding_of_range(tmp_path, *seen)
    assert (*tensor.min, *tensor.max) == pytest.approx(encoded, abs=2e-6)


def test_snpe_codes(tmp_path):
    tensor = encoding_of_range(tmp_path, -1.8, 0.5)
    codes = np.round(np.array([-1.8, -1, 0, 0.5]) / tensor.scale) - tensor.offset
    assert codes.tolist() == [0, 89, 200, 255]


def test_saved_encodings_are_read_back_without_samples(tmp_path):
    file = tmp_path / "encodings.json"
    first = Compiled(chain(), tmp_path, calibration=samples(), save_encodings=file)
    saved = json.loads(file.read_text())
    assert set(saved["activation_encodings"]) == {"x", "hidden", "late"}
    assert [entry["offset"] for entry in saved["param_encodings"]["w1"]] == [-128] * 8
    second = Compiled(chain(), tmp_path, "second.triga", encodings=file)
    assert second.report.notes == []
    for name in ("x", "hidden", "late", "w1", "w2", "w3"):
        assert (second.tensor(name).scale, second.tensor(name).offset) == (
            first.tensor(name).scale,
            first.tensor(name).offset,
        )
    assert second.error() < 0.04


def compile_with(folder, content, **options):
    file = folder / "encodings.json"
    file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8-sig")
    return Compiled(dense(), folder, encodings=file, **options)


@pytest.mark.parametrize(
    "content",
    [
        {"activation_encodings": {"x": [{"bitwidth": 8, "min": -5.0, "max": 7.75}]}, "param_encodings": {}},
        {"activation_encodings": {"x": [{"bitwidth": 8, "scale": 0.05, "offset": 100.0}]}},
        {"activation_encodings": [{"name": "x", "bw": 8, "dtype": "INT", "scale": [0.05], "offset": [-100]}]},
        {"encodings": [{"name": "x", "output_dtype": "int8", "y_scale": 0.05, "y_zero_point": -28}]},
    ],
)
def test_every_version_of_the_overrides(tmp_path, content):
    compiled = compile_with(tmp_path, content)
    assert (compiled.tensor("x").scale, compiled.tensor("x").offset) == (pytest.approx([0.05]), [-100])
    assert compiled.error((1, 4)) < 0.03


def test_overrides_add_to_calibration(tmp_path):
    wide = [{"bitwidth": 16, "min": -9, "max": 9}]
    content = {
        "activation_encodings": {"y": wide, "absent": wide},
        "param_encodings": {"w": [{"bitwidth": 32, "dtype": "float"}]},
    }
    compiled = compile_with(tmp_path, content, calibration=samples(50, (1, 4)))
    assert [(tensor.name, tensor.bits) for tensor in compiled.report.tensors] == [("x", 8), ("y", 16)]
    assert '"absent"' in compiled.report.notes[0]
    assert compiled.outputs(samples(1, (1, 4)))[1].dtype == np.float32


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"activation_encodings":', "encodings.json: parse error at line 1"),
        pytest.param("[" * 100_000, "nested", id="deep"),
        pytest.param("{\0}\0", "not UTF-8", id="utf-16"),
        ({"version": "1.0.0"}, "nothing under"),
        ({"activation_encodings": {"x": [{"min": 0, "max": 1}]}}, "\"x\": key 'bitwidth' not found"),
        ({"activation_encodings": {"x": [{"bitwidth": 8, "scale": 0, "offset": 0}]}}, "scale 0"),
        ({"activation_encodings": {"x": [{"bitwidth": 8, "scale": 1, "offset": 300}]}}, "offset"),
        ({"activation_encodings": {"x": [{"bitwidth": 4, "min": 0, "max": 1}]}}, "8 or 16 bits"),
        ({"param_encodings": {"w": [{"bitwidth": 8, "min": -1, "max": 1}] * 2}}, "3 output channels"),
    ],
)
def test_bad_overrides_are_named(tmp_path, content, message):
    with pytest.raises(triga.Error, match=message):
        compile_with(tmp_path, content, calibration=samples(2, (1, 4)))
