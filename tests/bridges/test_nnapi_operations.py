"""Each of NNAPI's operations against NumPy or ONNX Runtime."""

import re

import numpy as np
import pytest

from nnapi_client import Model
from support import ROOT, parse_model, random_array, run_onnxruntime

CODES = {
    name: int(code)
    for name, code in re.findall(
        r"(\w+)=(\d+)",
        """ADD=0 AVERAGE_POOL_2D=1 CONCATENATION=2 CONV_2D=3 DEPTHWISE_CONV_2D=4 DEPTH_TO_SPACE=5 DEQUANTIZE=6
        EMBEDDING_LOOKUP=7 FLOOR=8 FULLY_CONNECTED=9 L2_NORMALIZATION=11 L2_POOL_2D=12 LOCAL_RESPONSE_NORMALIZATION=13
        LOGISTIC=14 MAX_POOL_2D=17 MUL=18 RELU=19 RELU1=20 RELU6=21 RESHAPE=22 RESIZE_BILINEAR=23 SOFTMAX=25
        SPACE_TO_DEPTH=26 TANH=28 BATCH_TO_SPACE_ND=29 DIV=30 MEAN=31 PAD=32 SPACE_TO_BATCH_ND=33 SQUEEZE=34
        STRIDED_SLICE=35 SUB=36 TRANSPOSE=37 ABS=38 ARGMAX=39 ARGMIN=40 CAST=45 EQUAL=48 EXP=49 EXPAND_DIMS=50 GATHER=51
        GREATER=53 GREATER_EQUAL=54 GROUPED_CONV_2D=55 LESS=58 LESS_EQUAL=59 LOG=60 LOGICAL_AND=61 LOGICAL_NOT=62
        LOGICAL_OR=63 LOG_SOFTMAX=64 MAXIMUM=65 MINIMUM=66 NEG=67 NOT_EQUAL=68 PAD_V2=69 POW=70 PRELU=71 QUANTIZE=72
        REDUCE_ALL=75 REDUCE_ANY=76 REDUCE_MAX=77 REDUCE_MIN=78 REDUCE_PROD=79 REDUCE_SUM=80 RSQRT=83 SELECT=84 SIN=85
        SLICE=86 SPLIT=87 SQRT=88 TILE=89 TOPK_V2=90 TRANSPOSE_CONV_2D=91 RESIZE_NEAREST_NEIGHBOR=94 ELU=98
        HARD_SWISH=99 BATCH_MATMUL=102 PACK=103 MIRROR_PAD=104""",
    )
}
NONE, RELU, RELU1, RELU6 = range(4)
SAME, VALID = 1, 2
X, Y = 3 * random_array(2, 3, 4), random_array(2, 3, 4, seed=1)
PICTURE = random_array(2, 4, 6, 8)  # NCHW
MASK, OTHER_MASK, POSITIVE = X > 0, Y > 0, np.abs(X) + 0.1
MARGINS, PADS = [1, 2, 0, 1], "pads = [0, 1, 1, 2]"  # Left, right, top and bottom.
BIAS = random_array(4)


def onnx(node, x=PICTURE, **constants):
    shape = ",".join(map(str, x.shape))
    model = parse_model(f"g (float[{shape}] x) => (float[] y) {{ y = {node} }}", **constants)
    return run_onnxruntime(model, {"x": x})["y"]


def nhwc(picture):
    return np.ascontiguousarray(picture.transpose(0, 2, 3, 1))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def plain_cases():
    """The operation, its first input, its other inputs, and its outputs."""
    for name, function in {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply, "DIV": np.divide}.items():
        yield name, X, [Y[0], RELU6], function(X, Y[0]).clip(0, 6)
    pairs = {
        "MAXIMUM": np.maximum,
        "MINIMUM": np.minimum,
        "POW": np.power,
        "EQUAL": np.equal,
        "NOT_EQUAL": np.not_equal,
    }
    pairs |= {"GREATER": np.greater, "GREATER_EQUAL": np.greater_equal, "LESS": np.less, "LESS_EQUAL": np.less_equal}
    for name, function in pairs.items():
        yield name, np.ceil(POSITIVE), [np.floor(Y + 2)], function(np.ceil(POSITIVE), np.floor(Y + 2))
    for name, expected in {
        **{"ABS": abs(X), "EXP": np.exp(X), "FLOOR": np.floor(X), "NEG": -X, "SIN": np.sin(X), "TANH": np.tanh(X)},
        **{"RELU": X.clip(0), "RELU1": X.clip(-1, 1), "RELU6": X.clip(0, 6), "LOGISTIC": 1 / (1 + np.exp(-X))},
        **{"HARD_SWISH": X * (X + 3).clip(0, 6) / 6, "CAST": X.astype(np.int32)},
    }.items():
        yield name, X, [], expected
    for name, expected in {"LOG": np.log(POSITIVE), "SQRT": POSITIVE**0.5, "RSQRT": POSITIVE**-0.5}.items():
        yield name, POSITIVE, [], expected
    yield "DIV", np.int32([-7, 7]), [[2], NONE], np.int32([-4, 3])
    yield "CAST", np.int32([-1, 7, 256]), [], np.uint8([0, 7, 255])
    yield "PRELU", X, [BIAS], np.where(X > 0, X, X * BIAS)
    yield "ELU", X, [0.5], np.where(X > 0, X, 0.5 * np.expm1(X))
    yield "LOGICAL_AND", MASK, [OTHER_MASK], MASK & OTHER_MASK
    yield "LOGICAL_OR", MASK, [OTHER_MASK], MASK | OTHER_MASK
    yield "LOGICAL_NOT", MASK, [], ~MASK
    yield "SELECT", MASK, [X, Y], np.where(MASK, X, Y)

    yield "FULLY_CONNECTED", X, [Y[0], BIAS[:3], RELU1], (X.reshape(6, 4) @ Y[0].T + BIAS[:3]).clip(-1, 1)
    yield "BATCH_MATMUL", X, [Y, True, False], X.swapaxes(1, 2) @ Y
    yield "SOFTMAX", X, [0.5], softmax(X * 0.5, -1)
    yield "SOFTMAX", X, [1.0, -3], softmax(X, 0)
    yield "SOFTMAX", np.float16(X), [np.float16(0.5)], np.float16(softmax(np.float32(np.float16(X)) * 0.5, -1))
    yield "LOG_SOFTMAX", X, [0.5, 1], np.log(softmax(X * 0.5, 1))
    yield "L2_NORMALIZATION", X, [1], X / np.linalg.norm(X, axis=1, keepdims=True)
    yield (
        "LOCAL_RESPONSE_NORMALIZATION",
        PICTURE,
        [1, 2.0, 0.25, 0.5, 1],
        onnx("LRN<size = 3, bias = 2.0, alpha = 0.75, beta = 0.5>(x)"),
    )

    yield "MEAN", X, [[0, -1], 1], X.mean((0, 2), keepdims=True)
    yield "MEAN", X, [[0, 1, 2], 0], X.mean().reshape(1)
    for name, function in {"SUM": np.sum, "MAX": np.max, "MIN": np.min, "PROD": np.prod}.items():
        yield f"REDUCE_{name}", X, [[1], False], function(X, 1)
    yield "REDUCE_ALL", MASK, [[1], True], MASK.all(1, keepdims=True)
    yield "REDUCE_ANY", MASK, [[0], False], MASK.any(0)
    yield "ARGMAX", X, [1], np.int32(X.argmax(1))
    yield "ARGMIN", BIAS, [0], np.int32([BIAS.argmin()])
    yield "TOPK_V2", X, [2], -np.sort(-X)[..., :2], np.int32(np.argsort(-X)[..., :2])

    yield "RESHAPE", X, [[-1, 8]], X.reshape(3, 8)
    yield "EXPAND_DIMS", X, [-1], X[..., None]
    yield "SQUEEZE", X[:1, :1], [[1]], X[:1, 0]
    yield "SQUEEZE", X[:1, :1], [None], X[0, 0]
    yield "TRANSPOSE", X, [[2, 0, 1]], X.transpose(2, 0, 1)
    yield "TRANSPOSE", X[0], [None], X[0].T
    yield "CONCATENATION", X, [Y, 1], np.concatenate([X, Y], 1)
    yield "SPLIT", X, [2, 2], *np.split(X, 2, 2)
    yield "SLICE", X, [[1, 0, 1], [1, -1, 2]], X[1:2, :, 1:3]
    yield "STRIDED_SLICE", X, [[1, 1, 3], [2, 0, 0], [1, 1, -2], 0, 2, 1], X[1, 1:, 3:0:-2]
    pads = [[0, 1], [1, 0], [2, 1]]
    yield "PAD", X, [pads], np.pad(X, pads)
    yield "PAD_V2", X, [pads, 1.5], np.pad(X, pads, constant_values=1.5)
    yield "MIRROR_PAD", X, [pads, 1], np.pad(X, pads, "symmetric")
    yield "TILE", X, [[1, 2, 1]], np.tile(X, [1, 2, 1])
    yield "GATHER", X, [1, [2, 0]], X[:, [2, 0]]
    yield "EMBEDDING_LOOKUP", np.int32([1, 1, 0]), [X], X[[1, 1, 0]]


def picture_cases():
    """The operation, the inputs before the layout flag and those after it, and the output in NCHW."""
    w = random_array(4, 4, 2, 3)
    convolved = onnx(f"Conv<{PADS}, strides = [1, 2], dilations = [2, 1]>(x, w, b)", w=w, b=BIAS)
    yield "CONV_2D", [nhwc(w), BIAS, *MARGINS, 2, 1, RELU], [1, 2], convolved.clip(0)
    yield (
        "CONV_2D",
        [nhwc(w), BIAS, SAME, 1, 1, NONE],
        [2, 1],
        onnx("Conv<pads = [0, 2, 1, 2], dilations = [1, 2]>(x, w, b)", w=w, b=BIAS),
    )
    grouped = onnx("Conv<group = 2>(x, w, b)", w=w[:, :2], b=BIAS)
    yield "GROUPED_CONV_2D", [nhwc(w[:, :2]), BIAS, VALID, 1, 1, 2, NONE], [], grouped
    depthwise = onnx(f"Conv<{PADS}, group = 4>(x, w, b)", w=w[:, :1], b=BIAS)
    yield "DEPTHWISE_CONV_2D", [nhwc(w[:, :1].swapaxes(0, 1)), BIAS, *MARGINS, 1, 1, 1, NONE], [], depthwise
    spread = onnx(f"ConvTranspose<{PADS}, strides = [1, 2]>(x, w, b)", w=w, b=BIAS)
    yield "TRANSPOSE_CONV_2D", [nhwc(w.swapaxes(0, 1)), BIAS, *MARGINS, 2, 1, RELU], [], spread.clip(0)

    window, attributes = [*MARGINS, 2, 1, 3, 2], f"{PADS}, strides = [1, 2], kernel_shape = [2, 3]"
    yield "MAX_POOL_2D", [*window, NONE], [], onnx(f"MaxPool<{attributes}>(x)")
    yield "AVERAGE_POOL_2D", [*window, RELU], [], onnx(f"AveragePool<{attributes}>(x)").clip(0)
    yield "L2_POOL_2D", [*window, NONE], [], onnx(f"AveragePool<{attributes}>(x)", PICTURE**2) ** 0.5
    yield (
        "AVERAGE_POOL_2D",
        [SAME, 1, 1, 3, 2, NONE],
        [],
        onnx('AveragePool<kernel_shape = [2, 3], auto_pad = "SAME_UPPER">(x)'),
    )

    resize = 'Resize<mode = "{}", coordinate_transformation_mode = "{}", nearest_mode = "floor">(x, "", "", size)'
    size = np.int64([2, 4, 12, 20])
    yield "RESIZE_BILINEAR", [20, 12], [True, False], onnx(resize.format("linear", "align_corners"), size=size)
    yield "RESIZE_NEAREST_NEIGHBOR", [2.5, 2.0], [], onnx(resize.format("nearest", "asymmetric"), size=size)
    yield "DEPTH_TO_SPACE", [2], [], onnx("DepthToSpace<blocksize = 2>(x)")
    yield "SPACE_TO_DEPTH", [2], [], onnx("SpaceToDepth<blocksize = 2>(x)")
    yield "SPACE_TO_BATCH_ND", [[1, 2], [[0, 0], [0, 0]]], [], np.concatenate([PICTURE[..., ::2], PICTURE[..., 1::2]])
    yield "BATCH_TO_SPACE_ND", [[1, 2]], [], np.stack(PICTURE, -1).reshape(1, 4, 6, 16)


def all_cases():
    yield from plain_cases()
    for name, before, after, expected in picture_cases():
        yield name, PICTURE, [*before, True, *after], expected
        yield name, nhwc(PICTURE), [*before, False, *after], nhwc(expected)
    w = random_array(4, 4, 2, 2)
    spread = onnx("ConvTranspose<strides = [2, 2]>(x, w, b)", w=w, b=BIAS)
    yield "TRANSPOSE_CONV_2D", PICTURE, [nhwc(w.swapaxes(0, 1)), BIAS, [2, 4, 12, 16], SAME, 2, 2, NONE, True], spread


CASES = list(all_cases())


@pytest.fixture(autouse=True)
def on_one_processor(monkeypatch):
    monkeypatch.setenv("TRIGA_NNAPI_OPTIONS", "devices=cpu; threads=1")


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "dynamic batch"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_operation(case, fixed):
    name, value, parameters, *expected = case
    model = Model()
    x = model.tensor(value.shape if fixed else (0, *value.shape[1:]), value.dtype.name)
    outputs = [model.tensor([0] * result.ndim, result.dtype.name, scale=1) for result in expected]
    model.add(CODES[name], [x, *parameters], outputs)
    for actual, wanted in zip(model.finish([x], outputs).run(np.ascontiguousarray(value)), expected, strict=True):
        np.testing.assert_allclose(
            actual, wanted, rtol=2e-3 if wanted.dtype == np.float16 else 1e-4, atol=1e-5, strict=True
        )


def test_pack_takes_its_axis_first():
    model = Model()
    x, y = model.tensor(X.shape), model.tensor()
    model.add(CODES["PACK"], [1, x, Y], [y])
    np.testing.assert_array_equal(model.finish([x], [y]).run(X)[0], np.stack([X, Y], 1))


@pytest.mark.parametrize(("dtype", "zero"), [("uint8", 120), ("int8", -8)])
def test_quantized_layers_with_margins(dtype, zero):
    weights, scales = np.int8(random_array(4, 4, 2, 3) * 30), np.float32([0.01, 0.02, 0.015, 0.005])
    bias = np.int32([100, -200, 300, 0])
    model = Model()
    x, y = model.tensor(PICTURE.shape), model.tensor()
    steps = [model.tensor((), dtype, scale, zero) for scale in (0.05, 0.25, 0.25, 0.25, 0.25)]
    model.add(CODES["QUANTIZE"], [x], [steps[0]])
    model.add(
        CODES["CONV_2D"],
        [steps[0], model.constant(nhwc(weights), scales, axis=0), bias, *MARGINS, 1, 1, NONE, True],
        [steps[1]],
    )
    model.add(CODES["MAX_POOL_2D"], [steps[1], *MARGINS, 1, 1, 3, 2, NONE, True], [steps[2]])
    model.add(CODES["AVERAGE_POOL_2D"], [steps[2], *MARGINS, 1, 1, 3, 2, NONE, True], [steps[3]])
    model.add(CODES["PAD_V2"], [steps[3], [[0, 0], [0, 1], [0, 0], [0, 0]], zero + 8], [steps[4]])
    model.add(CODES["DEQUANTIZE"], [steps[4]], [y])

    real = {"w": weights * scales.reshape(4, 1, 1, 1), "b": np.float32(bias * scales * 0.05)}
    expected = onnx(f"Conv<{PADS}>(x, w, b)", np.round(PICTURE / 0.05) * 0.05, **real)
    for pool in ("MaxPool", "AveragePool"):
        expected = onnx(f"{pool}<{PADS}, kernel_shape = [2, 3]>(x)", expected)
    expected = np.pad(expected, [[0, 0], [0, 1], [0, 0], [0, 0]], constant_values=2)
    np.testing.assert_allclose(model.finish([x], [y]).run(PICTURE)[0], expected, atol=0.26)  # Two roundings.


def test_the_manual_lists_exactly_the_operations_that_are_translated(capfd):
    model = Model()
    x = model.tensor([1])
    for code in range(106):
        model.add(code, [x], [y := model.tensor()])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRIGA_NNAPI_OPTIONS", "verbose=1")
        model.finish([x], [y]).supported("triga-cpu")
    unknown = set(map(int, re.findall(r"of code (\d+): it is not supported", capfd.readouterr().err)))
    assert set(range(106)) - unknown == set(CODES.values())
    assert {case[0] for case in CASES} | {"PACK", "QUANTIZE", "DEQUANTIZE"} == set(CODES)
    table = (ROOT / "docs" / "bridges.md").read_text().split("| Kind | Operations |")[1].split("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == set(CODES)
