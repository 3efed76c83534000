"""Block-quantized weights and the attention of ONNX Runtime's language models, against ONNX Runtime."""

from collections import Counter

import numpy as np
import pytest
from onnx import TensorProto, helper

import triga
from support import assert_same_outputs, make_model, open_model, random_array, run_onnxruntime, save_model


def bytes_of(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def nibbles(name, kind, *shape, seed=0):
    return helper.make_tensor(name, kind, shape, bytes_of((np.prod(shape) + 1) // 2, seed=seed).tobytes(), raw=True)


def model_of(nodes, inputs, outputs=("y",), constants=None, tensors=()):
    model = make_model(nodes, inputs, outputs, constants, opset=21)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    model.graph.initializer.extend(tensors)
    return model


def node(kind, inputs, outputs=("y",), **attributes):
    return helper.make_node(kind, inputs, outputs, domain="com.microsoft", **attributes)


def check(model, inputs, folder, **tolerance):
    """On both devices and as written again. Returns the kernels that `cpu` ran."""
    expected = run_onnxruntime(model, inputs)
    for device in ["reference", "cpu"]:
        session = open_model(model, [device])
        assert_same_outputs(session.run(inputs), expected, **tolerance)
    triga.compile(save_model(model, folder), folder / "written.onnx")
    assert_same_outputs(run_onnxruntime(folder / "written.onnx", inputs), expected, **tolerance)
    return Counter(entry.kernel for entry in session.profile(inputs))


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("level", [0, 4])
def test_matmul_keeps_its_weights_in_blocks(bits, level, tmp_path):
    inputs = {"x": random_array(2, 3, 96)}
    constants = {"w": bytes_of(20, 3, 4 * bits), "s": random_array(60) / 2**bits, "b": random_array(20)}
    constants["z"] = bytes_of(20 * -(-3 * bits // 8), seed=1)
    settings = {"K": 96, "N": 20, "bits": bits, "block_size": 32, "accuracy_level": level}
    for operands in [["x", "w", "s"], ["x", "w", "s", "z", "", "b"]]:
        model = model_of([node("MatMulNBits", operands, **settings)], inputs, constants=constants)
        # How ONNX Runtime rounds the input, and whether it does, depends on the processor.
        assert check(model, inputs, tmp_path, atol=0.15 if level else 1e-4) == {f"matmul {bits}-bit blocks": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"K": 90}, "depth 90"),
        ({"N": 21}, "MatMulNBits"),
        ({"bits": 3}, "3 bits"),
        ({"block_size": 2**62}, "MatMulNBits"),
    ],
)
def test_matmul_whose_attributes_contradict_its_weights_is_refused(change, message):
    settings = {"K": 96, "N": 20, "bits": 4, "block_size": 32} | change
    constants = {"w": bytes_of(20, 3, 16), "s": random_array(60)}
    model = model_of([node("MatMulNBits", ["x", "w", "s"], **settings)], {"x": random_array(96)}, constants=constants)
    with pytest.raises(triga.Error, match=message):
        open_model(model)


@pytest.mark.parametrize("kind", [TensorProto.INT4, TensorProto.UINT4])
@pytest.mark.parametrize("axis", [0, 1])
def test_blocked_dequantize_before_a_product_stays_in_blocks(kind, axis, tmp_path):
    shape, blocks = ((40, 7), (3, 7)) if axis == 0 else ((7, 40), (7, 3))
    nodes = [
        helper.make_node("DequantizeLinear", ["w", "s", "z"], ["real"], axis=axis, block_size=16),
        helper.make_node("MatMul", ["x", "real"], ["y"])
        if axis == 0
        else helper.make_node("Gemm", ["x", "real", "b"], ["y"], transB=1),
    ]
    inputs, constants = {"x": random_array(2, 40)}, {"s": random_array(*blocks), "b": random_array(7)}
    model = model_of(nodes, inputs, ["y"], constants, [nibbles("w", kind, *shape), nibbles("z", kind, *blocks, seed=1)])
    assert check(model, inputs, tmp_path) == {"matmul 4-bit blocks": 1}


@pytest.mark.parametrize("operands", [["w", "x", "s"], ["w", "x", "s", "z"]])
def test_gather_from_a_table_in_blocks(operands, tmp_path):
    inputs, scales = {"x": np.array([[4, 0, -1]])}, {"s": random_array(6, 2)}
    for bits in [4, 8]:
        constants = scales | {"w": bytes_of(6, 4 * bits), "z": bytes_of(6, bits // 4, seed=1)}
        gather = node("GatherBlockQuantized", operands, bits=bits, block_size=16)
        check(model_of([gather], inputs, constants=constants), inputs, tmp_path)
    tensors = [nibbles("w", TensorProto.INT4, 6, 32), nibbles("z", TensorProto.INT4, 6, 2, seed=1)]
    check(
        model_of([node("GatherBlockQuantized", operands, block_size=16)], inputs, ["y"], scales, tensors),
        inputs,
        tmp_path,
    )


def rotary_tables(pairs):
    angles = random_array(20, pairs, seed=9)
    return {"cos": np.cos(angles), "sin": np.sin(angles)}


@pytest.mark.parametrize(
    "attributes",
    [{}, {"do_rotary": 1}, {"do_rotary": 1, "rotary_interleaved": 1}, {"local_window_size": 3}, {"softcap": 2.0}],
)
@pytest.mark.parametrize(
    ("tokens", "room", "counts"),
    [(5, 0, [5, 5]), (1, 6, [7, 7]), (3, 4, [7]), (1, 12, [4, 9])],
    ids=["prompt", "token", "second prompt", "shared buffer"],
)
def test_group_query_attention(attributes, tokens, room, counts, tmp_path):
    batch = len(counts)
    common = {name: random_array(batch, 2, room, 32, seed=seed) for seed, name in enumerate(["past_k", "past_v"])}
    for sequence, count in enumerate(counts):
        for past in common.values():
            past[sequence, :, count - tokens :] = 0
    common["last"] = np.array(counts, np.int32) - 1
    common["total"] = np.array(max(counts), np.int32)
    packed = random_array(batch, tokens, 8 * 32, seed=2)
    separate = dict(zip("qkv", map(np.ascontiguousarray, np.split(packed, [4 * 32, 6 * 32], 2)), strict=True))
    for given, names in [({"q": packed}, ["q", "", ""]), (separate, ["q", "k", "v"])]:
        tables = rotary_tables(8 if len(given) == 1 else 16) if "do_rotary" in attributes else {}
        outputs = ["y", "present_k", "present_v"]
        attention = node(
            "GroupQueryAttention", [*names, *common, *tables], outputs, num_heads=4, kv_num_heads=2, **attributes
        )
        check(model_of([attention], given | common, outputs, tables), given | common, tmp_path)


@pytest.mark.parametrize("positions", [np.array([3]), np.array([[0, 5, 2], [7, 8, 9]])])
@pytest.mark.parametrize("shape", [(2, 3, 32), (2, 4, 3, 16)])
def test_rotary_embedding(positions, shape, tmp_path):
    inputs = {"x": random_array(*shape), "positions": positions}
    for pairs, attributes in [
        (8, {}),
        (8, {"interleaved": 1}),
        (4, {"rotary_embedding_dim": 8, "num_heads": shape[1] if len(shape) == 4 else 2}),
    ]:
        rotation = node("RotaryEmbedding", [*inputs, "cos", "sin"], **attributes)
        check(model_of([rotation], inputs, constants=rotary_tables(pairs)), inputs, tmp_path)
