"""Ctrl-C ends long work, in Python and in the command, and leaves no file and no process."""

import re
from pathlib import Path

import numpy as np
import pytest

from hosts import WEIGHTS, dense_model, hosts_of, is_running, wait_until
from interrupting import interrupted_command, interrupted_python
from support import counting_model, parse_model, save_model

ENDLESS = parse_model(
    """g (float[1, 48] x) => (float[1, 48] y) <int64 turns = {4611686018427387904}> {
        h = MatMul(x, w)
        y = Loop(turns, "", h) <body = b (int64 turn, bool going, float[1, 48] a) => (bool still, float[1, 48] b) {
            still = Identity(going)
            b = Sin(a)
        }>
    }""",
    w=WEIGHTS,
)
STALLED = {"example.delay_us": 3600 * 10**6, "example.deadline_ms": 3600 * 10**3}
FEED = "x = {'x': np.ones((1, 48), np.float32)}"


@pytest.fixture
def folder(tmp_path):
    """Nothing in it may change."""
    save_model(ENDLESS, tmp_path, "endless.onnx")
    save_model(dense_model(), tmp_path, "dense.onnx")
    (tmp_path / "samples").mkdir()
    np.save(tmp_path / "samples" / "x.npy", np.ones((1, 48), np.float32))
    (tmp_path / "out").write_text("an earlier result")
    before = set(tmp_path.rglob("*"))
    yield tmp_path
    assert set(tmp_path.rglob("*")) == before
    assert (tmp_path / "out").read_text() == "an earlier result"


def activity(process):
    """Grows while a process computes, and while it polls."""
    ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    sleeps = re.findall(r"^voluntary_ctxt_switches:\s*(\d+)", Path(f"/proc/{process}/status").read_text(), re.MULTILINE)
    return sum(map(int, ticks + sleeps))


def wait_for_work(process):
    """Only so that the signal seldom comes before the long part. The outcome is the same if it does."""
    start = activity(process.pid)
    wait_until(lambda: process.poll() is not None or activity(process.pid) > start + 30)


@pytest.mark.parametrize(
    "command",
    [
        "run endless.onnx samples/x.npy -o results",
        "bench endless.onnx --report out",
        "bench dense.onnx --seconds 3600 --option example.delay_us=100000 --trace out",
        "bench dense.onnx --duration 3600",
        "tune endless.onnx -o out",
        "compare dense.onnx samples/x.npy " + " ".join(f"--option {key}={value}" for key, value in STALLED.items()),
        "conform example --filter concurrency/ --rounds 1000000 --junit out",
    ],
)
def test_a_command_takes_its_drivers_process_with_it(folder, command):
    devices = [] if command.startswith("conform") else ["--devices", "example,cpu", "--threads", "2"]
    with interrupted_command(*command.split(), *devices, cwd=folder) as process:
        hosts = wait_until(lambda: hosts_of(process.pid, "example"))
        wait_for_work(process)
    wait_until(lambda: not any(map(is_running, hosts)))


def test_the_command_while_it_calibrates(folder):
    with interrupted_command("compile", "endless.onnx", "--calibration", "samples", "-o", "out", cwd=folder) as process:
        wait_for_work(process)


@pytest.mark.parametrize(
    "work",
    [
        "triga.compile('endless.onnx', 'out', calibration='samples', save_encodings='encodings.json')",
        "triga.tune('endless.onnx', x, ['cpu'], 2, destination='out')",
        f"triga.tune('dense.onnx', x, ['example', 'cpu'], 1, {STALLED}, seconds=36000, destination='out')",
        "list(triga.Session('endless.onnx', ['cpu'], 1).run_many([x, x]))",
    ],
    ids=["calibrating", "tuning", "tuning a device", "pipeline"],
)
def test_python(folder, work):
    after = "assert triga.compile('dense.onnx', 'next.triga', calibration=[x]).precision == 'int8'"
    with interrupted_python(work, FEED, after, cwd=folder) as process:
        wait_for_work(process)
    (folder / "next.triga").unlink()


def test_python_while_a_loop_runs_leaves_the_session_usable(tmp_path):
    save_model(counting_model(), tmp_path)
    before = "session = triga.Session('model.onnx', ['cpu'], 1)"
    after = "assert session.run({'turns': 3})['count'] == 3"
    with interrupted_python("session.run({'turns': 2**62})", before, after, cwd=tmp_path) as process:
        wait_for_work(process)


@pytest.mark.parametrize("isolate", [0, 1])
def test_python_while_a_driver_runs_is_no_failure_of_the_device(folder, isolate):
    options = STALLED if isolate else {"example.delay_us": STALLED["example.delay_us"], "example.isolate": 0}
    before = f"{FEED}; session = triga.Session('dense.onnx', ['example', 'cpu'], 1, {options})"
    after = "assert session.placement[0].device == 'example'"
    with interrupted_python("session.run(x)", before, after, cwd=folder) as process:
        hosts = hosts_of(process.pid, "example")
        assert len(hosts) == isolate
        wait_for_work(process)
    wait_until(lambda: not any(map(is_running, hosts)))
