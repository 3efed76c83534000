"""`triga.compile` to an .onnx file: ONNX Runtime must get from it what it gets from the original."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest

import triga
from support import assert_same_outputs, open_model, parse_model, random_array, run_onnxruntime, save_model


def rewrite(model, folder, **options):
    triga.compile(save_model(model, folder), folder / "written.onnx", **options)
    return onnx.load(folder / "written.onnx")


def operators_of(model):
    return Counter(node.op_type for node in model.graph.node)


def convolutional_network():
    """A stem, a residual block with squeeze and excitation, a branch that is resized and joined, and a classifier."""
    return parse_model(
        """g (float[batch, 3, 16, 16] x) => (float[batch, 5] scores) {
            [stem] a = Conv<strides = [2, 2], auto_pad = "SAME_UPPER">(x, w1, b)
            normed = BatchNormalization(a, v, b, b, v)
            active = Relu(normed)
            deep = Conv<group = 8, pads = [1, 1, 1, 1]>(active, w2)
            mean = GlobalAveragePool(deep)
            squeezed = Conv(mean, w3, b)
            gate = Sigmoid(squeezed)
            gated = Mul(deep, gate)
            sum = Add(gated, active)
            small = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(sum)
            large = Resize(small, , twice)
            joined = Concat<axis = 1>(sum, large)
            head = Conv(joined, w4)
            pooled = GlobalAveragePool(head)
            flat = Flatten(pooled)
            scores = Gemm<transB = 1>(flat, w5)
        }""",
        w1=random_array(8, 3, 3, 3) / 4,
        w2=random_array(8, 1, 3, 3) / 3,
        w3=random_array(8, 8, 1, 1),
        w4=random_array(4, 16, 1, 1) / 4,
        w5=random_array(5, 4),
        b=random_array(8),
        v=np.linspace(0.5, 2, 8, dtype=np.float32),
        twice=np.float32([1, 1, 2, 2]),
    )


def test_convolutions_are_channels_first_without_transposes(tmp_path):
    model = convolutional_network()
    onnx.helper.set_model_props(model, {"author": "someone"})
    written = rewrite(model, tmp_path)
    onnx.checker.check_model(written, full_check=True)
    assert not {"Transpose", "BatchNormalization", "Identity"} & set(operators_of(written))
    assert written.graph.input[0] == model.graph.input[0]
    assert written.graph.output[0] == model.graph.output[0]
    assert written.metadata_props == model.metadata_props
    assert written.graph.node[0].name == "stem"
    inputs = {"x": random_array(2, 3, 16, 16)}
    assert_same_outputs(run_onnxruntime(written, inputs), run_onnxruntime(model, inputs))


def test_onnx_runtime_runs_a_quantized_model_on_integers(tmp_path):
    samples = [{"x": random_array(1, 3, 16, 16, seed=seed)} for seed in range(8)]
    written = rewrite(convolutional_network(), tmp_path, precision="int8", calibration=samples)
    onnx.checker.check_model(written, full_check=True)
    assert "Transpose" not in operators_of(written)
    expected = run_onnxruntime(convolutional_network(), samples[0])
    tolerance = 0.05 * np.abs(expected["scores"]).max()
    assert_same_outputs(run_onnxruntime(written, samples[0]), expected, atol=tolerance)
    assert_same_outputs(open_model(written).run(samples[0]), expected, atol=tolerance)

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    onnxruntime.InferenceSession(written.SerializeToString(), options, providers=["CPUExecutionProvider"])
    fused = operators_of(onnx.load(tmp_path / "fused.onnx"))
    assert (fused["QLinearConv"], fused["Conv"]) == (4, 0)


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Slice(c, one, end, two)",
        "y = Pad(c, pads, half)",
        "y = Gather<axis = 1>(c, both)",
        "y = ReduceMax<keepdims = 0>(c, two)",
        "y = LogSoftmax<axis = 1>(c)",
        "y = InstanceNormalization(c, v, v)",
        "y = Shape(c)",
        "y = Flatten(c)",
        "y = Add(c, row)",
        "m = Greater(c, half) y = Where(m, c, x)",
        "y = DepthToSpace<blocksize = 2>(c)",
        'y = Resize<mode = "linear", axes = [3]>(c, , , end)',
        "y = ConvTranspose<strides = [2, 2], output_padding = [1, 0]>(c, w)",
        "p, y = MaxPool<kernel_shape = [2, 2], ceil_mode = 1, strides = [2, 2]>(c)",
        "t = Transpose<perm = [0, 1, 3, 2]>(c) y = MatMul(c, t)",
        "q = QuantizeLinear(c, v) d = DequantizeLinear(q, v) y = Conv(d, w)",
        "s = ReduceSum<keepdims = 0>(c) m = Less(s, half) y = If(m) <then_branch = a () => (p) { p = Conv(c, w) },"
        " else_branch = b () => (q) { q = Identity(c) }>",
        "y = Loop(two, , c) <body = b (int64[1] i, bool go, s) => (go, n) { h = Conv(s, w) n = Tanh(h) }>",
    ],
)
def test_operators_after_a_convolution(tmp_path, nodes):
    model = parse_model(
        f"g (float[n, 4, 5, 6] x) => (y) {{ c = Conv(x, w) {nodes} }}",
        w=random_array(4, 4, 1, 1),
        v=np.float32([0.25, 0.5, 1, 2]),
        row=random_array(6),
        half=np.float32(0.5),
        one=[1],
        two=[2],
        end=[9],
        both=[3, 0],
        pads=[0, 1, 2, 0, 0, 0, -1, 3],
    )
    inputs = {"x": random_array(2, 4, 5, 6)}
    assert_same_outputs(run_onnxruntime(rewrite(model, tmp_path), inputs), open_model(model).run(inputs))


def test_outputs_that_share_a_value(tmp_path):
    model = parse_model(
        "g (float[2] x) => (float[2] x, float[2] same, float[2] w, float[2] a, float[2] b) {"
        " same = Identity(x) a = Relu(x) b = Identity(a) }",
        w=random_array(2),
    )
    inputs = {"x": random_array(2)}
    assert_same_outputs(run_onnxruntime(rewrite(model, tmp_path), inputs), run_onnxruntime(model, inputs))


def test_a_node_that_cannot_be_written_is_named(tmp_path):
    model = parse_model("g (float[2] x) => (int32[2] y) { [bits] y = BitCast<to = 6>(x) }", opset=26)
    with pytest.raises(triga.Error, match='BitCast "bits"'):
        rewrite(model, tmp_path)
    assert not (tmp_path / "written.onnx").exists()


def test_preprocessing_cannot_be_written(tmp_path):
    model = parse_model("g (float[1, 3, 8, 8] x) => (y) { y = Relu(x) }")
    with pytest.raises(triga.UnsupportedError, match="ReadFrame cannot be written as ONNX"):
        rewrite(model, tmp_path, preprocessing=triga.Preprocessing())
