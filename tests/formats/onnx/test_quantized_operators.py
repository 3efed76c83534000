"""Operators on integers and quantized tensors, against ONNX Runtime or exact values."""

from itertools import product

import numpy as np
import pytest
from onnx import TensorProto, helper

from formats.onnx.one_node import check, codes, floats, one_node
from support import assert_matches_onnxruntime, open_model, parse_model, random_array


@pytest.mark.parametrize(("a_type", "b_type"), list(product([np.uint8, np.int8], repeat=2)))
def test_integer_products_do_not_saturate(a_type, b_type):
    a = np.full((3, 64), np.iinfo(a_type).max, a_type)
    b = np.tile(np.array([np.iinfo(b_type).max, np.iinfo(b_type).min], b_type), (64, 8))
    a_zero, b_zero = a_type(3), codes(b_type, 16)
    exact = (a.astype(np.int32) - a_zero) @ (b.astype(np.int32) - b_zero)
    model, inputs = one_node("MatMulInteger", a, b, a_zero, b_zero)
    np.testing.assert_array_equal(open_model(model).run(inputs)["y"], exact)
    model, inputs = one_node("ConvInteger", a[..., None, None], b.T[..., None, None], a_zero, b_zero)
    np.testing.assert_array_equal(open_model(model).run(inputs)["y"][..., 0, 0], exact)


def qdq_network(activation=np.uint8):
    """Per-channel Conv and ConvTranspose, whose channels are on different axes of their weights."""
    s1, s2 = floats(0.01, 0.002, 0.005, 0.02), floats(0.004, 0.001, 0.008)
    return parse_model(
        """g (float[1, 3, h, w] x) => (float[1, 3, ?, ?] y) {
            qx = QuantizeLinear(x, sx, z)  xd = DequantizeLinear(qx, sx, z)
            w1d = DequantizeLinear<axis = 0>(w1, s1, z1)  b1d = DequantizeLinear<axis = 0>(b1, sb1)
            c = Conv<pads = [1, 1, 1, 1]>(xd, w1d, b1d)
            qm = QuantizeLinear(c, sm, z)  cd = DequantizeLinear(qm, sm, z)
            w2d = DequantizeLinear<axis = 1>(w2, s2)  b2d = DequantizeLinear<axis = -1>(b2, sb2)
            u = ConvTranspose<strides = [2, 2]>(cd, w2d, b2d)
            qy = QuantizeLinear(u, sm, z)  y = DequantizeLinear(qy, sm, z)
        }""",
        opset=21,
        sx=np.float32(0.02),
        sm=np.float32(0.1),
        z=activation(100 if activation == np.uint8 else -7),
        w1=codes(np.int8, 4, 3, 3, 3),
        s1=s1,
        z1=np.zeros(4, np.int8),
        b1=np.int32([900, -40, 0, 77]),
        sb1=s1 * np.float32(0.02),
        w2=codes(np.int8, 4, 3, 2, 2),
        s2=s2,
        b2=np.int32([-500, 3000, 1]),
        sb2=s2 * np.float32(0.1),
    )


@pytest.mark.parametrize("activation", [np.uint8, np.int8, np.int16])
def test_qdq_per_channel(activation):
    assert_matches_onnxruntime(qdq_network(activation), {"x": random_array(1, 3, 3, 4)}, atol=0.1001)


def test_quantization_rounds_ties_to_even_and_saturates():
    x = floats(0.5, 1.5, 2.5, -0.5, -1.5, 1e9, -1e9, 126.5)
    for zero_point in [None, np.uint8(3), np.int8(-3), np.int8([1])]:
        check("QuantizeLinear", x, np.ones(np.shape(zero_point), "f"), zero_point)
    check("QuantizeLinear", x.reshape(2, 4), floats(1, 0.5), np.int8([1, -1]), axis=-2)
    check("DequantizeLinear", codes(np.uint8, 2, 3), floats(0, -1, 2), np.uint8([1, 2, 3]))


@pytest.mark.parametrize("kind", [TensorProto.INT4, TensorProto.UINT4])
def test_four_bit_tensors(kind):
    model = parse_model(
        """g (float[3, 5] x) => (float[3, 5] y, float[3, 5] z) {
            y = DequantizeLinear<axis = 1, block_size = 2>(w, blocks)
            q = QuantizeLinear(x, scale, zero)
            z = DequantizeLinear(q, scale, zero)
        }""",
        opset=21,
        blocks=random_array(3, 3),
        scale=np.float32(0.1),
    )
    values = np.arange(15) - (8 if kind == TensorProto.INT4 else 0)
    model.graph.initializer.extend(
        [helper.make_tensor("w", kind, [3, 5], values), helper.make_tensor("zero", kind, [], [2])]
    )
    assert_matches_onnxruntime(model, {"x": random_array(3, 5)})


def test_operators_on_quantized_tensors():
    x, other = codes(np.uint8, 1, 4, 5, 5), codes(np.uint8, 1, 4, 5, 5, seed=1)
    given, result = (np.float32(0.02), np.uint8(120)), (np.float32(0.05), np.uint8(100))
    per_channel = (floats(0.001, 0.002, 0.003), np.uint8([128] * 3))
    bias = np.int32([4000, -9000, 0])
    check("QLinearConv", x, *given, codes(np.uint8, 3, 4, 3, 3), *per_channel, *result, bias, pads=[1] * 4, steps=1)
    check("QLinearMatMul", x, *given, codes(np.uint8, 5, 3), *per_channel, *result, steps=1)
    for kind, operands, attributes in [
        ("QLinearAdd", (other, *result, *result), {}),
        ("QLinearMul", (other[..., :1, :1], *result, *result), {}),
        ("QLinearSigmoid", result, {}),
        ("QLinearLeakyRelu", result, {"alpha": 0.3}),
        ("QLinearGlobalAveragePool", given, {"channels_last": 1}),
        ("QLinearAveragePool", given, {"kernel_shape": (2, 2)}),
    ]:
        check(f"com.microsoft::{kind}", x, *given, *operands, steps=1, **attributes)
    check(
        "com.microsoft::QGemm", x[0, 0], *given, codes(np.uint8, 3, 5), *per_channel, bias, *result, transB=1, steps=1
    )
    check(
        "com.microsoft::DynamicQuantizeMatMul", random_array(2, 5), codes(np.uint8, 5, 3), *per_channel, random_array(3)
    )


@pytest.mark.parametrize("zero_points", [None, codes(np.uint8, 3, 2)])
def test_matmul_with_packed_weights(zero_points):
    weights = [codes(np.uint8, 3, 3, 8), random_array(3, 3), zero_points]
    check("com.microsoft::MatMulNBits", random_array(2, 40), *weights, K=40, N=3, bits=4, block_size=16)
