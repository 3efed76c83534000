"""The system-wide service: who may use it, and that no client can harm another."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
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
    system_service,
    wait_for_recovery,
    wait_for_release,
    wait_until,
)
from support import BUILD, ROOT, open_model, parse_model, random_array, run_triga, save_model

EXAMPLE = {"example": {"client_options": ["delay_us"]}}


@pytest.fixture
def folder():
    """Short, as a socket's path must be."""
    with tempfile.TemporaryDirectory(prefix="triga-") as path:
        yield Path(path)


@pytest.fixture
def serve(folder, monkeypatch):
    @contextmanager
    def start(drivers=EXAMPLE, **configuration):
        with system_service(folder, drivers=drivers, **configuration) as service:
            monkeypatch.setenv("TRIGA_SOCKET", service.socket)
            yield service

    return start


def test_client_uses_a_driver_that_only_the_service_has(serve):
    with serve({"faulty": {}}) as service:
        own_hosts = hosts_of(os.getpid(), "faulty")
        assert "faulty" in [device.name for device in triga.devices() if device.available]
        assert_dense(open_model(dense_model(), ["faulty"]))
        assert hosts_of(os.getpid(), "faulty") == own_hosts
        # A driver that the service lacks gets a private host.
        assert_dense(open_model(dense_model(), ["example"]))
    assert service.returncode == 0
    assert not Path(service.socket).exists()


def test_example_conforms_through_the_service(serve):
    with serve():
        run_triga("conform", "example", "--rounds", 10)


def test_service_that_is_not_there(folder, monkeypatch):
    monkeypatch.setenv("TRIGA_SOCKET", str(folder / "missing"))
    session = open_model(dense_model(), ["example", "reference"])
    assert "start it, or unset the variable" in session.placement[0].reason
    assert_dense(session)


def test_clients_set_only_the_options_that_are_listed(serve):
    with serve(), pytest.raises(triga.InvalidArgumentError, match="client_options"):
        open_model(dense_model(), ["example"], options={"example.ops": "add"})


def test_peer_credentials_decide(serve):
    with serve(allowed_users=[os.getuid() + 1]), pytest.raises(triga.DeviceError, match="does not allow user"):
        open_model(dense_model(), ["example"])
    with serve(allowed_users=[os.getuid() + 1], allowed_groups=[os.getgid()], socket_mode="0600") as service:
        assert Path(service.socket).stat().st_mode & 0o777 == 0o600
        assert_dense(open_model(dense_model(), ["example"]))


@pytest.mark.skipif(os.getuid() != 0, reason="only root can become another user")
def test_drivers_run_as_the_configured_user(serve, folder):
    folder.chmod(0o755)
    shutil.copy(BUILD / "bin" / "trigad", folder)
    shutil.copy(BUILD / "lib" / "libtriga_driver_example.manual.so", folder)
    with serve(programs=folder, user="nobody") as service:
        assert_dense(open_model(dense_model(), ["example"]))
        [host] = hosts_of(service.pid, "example")
        status = Path(f"/proc/{host}/status").read_text()
    assert f"Uid:\t{pwd.getpwnam('nobody').pw_uid}\t" in status
    assert "Seccomp:\t2" in status


def test_quotas_move_only_the_excess_elsewhere(serve):
    with serve(quotas={"memory_mb": 1, "connections_per_user": 2}):
        modest, greedy, third = (open_model(dense_model(), ["example", "reference"]) for _ in range(3))
        assert '"connections_per_user" of 2' in third.placement[0].reason
        assert_dense(greedy, rows=6000)
        assert '"memory_mb" of 1' in greedy.placement[0].reason
        assert_dense(modest)
        assert devices_of(modest) == {"example"}


@pytest.mark.parametrize("fault", ["crashes", "hangs"])
def test_one_drivers_fault_spares_the_others_and_it_restarts(serve, fault):
    drivers = {"example": {}, "faulty": {"options": {"fault": fault, "after": 1}, "deadline_ms": 2000}}
    with serve(drivers) as service:
        sound = open_model(dense_model(), ["example"])
        session = open_model(dense_model(), ["faulty", "reference"])
        [first] = hosts_of(service.pid, "faulty")
        assert_dense(session)
        assert_dense(session, seed=1)
        assert devices_of(session) == {"reference"}
        assert_dense(sound)
        wait_until(lambda: hosts_of(service.pid, "faulty") not in ([], [first]))
        assert_dense(open_model(dense_model(), ["faulty"]))


def test_slow_run_that_can_be_cancelled_does_not_cost_the_host(serve):
    with serve({"example": {"client_options": ["delay_us"], "deadline_ms": 100}}) as service:
        hosts = hosts_of(service.pid, "example")
        session = open_model(dense_model(), ["example", "reference"], options={"example.delay_us": "3600000000"})
        assert_dense(session)
        assert "deadline" in session.placement[0].reason
        assert hosts_of(service.pid, "example") == hosts


def test_clients_outlive_the_service(serve):
    with serve() as service:
        session = open_model(dense_model(), ["example", "reference"])
        assert_dense(session)
        service.kill()
        wait_until(lambda: assert_dense(session) or devices_of(session) == {"reference"})
    with serve():
        wait_for_recovery(session, "example")


def test_high_priority_gets_most_turns_and_low_is_not_starved(serve):
    turns = {"high": 0, "low": 0}
    done = threading.Event()

    def keep_running(session, priority):
        while not done.is_set():
            assert_dense(session)
            turns[priority] += 1

    with serve(), ThreadPoolExecutor(8) as pool:
        options = {"example.delay_us": "3000"}
        sessions = {name: open_model(dense_model(), ["example"], options=options, priority=name) for name in turns}
        running = [pool.submit(keep_running, sessions[name], name) for name in turns for _ in range(4)]
        try:
            wait_until(lambda: turns["low"] >= 20 or any(future.done() for future in running))
        finally:
            done.set()
    for future in running:
        future.result()
    assert turns["high"] > 3 * turns["low"]


# Each has weights of its own, so a result that came from another's model or memory would be wrong.
CLIENT = """
import select, sys, numpy, triga
session = triga.Session(sys.argv[1], devices=["example"], threads=1)
weights = numpy.load(sys.argv[2])
generator = numpy.random.default_rng(0)
print("ready", flush=True)
while True:
    x = generator.standard_normal((generator.integers(1, 4), 48), numpy.float32)
    assert numpy.allclose(session.run({"x": x})["y"], x @ weights, atol=1e-3)
    if select.select([sys.stdin], [], [], 0.005)[0]:
        break
"""


def start_client(folder, number):
    weights = random_array(48, 48, seed=number)
    model = parse_model("g (float[N, 48] x) => (float[N, 48] y) { y = MatMul(x, w) }", w=weights)
    np.save(folder / f"{number}.npy", weights)
    command = [sys.executable, "-c", CLIENT, save_model(model, folder, f"{number}.onnx"), folder / f"{number}.npy"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def shout_at_the_door(path):
    for noise in (b"GET / HTTP/1.1\r\n\r\n", bytes(64), b"\x10\0\0\0" + bytes(range(16)), b"\xff" * 100_000):
        with socket.socket(socket.AF_UNIX) as connection, suppress(OSError):
            connection.connect(path)
            connection.sendall(noise)


def test_no_client_of_eight_can_disturb_another(serve, folder):
    """The clients allow no fallback, so any disturbance ends them with an error."""
    with serve() as service, ExitStack() as stack:
        assert_dense(open_model(dense_model(), ["example"]))
        [host] = hosts_of(service.pid, "example")
        idle = holdings(host)
        silent = stack.enter_context(socket.socket(socket.AF_UNIX))
        silent.connect(service.socket)
        clients = [stack.enter_context(start_client(folder, number)) for number in range(8)]
        assert all(client.stdout.readline() == "ready\n" for client in clients)

        clients.pop().kill()
        stopped = clients.pop()
        stopped.send_signal(signal.SIGSTOP)
        stack.callback(stopped.kill)
        shout_at_the_door(service.socket)
        for mode, rounds in [("rubbish", 1200 if FULL_SIZE else 120), ("shrink", 2), ("trespass", 2), ("misalign", 1)]:
            command = [BUILD / "bin" / "rogue_client", service.socket, mode, str(rounds)]
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, timeout=600)
        stopped.send_signal(signal.SIGCONT)

        for client in [*clients, stopped]:
            client.stdin.close()
            assert client.wait() == 0
        assert hosts_of(service.pid, "example") == [host]
        wait_for_release(host, idle)


def check_configuration(folder, text):
    (folder / "trigad.json").write_bytes(text.encode())
    command = [BUILD / "bin" / "trigad", "--config", folder / "trigad.json", "--check"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("configuration", "message"),
    [
        ("{", "is not JSON"),
        ("[]", "must be an object"),
        ("{}", "must name a driver"),
        ({"drivers": {"nothing": {}}}, "libtriga_driver_nothing.so"),
        ({"drivers": {"example": {"deadline": 5}}}, 'no key "deadline"'),
        ({"drivers": EXAMPLE, "quotas": {"objects": -1}}, "whole number"),
        ({"drivers": EXAMPLE, "socket_mode": "rw"}, "octal"),
        ({"drivers": EXAMPLE, "allowed_users": ["no such user"]}, "no user"),
    ],
)
def test_bad_configuration(folder, configuration, message):
    process = check_configuration(
        folder, configuration if isinstance(configuration, str) else json.dumps(configuration)
    )
    assert (process.returncode, message in process.stderr) == (1, True), process.stderr


def test_shipped_configuration_as_an_editor_might_save_it(folder):
    text = (ROOT / "service" / "trigad.json").read_text()
    assert check_configuration(folder, "\ufeff" + text.replace("\n", "\r\n")).returncode == 0


def test_service_replaces_neither_a_file_nor_a_live_socket(serve, folder):
    command = [BUILD / "bin" / "trigad", "--config", folder / "trigad.json"]
    with serve():
        assert "another service is there" in subprocess.run(command, capture_output=True, text=True, check=False).stderr
    (folder / "s").write_text("precious")
    assert "not a socket" in subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert (folder / "s").read_text() == "precious"
