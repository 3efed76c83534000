"""Memory, descriptors and threads stay flat, in the application and in a driver's process."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hosts import FULL_SIZE, dense_model, holdings, hosts_of, wait_until
from support import UNDER_ADDRESS_SANITIZER, save_model

# In a process of its own, so that nothing else allocates. Each line that it reads is a number of turns.
APPLICATION = """
import sys, numpy, triga
model, device, work = sys.argv[1:]
arrays = [numpy.ones((rows, 48), numpy.float32) for rows in (1, 2, 3, 64)]
session = triga.Session(model, [device], 2)
for line in sys.stdin:
    for turn in range(int(line)):
        if work == "reopen":
            del session
            session = triga.Session(model, [device], 2)
        x = arrays[turn % len(arrays)]
        assert session.run({"x": x})["y"].shape == x.shape
    print("done", flush=True)
"""
# An allocator's own growth. The sanitizer's holds freed memory back.
SLACK_KILOBYTES = np.inf if UNDER_ADDRESS_SANITIZER else 512


def use_of(process):
    """Kilobytes, threads, descriptors and shared mappings."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return [int(status["RssAnon"].split()[0]), int(status["Threads"]), *holdings(process)]


@pytest.mark.parametrize("device", ["cpu", "example"])
@pytest.mark.parametrize(("work", "small", "full"), [("run", 2000, 1_000_000), ("reopen", 40, 1000)])
def test_holdings_stay_flat(tmp_path, device, work, small, full):
    command = [sys.executable, "-c", APPLICATION, save_model(dense_model(), tmp_path), device, work]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as application:

        def take_turns(count):
            print(count, file=application.stdin, flush=True)
            assert application.stdout.readline() == "done\n"

        def measure():
            return np.array([use_of(process) for process in [application.pid, *hosts_of(application.pid, device)]])

        take_turns(40)
        before = measure()
        assert len(before) == (2 if device == "example" else 1)
        take_turns(full if FULL_SIZE else small)
        # A host lets go a moment after its client. A leak in each turn is far more than the few that may linger.
        wait_until(lambda: np.all(measure() - before <= [SLACK_KILOBYTES, 3, 3, 3]))
