"""The plug-in execution provider, loaded by ONNX Runtime's own Python package."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest

from bridge_hosts import open_in_onnxruntime
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime


class Bridged:
    """A model whose nodes must all run in Triga, unless `fallback`."""

    def __init__(self, model, fallback=False, **settings):
        self.model = model
        self.session = open_in_onnxruntime(model.SerializeToString(), fallback, **settings)

    def check(self, **inputs):
        names = [output.name for output in self.session.get_outputs()]
        outputs = dict(zip(names, self.session.run(None, inputs), strict=True))
        assert_same_outputs(outputs, run_onnxruntime(self.model, inputs))

    def groups(self, provider="triga"):
        """The operators of each group of nodes that a provider has."""
        groups = [group for group in self.session.get_provider_graph_assignment_info() if group.ep_name == provider]
        return sorted(sorted(node.op_type for node in group.get_nodes()) for group in groups)


def network():
    return parse_model(
        """g (float[N, 3, H, 8] x) => (float[N, 4] y, float[N, 4, ?, 4] features) {
            convolved = Conv<pads = [1, 1, 1, 1], strides = [2, 2], auto_pad = "NOTSET">(x, w)
            features = LeakyRelu<alpha = 0.25>(convolved)
            pooled = GlobalAveragePool(features)
            flat = Flatten(pooled)
            y = Softmax(flat)
        }""",
        w=random_array(4, 3, 3, 3),
    )


def test_dynamic_shapes_need_no_second_opening(capfd):
    bridged = Bridged(network(), verbose=1)
    assert bridged.session.get_providers()[0] == "triga"
    for batch, height in [(1, 8), (3, 5), (0, 2), (1, 8)]:
        bridged.check(x=random_array(batch, 3, height, 8))
    assert capfd.readouterr().err.count("triga: cpu runs") == 1


def test_threads_share_a_session():
    bridged = Bridged(network())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: bridged.check(x=random_array(1 + seed % 3, 3, 8, 8, seed=seed)), range(24)))


def test_attributes_and_types_of_every_kind():
    model = parse_model(
        """g (float[2, 1, 3] x, int64[2] lengths, bool flag, float16[2] half)
            => (float y, int32[?, ?] filled, bool z, double[2] wide) {
            states = RNN<hidden_size = 2, activations = ["HardSigmoid", "Relu"], activation_alpha = [0.5],
                         activation_beta = [0.25], direction = "bidirectional">(x, w, r, "", "")
            y = ReduceSum<keepdims = 0>(states)
            filled = ConstantOfShape<value = int32[1] {7}>(lengths)
            z = Not(flag)
            wide = Cast<to = 11>(half)
        }""",
        w=random_array(2, 2, 3),
        r=random_array(2, 2, 2),
    )
    Bridged(model).check(
        x=random_array(2, 1, 3), lengths=np.int64([2, 3]), flag=np.array(True), half=np.float16([1, 2])
    )


def test_an_initializer_among_the_inputs_is_a_constant_until_it_is_overridden(capfd):
    model = parse_model(
        "g (float[2, 40] x, float[40, 3] w) => (float[2, 3] y) { y = MatMul(x, w) }", w=random_array(40, 3)
    )
    bridged, x, weights = Bridged(model, verbose=1), random_array(2, 40), random_array(40, 3)
    bridged.check(x=x)
    bridged.check(x=x, w=weights)
    assert capfd.readouterr().err.count("cpu runs") == 1
    weights[-1] += 1
    bridged.check(x=x, w=weights)
    bridged.check(x=x)
    assert capfd.readouterr().err.count("cpu runs") == 1


def branches(inner):
    return parse_model(
        f"""g (bool c, float[2, 40] x) => (float[2, 40] y) {{
            a = Neg(x)
            y = If(c) <then_branch = yes () => (float[2, 40] t) {{ u = Add(a, outer)  t = {inner}(u) }},
                       else_branch = no () => (float[2, 40] e) <float own = {{3}}> {{ e = Mul(x, own) }}>
        }}""",
        domains=["ai.onnx.ml"],
        outer=random_array(2, 40),
    )


def test_control_flow_is_claimed_whole():
    bridged = Bridged(branches("Tanh"))
    assert bridged.groups() == [["If", "Neg"]]
    for condition in (True, False):
        bridged.check(c=np.array(condition), x=random_array(2, 40))


def test_a_body_is_shared_if_triga_lacks_a_node_in_it():
    bridged = Bridged(branches("ai.onnx.ml.Binarizer"), fallback=True)
    assert bridged.groups() == [["Add"], ["Neg"]]
    for condition in (True, False):
        bridged.check(c=np.array(condition), x=random_array(2, 40))


def test_no_group_goes_around_a_declined_node(capfd):
    model = parse_model(
        """g (float[N, 4] x) => (float[N, 4] y) {
            a = Tanh(x)
            [unknown] b = ai.onnx.ml.Binarizer(a)
            text = Cast<to = 8>(b)
            c = Cast<to = 1>(text)
            d = Mul(c, a)
            weights = DequantizeLinear(w, scale)
            y = MatMul(d, weights)
        }""",
        domains=["ai.onnx.ml"],
        w=np.arange(16, dtype=np.int8).reshape(4, 4),
        scale=np.float32(0.5),
    )
    bridged = Bridged(model, fallback=True, verbose=1)
    assert bridged.groups() == [["DequantizeLinear", "MatMul", "Mul"], ["Tanh"]]
    assert 'triga: declined Binarizer "unknown": this operator is not supported' in capfd.readouterr().err
    bridged.check(x=random_array(3, 4))


def test_a_device_list_without_cpu_leaves_the_rest_to_onnxruntime(capfd):
    model = parse_model(
        "g (float[2, 4] x) => (float[2, 4] y) { a = MatMul(x, w)  y = Softmax(a) }", w=random_array(4, 4)
    )
    bridged = Bridged(model, fallback=True, devices="example", verbose=1)
    assert (bridged.groups(), bridged.groups("CPUExecutionProvider")) == ([["MatMul"]], [["Softmax"]])
    assert "triga: example runs 1 node" in capfd.readouterr().err
    bridged.check(x=random_array(2, 4))


def test_a_failed_run_is_onnxruntime_s_error_and_the_next_works():
    bridged = Bridged(parse_model("g (float[3] x, int64[1] i) => (float[1] y) { [pick] y = Gather(x, i) }"))
    with pytest.raises(onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument, match=r'Gather "pick".*7'):
        bridged.check(x=random_array(3), i=np.int64([7]))
    bridged.check(x=random_array(3), i=np.int64([2]))


@pytest.mark.parametrize(("settings", "message"), [({"thread": 2}, 'no option "thread"'), ({"devices": "tpu"}, "tpu")])
def test_a_wrong_option_is_named(settings, message):
    with pytest.raises(Exception, match=message):
        Bridged(network(), **settings)
