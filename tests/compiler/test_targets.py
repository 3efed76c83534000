"""Vendors' programs in packages, for a test device that has no compiler on its board."""

import numpy as np
import pytest

import triga
from hosts import AMPLE_SECONDS, nodes_on
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime, run_triga, save_model, triga_json

MODEL = parse_model(
    """g (float[N, 3, 12, 12] x) => (float[N, 4, 6, 6] y) {
        [conv] c = Conv <pads = [1, 1, 1, 1]> (x, w)
        [pool] p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (c)
        [mix] m = Conv (p, v)
        [gate] g = Sin (m)
        [head] y = Conv (g, u)
    }""",
    w=random_array(64, 3, 3, 3),
    v=random_array(32, 64, 1, 1) / 64,
    u=random_array(4, 32, 1, 1),
)
INPUTS = {"x": random_array(1, 3, 12, 12)}
SHAPES = {"x": [1, 3, 12, 12]}
WRONG_POOL = "offline+averages_max_pools"


@pytest.fixture
def model(tmp_path, plugins, empty_cache):
    return save_model(MODEL, tmp_path)


def compiled(model, name="model.triga", shapes=SHAPES, targets=("example",), **arguments):
    triga.compile(model, model.parent / name, shapes, targets=targets, **arguments)
    return model.parent / name


def board(fault="offline"):
    return {"devices": ["faulty", "cpu"], "threads": 1, "options": {"faulty.fault": fault}}


def board_flags(fault):
    return ["--devices", "faulty,cpu", "--threads", "1", "--option", f"faulty.fault={fault}"]


def run_right(package, **arguments):
    """The nodes that the device had, and the placement's reasons."""
    session = triga.Session(package, **arguments)
    assert_same_outputs(session.run(INPUTS), run_onnxruntime(MODEL, INPUTS))
    return nodes_on(session, "faulty"), " ".join(region.reason for region in session.placement)


def extras(package, kind):
    listed = triga_json("inspect", package, "--devices", "cpu")["package"]["extras"]
    return [extra for extra in listed if extra["kind"] == kind and extra["device"] == "faulty"]


@pytest.mark.parametrize("fault", ["offline", "loads_only"])
def test_a_device_runs_from_the_package(model, fault):
    package = compiled(model, targets=["example2", "example"])
    assert run_right(package, **board(fault))[0] == {"conv", "pool", "mix", "head"}


def test_the_command_writes_the_same_bytes_and_inspect_lists_the_regions(model, tmp_path):
    package = tmp_path / "command.triga"
    run_triga("compile", model, "-o", package, "--shape", "x=1x3x12x12", "--target", "example", "--target", "example2")
    assert package.read_bytes() == compiled(model, targets=["example2", "example"]).read_bytes()
    assert [extra["target"] for extra in extras(package, "region")] == ["example"] * 2 + ["example2"] * 2


def test_each_listed_shape_has_its_programs(model):
    shapes = {"x": [[1, 3, 12, 12], [2, 3, 12, 12]]}
    package = compiled(model, shapes=shapes, options={"faulty.fault": "fixed_shapes"})
    nodes, reasons = run_right(package, **board("offline+fixed_shapes"))
    assert "conv" in nodes
    assert "failed" not in reasons


def test_another_chips_package_runs_on_the_cpu_and_says_why(model):
    nodes, reasons = run_right(compiled(model, targets=["example2"]), **board())
    assert not nodes
    assert "--target example" in reasons


def test_a_rejected_program_is_passed_over(model):
    package = compiled(model, options={"faulty.fault": "garbles_programs"})
    nodes, reasons = run_right(package, **board())
    assert not nodes
    assert "it is damaged" in reasons
    assert "conv" in run_right(package, **board("none"))[0]


def test_a_wrong_node_is_named_on_the_board_and_compiled_around(model, tmp_path):
    taps, tuned, mended, x = (tmp_path / name for name in ("taps.triga", "tuned.triga", "mended.triga", "x.npy"))
    np.save(x, INPUTS["x"])
    host = ["compile", model, "--shape", "x=1x3x12x12", "--target", "example"]
    flags = board_flags(WRONG_POOL)
    run_triga(*host, "--taps", "-o", taps)

    first = triga_json("compare", taps, x, *flags, status=1)["first_wrong"]
    assert (first["name"], first["device"]) == ("pool", "faulty")
    tuning = triga_json("tune", taps, x, *flags, "--seconds", AMPLE_SECONDS, "-o", tuned)
    assert [finding["nodes"] for finding in tuning["findings"]] == [["pool"]]
    assert "faulty" in [candidate["name"] for candidate in tuning["candidates"]]
    assert run_right(tuned, **board(WRONG_POOL))[0] <= {"head"}

    run_triga(*host, "--plan", tuned, "-o", mended)
    assert [extra["key"] for extra in extras(mended, "finding")] == ["pool"]
    nodes, reasons = run_right(mended, **board(WRONG_POOL))
    assert nodes == {"conv", "mix", "head"}
    assert "faulty: it differs from the reference" in reasons
    again = compiled(model, taps=True, plan=tuned)
    assert triga.tune(again, INPUTS, seconds=AMPLE_SECONDS, **board(WRONG_POOL)).findings == []

    other = parse_model("g (float[4] x) => (float[4] y) { y = Relu (x) }")
    (tmp_path / "other").mkdir()
    with pytest.raises(triga.InvalidArgumentError, match='no node "pool"'):
        compiled(save_model(other, tmp_path / "other"), shapes=None, plan=tuned)


def test_without_taps_a_wrong_device_is_left_out(model, tmp_path):
    package = compiled(model)
    np.save(tmp_path / "x.npy", INPUTS["x"])
    assert "--taps" in run_triga("compare", package, tmp_path / "x.npy", *board_flags(WRONG_POOL), status=1).stderr
    ((device, node, reason),) = triga.tune(package, INPUTS, seconds=AMPLE_SECONDS, **board(WRONG_POOL)).findings
    assert (device, node) == ("faulty", None)
    assert "--taps" in reason
    assert not run_right(package, **board(WRONG_POOL))[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"targets": ["rk0"]}, "faulty: example, example2"),
        ({"targets": [], "taps": True}, "need a target"),
        ({"plan": __file__}, "is not a package"),
        ({"name": "out.onnx"}, "cannot hold programs"),
        ({"options": {"faulty.ops": "matmul"}}, "can run no part"),
        ({"options": {"faulty.fault": "crashes_compiling"}}, "faulty cannot compile for example"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(model, arguments, message):
    with pytest.raises(triga.Error, match=message):
        compiled(model, **arguments)
    assert not list(model.parent.glob("*.triga"))
