"""The delegate, loaded by LiteRT's own interpreter."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import triga
from bridge_hosts import open_in_litert
from support import assert_same_outputs
from tflite_cases import CASES, assert_close, names_of, reals, x
from tflite_models import (
    CIRCLE_BUILTINS,
    Graph,
    LiteRT,
    constant,
    feeds_of,
    given,
    model_of,
    options,
    result,
    serialize,
    single,
)

# These keep state, call subgraphs or pass complex numbers.
STAY_WITH_LITERT = ("LSTM", "RNN", "SVDF", "IF", "WHILE", "CALL_ONCE", "VAR_HANDLE", "RFFT2D")
# LiteRT cannot open these cases.
FOREIGN = (*CIRCLE_BUILTINS, "STABLEHLO_COMPOSITE")


def delegated(model, **settings):
    return open_in_litert(serialize(model), **settings)


def assert_matches_litert(runner, model, feeds):
    assert_same_outputs(runner.run(feeds), LiteRT(serialize(model)).run(feeds))


def declined(capfd):
    return [line.split()[2] for line in capfd.readouterr().err.splitlines() if line.startswith("triga: declined")]


def groups_of(runner):
    return [op for op in runner.interpreter._get_ops_details() if op["op_name"] == "DELEGATE"]


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if names_of(case)[0] not in FOREIGN],
    ids=lambda case: "+".join(names_of(case)),
)
def test_every_operator_runs_in_triga_or_stays(case, capfd):
    model = model_of(*case.graphs)
    stays = any(name.endswith(STAY_WITH_LITERT) for name in names_of(case))
    runner = delegated(model)
    assert bool(declined(capfd)) == stays
    assert stays or len(groups_of(runner)) == 1
    # What stays is compared with LiteRT, and the rest with Triga on its own.
    expected = (
        LiteRT(serialize(model), "BUILTIN_WITHOUT_DEFAULT_DELEGATES")
        if stays
        else triga.Session(serialize(model), ["cpu"], 1)
    )
    feeds = feeds_of(case.graphs[0])
    for actual, wanted in zip(runner.run(feeds).values(), expected.run(feeds).values(), strict=True):
        assert_close(actual, wanted, case, quantized=False)


def convolve(graph, data, weights):
    return graph.add("CONV_2D", data, weights, reals(3), options=options("Conv2D", strideH=1, strideW=1))


def test_an_unknown_operator_stays_with_litert_between_two_groups(capfd):
    graph = Graph()
    graph.add("TANH", graph.add("MATRIX_DIAG", graph.add("NEG", x(2, 3))))
    runner = delegated(model_of(graph))
    assert_matches_litert(runner, model_of(graph), feeds_of(graph))
    assert (len(groups_of(runner)), declined(capfd)) == (2, ["MATRIX_DIAG"])


def test_a_device_list_without_cpu_leaves_the_rest_to_litert(capfd):
    graph = Graph()
    first = graph.add("LOG_SOFTMAX", convolve(graph, x(1, 5, 5, 3), reals(3, 3, 3, 3)), out=result(shape=[1, 5, 5, 3]))
    # The device takes only constant weights, and LiteRT puts this node into the first group.
    weights = graph.add("DEQUANTIZE", constant(reals(3, 1, 1, 3), "float16"), out="float32")
    convolve(graph, first, weights)
    runner = delegated(model_of(graph), devices="example", **{"example.isolate": 0})
    assert_matches_litert(runner, model_of(graph), feeds_of(graph))
    notes = capfd.readouterr().err
    assert (notes.count("example runs 1 node"), notes.count("declined"), notes.count("cpu runs")) == (2, 1, 0)


def test_sparse_weights(capfd):
    starts, indices = schema.Int32VectorT([0, 2, 3]), schema.Int32VectorT([0, 3, 1])
    levels = [schema.DimensionMetadataT(denseSize=2), schema.DimensionMetadataT(1, 0, 1, starts, 1, indices)]
    sparsity = schema.SparsityParametersT([0, 1], [], levels)
    graph = Graph()
    dense = graph.add("DENSIFY", constant([1, 2, 3], "float32", shape=[2, 4], sparsity=sparsity))
    graph.add("ADD", given(np.zeros((2, 4)), "float32"), dense)
    (output,) = delegated(model_of(graph)).run(feeds_of(graph)).values()
    assert (output.tolist(), declined(capfd)) == ([[1, 0, 0, 2], [0, 3, 0, 0]], [])


def test_inputs_are_resized_and_soon_without_opening_again(capfd):
    graph = Graph()
    graph.add("MATRIX_DIAG", convolve(graph, x(1, 4, 4, 3), reals(3, 3, 3, 3)))
    runner = delegated(model_of(graph))
    for height in [4, 5, 6, 7, 8, 9, 4]:
        assert_matches_litert(runner, model_of(graph), {"t0": reals(1, height, 4, 3)})
    assert capfd.readouterr().err.count("cpu runs") == 4


def test_a_failed_run_is_litert_s_error_and_the_next_works():
    graph = single("GATHER", x(3), given([1], "int32"), options=options("Gather"))
    runner, feeds = delegated(model_of(graph)), feeds_of(graph)
    with pytest.raises(RuntimeError, match=r"Triga: .*7"):
        runner.run(feeds | {"t1": np.int32([7])})
    assert_matches_litert(runner, model_of(graph), feeds)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"thread": 2}, 'no option "thread"; there are devices, threads'),
        ({"threads": "2x"}, 'threads is "2x", but must be a whole number'),
        ({"performance": "fast"}, "must be one of default, power_saving"),
        ({"devices": "tpu"}, 'no device "tpu"'),
    ],
)
def test_a_wrong_option_is_named(settings, message):
    with pytest.raises((ValueError, RuntimeError), match=message):
        delegated(model_of(single("NEG", x(2))), **settings)
