"""Models of one ONNX node, their operands, and a check against ONNX Runtime."""

import numpy as np
from onnx import helper

from support import assert_matches_onnxruntime, make_model, open_model, run_onnxruntime


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


def codes(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def one_node(kind, x, *constants, opset=18, outputs=("y",), **attributes):
    """A model of one node, and its inputs. None is an omitted operand."""
    names = ["" if value is None else f"c{index}" for index, value in enumerate(constants)]
    given = {name: value for name, value in zip(names, constants, strict=True) if name}
    domain, _, kind = kind.rpartition("::")
    node = helper.make_node(kind, ["x", *names], outputs, domain=domain, **attributes)
    model = make_model([node], {"x": x}, filter(None, outputs), given, opset)
    if domain:
        model.opset_import.append(helper.make_opsetid(domain, 1))
    return model, {"x": x}


def check(*operands, steps=0, **keywords):
    """Checks one node with the input's lengths fixed, and then unknown. Integers may differ by `steps`."""
    model, inputs = one_node(*operands, **keywords)
    for _ in range(2):
        if steps:
            np.testing.assert_allclose(
                open_model(model).run(inputs)["y"].astype(int), run_onnxruntime(model, inputs)["y"], atol=steps
            )
        else:
            assert_matches_onnxruntime(model, inputs)
        for index, axis in enumerate(model.graph.input[0].type.tensor_type.shape.dim):
            axis.dim_param = f"axis{index}"
