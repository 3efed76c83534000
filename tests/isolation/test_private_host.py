"""An application's own driver processes: their life, their confinement, and failover when they die."""

import gc
import logging
import os
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import triga
from hosts import (
    FULL_SIZE,
    assert_dense,
    dense_model,
    devices_of,
    holdings,
    hosts_of,
    is_running,
    wait_for_recovery,
    wait_for_release,
    wait_until,
)
from support import PLUGINS, UNDER_ADDRESS_SANITIZER, open_model, parse_model, save_model


@pytest.fixture
def open_faulty(tmp_path, monkeypatch):
    """Each test's copy of the driver has a host, and a history of failures, of its own."""
    (tmp_path / "libtriga_driver_faulty.manual.so").symlink_to(PLUGINS / "libtriga_driver_faulty.manual.so")
    monkeypatch.setenv("TRIGA_DRIVER_PATH", str(tmp_path))

    def open_session(fault, devices=("faulty", "reference"), **options):
        options = {f"faulty.{key}": str(value) for key, value in {"fault": fault, **options}.items()}
        return open_model(dense_model(), devices, options=options)

    return open_session


def kill_hosts(driver, number=signal.SIGKILL):
    for host in hosts_of(os.getpid(), driver):
        with suppress(ProcessLookupError):
            os.kill(host, number)


def is_stopped(process):
    """A signal reaches one thread, and the others run on until that one has been scheduled to stop them."""
    return all("(stopped)" in (task / "status").read_text() for task in Path(f"/proc/{process}/task").iterdir())


def test_sessions_share_one_host_and_leave_nothing_in_it():
    first = open_model(dense_model(), ["example"])
    assert_dense(first)
    [host] = hosts_of(os.getpid(), "example")
    gc.collect()
    before = holdings(host)
    others = [open_model(dense_model(), ["example"], options={"example.delay_us": str(n)}) for n in range(3)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: assert_dense(others[n % 3], seed=n, rows=1 + n), range(120)))
    assert hosts_of(os.getpid(), "example") == [host]
    assert "libtriga_driver_example" in Path(f"/proc/{host}/maps").read_text()
    others.clear()
    wait_for_release(host, before)


APPLICATION = """
import os, sys, numpy, triga
session = triga.Session(sys.argv[1], devices=["example", "reference"])
x = {"x": numpy.ones((2, 48), numpy.float32)}
expected = session.run(x)["y"]
assert "libtriga_driver" not in open("/proc/self/maps").read()

def is_right(session, scale):
    return numpy.allclose(session.run({"x": x["x"] * scale})["y"], expected * scale, atol=1e-3)

# Parent and child run the one session at the same time, and must not meet in its memory.
if (child := os.fork()) == 0:
    own = triga.Session(sys.argv[1], devices=["example"])
    os._exit(0 if all(is_right(session, 2) for _ in range(2000)) and is_right(own, 3) else 1)
while (ending := os.waitpid(child, os.WNOHANG))[0] == 0:
    assert is_right(session, 1)
assert ending[1] == 0 and session.placement[0].device == "example"
print("ready", flush=True)
sys.stdin.read()
"""


def test_host_survives_a_fork_and_ends_with_its_application(tmp_path):
    command = [sys.executable, "-c", APPLICATION, save_model(dense_model(), tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as application:
        assert application.stdout.readline() == "ready\n"
        [host] = hosts_of(application.pid, "example")
        application.kill()
    wait_until(lambda: not is_running(host))


SHORT_OF_DESCRIPTORS = """
import resource, sys, numpy, triga
x = {"x": numpy.ones((2, 48), numpy.float32)}
expected = triga.Session(sys.argv[1], devices=["reference"]).run(x)["y"]
hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
for limit in range(5, 20):
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    session = triga.Session(sys.argv[1], devices=["example", "reference"])
    assert numpy.allclose(session.run(x)["y"], expected, atol=1e-4)
    device = session.placement[0].device
    del session
assert device == "example"
"""


@pytest.mark.skipif(UNDER_ADDRESS_SANITIZER, reason="the sanitizer needs two free descriptors to check an object")
def test_running_out_of_descriptors_moves_the_work(tmp_path):
    subprocess.run([sys.executable, "-c", SHORT_OF_DESCRIPTORS, save_model(dense_model(), tmp_path)], check=True)


def test_dangerous_calls_fail_with_eperm(open_faulty, caplog):
    assert_dense(open_faulty("tries_system_calls", ["faulty"]))
    verdicts = dict(message.split()[1:] for message in caplog.messages)
    assert {name for name, verdict in verdicts.items() if verdict == "allowed"} == {"getpid", "kill_self"}
    assert len(verdicts) == 8


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crashes", "crashed (signal 11"),
        ("exits", "exited with status 3"),
        ("hangs", "hung while running"),
        ("fails", "the <bus>"),
        ("writes_input", "crashed (signal 11"),
    ],
)
def test_the_same_call_finishes_on_the_next_device(open_faulty, caplog, fault, cause):
    session = open_faulty(fault, after=1, deadline_ms=2000 if fault == "hangs" else 60000)
    assert_dense(session)
    assert devices_of(session) == {"faulty"}
    assert_dense(session, seed=1)
    [region] = session.placement
    assert region.device == "reference"
    assert cause in region.reason
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crashes_opening", "while opening the device"),
        ("crashes_answering", "while saying what it supports"),
        ("crashes_compiling", "while compiling"),
        ("hangs_compiling", "hung while compiling"),
    ],
)
def test_fault_before_the_first_run(open_faulty, fault, cause):
    session = open_faulty(fault, compile_deadline_ms=2000 if fault == "hangs_compiling" else 60000)
    assert cause in session.placement[0].reason
    assert_dense(session)


def test_without_a_fallback_the_call_fails_and_the_next_one_works(open_faulty):
    session = open_faulty("crashes", ["faulty"], after=1)
    assert_dense(session)
    with pytest.raises(triga.DeviceError, match="signal 11"):
        assert_dense(session)
    assert_dense(session)


def test_restarts_back_off(open_faulty):
    def refusal():
        with pytest.raises(triga.DeviceError) as error:
            open_faulty("crashes_opening", ["faulty"])
        return "starts again in" in str(error.value)

    wait_until(refusal)


def test_stopped_host_counts_as_hung():
    session = open_model(dense_model(), ["example", "reference"], options={"example.deadline_ms": "200"})
    wait_for_recovery(session, "example")
    kill_hosts("example", signal.SIGSTOP)
    wait_until(lambda: all(is_stopped(host) for host in hosts_of(os.getpid(), "example")))
    assert_dense(session)
    assert "hung" in session.placement[0].reason
    wait_for_recovery(session, "example")


def test_hosted_cpu_comes_back():
    session = open_model(dense_model(), ["cpu"], threads=2, options={"cpu.isolate": "1"})
    assert_dense(session)
    kill_hosts("cpu")
    wait_until(lambda: not hosts_of(os.getpid(), "cpu"))
    with pytest.raises(triga.DeviceError, match="was killed"):
        assert_dense(session)
    assert_dense(session)


def test_cancelled_run_is_no_failure_of_the_device():
    session = open_model(dense_model(), ["example", "reference"], options={"example.delay_us": "3600000000"})
    with pytest.raises(triga.CancelledError):
        session.run({"x": np.ones((1, 48), np.float32)}, timeout=0.05)
    assert devices_of(session) == {"example"}


def test_waiting_behind_others_is_not_hanging():
    slow = open_model(dense_model(), ["example"], options={"example.delay_us": "3000000"})
    quick = open_model(dense_model(), ["example"], options={"example.deadline_ms": "2000"})
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(assert_dense, slow)
        while not running.done():
            assert_dense(quick)
        running.result()


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_no_run_is_lost_and_nothing_leaks_when_the_host_is_killed_at_random(monkeypatch):
    """The state sums the inputs, so one run that is lost, repeated or wrong spoils every later result."""
    monkeypatch.setattr(logging.getLogger("triga"), "disabled", True)
    kills, runs_between = (200, 50) if FULL_SIZE else (25, 50)
    model = parse_model(
        """g (float[4096] x, float[4096] total) => (float[4096] sum, float[4096] y) {
            sum = Add(x, total)
            y = Add(sum, offset)
        }""",
        offset=np.arange(4096, dtype=np.float32),
    )
    session = open_model(model, ["example", "reference"], options={"example.delay_us": "50"})
    session.bind_state("sum", "total")
    generator = random.Random(6)
    expected = np.arange(4096, dtype=np.float32)

    def run():
        x = np.full(4096, generator.randrange(-9, 10), np.float32)
        expected[:] += x
        assert np.array_equal(session.run({"x": x})["y"], expected)
        return devices_of(session) == {"example"}

    def kill_during_runs():
        killer = threading.Timer(generator.uniform(0, 0.004), kill_hosts, ["example"])
        killer.start()
        on_device = [run() for _ in range(runs_between)]
        while killer.is_alive() or all(on_device):
            on_device.append(run())
        wait_until(run)

    for _ in range(3):
        kill_during_runs()
    gc.collect()
    held, resident = holdings(os.getpid()), resident_bytes()
    for _ in range(kills):
        kill_during_runs()
    assert holdings(os.getpid()) == held
    if not UNDER_ADDRESS_SANITIZER:  # Its allocator holds freed memory back.
        assert resident_bytes() - resident < 1 << 20
    assert len(hosts_of(os.getpid(), "example")) == 1
