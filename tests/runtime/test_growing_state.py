"""Decoding with keys and values that grow in place, and with a new binding for every token."""

import numpy as np
import pytest

import triga
from decoder import Decoder
from support import open_model, parse_model, random_array, run_onnxruntime

CACHES = ["0.key", "0.value", "1.key", "1.value"]

GROUPED_LAYER = """
    all{n} = MatMul(x{n}, qkv)
    y{n}, "present.{n}.key", "present.{n}.value" = com.microsoft.GroupQueryAttention<
        num_heads = 4, kv_num_heads = 2, do_rotary = 1>(
        all{n}, , , "past_key_values.{n}.key", "past_key_values.{n}.value", last, total, cos, sin)
    x{next} = Add(x{n}, y{n})
"""

CONCATENATING_LAYER = """
    all{n} = MatMul(x{n}, qkv)
    q{n}, k{n}, v{n} = Split<axis = 2>(all{n}, widths)
    y{n}, "present.{n}.key", "present.{n}.value" = Attention<q_num_heads = 4, kv_num_heads = 2, is_causal = 1>(
        q{n}, k{n}, v{n}, , "past_key_values.{n}.key", "past_key_values.{n}.value")
    x{next} = Add(x{n}, y{n})
"""

LAYERS = pytest.mark.parametrize("layer", [GROUPED_LAYER, CONCATENATING_LAYER], ids=["grouped", "concatenating"])


def small_decoder(layer):
    pasts = "".join(f', float[B, 2, P, 16] "past_key_values.{name}"' for name in CACHES)
    presents = "".join(f', float[B, 2, T, 16] "present.{name}"' for name in CACHES)
    return parse_model(
        f"""g (int64[B, S] input_ids, int64[B, T] attention_mask{pasts}) => (float[B, S, 50] logits{presents}) {{
            counts = ReduceSum<keepdims = 0>(attention_mask, one)
            less = Sub(counts, one)
            last = Cast<to = 6>(less)
            width = Shape<start = 1>(attention_mask)
            total = Cast<to = 6>(width)
            x0 = Gather(table, input_ids)
            {layer.format(n=0, next=1)} {layer.format(n=1, next=2)}
            logits = MatMul(x2, head)
        }}""",
        opset=23,
        domains=["com.microsoft"],
        one=np.array([1]),
        widths=np.array([64, 32, 32]),
        table=random_array(50, 64),
        qkv=random_array(64, 128, seed=1) / 8,
        head=random_array(64, 50, seed=2) / 8,
        cos=np.cos(random_array(100, 8)),
        sin=np.sin(random_array(100, 8)),
    )


def inputs_for(tokens, total, batch=1):
    return {"input_ids": np.array([tokens] * batch), "attention_mask": np.ones((batch, total), np.int64)}


def all_at_once(model, tokens):
    pasts = {f"past_key_values.{name}": np.zeros((1, 2, 0, 16), np.float32) for name in CACHES}
    return run_onnxruntime(model, inputs_for(tokens, len(tokens)) | pasts)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-4)


TOKENS = np.random.default_rng(0).integers(0, 50, 90).tolist()


@LAYERS
@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_token_by_token_is_the_same_as_all_at_once(layer, device):
    model = small_decoder(layer)
    expected = all_at_once(model, TOKENS)
    session = open_model(model, [device], threads=2)
    decoder = Decoder(session)
    for ends in [[3, *range(4, 70), 75, 76, 90], [1, 2, 90]]:
        for start, end in zip([0, *ends], ends, strict=False):
            assert_close(decoder.feed(TOKENS[start:end]), expected["logits"][0, end - 1])
            if end % 5 == 0:
                assert_close(session.state("past_key_values.1.key"), expected["present.1.key"][:, :, :end])
        decoder.reset()


@LAYERS
def test_a_past_that_the_caller_passes_is_rebound_for_every_length(layer):
    model = small_decoder(layer)
    expected = all_at_once(model, TOKENS)
    session = open_model(model)
    for end in range(1, len(TOKENS)):
        start = max(0, end - 1 - end % 3)
        pasts = {f"past_key_values.{name}": expected[f"present.{name}"][:, :, :start] for name in CACHES}
        outputs = session.run(inputs_for(TOKENS[start:end], end) | pasts)
        assert_close(outputs["logits"], expected["logits"][:, start:end])
        assert_close(outputs["present.1.value"], expected["present.1.value"][:, :, :end])


def test_a_failed_run_leaves_the_past_as_it_was():
    model = small_decoder(GROUPED_LAYER)
    session = open_model(model)
    decoder = Decoder(session)
    decoder.feed(TOKENS[:10])
    before = session.state("past_key_values.0.key")
    for bad in [
        inputs_for([50], 11),
        inputs_for([1] * 95, 105),
        inputs_for([1] * 12, 11),
        inputs_for([1], 11, batch=2),
    ]:
        with pytest.raises(triga.Error):
            session.run(bad)
        np.testing.assert_array_equal(session.state("past_key_values.0.key"), before)
    assert_close(decoder.feed(TOKENS[10:12]), all_at_once(model, TOKENS[:12])["logits"][0, -1])


def test_a_shorter_mask_takes_tokens_back():
    model = small_decoder(GROUPED_LAYER)
    session = open_model(model)
    Decoder(session).feed([*TOKENS[:5], 7, 7, 7])
    assert_close(session.run(inputs_for(TOKENS[5:6], 6))["logits"], all_at_once(model, TOKENS[:6])["logits"][:, 5:])


@LAYERS
def test_a_given_past_replaces_the_state(layer):
    model = small_decoder(layer)
    expected = all_at_once(model, TOKENS[:8])
    session = open_model(model)
    Decoder(session).feed([7] * 20)
    pasts = {f"past_key_values.{name}": expected[f"present.{name}"][:, :, :6] for name in CACHES}
    session.run(inputs_for(TOKENS[6:7], 7) | pasts)
    assert_close(session.run(inputs_for(TOKENS[7:8], 8))["logits"], expected["logits"][:, 7:])


def test_layers_share_what_they_compute_from_lengths():
    session = open_model(small_decoder(GROUPED_LAYER))
    Decoder(session)
    kernels = [entry.kernel for entry in session.profile(inputs_for([1, 2], 2))]
    assert (kernels.count("append"), kernels.count("attention"), kernels.count("reference Select")) == (4, 2, 1)


def test_a_binding_that_is_made_over_equals_a_new_one():
    model = parse_model(
        """g (float[N, 8, H, W] x) => (float[N, 32, A, B] y) {
            wide = Conv(x, expand)
            deep = Conv<group = 32, pads = [1, 1, 1, 1]>(wide, depthwise)
            joined = Concat<axis = 1>(wide, deep)
            narrow = Conv(joined, project)
            y = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(narrow)
        }""",
        expand=random_array(32, 8, 1, 1),
        depthwise=random_array(32, 1, 3, 3),
        project=random_array(32, 64, 1, 1),
    )
    session = open_model(model, threads=2)
    for batch, height, width in np.random.default_rng(0).integers([0, 2, 2], [3, 130, 130], (70, 3)):
        inputs = {"x": random_array(batch, 8, height, width)}
        np.testing.assert_array_equal(session.run(inputs)["y"], open_model(model, threads=2).run(inputs)["y"])
