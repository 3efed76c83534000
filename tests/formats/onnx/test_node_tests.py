"""ONNX's own node tests, from the installed onnx package, through triga.onnx_backend."""

import re
import warnings

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

import triga.onnx_backend

# Tests count if they are in the default domain, take and give only tensors of these types, and use none of these
# operators, whose results are random or are not arithmetic on tensors.
TYPES = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 FLOAT DOUBLE"
UNCOUNTED_OPERATORS = re.compile("Random|Bernoulli|Multinomial|ImageDecoder|TfIdf|Optional|^Sequence|(To|From)Sequence")

# The tests that count and are left out, and why.
LEFT_OUT = {
    r"test_training_dropout(_default)?(_mask)?": "they expect the very numbers of NumPy's random generator",
    r"test_dequantizepacked_.*": "GGUF's block formats are not supported",
    r"test_dft_inverse(_opset19)?|test_attention_4d_causal_fp16_expanded": "they expect NumPy's own rounding errors",
    r"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "it counts cells beyond the padding, which ONNX's other tests and ONNX Runtime do not"
    ),
}


def counts(case):
    graph = case.model.graph
    types = {getattr(TensorProto, name) for name in TYPES.split()}
    return all(value.type.tensor_type.elem_type in types for value in [*graph.input, *graph.output]) and not any(
        node.domain not in ("", "ai.onnx") or UNCOUNTED_OPERATORS.search(node.op_type) for node in graph.node
    )


def as_arrays(values):
    return [numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value) for value in values]


def as_given(model, inputs):
    return inputs


def with_unknown_lengths(model, inputs):
    """Only the rank of the first input is declared, so lowerings cannot lean on its lengths."""
    for value in model.graph.input[:1]:
        for index, axis in enumerate(value.type.tensor_type.shape.dim):
            axis.dim_param = f"axis{index}"
    return inputs


def with_constant_operands(model, inputs):
    """All inputs but the first are initializers, as they are in real models."""
    for value, array in zip(model.graph.input[1:], inputs[1:], strict=True):
        model.graph.initializer.append(numpy_helper.from_array(array, value.name))
    del model.graph.input[1:]
    return inputs[:1]


def check(case, variant):
    for inputs, expected in case.data_sets:
        model = onnx.ModelProto()
        model.CopyFrom(case.model)
        given = variant(model, as_arrays(inputs))
        results = triga.onnx_backend.run_model(model, given, threads=1)
        for actual, wanted in zip(results, as_arrays(expected), strict=True):
            assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(actual, wanted, rtol=case.rtol, atol=case.atol)
            else:
                np.testing.assert_array_equal(actual, wanted)


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some cases overflow on purpose.
        return [case for case in collect_testcases(None) if counts(case)]


@pytest.mark.parametrize("variant", [as_given, with_unknown_lengths, with_constant_operands])
def test_node_tests(cases, variant):
    failures = {}
    for case in cases:
        try:
            check(case, variant)
        except (AssertionError, triga.Error) as error:
            failures[case.name] = " ".join(str(error).split())[:300]
    print(f"onnx {onnx.__version__}: {len(cases) - len(failures)} of {len(cases)} node tests pass")
    left_out = re.compile("|".join(LEFT_OUT))
    unexpected = [f"{name}: {error}" for name, error in failures.items() if not left_out.fullmatch(name)]
    assert not unexpected, "\n".join(unexpected)
    assert len(failures) <= 0.02 * len(cases)
