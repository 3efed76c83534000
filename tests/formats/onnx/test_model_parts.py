"""Groups of nodes as they stand in real models, against ONNX Runtime."""

import numpy as np
import pytest

from formats.onnx.one_node import floats, ints
from support import assert_matches_onnxruntime, parse_model, random_array


@pytest.mark.parametrize("scores", [floats(0.1, 0.2), floats(0.9, 0.1, 0.7), floats()])
def test_detections_of_which_there_may_be_none(scores):
    model = parse_model(
        """g (float[n] scores, float[n, 4] boxes) => (found, joined, total) {
            keep = Greater(scores, limit)
            where = NonZero(keep)
            index = Squeeze(where, zero)
            kept = Gather(boxes, index)
            found = Gemm(kept, w, b)
            joined = Concat<axis = 0>(found, b)
            total = ReduceSum<keepdims = 0>(found, zero)
        }""",
        limit=np.float32(0.5),
        zero=ints(0),
        w=random_array(4, 3),
        b=random_array(1, 3),
    )
    assert_matches_onnxruntime(model, {"scores": scores, "boxes": random_array(len(scores), 4)})


def test_detector_head():
    model = parse_model(
        """g (float[1, 8, 8, 8] x) => (float[1, 7, 64] y) {
            features = Conv(x, w)
            rows = Reshape(features, flat)
            sides, logits = Split<axis = 1>(rows, parts)
            bins = Reshape(sides, binned)
            weights = Softmax<axis = 2>(bins)
            terms = Mul(weights, ramp)
            reach = ReduceSum<keepdims = 0>(terms, two)
            near, far = Split<axis = 1>(reach)
            low = Sub(cells, near)
            high = Add(cells, far)
            boxes = Concat<axis = 1>(low, high)
            scores = Sigmoid(logits)
            y = Concat<axis = 1>(boxes, scores)
        }""",
        opset=13,
        w=random_array(19, 8, 1, 1),
        flat=ints(1, 19, 64),
        parts=ints(16, 3),
        binned=ints(1, 4, 4, 64),
        ramp=floats(0, 1, 2, 3)[:, None],
        two=ints(2),
        cells=80 * random_array(1, 2, 64),
    )
    assert_matches_onnxruntime(model, {"x": random_array(1, 8, 8, 8)})


@pytest.mark.parametrize("ids", [[[5, 9, 1, 1], [3, 4, 7, 19]], [[2]]])
def test_text_embedder_that_counts_its_positions(ids):
    model = parse_model(
        """g (int64[batch, tokens] ids) => (embedding, positions) {
            is_pad = Equal(ids, pad)
            real = Not(is_pad)
            mask = Cast<to = 6>(real)
            count = CumSum(mask, axis)
            masked = Mul(count, mask)
            wide = Cast<to = 7>(masked)
            positions = Add(wide, pad)
            word = Gather(table, ids)
            place = Gather(table, positions)
            both = Add(word, place)
            normed = LayerNormalization(both, gamma, gamma)
            sum = ReduceSum<keepdims = 0>(normed, one)
            length = ReduceL2<axes = [1]>(sum)
            embedding = Div(sum, length)
        }""",
        opset=17,
        pad=np.int64(1),
        axis=np.int32(1),
        one=ints(1),
        table=random_array(20, 8),
        gamma=random_array(8),
    )
    assert_matches_onnxruntime(model, {"ids": np.array(ids)})


@pytest.mark.parametrize("axis", [0, -1])
def test_softmax_spelled_out(axis):
    model = parse_model(
        """g (float[n, 19] x) => (y, log_y, over_others) {
            largest = ReduceMax(x, axes)
            shifted = Sub(x, largest)
            powers = Exp(shifted)
            total = ReduceSum(powers, axes)
            y = Div(powers, total)
            log_total = Log(total)
            log_y = Sub(shifted, log_total)
            other_total = ReduceSum(powers, others)
            over_others = Div(powers, other_total)
        }""",
        axes=ints(axis),
        others=ints(axis + 1),
    )
    assert_matches_onnxruntime(model, {"x": np.round(random_array(5, 19))})
