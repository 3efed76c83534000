"""Memory, descriptors and threads stay flat, in the application and in a driver's process."""

import json
import subprocess
import sys

import pytest

from hosts import FULL_SIZE, dense_model
from support import UNDER_ADDRESS_SANITIZER, save_model

# In a process of its own, so that nothing else allocates.
APPLICATION = """
import json, os, pathlib, sys, numpy, triga
model, device, work, count = sys.argv[1:]
feeds = [{"x": numpy.ones((rows, 48), numpy.float32)} for rows in (1, 2, 3, 64)]
session = triga.Session(model, [device], 2)

def run(turn):
    assert len(session.run(feeds[turn % 4])["y"]) == len(feeds[turn % 4]["x"])

def reopen(turn):
    global session
    del session
    session = triga.Session(model, [device], 2)
    run(turn)

def holdings(process):
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return {
        "kilobytes": int(status["RssAnon"].split()[0]) + int(status["RssShmem"].split()[0]),
        "descriptors": len(os.listdir(process / "fd")),
        "threads": int(status["Threads"]),
        "shared mappings": (process / "maps").read_text().count("memfd:"),
    }

def measure(turns):
    for turn in range(turns):
        globals()[work](turn)
    children = pathlib.Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return [holdings(pathlib.Path(f"/proc/{process}")) for process in [os.getpid(), *children]]

print(json.dumps([measure(40), measure(int(count))]))
"""
# A thread that has ended, or a message to release something, may be counted a moment longer. A leak in every turn
# is far more.
SLACK = {"kilobytes": 512, "descriptors": 3, "threads": 3, "shared mappings": 3}


@pytest.mark.parametrize("device", ["cpu", "example"])
@pytest.mark.parametrize(("work", "small", "full"), [("run", 2000, 1_000_000), ("reopen", 40, 1000)])
def test_holdings_stay_flat(tmp_path, device, work, small, full):
    arguments = [save_model(dense_model(), tmp_path), device, work, str(full if FULL_SIZE else small)]
    before, after = json.loads(subprocess.check_output([sys.executable, "-c", APPLICATION, *arguments]))
    print(before, after)
    assert len(before) == len(after) == (2 if device == "example" else 1)
    for early, late in zip(before, after, strict=True):
        for what, slack in SLACK.items():
            # The sanitizer holds freed memory back.
            if what != "kilobytes" or not UNDER_ADDRESS_SANITIZER:
                assert late[what] <= early[what] + slack, what
