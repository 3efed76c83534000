import numpy as np
import pytest

import triga
from support import BUILD, open_model, parse_model, run_triga, save_model

LIBRARY = BUILD / "lib" / "libmoving_average.so"
SMOOTH_TWICE = parse_model(
    """g (float[n] x) => (float[n] y) {
        [first] once = example.MovingAverage<decay = 0.5>(x)
        doubled = Add(once, once)
        [second] y = example.MovingAverage<decay = 0.75>(doubled)
    }""",
    domains=["example"],
)


class MovingAverage(triga.CustomOp):
    name = "example::MovingAverage"
    average = None

    @staticmethod
    def infer(attributes, inputs):
        return [(inputs[0].dtype, inputs[0].shape)]

    def run(self, inputs):
        if self.average is None:
            self.average = inputs[0]
        self.average += (1 - self.attributes["decay"]) * (inputs[0] - self.average)
        return [self.average]


@pytest.mark.parametrize("language", ["python", "c"])
def test_each_node_keeps_its_own_state(language):
    session = open_model(SMOOTH_TWICE, custom_ops=[MovingAverage if language == "python" else LIBRARY])
    assert [session.run({"x": [x]})["y"][0] for x in (0, 8, 8)] == [0, 2, 4.5]
    session.reset_state()
    assert session.run({"x": [8, 1]})["y"].tolist() == [16, 2]


def test_the_command_loads_a_library(tmp_path):
    np.save(tmp_path / "x.npy", np.float32([3]))
    arguments = ["run", save_model(SMOOTH_TWICE, tmp_path), tmp_path / "x.npy", "--output", tmp_path / "out"]
    assert "MovingAverage" in run_triga(*arguments, status=1).stderr
    run_triga(*arguments, "--custom-ops", LIBRARY.name, cwd=LIBRARY.parent)
    assert np.load(tmp_path / "out" / "y.npy") == [6]


def test_a_shape_may_depend_on_the_data():
    class Positive(triga.CustomOp):
        name = "example::Positive"

        @staticmethod
        def infer(attributes, inputs):
            assert attributes == {"count": 3, "text": b"abc", "ints": [1, 2], "floats": [0.5]}
            assert inputs[0] is None
            return [(np.float32, [np.count_nonzero(inputs[1] > 0)]), (bool, [])]

        def run(self, inputs):
            return [inputs[1][inputs[1] > 0], True]

    text = """g (float[n] x) => (float[m] y, bool flag) {
        kept, flag = example.Positive<count = 3, text = "abc", ints = [1, 2], floats = [0.5]>("", x)
        y = Neg(kept)
    }"""
    session = open_model(parse_model(text, domains=["example"]), custom_ops=[Positive])
    results = session.run({"x": [1, -2, 3]})
    assert (results["y"].tolist(), results["flag"]) == ([-1, -3], True)


@pytest.mark.parametrize(
    ("run", "message", "cause"),
    [
        (lambda self, inputs: 1 / 0, "ZeroDivisionError", ZeroDivisionError),
        (lambda self, inputs: inputs[0], "run must return a list", triga.InvalidArgumentError),
        (lambda self, inputs: [np.zeros(9, np.float32)], "another type or shape", type(None)),
    ],
)
def test_a_faulty_kernel_is_an_error_that_names_its_node(run, message, cause):
    session = open_model(SMOOTH_TWICE, custom_ops=[type("Faulty", (MovingAverage,), {"run": run})])
    with pytest.raises(triga.Error, match=f'"first": .*{message}') as raised:
        session.run({"x": [1]})
    assert isinstance(raised.value.__cause__, cause)


def test_what_is_no_operator_is_refused(tmp_path):
    with pytest.raises(triga.FileError, match=r"absent\.so"):
        open_model(SMOOTH_TWICE, custom_ops=[tmp_path / "absent.so"])
    with pytest.raises(triga.InvalidArgumentError, match="neither a subclass"):
        open_model(SMOOTH_TWICE, custom_ops=[print])
