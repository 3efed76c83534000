"""What the benchmarks learn from the programs of the build tree."""

import json
import subprocess
from pathlib import Path
from typing import Any

from engines import BUILD


def triga_json(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([BUILD / "bin" / "triga", *arguments, "--json"]))


def count_operations(model: Path) -> float:
    """Multiplications and additions of the plain algorithms, so Winograd can pass the peak."""
    profile = triga_json("bench", model, "--devices", "cpu", "--profile", "--runs", "1")
    return float(sum(layer["operations"] for layer in profile["layers"]))


def measure_peak(threads: int) -> float:
    """Float32 operations a second, when that many cores do nothing but multiply and add."""
    processes = [subprocess.Popen([BUILD / "bin" / "fma_peak"], stdout=subprocess.PIPE) for _ in range(threads)]
    return sum(float(process.communicate()[0]) for process in processes)
