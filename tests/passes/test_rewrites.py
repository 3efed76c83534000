"""Each rewrite fires on what exporters write, and leaves the results as ONNX Runtime has them."""

import subprocess

import numpy as np
import pytest

from support import BUILD, assert_matches_onnxruntime, open_model, parse_model, random_array, run_triga, save_model

LOWEST = np.finfo(np.float32).min
CONSTANTS = {
    "w": random_array(8, 8, 3, 3) / 8,
    "w1": random_array(8, 8, 1, 1, seed=1) / 3,
    "w2": random_array(8, 2, 1, 1, seed=2),
    "m": random_array(8, 8, seed=3) / 3,
    "b": random_array(8, seed=4),
    "c": random_array(8, 1, 1, seed=5),
    "positive": np.abs(random_array(8, seed=6)) + 0.5,
    "pair": random_array(2, seed=7),
    "qw": (random_array(8, 8, 3, 3) * 30).astype(np.int8),
    "qb": np.arange(8, dtype=np.int32) * 50,
    "weight_scales": np.linspace(0.002, 0.004, 8, dtype=np.float32),
    "bias_scales": np.linspace(0.002, 0.004, 8, dtype=np.float32) * np.float32(0.03),
    "step": np.float32(0.03),
    "other_step": np.float32(0.04713),
    "offset": np.uint8(120),
    "lowest": LOWEST,
    "doubling": np.float32([1, 1, 2, 2]),
}
NUMBERS = {"zero": 0, "half": 0.5, "one": 1, "two": 2, "three": 3, "six": 6, "root2": 2**0.5, "eps": 1e-5}
NUMBERS |= {"cubic": 0.044715, "slope": (2 / np.pi) ** 0.5}
CONSTANTS |= {name: np.float32(value) for name, value in NUMBERS.items()}


def ints(*values):
    return f"Constant<value = int64[{len(values)}] {{{', '.join(map(str, values))}}}>()"


def model_of(shape, body, element="float"):
    used = {
        name: value
        for name, value in CONSTANTS.items()
        if name in body.replace("(", " ").replace(")", " ").replace(",", " ").split()
    }
    if element == "float16":
        used = {name: value.astype(np.float16) for name, value in used.items()}
    model = parse_model(f"g ({element}[{shape}] x) => ({element}[] y) {{ {body} }}", **used)
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model


@pytest.fixture
def optimized(tmp_path):
    """The lines of print_optimized for a model, after checking its results."""

    def check(shape, body, element="float", **tolerance):
        model = model_of(shape, body, element)
        x = random_array(*({"N": 2, "H": 6, "W": 4}.get(axis) or int(axis) for axis in shape.split(",")))
        assert_matches_onnxruntime(model, {"x": x.astype(np.float32 if element == "float" else element)}, **tolerance)
        command = [BUILD / "bin" / "print_optimized", save_model(model, tmp_path)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()

    return check


def operators(lines):
    return " ".join(line.split()[0] for line in lines)


def test_constants_no_ops_repeats_and_dead_code_go(optimized):
    body = f"""
        big = Mul(w, two) total = ReduceSum<keepdims = 0>(big) unused = Exp(x)
        flat = {ints(-1)} r = Reshape(x, flat) s = Shape(x) back = Reshape(r, s)
        same = Mul(back, one) again = Add(zero, same)
        p = Sin(again) q = Sin(x) d = Mul(p, q) y = Add(d, total)"""
    assert operators(optimized("N,8", body)) == "Unary Binary Binary"


def test_a_constant_that_would_grow_is_not_folded(optimized):
    body = f"s = {ints(512, 512, 8)} big = Expand(b, s) t = Mul(big, x) y = ReduceMax(t)"
    assert operators(optimized("8", body)) == "Expand Binary Reduce"


def test_a_fault_in_a_branch_that_never_runs_is_none(optimized):
    body = f"""
        top = ReduceMax<keepdims = 0>(x) never = Less(top, lowest)
        y = If(never) <
            then_branch = bad () => (float[1] t) {{ far = {ints(99)} t = Gather(b, far) }},
            else_branch = good () => (float[8] e) {{ twice = Add(b, b) e = Add(x, twice) }}>"""
    lines = optimized("8", body)
    assert operators(lines) == "Reduce Compare If Gather Binary"
    assert "const float32[8]" in lines[-1]


def test_an_if_on_a_known_length_is_inlined(optimized):
    body = f"""
        s = Shape<start = 1>(x) eight = {ints(8)} fits = Equal(s, eight)
        y = If(fits) <then_branch = a () => (float[N, 8] t) {{ t = Sin(x) }},
                      else_branch = b () => (float[N, 8] e) {{ e = Cos(x) }}>"""
    assert [line.split(" |")[0] for line in optimized("N,8", body)] == ["Unary function=Sin"]


def test_padding_batch_norm_and_activation_join_a_convolution_that_keeps_its_name(optimized):
    body = f"""
        pads = {ints(0, 0, 1, 0, 0, 0, 1, 2)} [pad] p = Pad(x, pads) [conv] t = Conv(p, w, b)
        [norm] n = BatchNormalization(t, b, b, b, positive) [shift] s = Sub(n, c)
        [relu] r = Relu(s) [cap] y = Min(r, six)"""
    lines = optimized("1,8,6,6", body)
    assert operators(lines) == "Transpose Conv Transpose"
    assert lines[1].split(" | ")[2].split(", ")[0] == "conv"
    assert set(lines[1].split(" | ")[2].split(", ")) == {"conv", "pad", "norm", "shift", "relu", "cap"}


@pytest.mark.parametrize(("before", "expected"), [("Relu", "Conv Pool"), ("Neg", "Conv Unary Pad Pool")])
def test_zero_padding_joins_a_max_pool_only_where_it_cannot_win(optimized, before, expected):
    body = f"""t = Conv(x, w1) r = {before}(t) pads = {ints(0, 0, 1, 1, 0, 0, 1, 1)} p = Pad(r, pads)
               y = MaxPool<kernel_shape = [3, 3]>(p)"""
    assert operators(optimized("1,8,6,6", body)) == f"Transpose {expected} Transpose"


ACTIVATIONS = {
    "Silu": "s = Sigmoid(t) y = Mul(s, t)",
    "HardSigmoid": "a = Add(t, three) r = Clip(a, zero, six) y = Div(r, six)",
    "HardSwish": "a = Add(t, three) r = Clip(a, zero, six) p = Mul(t, r) y = Div(p, six)",
    "Gelu": "d = Div(t, root2) e = Erf(d) a = Add(e, one) p = Mul(t, a) y = Mul(p, half)",
    "GeluTanh": """h = Mul(t, half) p = Pow(t, three) k = Mul(p, cubic) a = Add(t, k) s = Mul(a, slope) th = Tanh(s)
                   g = Add(th, one) y = Mul(h, g)""",
}


@pytest.mark.parametrize("function", ACTIVATIONS)
def test_a_decomposed_activation_joins_a_product(optimized, function):
    (line,) = optimized("N,8", f"mt = Transpose(m) u = MatMul(x, mt) t = Add(b, u) {ACTIVATIONS[function]}")
    assert line.startswith("MatMul")
    assert f"function={function} " in line


def test_an_activation_joins_a_product_across_a_reshape(optimized):
    body = f"t = Gemm(x, m, b) s = {ints(-1, 2, 4)} r = Reshape(t, s) y = Relu(r)"
    assert operators(optimized("N,8", body)) == "MatMul Reshape"


BLOCKS = {
    "squeeze and excite": f"""
        g = GlobalAveragePool(t) f = Flatten(g) d = Gemm(f, m, b) e = Sigmoid(d) axes = {ints(2, 3)}
        gate = Unsqueeze(e, axes) p = Mul(t, gate) u = Add(p, t)""",
    "split and upsample": """
        l, r = Split<axis = 1, num_outputs = 2>(t) s = Softmax<axis = 1>(l) j = Concat<axis = 1>(r, s)
        u = Resize(j, , doubling)""",
    "channels-last norm": """
        l = Transpose<perm = [0, 2, 3, 1]>(t) n = LayerNormalization(l, b, b) d = MatMul(n, m)
        f = Transpose<perm = [0, 3, 1, 2]>(d) p = Mul(f, c) u = Add(p, t)""",
    "group norm": f"""
        groups = {ints(0, 2, -1)} g = Reshape(t, groups) n = InstanceNormalization(g, pair, pair) s = Shape(t)
        r = Reshape(n, s) u = Mul(r, c)""",
}


@pytest.mark.parametrize("shape", ["1,8,6,4", "N,8,H,W"])
@pytest.mark.parametrize("block", BLOCKS)
def test_a_network_stays_channels_last_between_its_edges(optimized, block, shape):
    names = operators(optimized(shape, f"t = Conv(x, w1) {BLOCKS[block]} y = Conv(u, w1)")).split()
    assert [index for index, name in enumerate(names) if name == "Transpose"] == [0, len(names) - 1]


@pytest.mark.parametrize("shape", ["1,8,6,4", "N,8,H,W"])
@pytest.mark.parametrize(
    "block",
    [
        "u = DepthToSpace<blocksize = 2>(t) y = Conv(u, w2)",
        f"""n = Shape<end = 1>(t) hw = Shape<start = 2>(t) parts = {ints(2, 4)} split = Concat<axis = 0>(n, parts, hw)
            g = Reshape(t, split) s = Transpose<perm = [0, 2, 1, 3, 4]>(g) rest = {ints(-1)}
            whole = Concat<axis = 0>(n, rest, hw) u = Reshape(s, whole) y = Conv(u, w1)""",
    ],
    ids=["depth to space", "channel shuffle"],
)
def test_rearranging_channels_takes_one_transpose(optimized, block, shape):
    assert operators(optimized(shape, f"t = Conv(x, w1) {block}")).count("Transpose") == 3


def test_a_patch_embedding_needs_no_transpose_after_it(optimized):
    body = f"t = Conv(x, w1) s = {ints(0, 0, -1)} f = Reshape(t, s) y = Transpose<perm = [0, 2, 1]>(f)"
    assert operators(optimized("N,8,H,W", body)) == "Transpose Conv Reshape"


def test_sinking_does_not_multiply_transposes(optimized):
    body = f"""t = Transpose<perm = [2, 0, 1]>(x) p = Sin(t) q = Cos(t) axis = {ints(1)}
               u = CumSum(p, axis) v = CumSum(q, axis) y = Add(u, v)"""
    assert operators(optimized("3,4,5", body)).count("Transpose") == 1


NORMS = {
    "layer": """u = ReduceMean(x, last) d = Sub(x, u) p = Pow(d, two) v = ReduceMean(p, last) e = Add(v, eps)
                s = Sqrt(e) n = Div(d, s) g = Mul(n, positive) y = Add(g, b)""",
    "rms": """p = Pow(x, two) v = ReduceMean(p, last) e = Add(v, eps) s = Sqrt(e) r = Div(one, s) n = Mul(x, r)
              y = Mul(b, n)""",
    "tensorflow": """u = ReduceMean(x, last) d = Sub(x, u) p = Mul(d, d) v = ReduceMean(p, last) e = Add(v, eps)
                     s = Sqrt(e) r = Reciprocal(s) f = Mul(r, positive) g = Mul(x, f) k = Mul(u, f) h = Sub(b, k)
                     y = Add(g, h)""",
}


@pytest.mark.parametrize("norm", NORMS)
def test_a_decomposed_norm_becomes_one_node(optimized, norm):
    assert operators(optimized("N,H,8", f"last = {ints(-1)} {NORMS[norm]}")) == "Normalize"


ATTENTIONS = {
    "eager": """k = Transpose<perm = [0, 2, 3, 1]>(heads) s = MatMul(q, k) d = Div(s, two) a = Add(d, mask)
                p = Softmax(a) o = MatMul(p, q)""",
    "selected": """k = Transpose<perm = [0, 1, 3, 2]>(q) s = MatMul(q, k) d = Mul(s, half) keep = Less(mask, one)
                   a = Where(keep, d, lowest) p = Softmax(a) o = MatMul(p, q)""",
    "split scale and guard": """
        k = Transpose<perm = [0, 2, 3, 1]>(heads) depth = Shape<start = 3>(q) real = Cast<to = 1>(depth)
        root = Sqrt(real) scale = Div(one, root) each = Sqrt(scale) qs = Mul(q, each) ks = Mul(k, each)
        s = MatMul(qs, ks) a = Add(s, mask) p = Softmax(a) bad = IsNaN(p) g = Where(bad, zero, p) o = MatMul(g, q)""",
    "rank three": f"""
        n = Shape<end = 1>(x) h = Shape<start = 1, end = 2>(x) count = {ints(2)} depth = {ints(4)} all = Mul(n, count)
        flat = Concat<axis = 0>(all, h, depth) f = Reshape(q, flat) k = Transpose<perm = [0, 2, 1]>(f) s = MatMul(f, k)
        wide = Concat<axis = 0>(n, count, h, h) v = Reshape(s, wide) a = Add(v, mask)
        narrow = Concat<axis = 0>(all, h, h) r = Reshape(a, narrow) p = Softmax(r) o = MatMul(p, f)""",
}


@pytest.mark.parametrize("shape", ["1,6,8", "N,H,8"])
@pytest.mark.parametrize("form", ATTENTIONS)
def test_attention_becomes_one_node(optimized, form, shape):
    body = f"""
        split = {ints(0, 0, 2, 4)} heads = Reshape(x, split) q = Transpose<perm = [0, 2, 1, 3]>(heads)
        last = {ints(2)} tokens = ReduceMax<keepdims = 0>(x, last) axes = {ints(1, 2)} mask = Unsqueeze(tokens, axes)
        {ATTENTIONS[form]} y = Identity(o)"""
    names = operators(optimized(shape, body))
    assert "Attention" in names
    assert not {"MatMul", "Softmax", "ShapeOf"} & set(names.split())


def test_a_product_reads_the_transposed_result_of_an_attention(optimized):
    body = """k = Transpose<perm = [0, 1, 3, 2]>(x) s = MatMul(x, k) p = Softmax(s) o = MatMul(p, x)
              t = Transpose<perm = [0, 2, 1, 3]>(o) y = MatMul(t, t)"""
    assert operators(optimized("2,4,3,4", body)) == "Attention Transpose MatMul"


def test_float16_is_left_only_at_the_edges(optimized):
    lines = optimized("N,8", "t = MatMul(x, m) a = Add(t, b) r = Relu(a) y = Softmax(r)", "float16", atol=2e-3)
    assert operators(lines) == "Cast MatMul Softmax Cast"
    assert "float16" not in lines[1] + lines[2]


def rounded(source, result, step="step"):
    return (
        f"{result}_q = QuantizeLinear({source}, {step}, offset) {result} = DequantizeLinear({result}_q, {step}, offset)"
    )


WEIGHTS = "dw = DequantizeLinear<axis = 0>(qw, weight_scales) db = DequantizeLinear<axis = 0>(qb, bias_scales)"


def test_a_qdq_network_has_no_float_between_its_nodes(optimized):
    body = f"""
        {WEIGHTS} {rounded("x", "a")} t = Conv<pads = [1, 1, 1, 1]>(a, dw, db) {rounded("t", "u", "other_step")}
        r = Relu(u) {rounded("r", "v", "other_step")} p = MaxPool<kernel_shape = [1, 1]>(v) s = Add(p, a)
        {rounded("s", "z")} j = Concat<axis = 1>(z, v) {rounded("j", "y")}"""
    lines = optimized("1,8,4,4", body)
    assert operators(lines) == "Quantize Transpose Conv Pool Binary Quantize Concat Transpose Cast"
    assert "float" not in "".join(lines[1:-1])
    assert "function=Clamp" in lines[2]
    assert "const quantized int32[8]" in lines[2]


def test_quantized_weights_of_a_float_node_become_float(optimized):
    lines = optimized("1,8,4,4", f"{WEIGHTS} t = Conv(x, dw, db) y = Mul(t, c)")
    assert operators(lines) == "Transpose Conv Transpose"
    assert "quantized" not in lines[1]


def test_a_very_long_chain_is_fused_without_recursion():
    steps = " ".join(f"t{index + 1} = Mul(t{index}, one_more)" for index in range(20_000))
    text = f"g (float[1, 40] x) => (float[1, 40] y) {{ t0 = MatMul(x, w) {steps} y = Identity(t20000) }}"
    model = parse_model(text, w=np.eye(40, dtype=np.float32), one_more=np.float32(-1))
    x = random_array(1, 40)
    np.testing.assert_array_equal(open_model(model).run({"x": x})["y"], x)


def test_a_shape_that_turns_out_not_to_fit_names_its_node(tmp_path):
    path = save_model(model_of("N,H", "[dense] y = MatMul(x, m)"), tmp_path)
    assert 'MatMul "dense"' in run_triga("inspect", path, "--shape", "x=1x7", status=1).stderr
