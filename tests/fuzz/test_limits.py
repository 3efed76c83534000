"""The limits of docs/limits.md. Each command runs under caps that its file would far exceed without them."""

import json
import resource

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from onnx import TensorProto, helper

from long_graphs import CHAINS, chain, wide
from support import UNDER_ADDRESS_SANITIZER, make_model, parse_model, run_triga, save_model
from tflite_models import Graph, constant, given, model_of, options, serialize, single

FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'


def set_caps():
    if UNDER_ADDRESS_SANITIZER:  # It reserves terabytes of addresses, and multiplies times and stack frames.
        return
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 19, 1 << 19))


def capped(command, model, *arguments, status=0):
    return run_triga(command, model, "--devices=cpu", "--threads=1", *arguments, status=status, preexec_fn=set_caps)


def saved(model, folder):
    if isinstance(model, bytes):
        (folder / "model").write_bytes(model)
        return folder / "model"
    return save_model(parse_model(model) if isinstance(model, str) else model, folder)


def filled(*shape):
    return f"s = Constant<value_ints = {list(shape)}>() c = ConstantOfShape(s)"


def doubling(leaf):
    """A model in which `leaf`, from x to y, is called 2 ** 30 times."""
    calls = [f"{FUNCTION} F{n} (x) => (y) {{ h = local.F{n + 1}(x) y = local.F{n + 1}(h) }}" for n in range(30)]
    text = f"g (float[65536] x) => (y) {{ y = local.F0(x) }} {' '.join(calls)} {FUNCTION} F30 (x) => (y) {{ {leaf} }}"
    return parse_model(text, domains=["local"])


def sparse_onnx():
    values, indices = (
        helper.make_tensor("w", TensorProto.FLOAT, [1], [1]),
        helper.make_tensor("", TensorProto.INT64, [1], [0]),
    )
    model = parse_model("g () => (y) { y = Neg(w) }")
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2**33]))
    return model


def too_many_nodes():
    graph = b"\x0a\x00" * 1_000_001
    return parse_model("g () => (y) {}").SerializeToString() + b"\x3a\x82\x89\x7a" + graph


def sparse_tflite():
    weights = constant([1.0], "float32", shape=[2**16, 2**16], sparsity=schema.SparsityParametersT())
    return serialize(model_of(single("NEG", weights)))


def shared_tables():
    """2000 subgraphs, which are all one with 2000 operators, which are all one with 2000 inputs."""
    model = model_of(single("ADD_N", *[given([1.0], "float32")] * 2000))
    for parts in (model.subgraphs[0].operators, model.subgraphs):
        parts *= 2000
    builder = flatbuffers.Builder()
    for part in (model.subgraphs[0].operators[0], model.subgraphs[0]):
        part.Pack = lambda builder, offset=part.Pack(builder): offset  # noqa: B008
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def endless_initializer():
    main, start = Graph(), Graph([], [])
    main.add("CALL_ONCE", out=[], options=options("CallOnce", initSubgraphIndex=1))
    main.add("NEG", given([1.0], "float32"))
    start.add("WHILE", 1.0, options=options("While", condSubgraphIndex=2, bodySubgraphIndex=3))
    always = single("LESS", given(1.0, "float32"), 2.0, out="bool")
    return serialize(model_of(main, start, always, single("NEG", given(1.0, "float32"))))


def long_transforms():
    """Each is two matrices of 34 MB."""
    graph, signal = Graph(), given([[1.0]], "float32")
    for _ in range(100):
        graph.add("REAL", graph.add("RFFT2D", signal, [1, 4096], out="complex64"), out="float32")
    return serialize(model_of(graph))


TOO_LARGE, TOO_MUCH = "the limit is 68719476736", "expand to too many"
REFUSED = {
    "terabyte constant": (f"g () => (c) {{ {filled(2**19, 2**19)} }}", "1099511627776 bytes, and " + TOO_LARGE),
    "terabyte input": ("g (float[524288, 524288] x) => (y) { y = Relu(x) }", TOO_LARGE),
    "terabyte product": ("g (float[524288, 1] a, float[1, 524288] b) => (y) { y = MatMul(a, b) }", TOO_LARGE),
    "terabyte for each of a batch": ("g (float[N, 524288, 524288] x) => (y) { y = Relu(x) }", TOO_LARGE),
    "long axes of an empty tensor": (f"g () => (y) {{ {filled(0, 2**40, 2**40)} y = ReduceSum(c) }}", TOO_LARGE),
    "terabyte in TFLite": (lambda: serialize(model_of(single("FILL", [2**19, 2**19], 1.0, out="float32"))), TOO_LARGE),
    "rank": (f"g () => (c) {{ {filled(*[1] * 13)} }}", "13 axes, and the limit is 12"),
    "nodes": (too_many_nodes, "too many nodes: the limit is 1000000"),
    "functions": (lambda: doubling("y = Relu(x)"), TOO_MUCH),
    "pieces in functions": (lambda: doubling("p = SplitToSequence(x) y = Identity(x)"), TOO_MUCH),
    "wide nodes in functions": (lambda: doubling(f"p = SequenceConstruct({'x,' * 9999}x) y = Identity(x)"), TOO_MUCH),
    "constants in functions": (
        lambda: doubling(f"c = Constant<value_ints = {[1] * 9999}>() y = Identity(x)"),
        TOO_MUCH,
    ),
    "sparse ONNX": (sparse_onnx, TOO_MUCH),
    "sparse TFLite": (sparse_tflite, TOO_MUCH),
    "shared tables": (shared_tables, TOO_MUCH),
    "long transforms": (long_transforms, TOO_MUCH),
    "endless initializer": (endless_initializer, "too long to run while the model opens"),
}


@pytest.mark.parametrize(("model", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_model_past_a_limit_is_refused_when_opened(tmp_path, model, cause):
    assert cause in capped("inspect", saved(model() if callable(model) else model, tmp_path), status=1).stderr


def test_a_terabyte_that_the_inputs_ask_for_is_refused_by_the_run(tmp_path):
    np.save(tmp_path / "s.npy", [2**19, 2**19])
    model = saved("g (int64[2] s) => (y) { [fill] y = ConstantOfShape(s) }", tmp_path)
    assert '"fill": float32[524288,524288] takes' in capped("run", model, tmp_path / "s.npy", status=1).stderr


def test_a_resize_is_refused_before_its_tables_fill_the_memory(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((1, 1, 2), np.float32))
    text = f"g (float[1, 1, 2] x) => (y) {{ s = Constant<value_ints = [1, 1, {2**33}]>() y = Resize(x, , , s) }}"
    assert "the limit is 67108864" in capped("run", saved(text, tmp_path), tmp_path / "x.npy", status=1).stderr


@pytest.mark.skipif(UNDER_ADDRESS_SANITIZER, reason="it needs the cap on memory")
def test_a_reference_loop_that_runs_out_of_memory_names_its_node(tmp_path):
    """The result of 400 MB fits, but not its sums as doubles."""
    np.save(tmp_path / "x.npy", np.ones((1, 1, 2, 2), np.float32))
    text = "g (float[1, 1, H, W] x) => (y) { [spread] y = ConvTranspose<strides = [10000, 10000]>(x, w) }"
    model = save_model(parse_model(text, w=np.ones((1, 1, 1, 1), np.float32)), tmp_path)
    refusal = run_triga("run", model, tmp_path / "x.npy", "--devices=reference", status=1, preexec_fn=set_caps).stderr
    assert '"spread"' in refusal
    assert "out of memory" in refusal


COSTLY = {
    "many masks": filled(2**17)
    + " a0 = Neg(c) "
    + " ".join(f"a{n + 1} = Sin(a{n})" for n in range(5000))
    + " y = Add(x, a5000)",
    "doubling constants": filled(2**10)
    + " a0 = Neg(c) "
    + " ".join(f"b{n} = Sin(a{n}) a{n + 1} = Concat<axis = 0>(a{n}, b{n})" for n in range(22))
    + " m = ReduceMax(a22) y = Add(x, m)",
    "pool": f"{filled(1, 1, 2**17)} p = MaxPool<kernel_shape = [262144], pads = [131072, 131072]>(c) y = Add(x, p)",
    "transform of prime length": f"{filled(1, 131071, 2)} p = DFT(c) y = Add(x, p)",
    "samples": f"""{filled(1, 1, 2, 2)} boxes = Constant<value = float[1, 4] {{0, 0, 1, 1}}>()
        images = Constant<value_ints = [0]>()
        p = RoiAlign<sampling_ratio = 4096, output_height = 8, output_width = 8>(c, boxes, images) y = Add(x, p)""",
    "strides": "w = Constant<value = float[1, 1, 1, 1] {2}>() y = ConvTranspose<strides = [65536, 65536]>(x, w)",
}


@pytest.mark.parametrize("nodes", COSTLY.values(), ids=COSTLY)
def test_what_is_costly_waits_for_the_run(tmp_path, nodes):
    model = saved(f"g (float[1, 1, 1, 1] x) => (y) {{ {nodes} }}", tmp_path)
    # The input is looked for only once the model is open and prepared.
    assert "absent.npy" in capped("run", model, tmp_path / "absent.npy", status=1).stderr


def result_of(model, x, folder):
    np.save(folder / "x.npy", x)
    capped("run", save_model(model, folder), folder / "x.npy", "--output", folder)
    return np.load(folder / "y.npy")


def test_a_chain_of_100000_nodes_runs_on_a_small_stack(tmp_path):
    x = np.float32([[1, -2], [3, 4]])
    expected = x
    for _ in range(100_000 // 4):
        expected = np.maximum(expected + 1, 0).T + x
    np.testing.assert_array_equal(result_of(chain(CHAINS["mixed"], 100_000), x, tmp_path), expected)


def test_20000_tensors_alive_at_once(tmp_path):
    x = np.float32([[1, -2], [3, 4]])
    expected = np.concatenate([x + step for step in range(1, 20_001)])
    np.testing.assert_array_equal(result_of(wide(20_000), x, tmp_path), expected)


def test_a_merged_node_keeps_512_names(tmp_path):
    report = capped("inspect", saved(chain(CHAINS["reshapes to merge"], 2000), tmp_path), "--json").stdout
    [region] = json.loads(report)["placement"]
    assert len(region["nodes"]) == 512


def test_a_long_list_in_a_file_of_encodings(tmp_path):
    (tmp_path / "long.json").write_text(json.dumps({"encodings": [{}] * 1_000_000}))
    model = saved("g (float[1] x) => (y) { y = Neg(x) }", tmp_path)
    arguments = ["--encodings", tmp_path / "long.json", "-o", tmp_path / "model.triga"]
    assert "'name' not found" in run_triga("compile", model, *arguments, status=1, preexec_fn=set_caps).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [(b"a " * 1_000_000, "a a"), (b"\n" * (2**24 + 1), "at most 16777216 lines")],
    ids=["words", "lines"],
)
def test_a_long_input_list(tmp_path, text, cause):
    (tmp_path / "list.txt").write_bytes(text)
    model = make_model([helper.make_node("Neg", ["x"], ["y"])], {"x": np.float32([1])}, ["y"])
    assert cause in capped("run", saved(model, tmp_path), "--input-list", tmp_path / "list.txt", status=1).stderr
