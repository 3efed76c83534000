"""A dynamic model on a device that needs fixed shapes."""

import numpy as np
import pytest

import triga
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime, run_triga, save_model

# The mask keeps padding out of the sum, as an attention mask does.
MODEL = parse_model(
    """g (float[N, T, 4] x, float[N, T, 1] mask) => (float[N, T, 3] y, float[N, 1, 3] total) {
        [dense] y = MatMul(x, w)
        masked = Mul(y, mask)
        total = ReduceSum(masked, axes)
    }""",
    w=random_array(4, 3),
    axes=np.array([1]),
)
SHAPES = {"x": [[2, 16, 4], [2, 8, 4]], "mask": [[2, 16, 1], [2, 8, 1]]}
FIXED = {"devices": ["faulty", "cpu"], "options": {"faulty.fault": "fixed_shapes"}}


@pytest.fixture
def paths(tmp_path, plugins):
    return save_model(MODEL, tmp_path), tmp_path / "model.triga"


def devices_used(session, batch, length):
    inputs = {"x": random_array(batch, length, 4), "mask": np.ones((batch, length, 1), np.float32)}
    assert_same_outputs(session.run(inputs), run_onnxruntime(MODEL, inputs))
    return {kernel.device for kernel in session.profile(inputs)}


def test_listed_shapes_use_the_device_and_others_say_that_they_do_not(paths, caplog):
    triga.compile(*paths, shapes=SHAPES)
    session = triga.Session(paths[1], **FIXED)
    assert ["faulty" in devices_used(session, 2, length) for length in (8, 16, 5)] == [True, True, False]
    assert "[2,5,4]" in caplog.text
    assert "for any shape that is not listed" in session.placement[-1].reason
    assert devices_used(triga.Session(paths[1], devices=["cpu"]), 2, 5) == {"cpu"}


def test_padded_inputs_stay_on_the_device_with_the_same_answers(paths):
    shapes = [f"--shape={name}={'x'.join(map(str, shape))}" for name in SHAPES for shape in SHAPES[name]]
    run_triga(
        "compile", paths[0], "-o", paths[1], *shapes, "--pad=x:0=1", "--pad=x:1=7.5", "--pad=mask:0=0", "--pad=mask:1=0"
    )
    session = triga.Session(paths[1], **FIXED)
    for length in range(17):
        assert "faulty" in devices_used(session, 1 + length % 2, length)
    assert devices_used(session, 2, 17) == devices_used(session, 3, 4) == {"cpu"}


def test_without_the_cpu_another_shape_is_an_error(tmp_path, paths):
    model = parse_model("g (float[T, 4] x) => (float[T, 3] y) { y = MatMul(x, w) }", w=random_array(4, 3))
    triga.compile(save_model(model, tmp_path), paths[1], shapes={"x": [4, 4]}, pad={"x": {0: 0}})
    session = triga.Session(paths[1], devices=["faulty"], options=FIXED["options"])
    assert session.run({"x": random_array(3, 4)})["y"].shape == (3, 3)
    with pytest.raises(triga.UnsupportedError, match="no listed shape"):
        session.run({"x": random_array(5, 4)})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shapes": {**SHAPES, "mask": SHAPES["mask"] * 2}}, "as many as the others"),
        ({"shapes": {"x": [[2, 8, 5], [2, 9, 4]]}}, "cannot become"),
        ({"pad": {"x": {1: 0}}}, "no list of shapes"),
        ({"shapes": SHAPES, "pad": {"x": {3: 0}}}, "no axis 3"),
    ],
)
def test_a_list_that_does_not_fit_is_refused(paths, arguments, message):
    with pytest.raises(triga.InvalidArgumentError, match=message):
        triga.compile(*paths, **arguments)
