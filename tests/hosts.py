"""What the tests of drivers and their processes share."""

import json
import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from support import BUILD, PLUGINS, parse_model, random_array

WITH_PLUGINS = os.environ | {"TRIGA_DRIVER_PATH": str(PLUGINS)}
# `make stress` sets this, for the long runs.
FULL_SIZE = os.environ.get("TRIGA_STRESS") == "1"
# For tuning, which stops when it is done. No stall of the machine uses up a device's share of this.
AMPLE_SECONDS = 200

WEIGHTS = random_array(48, 48)


def dense_model():
    """y = Relu(x @ WEIGHTS), all of which the example driver takes."""
    return parse_model(
        "g (float[N, 48] x) => (float[N, 48] y) { [dense] h = MatMul(x, w) \n [relu] y = Relu(h) }", w=WEIGHTS
    )


def assert_dense(session, seed=0, rows=3):
    x = random_array(rows, 48, seed=seed)
    np.testing.assert_allclose(session.run({"x": x})["y"], np.maximum(x @ WEIGHTS, 0), rtol=1e-4, atol=1e-4)


def devices_of(session):
    return {region.device for region in session.placement}


def nodes_on(session, device):
    return {node for region in session.placement if region.device == device for node in region.nodes}


def hosts_of(parent, driver):
    """The live processes that `parent` started to host `driver`."""
    found = []
    for task in Path(f"/proc/{parent}/task").iterdir():
        with suppress(OSError):
            for child in (task / "children").read_text().split():
                with suppress(OSError):
                    if Path(f"/proc/{child}/cmdline").read_text().split("\0")[1:3] == ["--host", driver]:
                        found.append(int(child))
    return found


def is_running(process):
    with suppress(OSError):
        return bool(Path(f"/proc/{process}/cmdline").read_text())
    return False


def holdings(process):
    """How many descriptors and shared mappings a process has."""
    descriptors = len(list(Path(f"/proc/{process}/fd").iterdir()))
    return descriptors, Path(f"/proc/{process}/maps").read_text().count("memfd:")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.005)
    return result


def wait_for_release(process, earlier):
    """Until the process holds no more than its `earlier` holdings."""
    wait_until(lambda: all(now <= then for now, then in zip(holdings(process), earlier, strict=True)))


def wait_for_recovery(session, device):
    def recovered():
        assert_dense(session)
        return devices_of(session) == {device}

    wait_until(recovered)


@contextmanager
def system_service(folder, programs=BUILD / "bin", **configuration):
    """Starts a service of the test's own. Gives its process, which has the socket's path as `socket`."""
    socket = Path(folder, "s")
    file = Path(folder, "trigad.json")
    file.write_text(json.dumps({"socket": str(socket), **configuration}))
    with Path(folder, "log").open("w") as log:
        service = subprocess.Popen([programs / "trigad", "--config", file], env=WITH_PLUGINS, stderr=log)
    service.socket = str(socket)
    try:
        wait_until(lambda: service.poll() is not None or hosts_of(service.pid, min(configuration["drivers"])))
        assert service.poll() is None, Path(folder, "log").read_text()
        yield service
    finally:
        service.terminate()
        service.wait()
