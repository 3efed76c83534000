"""The structure of a model: order, names, storage, scopes, functions and sequences."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import triga
import triga.onnx_backend
from formats.onnx.one_node import ints
from support import (
    assert_matches_onnxruntime,
    assert_same_outputs,
    make_model,
    open_model,
    parse_model,
    random_array,
    run_onnxruntime,
    save_model,
)

node = helper.make_node


def test_nodes_in_any_order():
    model = parse_model(
        """g (uint8[3, 4] x, bool flag) => (float[3, 4] y) {
            pixels = Cast<to = 1>(x)
            product = MatMul(pixels, w)
            skip = Neg(pixels)
            active = If(flag) <then_branch = a () => (float[3, 4] r) { p = Relu(product) r = Neg(p) },
                               else_branch = b () => (float[3, 4] s) { s = Identity(skip) }>
            y = Add(active, skip)
        }""",
        w=random_array(4, 4),
    )
    inputs = {"x": np.arange(12, dtype=np.uint8).reshape(3, 4), "flag": np.array(True)}
    expected = run_onnxruntime(model, inputs)
    model.graph.node[3].attribute[0].g.node.reverse()
    model.graph.node.reverse()
    assert_same_outputs(open_model(model).run(inputs), expected)


def test_odd_and_long_names_stay_distinct():
    long = "net/block_1/conv;" * 40
    nodes = [
        node("Add", ["serving input:0", "a/b"], [long + "a"]),
        node("Mul", ["serving input:0", "a_b"], [long + "b"]),
        node("Sub", [long + "a", long + "b"], ["007"]),
        node("Div", ["007", "A_B"], ['é {"%s"}\n']),
    ]
    constants = {name: random_array(3, seed=seed) for seed, name in enumerate(["a/b", "a_b", "A_B"])}
    inputs = {"serving input:0": random_array(2, 3)}
    assert_matches_onnxruntime(make_model(nodes, inputs, ['é {"%s"}\n', long + "b", "007"], constants), inputs)


def test_outputs_that_are_inputs_constants_or_each_other():
    model = parse_model(
        "g (float[2] x, float[1] unused) => (float[2] x, float[2] w, float[2] a, float[2] b) {"
        " a = Relu(x) b = Identity(a) }",
        w=random_array(2),
    )
    assert_matches_onnxruntime(model, {"x": random_array(2), "unused": random_array(1)})


@pytest.mark.parametrize("flag", [True, False])
def test_initializers_listed_as_inputs(flag):
    model = parse_model(
        """g (float[1, 3, 4, 4] x, float[3, 1, 3, 3] w, bool[1] flag, float[3] b, float[3] v) => (float[1, 3, 4, 4] y) {
            c = Conv<group = 3, kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(x, w, b)
            normed = BatchNormalization<epsilon = 0.001>(c, v, b, b, v)
            y = If(flag) <
                then_branch = scaled () => (s) { k = Constant<value = float {2}>() s = Mul(normed, k) },
                else_branch = raised () => (r) { k = Constant<value = float {5}>() r = Add(normed, k) }>
        }""",
        opset=8,
        w=random_array(3, 1, 3, 3),
        b=random_array(3),
        v=np.float32([0.5, 1, 2]),
    )
    model.ir_version = 3
    assert [info.name for info in open_model(model).inputs] == ["x", "flag"]
    assert_matches_onnxruntime(model, {"x": random_array(1, 3, 4, 4), "flag": np.array([flag])})


def test_external_data_in_one_shared_file(tmp_path):
    weights = {"b1": random_array(8), "w2": random_array(8, 3), "w1": random_array(6, 8)}
    model = parse_model("g (float[2, 6] x) => (float[2, 3] y) { h = Gemm(x, w1, b1) y = MatMul(h, w2) }", **weights)
    inputs = {"x": random_array(2, 6)}
    expected = run_onnxruntime(model, inputs)
    data = b"odd"  # No tensor is aligned, and they lie in the other order.
    for tensor in reversed(model.graph.initializer):
        onnx.external_data_helper.set_external_data(tensor, "données 1/weights.bin", len(data), len(tensor.raw_data))
        data += tensor.raw_data + b"?"
        tensor.ClearField("raw_data")
    del model.graph.initializer[0].external_data[-1]  # The length is optional.
    (tmp_path / "données 1").mkdir()
    (tmp_path / "données 1" / "weights.bin").write_bytes(data)
    assert_same_outputs(triga.Session(save_model(model, tmp_path), devices=["cpu"]).run(inputs), expected)


@pytest.mark.parametrize(
    "dtype",
    ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"],
)
def test_values_in_typed_fields(dtype):
    values = np.array([0, 1, -2, 100]).astype(dtype)
    tensor = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(values.dtype), [4], values)
    assert not tensor.raw_data
    assert_same_outputs(
        open_model(make_model([node("Constant", [], ["y"], value=tensor)], {}, ["y"])).run({}), {"y": values}
    )


@pytest.mark.parametrize("indices", [ints(1, 5), ints(0, 1, 1, 2).reshape(2, 2)])
def test_sparse_initializer(indices):
    model = parse_model("g (float[2, 3] x) => (float[2, 3] y) { y = Add(x, w) }")
    values = numpy_helper.from_array(np.float32([7, 9]), "w")
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, numpy_helper.from_array(indices), [2, 3]))
    assert open_model(model).run({"x": np.zeros((2, 3), np.float32)})["y"].tolist() == [[0, 7, 0], [0, 0, 9]]


def test_bfloat16_weights():
    model = parse_model("g () => (float[2] y) { y = Cast<to = 1>(w) }")
    model.graph.initializer.append(helper.make_tensor("w", TensorProto.BFLOAT16, [2], [1.5, -256.0]))
    assert open_model(model).run({})["y"].tolist() == [1.5, -256.0]


def test_axis_names_and_metadata():
    model = parse_model("g (float[batch, 3, ?] x) => (float[batch, 3, width] y) { y = Relu(x) }")
    helper.set_model_props(model, {"stride": "32"})
    session = open_model(model)
    assert (session.inputs[0].shape, session.outputs[0].shape) == (["batch", 3, "?"], ["batch", 3, "width"])
    assert session.metadata == {"stride": "32"}


def test_stale_declared_shapes_are_ignored():
    model = parse_model("g (float[n, 3] x) => (float[1, 7, 2] y) <float[1, 3] h> { h = Relu(x) y = Neg(h) }")
    assert open_model(model).run({"x": random_array(5, 3)})["y"].shape == (5, 3)


@pytest.mark.parametrize("rate", [8, 16, 32])
def test_branches_read_the_scopes_around_them(rate):
    model = parse_model(
        """g (float[n, 4] x, int64 rate) => (float[n, ?] y) {
            hidden = Tanh(x)
            is_full = Equal(rate, full)
            picked = If(is_full) <
                then_branch = a () => (float[n, 5] wider) { wider = MatMul(hidden, wide) },
                else_branch = b () => (float[n, ?] inner) <float[4, 1] narrow = {1, 2, 3, 4}> {
                    is_low = Less(rate, full)
                    inner = If(is_low) <then_branch = c () => (float[n, 1] p) { p = MatMul(x, narrow) },
                                        else_branch = d () => (float[n, 4] q) { q = Identity(hidden) }>
                }>
            y = Sigmoid(picked)
        }""",
        wide=random_array(4, 5),
        full=np.int64(16),
    )
    assert_matches_onnxruntime(model, {"x": random_array(3, 4), "rate": np.array(rate)})


@pytest.mark.parametrize("shape", [(2, 3, 1), (2, 3, 4)])
def test_operators_after_branches_of_different_rank(shape):
    model = parse_model(
        """g (float[2, 3, n] x) => (y, z, first, rest) {
            last = Shape<start = 2>(x)
            is_one = Equal(last, one)
            h = If(is_one) <then_branch = a () => (float[2, 3] s) { s = Squeeze(x, two) },
                            else_branch = b () => (float[2, 3, n] t) { t = Identity(x) }>
            normed = BatchNormalization(h, v, v, v, v)
            y = Softmax<axis = 1>(normed)
            z = Flatten(h)
            first, rest = Split<axis = 1, num_outputs = 2>(h)
        }""",
        one=ints(1),
        two=ints(2),
        v=np.float32([1, 2, 3]),
    )
    assert_matches_onnxruntime(model, {"x": random_array(*shape)})


@pytest.mark.parametrize(("turns", "limit"), [(0, 1e9), (4, 1e9), (9, 3.0)])
def test_loop_whose_state_grows(turns, limit):
    model = parse_model(
        """g (float[1, 2] x, int64 turns, float limit) => (float[?, 2] grown, float[?, 2] sums) {
            grown, sums = Loop(turns, go, x) <body = b (int64 i, bool c, float[?, 2] s)
                                                  => (bool more, float[?, 2] next, float[2] sum) {
                count = Cast<to = 1>(i)
                more = Less(count, limit)
                row = Mul(x, count)
                next = Concat<axis = 0>(s, row)
                sum = ReduceSum<keepdims = 0>(next, zero)
            }>
        }""",
        go=np.array(True),
        zero=ints(0),
    )
    assert_matches_onnxruntime(
        model, {"x": random_array(1, 2), "turns": np.array(turns), "limit": np.array(limit, "f")}
    )


def test_scan_along_other_axes_and_directions():
    model = parse_model(
        """g (float[2] s0, float[2, t] a, float[t, 2] b) => (float[2] s, float[2, t] y) {
            s, y = Scan(s0, a, b) <num_scan_inputs = 2, scan_input_axes = [-1, 0], scan_input_directions = [0, 1],
                                   scan_output_axes = [1], scan_output_directions = [1],
                body = step (float[2] state, float[2] p, float[2] q) => (float[2] next, float[2] out) {
                    product = Mul(p, q)
                    next = Add(state, product)
                    out = Mul(next, w)
                }>
        }""",
        w=random_array(2),
    )
    assert_matches_onnxruntime(model, {"s0": random_array(2), "a": random_array(2, 5), "b": random_array(5, 2, seed=1)})


def test_functions_with_attributes_defaults_and_nesting():
    model = parse_model(
        """g (float[n] x) => (float[n] y, float[n] z) { y = local.Twice<slope = 0.5>(x) z = local.Leak(x, y) }
        <domain: "local", opset_import: ["" : 18]>
        Leak <slope: float = 0.25> (x, low) => (y) { h = LeakyRelu<alpha: float = @slope>(x) y = Clip(h, , ) }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Twice <slope> (x) => (y) { h = local.Leak<slope: float = @slope>(x) y = local.Leak(h) }""",
        domains=["local"],
    )
    results = open_model(model).run({"x": np.float32([-8, 8])})
    assert (results["y"].tolist(), results["z"].tolist()) == ([-1, 8], [-2, 8])


def test_sequences_of_known_length():
    model = parse_model(
        """g (float[n, 5] x, int64 position) => (y, z, count) {
            columns = SplitToSequence<axis = 1, keepdims = 0>(x)
            chunks = SplitToSequence<axis = 1>(x, two)
            last = SequenceAt(chunks, minus_one)
            fewer = SequenceErase(chunks)
            rotated = SequenceInsert(fewer, last, zero)
            negated = SequenceMap(rotated) <body = b (float[n, ?] part) => (float[n, ?] out) { out = Neg(part) }>
            y = ConcatFromSequence<axis = 1>(negated)
            z = SequenceAt(columns, position)
            count = SequenceLength(chunks)
        }""",
        zero=np.int64(0),
        two=np.int64(2),
        minus_one=np.int64(-1),
    )
    assert_matches_onnxruntime(model, {"x": random_array(3, 5), "position": np.array(-2)})


def test_backend_runs_a_single_node():
    (result,) = triga.onnx_backend.run_node(node("Clip", ["x", "", "high"], ["y"]), [np.float32([1, 5]), np.float32(2)])
    assert result.tolist() == [1, 2]
    assert not triga.onnx_backend.is_compatible(make_model([node("Unheard", [], ["y"])], {}, ["y"]))
