"""Presses Ctrl-C on work that would never end by itself."""

import signal
import subprocess
import sys
from contextlib import contextmanager

from hosts import wait_until
from support import BUILD

# The signal may come at any time after "ready".
SCRIPT = """
import numpy as np, triga
{before}
try:
    print("ready", flush=True)
    {work}
except KeyboardInterrupt:
    {after}
    print("interrupted")
"""


def allow_ctrl_c():
    """A shell has its background jobs ignore the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def interrupted(command, status, **keywords):
    """Gives the process, and interrupts it when the block ends."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=allow_ctrl_c, **keywords) as process:
        try:
            yield process
            process.send_signal(signal.SIGINT)
            wait_until(lambda: process.poll() is not None)
        finally:
            process.kill()
        assert (process.returncode, process.stdout.read()) == (status, "interrupted\n" if status == 0 else "")


def interrupted_command(*arguments, **keywords):
    return interrupted([BUILD / "bin" / "triga", *map(str, arguments)], -signal.SIGINT, **keywords)


@contextmanager
def interrupted_python(work, before="", after="", **keywords):
    """Each of the three is one line of Python."""
    script = SCRIPT.format(before=before, work=work, after=after)
    with interrupted([sys.executable, "-c", script], 0, **keywords) as process:
        assert process.stdout.readline() == "ready\n"
        yield process
