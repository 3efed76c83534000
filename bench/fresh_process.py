"""Opens a model and runs it once in a process of its own, which then reports the time and the memory."""

import importlib
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from engines import Engine, open_onnxruntime, open_triga
from feeds import suite_feeds

ENGINES: dict[str, Callable[[Path, int], Engine]] = {"triga": open_triga, "onnxruntime": open_onnxruntime}


class StartUp(NamedTuple):
    seconds: float
    peak_bytes: float


def resident_bytes(field: str = "VmRSS") -> int:
    """Mapped files count. The field VmHWM is the peak."""
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields[field].split()[0]) * 1024


def measure_here(engine: str, model: Path, name: str, threads: int) -> StartUp:
    """Neither figure includes Python or the import of the engine."""
    importlib.import_module(engine)
    feeds = suite_feeds(name)
    before = resident_bytes()
    start = time.perf_counter()
    opened = ENGINES[engine](model, threads)
    opened(feeds)
    return StartUp(time.perf_counter() - start, resident_bytes("VmHWM") - before)


def measure(engine: str, model: Path, name: str, threads: int) -> StartUp:
    return StartUp(*json.loads(subprocess.check_output([sys.executable, __file__, engine, model, name, str(threads)])))


if __name__ == "__main__":
    print(json.dumps(measure_here(sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))))
