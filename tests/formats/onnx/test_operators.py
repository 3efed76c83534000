"""Operators in the forms that runtimes get wrong, against ONNX Runtime or exact values."""

from itertools import product

import numpy as np
import pytest
from onnx import TensorProto

from formats.onnx.one_node import check, codes, floats, ints, one_node
from support import open_model, parse_model, random_array


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_auto_pad(auto_pad):
    for size, strides in product([(7, 8), (6, 5)], [(2, 2), (1, 3)]):
        x = random_array(1, 2, *size)
        window = {"auto_pad": auto_pad, "strides": strides}
        check("Conv", x, random_array(3, 2, 4, 3), **window)
        check("ConvTranspose", x, random_array(2, 3, 4, 3), random_array(3), **window)
        check("MaxPool", x, kernel_shape=(3, 3), **window)
        check("AveragePool", x, kernel_shape=(2, 3), count_include_pad=size[0] % 2, **window)
    check("Conv", random_array(1, 2, 8), random_array(3, 2, 1), auto_pad=auto_pad, strides=[3])


def test_grouped_dilated_and_asymmetric_convolutions():
    x = random_array(2, 6, 6, 8)
    check(
        "Conv",
        x,
        random_array(9, 2, 3, 2),
        random_array(9),
        dilations=(2, 3),
        group=3,
        pads=(0, 1, 2, 3),
        strides=(1, 2),
    )
    check("Conv", x, random_array(12, 1, 3, 3), random_array(12), group=6, pads=(0, 0, 1, 1), strides=(2, 2))
    check("Conv", x, random_array(4, 6, 1, 1), None, pads=(3, 0, 0, 2))
    check("Conv", random_array(1, 4, 9), random_array(4, 1, 3), group=4, dilations=[2], pads=(4, 0))
    check("Conv", random_array(1, 4, 3, 4, 5), random_array(2, 2, 2, 3, 1), group=2, pads=(1, 0, 0, 0, 2, 1))
    check(
        "ConvTranspose", x, random_array(6, 2, 3, 2), group=3, strides=(2, 3), pads=(1, 0, 0, 1), output_padding=(1, 2)
    )
    check("ConvTranspose", x, random_array(6, 1, 2, 2), random_array(6), group=6, dilations=(2, 1))
    for auto_pad, size in product(["NOTSET", "SAME_UPPER"], [(12, 16), (10, 17), (14, 15)]):
        weights = random_array(6, 2, 3, 3)
        check("ConvTranspose", x, weights, random_array(2), strides=(2, 2), output_shape=size, auto_pad=auto_pad)


def test_pooling():
    x = random_array(2, 3, 7, 6)
    for ceil_mode, pads in product([0, 1], [(0, 0, 0, 0), (1, 1, 1, 1), (0, 2, 1, 0)]):
        window = {"kernel_shape": (2, 3), "strides": (2, 2), "pads": pads, "ceil_mode": ceil_mode, "opset": 22}
        check("MaxPool", x, outputs=("y", "indices"), storage_order=ceil_mode, **window)
        check("AveragePool", x, count_include_pad=0, **window)
        check("AveragePool", x, count_include_pad=1, **window)
        check("LpPool", x, p=3, **window)
    check("MaxPool", codes(np.int8, 1, 2, 5, 5), kernel_shape=(2, 2), pads=(1, 1, 1, 1), dilations=(2, 1))
    check("LRN", x, size=3, alpha=0.5)
    boxes = floats(0, 0, 0, 11, 9, 1, 3, 5, 6, 20, 1, 30, 30, 40, 40).reshape(3, 5)
    check("MaxRoiPool", x, boxes, pooled_shape=(2, 3), spatial_scale=0.5)


@pytest.mark.parametrize(
    ("a", "b"),
    [((1, 4, 4, 4), (4,)), ((1, 4, 4, 4), (4, 1, 1)), ((2, 1, 3, 1), (5, 1, 4)), ((), (2, 3)), ((3, 0), (1, 1, 1))],
)
def test_broadcasting(a, b):
    for kind in ["Sub", "Div", "Max", "Less"]:
        check(kind, random_array(*a), random_array(*b, seed=1))
        check(kind, random_array(*b), random_array(*a, seed=1))


@pytest.mark.parametrize("coordinates", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"])
def test_resize(coordinates):
    x = random_array(1, 2, 5, 7)
    modes = [{"mode": "linear"}, {"mode": "cubic"}]
    modes += [{"nearest_mode": name} for name in ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]]
    for mode in modes:
        options = {"coordinate_transformation_mode": coordinates, **mode}
        check("Resize", x, None, floats(1, 1, 1.7, 0.6), **options)
        check("Resize", x, None, floats(1, 1, 2, 3), **options)
        check("Resize", x, None, None, ints(1, 2, 9, 1), **options)
        check("Resize", x, floats(), floats(), ints(1, 2, 3, 13), opset=11, **options)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_resize_of_old_opsets(mode):
    x = random_array(1, 2, 5, 6)
    check("Upsample", x, scales=(1.0, 1.0, 2.0, 1.5), mode=mode, opset=7)
    check("Upsample", x, floats(1, 1, 3, 2), mode=mode, opset=9)
    check("Resize", x, floats(1, 1, 0.6, 1.7), mode=mode, opset=10)
    check("Resize", x, floats(1, 1, 0.3, 0.7), mode=mode, opset=10)


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
def test_grid_sample_beyond_the_edges(mode):
    for padding_mode, align_corners in product(["zeros", "border", "reflection"], [0, 1]):
        options = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
        check("GridSample", random_array(2, 3, 4, 5), 1.5 * random_array(2, 6, 3, 2), opset=20, **options)


def test_slices():
    x = random_array(1, 3, 5, 6)
    huge = np.iinfo(np.int64)
    for start, end, step in [
        (-1, huge.min, -1),
        (huge.max, -huge.max, -2),
        (4, 0, -3),
        (0, 4, -1),
        (-99, 99, 4),
        (3, -7, -1),
    ]:
        check("Slice", x, ints(start), ints(end), ints(1), ints(step))
        check("Slice", x, ints(start, 1), ints(end, huge.max), ints(-1, 2), ints(step, 2))
    check("Slice", x, np.int32([0, 2]), np.int32([1, -9]), None, np.int32([1, -1]))
    check("Slice", x, starts=(1, -4), ends=(1000, -1), axes=(2, 3), opset=9)


def test_forms_of_old_opsets():
    x = random_array(2, 4, 1, 3)
    for kind, axis in product(["Softmax", "LogSoftmax", "Hardmax"], [0, 1, 3, -2]):
        check(kind, x, axis=axis, opset=11)
    check("Softmax", x, opset=7)
    check("Clip", x, min=-0.5, opset=7)
    check("Clip", x, None, np.float32(0.1), opset=11)
    check("Pad", x, pads=(0, 1, 0, 2, 0, -1, 1, 0), value=1.5, opset=7)
    check("Pad", x, pads=(0, 2, 0, 2, 0, 1, 0, 0), mode="reflect", opset=7)
    check("Squeeze", x, axes=[2], opset=11)
    check("Unsqueeze", x, axes=(-1, 0), opset=11)
    check("Split", x, split=(1, 0, 3), axis=1, outputs=("a", "b", "c"), opset=11)
    check("Split", x, outputs=("a", "b"), opset=7)
    check("TopK", x, k=2, axis=1, outputs=("y", "i"), opset=9)
    check("ReduceSum", x, axes=(1, -1), keepdims=0, opset=11)
    check("ReduceL2", x, opset=11)
    check("Dropout", x, ratio=0.9, opset=7)
    check("PRelu", x, random_array(4, 1, 1), opset=7)
    check("BatchNormalization", x, *[random_array(4, 1, 3, seed=seed) ** 2 for seed in range(4)], spatial=0, opset=7)


def test_broadcasting_along_an_axis_before_opset_7():
    x, bias = random_array(2, 3, 4), random_array(3)
    model, inputs = one_node("Add", x, bias, broadcast=1, axis=1, opset=6)
    np.testing.assert_array_equal(open_model(model).run(inputs)["y"], x + bias[:, None])


@pytest.mark.parametrize("bias", [None, (), (1,), (5,), (1, 5), (3, 1), (3, 5)])
def test_gemm(bias):
    c = None if bias is None else random_array(*bias)
    check("Gemm", random_array(3, 4), random_array(5, 4), c, transB=1)
    check("Gemm", random_array(4, 3), random_array(4, 5), c, transA=1, alpha=0.5, beta=-2.0)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bqhd,bkhd->bhqk", [(2, 3, 4, 5), (2, 6, 4, 5)]),
        ("bchw,bkc->bkhw", [(2, 3, 4, 5), (2, 6, 3)]),
        ("i,j->ji", [(3,), (4,)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("Ba, aA ,Ac", [(2, 3), (3, 4), (4, 5)]),
        ("iji,k->j", [(3, 2, 3), (4,)]),
    ],
)
def test_einsum(equation, shapes):
    operands = [random_array(*shape) for shape in shapes]
    model, inputs = one_node("Einsum", *operands, equation=equation)
    np.testing.assert_allclose(open_model(model).run(inputs)["y"], np.einsum(equation, *operands), atol=1e-5)


@pytest.mark.parametrize(("kind", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_recurrent_layers_with_omitted_operands(kind, gates, direction):
    sides = 2 if direction == "bidirectional" else 1
    required = [random_array(5, 2, 4), random_array(sides, 3 * gates, 4), random_array(sides, 3 * gates, 3, seed=1)]
    optional = [random_array(sides, 6 * gates), np.int32([5, 2]), random_array(sides, 2, 3)]
    outputs = ("y", "h")
    options = {"hidden_size": 3, "direction": direction}
    if kind == "LSTM":
        optional += [random_array(sides, 2, 3, seed=2), random_array(sides, 9)]
        outputs += ("c",)
    check(kind, *required, outputs=outputs, **options)
    for omitted in range(len(optional)):
        some = [None if index == omitted else value for index, value in enumerate(optional)]
        wanted = ["" if index == omitted else name for index, name in enumerate(outputs)]
        extra = {"linear_before_reset": omitted % 2} if kind == "GRU" else {}
        check(kind, *required, *some, outputs=wanted, **options, **extra)
    activations = ["HardSigmoid", "Tanh", "Relu"][: min(gates, 3) - (kind == "GRU")] * sides
    scales = {"activation_alpha": [0.3] * sides, "activation_beta": [0.4] * sides}
    check(kind, *required, outputs=outputs, activations=activations, clip=1.5, **scales, **options)


def test_fused_operators_of_onnx_runtime():
    x, vector = random_array(2, 3, 4), random_array(4, seed=1)
    for kind, operands in [("Gelu", []), ("QuickGelu", []), ("BiasGelu", [vector]), ("FastGelu", [vector])]:
        check(f"com.microsoft::{kind}", x, *operands)
    check("com.microsoft::FusedMatMul", x, random_array(5, 4), transB=1, alpha=0.5)
    check("com.microsoft::SkipLayerNormalization", x, x**2, vector, -vector, vector**2, outputs=("y", "", "", "sum"))
    check("com.microsoft::SkipSimplifiedLayerNormalization", x, x**2, vector, epsilon=0.1)


def test_empty_tensors():
    x = random_array(0, 4, 6)
    check("Conv", x, random_array(2, 4, 3))
    check("MatMul", x, random_array(6, 2))
    check("MatMul", random_array(3, 0), random_array(0, 2))
    check("Concat", x, random_array(1, 4, 6), axis=0)
    check("Gather", random_array(3, 2), ints())
    check("Reshape", x, ints(0, 24))
    check("Reshape", x, ints(3, 0), allowzero=1)
    check("TopK", x, ints(2), outputs=("y", "i"))
    check("NonMaxSuppression", random_array(1, 0, 4), random_array(1, 2, 0), ints(5))
    check("Split", x, axis=1, num_outputs=2, outputs=("a", "b"))
    for kind in ["Flatten", "Softmax", "Transpose", "NonZero", "ReduceSum", "ReduceMax", "ReduceProd"]:
        check(kind, x)


def test_integers_keep_every_bit():
    x = ints(2**53 + 1, -(2**62) - 3, 7, -7)
    for kind, other in [("Add", 1), ("Div", -2), ("Mod", 3), ("Max", 2**53), ("Equal", 2**53), ("Clip", 2**53 + 1)]:
        check(kind, x, np.int64(other))
    check("Pow", ints(3, -3, 0), np.int64(5))
    check("Cast", x, to=TensorProto.INT32)


@pytest.mark.parametrize("length", [1, 12, 13, 400])
def test_fourier_transforms_of_any_length(length):
    x = random_array(2, length, 2)
    model, inputs = one_node("DFT", x, opset=17)
    spectrum = np.fft.fft(x[..., 0] + 1j * x[..., 1])
    np.testing.assert_allclose(
        open_model(model).run(inputs)["y"], np.stack([spectrum.real, spectrum.imag], -1), atol=1e-4
    )


def test_random_operators():
    model = parse_model(
        """g (float[1, 3] logits) => (uniform, normal, twin, seeded, coins, classes) {
            uniform = RandomUniform<shape = [20000], low = 2.0, high = 4.0>()
            normal = RandomNormalLike<mean = 1.0, scale = 3.0>(uniform)
            twin = RandomNormalLike<mean = 1.0, scale = 3.0>(uniform)
            seeded = RandomNormal<shape = [5], seed = 1.0>()
            chance = Div(uniform, twelve)
            coins = Bernoulli(chance)
            classes = Multinomial<sample_size = 20000>(logits)
        }""",
        twelve=np.float32(12),
    )
    session = open_model(model)
    first, second = (session.run({"logits": np.log(floats(0.2, 0.5, 0.3))[None]}) for _ in range(2))
    assert 2 <= first["uniform"].min() < first["uniform"].max() <= 4
    # These bounds are over eight standard deviations wide.
    assert (first["normal"].mean(), first["normal"].std()) == pytest.approx((1, 3), abs=0.2)
    assert first["coins"].mean() == pytest.approx(0.25, abs=0.03)
    assert np.bincount(first["classes"][0]) / 20000 == pytest.approx([0.2, 0.5, 0.3], abs=0.03)
    assert not np.array_equal(first["normal"], first["twin"])
    assert not np.array_equal(first["normal"], second["normal"])
    assert np.array_equal(first["seeded"], second["seeded"])
