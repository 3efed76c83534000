"""At least one small model for each TFLite operator that Triga reads."""

import struct
from dataclasses import dataclass

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from support import RANDOM
from tflite_models import Graph, constant, given, options, result, single, variable

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6, TANH = 1, 2, 3, 4


@dataclass
class Case:
    """`steps` is how far a quantized output may be from LiteRT's. `twin` is run in LiteRT if it lacks an operator."""

    graphs: list
    steps: int = 1
    atol: float = 2e-5
    twin: Graph | None = None
    kernels: str = "BUILTIN_REF"


CASES = []


def names_of(case):
    return [op.name for op in case.graphs[0].operators]


def assert_close(actual, expected, case, quantized):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=2e-5, atol=case.atol)
    else:
        assert np.abs(actual.astype(np.int64) - expected).max(initial=0) <= (case.steps if quantized else 0)


def check(*graphs, **keywords):
    CASES.append(Case(list(graphs), **keywords))


def case(name, *inputs, steps=1, atol=2e-5, **keywords):
    check(single(name, *inputs, **keywords), steps=steps, atol=atol)


def reals(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def integers(dtype, *shape):
    limits = np.iinfo(dtype)
    return RANDOM.integers(limits.min + (limits.min < 0), limits.max, shape, dtype, endpoint=True)


def x(*shape, **fields):
    return given(reals(*shape), **fields)


def positive(*shape):
    return given(np.abs(reals(*shape)) + 0.1)


def whole(*shape):
    return given(RANDOM.integers(-9, 10, shape), "int32")


def truth(*shape):
    return given(reals(*shape) > 0)


def q(dtype, *shape, span=4.0):
    """A quantized input whose real values lie within about `span` of zero."""
    return given(integers(dtype, *shape), None, *parameters(dtype, span))


def q_out(dtype, span=4.0):
    return result(dtype, *parameters(dtype, span))


def parameters(dtype, span):
    return span / (32768 if dtype == "int16" else 128), {"int8": -3, "uint8": 131, "int16": 0}[dtype]


QUANTIZED = ["uint8", "int8", "int16"]


def elementwise():
    for name in ["ABS", "NEG", "SIGN", "FLOOR", "CEIL", "ROUND", "SQUARE"]:
        case(name, x(2, 9))
    for name in ["EXP", "SIN", "COS", "TANH", "LOGISTIC", "HARD_SWISH", "ELU", "GELU"]:
        case(name, x(2, 9))
    for name in ["RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1"]:
        case(name, given(reals(2, 9) * 4))
        case(name, q("int8", 2, 9, span=8), out=q_out("int8", 7))
    for name in ["SQRT", "RSQRT", "LOG"]:
        case(name, positive(2, 9))
    case("ROUND", given([-1.5, -0.5, 0.5, 1.5, 2.5], "float32"))
    case("GELU", x(20), options=options("Gelu", approximate=True))
    case("LEAKY_RELU", x(20), options=options("LeakyRelu", alpha=0.3))
    case("LEAKY_RELU", q("int8", 20), options=options("LeakyRelu", alpha=0.3))
    case("HARD_SWISH", q("uint8", 200))
    case("LOGISTIC", q("uint8", 200), out=result("uint8", 1 / 256))
    case("LOGISTIC", q("int8", 200), out=result("int8", 1 / 256, -128))
    case("TANH", q("int8", 200), out=result("int8", 1 / 128))
    case("TANH", q("int16", 200, span=8), out=result("int16", 1 / 32768), steps=4)  # LiteRT interpolates a table.
    for name, activation in [("ADD", RELU), ("SUB", RELU_N1_TO_1), ("MUL", RELU6), ("DIV", RELU)]:
        fused = options(name.title(), fusedActivationFunction=activation)
        case(name, x(2, 3, 4), x(3, 1), options=fused)
        case(name, whole(2, 4), [1, -2, 3, 4], options=options(name.title()))
        for dtype in QUANTIZED * (name != "DIV"):
            case(name, q(dtype, 2, 30), q(dtype, 30, span=3), out=q_out(dtype, 5), options=fused)
    for name in ["MINIMUM", "MAXIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD"]:
        case(name, x(2, 3, 4), x(4))
        case(name, whole(5, 4), [1, -2, 3, 4])
    case("MAXIMUM", q("int8", 9), q("int8", 9))
    case("SQUARED_DIFFERENCE", q("int8", 30), q("int8", 30), out=q_out("int8", 40))
    case("POW", positive(2, 3), x(3))
    case("ATAN2", given([0, 0, 0, 1, -1, 1, -1, 2], "float32"), given([0, 1, -1, 0, 0, -2, -2, 3], "float32"))
    case("PRELU", x(1, 2, 2, 3), reals(1, 1, 3))
    case("PRELU", q("int8", 1, 4, 4, 3), constant([[[9, -20, 90]]], "int8", 0.01))
    case("ADD_N", x(5), x(5), x(5))
    case("LOGICAL_NOT", truth(9))
    case("LOGICAL_AND", truth(2, 9), truth(9))
    case("LOGICAL_OR", truth(2, 9), truth(9))
    case("BITWISE_XOR", whole(9), whole(9))
    case("RIGHT_SHIFT", whole(5, 4), [0, 1, 2, 3])
    for name in ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]:
        case(name, whole(20, 9), whole(9), out="bool")
    case("SELECT", truth(4), x(4, 4), x(4, 4), out="float32")
    case("SELECT_V2", truth(4), x(4, 4), x(1), out="float32")


def conversions():
    case("CAST", given(reals(9) * 5), out="int32")
    case("CAST", whole(9), out="bool")
    case("CAST", q("uint8", 9), out="float32")
    for dtype in QUANTIZED:
        case("QUANTIZE", given(reals(40) * 3), out=q_out(dtype))
        case("DEQUANTIZE", q(dtype, 9), out="float32")
    case("QUANTIZE", q("uint8", 40), out=q_out("int8", 3))
    case("DEQUANTIZE", given(reals(9), "float16"), out="float32")
    case("FAKE_QUANT", x(40), options=options("FakeQuant", min=-1.1, max=1.4, numBits=5))

    # [[1 2 0 0], [0 0 3 4]], as compressed rows of 1x2 blocks.
    rows = schema.DimensionMetadataT(1, 0, 3, schema.Uint8VectorT([0, 1, 2]), 1, schema.Int32VectorT([0, 1]))
    levels = [schema.DimensionMetadataT(denseSize=2), rows, schema.DimensionMetadataT(denseSize=2)]
    sparsity = schema.SparsityParametersT([0, 1, 2], [1], levels)
    graph = Graph()
    dense = graph.add("DENSIFY", constant([1, 2, 3, 4], "float32", shape=[2, 4], sparsity=sparsity))
    graph.add("ADD", x(2, 4), dense)
    check(graph)


def quantized_layer(dtype, data_shape, weight_shape, axis=0):
    """The input, weights and bias of a layer. Signed weights have a scale for each channel."""
    data, channels = q(dtype, *data_shape), weight_shape[axis]
    if dtype == "uint8":
        weights = constant(integers("uint8", *weight_shape), scale=0.002, zero=120)
    else:
        weights = constant(integers("int8", *weight_shape), scale=RANDOM.uniform(0.001, 0.003, channels), axis=axis)
    bias = RANDOM.integers(-9000, 9000, channels)
    return data, weights, constant(bias, "int64" if dtype == "int16" else "int32", data.scale * weights.scale)


def hybrid(*shape, scales=1):
    return constant(integers("int8", *shape), scale=RANDOM.uniform(0.001, 0.003, scales))


# LiteRT rounds the activations of a hybrid layer to 8 bits, and Triga does not.
HYBRID = 0.03


def windows():
    for padding in (SAME, VALID):
        sliding = {"padding": padding, "strideH": 2, "strideW": 1, "fusedActivationFunction": RELU6}
        conv, depthwise = options("Conv2D", **sliding), options("DepthwiseConv2D", depthMultiplier=2, **sliding)
        dilated = {"dilationWFactor": 2, **sliding}
        case("CONV_2D", x(2, 8, 7, 3), reals(4, 3, 2, 3), reals(4), options=options("Conv2D", **dilated))
        dilated = options("DepthwiseConv2D", depthMultiplier=2, **dilated)
        case("DEPTHWISE_CONV_2D", x(1, 8, 7, 3), reals(1, 3, 2, 6), reals(6), options=dilated)
        volume = options("Conv3D", strideD=1, dilationDFactor=2, **sliding)
        case("CONV_3D", x(1, 5, 6, 4, 2), reals(2, 3, 2, 2, 3), reals(3), options=volume)
        pool = options("Pool2D", filterHeight=3, filterWidth=2, **sliding)
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
            case(name, x(1, 8, 7, 3), options=pool)
        for dtype in QUANTIZED:
            # LiteRT scales 64-bit sums with a 16-bit multiplier.
            steps = 2 if dtype == "int16" else 1
            case("CONV_2D", *quantized_layer(dtype, (1, 6, 7, 3), (4, 3, 3, 3)), options=conv, steps=steps)
            layer = quantized_layer(dtype, (1, 6, 7, 3), (1, 3, 3, 6), 3)
            case("DEPTHWISE_CONV_2D", *layer, options=depthwise, steps=steps)
            case("AVERAGE_POOL_2D", q(dtype, 1, 8, 7, 3), options=pool)
            case("MAX_POOL_2D", q(dtype, 1, 8, 7, 3), options=pool)
    case("CONV_2D", x(1, 5, 5, 4), reals(6, 2, 2, 2), reals(6), options=conv)
    case("CONV_2D", x(1, 5, 5, 4), x(6, 2, 2, 4), x(6), options=conv)
    case("CONV_2D", x(1, 5, 5, 4), hybrid(6, 2, 2, 4, scales=6), reals(6), options=conv, atol=HYBRID)

    for corners, centres in [(False, False), (True, False), (False, True)]:
        for name, kind in [("RESIZE_BILINEAR", "ResizeBilinear"), ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")]:
            resize = options(kind, alignCorners=corners, halfPixelCenters=centres)
            case(name, x(1, 3, 7, 2), [5, 4], options=resize)
            case(name, q("int8", 1, 3, 4, 2), given([6, 8], "int32"), options=resize)


def transposed_convolutions():
    for padding, size in [
        (SAME, [1, 8, 15, 4]),
        (SAME, [1, 7, 13, 4]),
        (VALID, [1, 9, 14, 4]),
        (VALID, [1, 10, 16, 4]),
    ]:
        spread = options("TransposeConv", padding=padding, strideH=2, strideW=3, fusedActivationFunction=RELU)
        for shape in (size, given(size, "int32")):
            case("TRANSPOSE_CONV", shape, reals(4, 3, 2, 2), x(1, 4, 5, 2), reals(4), out="float32", options=spread)
    data, weights, bias = quantized_layer("int8", (1, 4, 5, 2), (4, 3, 2, 2))
    case("TRANSPOSE_CONV", size, weights, data, bias, out=q_out("int8", 2), options=spread)
    volume = options("Conv3D", strideD=2, strideH=1, strideW=2)
    case("CONV_3D_TRANSPOSE", [1, 4, 3, 8, 3], reals(3, 2, 2, 3, 2), x(1, 2, 3, 4, 2), out="float32", options=volume)

    for padding, size in [(SAME, [1, 8, 12, 4]), (VALID, [1, 9, 13, 4])]:
        data, weights, bias = x(1, 4, 4, 2), reals(4, 3, 4, 2), reals(4)
        spread = options("TransposeConv", padding=padding, strideH=2, strideW=3)
        twin = single("TRANSPOSE_CONV", size, weights, data, bias, out="float32", options=spread)
        packed = struct.pack("<3i", padding + 1, 3, 2)
        check(single("Convolution2DTransposeBias", data, weights, bias, options=packed), twin=twin)


def layers():
    for keep in (False, True):
        dense = options("FullyConnected", keepNumDims=keep, fusedActivationFunction=RELU)
        case("FULLY_CONNECTED", x(2, 3, 8), reals(5, 8), reals(5), options=dense)
        for dtype in QUANTIZED:
            layer = quantized_layer(dtype, (2, 3, 8), (5, 8))
            case("FULLY_CONNECTED", *layer, options=dense, steps=2 if dtype == "int16" else 1)
    dense = options("FullyConnected")
    case("FULLY_CONNECTED", x(2, 2, 4), reals(5, 8), None, options=dense)
    case("FULLY_CONNECTED", x(2, 8), hybrid(5, 8), reals(5), options=dense, atol=HYBRID)
    nibbles = constant(integers("int8", 20), scale=0.03, shape=[5, 8], type=schema.TensorType.INT4)
    case("FULLY_CONNECTED", q("int8", 2, 8), nibbles, None, options=dense)
    case("BATCH_MATMUL", x(2, 1, 3, 4), x(3, 4, 5), options=options("BatchMatMul"))
    case("BATCH_MATMUL", x(2, 4, 3), x(2, 5, 4), options=options("BatchMatMul", adjX=True, adjY=True))
    case("BATCH_MATMUL", q("int8", 2, 3, 4), q("int8", 2, 4, 5), out=q_out("int8", 30), options=options("BatchMatMul"))
    case("SOFTMAX", x(2, 3, 9), options=options("Softmax", beta=0.7))
    case("SOFTMAX", q("int8", 9, 5), out=result("int8", 1 / 256, -128), options=options("Softmax", beta=1))
    case("SOFTMAX", q("uint8", 9, 5), out=result("uint8", 1 / 256), options=options("Softmax", beta=1))
    case("LOG_SOFTMAX", x(2, 9))
    case("L2_NORMALIZATION", given(reals(3, 5) * [[1], [0], [9]], "float32"), options=options("L2Norm"))
    case("L2_NORMALIZATION", q("int8", 3, 5), out=result("int8", 1 / 128), options=options("L2Norm"))
    local = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.3, beta=0.6)
    # The reference kernel leaves out the last channel of each window. Those that applications run do not.
    check(single("LOCAL_RESPONSE_NORMALIZATION", x(1, 2, 3, 7), options=local), kernels="BUILTIN")


def reductions():
    for name in ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"]:
        case(name, x(2, 3, 4), [0, -1, 2], options=options("Reducer", keepDims=True))
        case(name, x(2, 3, 4), given(1, "int32"), options=options("Reducer"))
    for dtype in QUANTIZED:
        case("MEAN", q(dtype, 1, 5, 5, 8), [1, 2], out=q_out(dtype, 2), options=options("Reducer"))
    case("REDUCE_ANY", truth(20, 2), 1, options=options("Reducer"))
    case("REDUCE_ALL", truth(20, 2), 1, options=options("Reducer"))
    case("ARG_MAX", q("uint8", 3, 9), -1, out="int32", options=options("ArgMax", outputType=schema.TensorType.INT32))
    case("ARG_MIN", whole(9, 9), [0], out="int64", options=options("ArgMin", outputType=schema.TensorType.INT64))
    case("TOPK_V2", whole(3, 20), 6, out=[result("int32"), result("int32")])
    case("TOPK_V2", q("int8", 20), given(3, "int32"), out=[q_out("int8"), result("int32")])
    case("CUMSUM", x(3, 4), -1, options=options("Cumsum", exclusive=True))
    case("CUMSUM", whole(3, 4), 0, options=options("Cumsum", reverse=True))


def shapes():
    case("RESHAPE", q("int8", 2, 6), [3, -1])
    case("RESHAPE", q("int8", 2, 6), given([4, 3], "int32"), out=q_out("int8", 9), steps=0)
    case("RESHAPE", x(2, 6), options=options("Reshape", newShape=[12]))
    case("SQUEEZE", x(1, 2, 1), options=options("Squeeze"))
    case("SQUEEZE", x(1, 2, 1), options=options("Squeeze", squeezeDims=[-1]))
    case("EXPAND_DIMS", x(2, 3), -2)
    case("SHAPE", x(2, 3, shapeSignature=[-1, 3]), out="int32", options=options("Shape", outType=2))
    case("RANK", x(2, 3), out="int32")
    case("BROADCAST_ARGS", given([2, 1, 3], "int32"), [4, 1])
    case("BROADCAST_TO", x(3, 1), [2, 3, 4])
    case("TILE", x(2, 3), [2, 3])
    case("FILL", given([2, 3], "int32"), 1.5, out="float32")
    case("ZEROS_LIKE", x(2, 3))
    case("RANGE", given(7, "int32"), -2, -3)


def movement():
    join = options("Concatenation", axis=-1)
    case("CONCATENATION", x(2, 3), reals(2, 1), x(2, 2), options=join)
    case("CONCATENATION", q("uint8", 2, 9), q("uint8", 2, 9, span=3), out=q_out("uint8", 5), options=join)
    case("PACK", q("int8", 2, 3), q("int8", 2, 3), options=options("Pack", valuesCount=2, axis=-2))
    case("UNPACK", x(2, 3), out=[result(), result(), result()], options=options("Unpack", num=3, axis=-1))
    case("SPLIT", 1, x(2, 6, shapeSignature=[2, -1]), out=[result(), result()], options=options("Split", numSplits=2))
    three = options("SplitV", numSplits=3)
    case("SPLIT_V", x(7, 2), [2, -1, 1], 0, out=[result(), result(), result()], options=three)
    case("SLICE", x(4, 5), [1, 2], [-1, 2])
    case("SLICE", x(4, 5), given([1, 2], "int32"), given([2, -1], "int32"))
    for begin, end, strides, masks in [
        ([1, -1, 0], [3, 0, 9], [1, -2, 2], {}),
        ([1, 1, 1], [2, 2, 2], [1, -1, 1], {"beginMask": 3, "endMask": 6}),
        ([-1, 2], [0, 3], [1, 1], {"shrinkAxisMask": 3}),
        ([0, 0, 1, 0], [0, 0, 2, 0], [1, 1, 1, 1], {"newAxisMask": 9, "ellipsisMask": 2, "shrinkAxisMask": 4}),
        ([1, 0, 1], [2, 0, 3], [1, 1, 1], {"newAxisMask": 2, "shrinkAxisMask": 1}),
        ([1, 1, 2], [2, 1, 3], [1, 1, 1], {"offset": True}),
    ]:
        for start in (begin, given(begin, "int32")):
            case("STRIDED_SLICE", x(3, 4, 5), start, end, strides, options=options("StridedSlice", **masks))
    case("REVERSE_V2", x(2, 3, 4), [1, 2])
    case("TRANSPOSE", q("int8", 2, 3, 4), [2, 0, 1])
    case("PAD", q("uint8", 2, 3), [[1, 0], [2, 3]], steps=0)
    case("PADV2", x(2, 3), given([[1, 0], [2, 3]], "int32"), 7.0)
    for mode in (0, 1):
        case("MIRROR_PAD", x(3, 4), [[1, 2], [0, 3]], options=options("MirrorPad", mode=mode))
    case("DEPTH_TO_SPACE", x(2, 2, 3, 8), options=options("DepthToSpace", blockSize=2))
    case("SPACE_TO_DEPTH", x(2, 4, 6, 3, shapeSignature=[-1, -1, -1, 3]), options=options("SpaceToDepth", blockSize=2))
    case("SPACE_TO_BATCH_ND", q("int8", 2, 5, 4, 2), [2, 3], [[1, 0], [0, 2]], steps=0)
    case("SPACE_TO_BATCH_ND", x(2, 5, 2), [3], [[1, 0]])
    case("BATCH_TO_SPACE_ND", x(12, 3, 2, 2), [2, 3], [[1, 0], [0, 2]])
    case("BATCH_TO_SPACE_ND", x(6, 3, 2), [3], [[1, 1]])


def indexing():
    rows = given([2, 0, 2], "int32")
    case("GATHER", q("int8", 2, 3, 4), rows, options=options("Gather", axis=1))
    case("GATHER", x(2, 3, 4), [[3, 0], [1, 1]], options=options("Gather", axis=2, batchDims=1))
    case("GATHER_ND", x(2, 3, 4), [[1, 2], [0, 0]])
    for table in (reals(3, 4), hybrid(3, 4), hybrid(3, 4, scales=3)):
        case("EMBEDDING_LOOKUP", rows, table, out="float32")
    case("SCATTER_ND", [[1], [3], [1]], x(3, 2), [5, 2], out="float32")
    sparse = options("SparseToDense")
    case("SPARSE_TO_DENSE", [[0, 1], [2, 0]], [3, 2], x(2), 0.5, out="float32", options=sparse)
    case("SPARSE_TO_DENSE", given([1, 3], "int32"), [5], 1.0, 0.0, out="float32", options=sparse)
    case("SEGMENT_SUM", x(4, 2), given([0, 0, 1, 2], "int32"))
    for name in ("SUM", "PROD", "MAX", "MIN"):
        case(f"UNSORTED_SEGMENT_{name}", x(4, 2), [2, -1, 0, 2], 4)
    for axis in (-1, 1):
        case(
            "ONE_HOT",
            given([[0, 2], [-1, 3]], "int32"),
            3,
            5.0,
            1.0,
            out="float32",
            options=options("OneHot", axis=axis),
        )
    case("WHERE", truth(3, 4), out="int64")
    case("UNIQUE", whole(20), out=[result("int32"), result("int32")], options=options("Unique"))
    case("REVERSE_SEQUENCE", x(4, 3, 2), [2, 4, 0], options=options("ReverseSequence", seqDim=0, batchDim=1))
    case("DYNAMIC_UPDATE_SLICE", x(3, 5, 4), x(2, 2, 3), given([0, 9, 1], "int32"))


def fourier():
    for name in ("REAL", "IMAG", "COMPLEX_ABS"):
        for shape, lengths in [((3, 1, 12), [1, 16]), ((2, 5, 9), [4, 8])]:
            graph = Graph()
            spectrum = graph.add("RFFT2D", x(*shape), lengths, out="complex64")
            graph.add(name, graph.add("RESHAPE", spectrum, [shape[0], -1]), out="float32")
            check(graph)


def detection():
    corners = RANDOM.uniform(0, 0.5, (30, 2))
    boxes, scores = given(np.hstack([corners, corners + 0.4]), "float32"), x(30)
    case("NON_MAX_SUPPRESSION_V4", boxes, scores, 12, 0.3, 0.0, out=[result("int32"), result("int32")])
    outputs = [result("int32"), result(), result("int32")]
    case("NON_MAX_SUPPRESSION_V5", boxes, scores, 12, 0.3, 0.0, 0.0, out=outputs)

    settings = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 3, "detections_per_class": 2}
    settings |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.5}
    settings |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    anchors = RANDOM.uniform(0.2, 0.6, (30, 4)).astype(np.float32)
    for inputs, changes in [
        ((x(1, 30, 4), x(1, 30, 4), anchors), {}),
        ((x(1, 30, 6), x(1, 30, 3), anchors), {"max_classes_per_detection": 2}),
        ((x(1, 30, 4), x(1, 30, 4), anchors), {"use_regular_nms": True}),
        ((x(1, 30, 4), x(1, 30, 4), anchors), {"use_regular_nms": True, "max_detections": 9}),
        ((q("uint8", 1, 30, 4), q("uint8", 1, 30, 4), constant(anchors * 255, "uint8", 1 / 255)), {}),
    ]:
        packed = bytes(flexbuffers.Dumps(settings | changes))
        case("TFLite_Detection_PostProcess", *inputs, out=[result() for _ in range(4)], options=packed)


def lstm_weights(coupled=False, peepholes=False, projection=0, weights=reals):
    """The 17 operands of one direction, for 3 features and 4 cells."""

    def gates(make, *shape, count=4):
        return [None if coupled else make(*shape), *(make(*shape) for _ in range(count - 1))]

    return [
        *gates(weights, 4, 3),
        *gates(weights, 4, projection or 4),
        *(gates(reals, 4, count=3) if peepholes else [None] * 3),
        *gates(reals, 4),
        *([reals(projection, 4), reals(projection)] if projection else [None] * 2),
    ]


def recurrent():
    def states(projection=0):
        return [variable(2, projection or 4), variable(2, 4)]

    name, clips = "UNIDIRECTIONAL_SEQUENCE_LSTM", {"fusedActivationFunction": TANH, "cellClip": 0.8, "projClip": 0.9}
    batch_major = options("UnidirectionalSequenceLSTM", **clips)
    for projection in (0, 5):
        for coupled in (False, True):
            weights = lstm_weights(coupled, peepholes=True, projection=projection)
            case(name, x(2, 6, 3), *weights, *states(projection), options=batch_major)
    time_major = options("UnidirectionalSequenceLSTM", timeMajor=True, **clips)
    case(name, x(6, 2, 3), *lstm_weights(), *states(), options=time_major)
    case(name, x(6, 2, 3), *lstm_weights(), *states(), *reals(4, 4), options=time_major, atol=1e-4)
    case(name, x(6, 2, 3), *lstm_weights(weights=hybrid), *states(), options=time_major, atol=HYBRID)
    case("LSTM", x(2, 3), *lstm_weights(), *states(), options=options("LSTM", **clips))

    data, operands = q("int8", 6, 2, 3), lstm_weights(weights=hybrid)
    operands[11:15] = [constant(reals(4) * 9000, "int32", data.scale * w.scale) for w in operands[:4]]
    kept = [variable(2, 4, dtype="int8", scale=1 / 128), variable(2, 4, dtype="int16", scale=2**-12)]
    inner = [result("int16", 2**-12) for _ in range(4)] + [result("int8", 1 / 128)]
    # LiteRT rounds the state at each step, and Triga at the end of a run.
    case(name, data, *operands, *kept, out=result("int8", 1 / 128), options=time_major, intermediates=inner, steps=2)

    for merged in (False, True):
        operands = [*lstm_weights(), *lstm_weights(peepholes=True), *states(), *states(), *[None] * 9]
        both = options("BidirectionalSequenceLSTM", mergeOutputs=merged, timeMajor=merged, **clips)
        data, outputs = (x(6, 2, 3), [result()]) if merged else (x(2, 6, 3), [result(), result()])
        case("BIDIRECTIONAL_SEQUENCE_LSTM", data, *operands, out=outputs, options=both)

    operands = [reals(4, 3), reals(4, 4), reals(4), variable(2, 4)]
    case("RNN", x(2, 3), *operands, options=options("RNN", fusedActivationFunction=RELU))
    sequence = options("SequenceRNN", fusedActivationFunction=TANH)
    case("UNIDIRECTIONAL_SEQUENCE_RNN", x(2, 5, 3), *operands, options=sequence)
    svdf = options("SVDF", rank=2, fusedActivationFunction=RELU)
    case("SVDF", x(2, 3), reals(8, 3), reals(8, 5), reals(4), variable(2, 40), options=svdf)


def control_flow():
    branches = options("If", thenSubgraphIndex=1, elseSubgraphIndex=2)
    for condition in (True, False):
        main = single("IF", given([condition]), x(2, 3), reals(3), out="float32", options=branches)
        check(main, single("ADD", x(2, 3), x(3)), single("MUL", x(2, 3), x(3)))

    # Appends a row in each turn, so the carried value grows.
    for turns in (0, 3):
        start = [0, given(turns, "int32"), x(1, 2), reals(1, 2)]
        outputs = [result("int32"), result("int32"), result(), result()]
        main = single("WHILE", *start, out=outputs, options=options("While", condSubgraphIndex=1, bodySubgraphIndex=2))
        condition, body = (Graph([whole(), whole(), x(1, 2), x(1, 2)]) for _ in range(2))
        condition.add("LESS", *condition.inputs[:2], out="bool")
        turn, limit, rows, row = body.inputs
        longer = body.add("CONCATENATION", body.add("NEG", rows), row, options=options("Concatenation"))
        body.outputs = [body.add("ADD", turn, 1), limit, longer, row]
        check(main, condition, body)

    data = x(2, 3)
    composite = options("StableHLOComposite", name="example.square", decompositionSubgraphIndex=1)
    main = single("STABLEHLO_COMPOSITE", data, options=composite)
    check(main, single("SQUARE", x(2, 3)), twin=single("SQUARE", data))

    main, start = Graph(), Graph([], [])
    main.add("CALL_ONCE", out=[], options=options("CallOnce", initSubgraphIndex=1))
    named = options("VarHandle", container="", sharedName="total")
    start.add("ASSIGN_VARIABLE", start.add("VAR_HANDLE", out="resource", options=named), reals(3), out=[])
    handle = main.add("VAR_HANDLE", out="resource", options=named)
    main.outputs = [main.add("ADD", main.add("READ_VARIABLE", handle, out=result(shape=[3])), x(3))]
    main.add("ASSIGN_VARIABLE", handle, main.outputs[0], out=[])
    check(main, start)


class CircleNormOptions:
    """Circle's options for both of its normalizations start with epsilon."""

    def __init__(self, tag, epsilon):
        self.tag = tag
        self.Pack = options("Softmax", beta=epsilon).Pack


def circle():
    for name, tag, axes in [("INSTANCE_NORM", 254, [1, 2]), ("RMS_NORM", 250, [3])]:
        data, scale, bias, mean = x(2, 3, 4, 5), reals(5), reals(5), options("Reducer", keepDims=True)
        twin = Graph()
        centred = data if name == "RMS_NORM" else twin.add("SUB", data, twin.add("MEAN", data, axes, options=mean))
        spread = twin.add("ADD", twin.add("MEAN", twin.add("SQUARE", centred), axes, options=mean), 0.25)
        twin.add("ADD", twin.add("MUL", twin.add("MUL", centred, twin.add("RSQRT", spread)), scale), bias)
        check(single(name, data, scale, bias, options=CircleNormOptions(tag, 0.25)), twin=twin)


for family in (elementwise, conversions, windows, transposed_convolutions, layers, reductions, shapes, movement):
    family()
for family in (indexing, fourier, detection, recurrent, control_flow, circle):
    family()
