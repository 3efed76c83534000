"""Triga and ONNX Runtime behind one interface. Each is imported when first used, so a process holds only its own."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BUILD = Path(os.environ.get("TRIGA_BUILD_DIR", Path(__file__).resolve().parents[1] / "build" / "release"))
sys.path.insert(0, str(BUILD / "python"))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

FLOAT_TOLERANCE = 1e-3

Feeds = dict[str, NDArray[Any]]
Engine = Callable[[Feeds], list[NDArray[Any]]]


def open_triga(model: Path, threads: int, devices: Sequence[str] = ("cpu",), *, allow_fp16: bool = False) -> Engine:
    import triga

    session = triga.Session(model, devices=devices, threads=threads, allow_fp16=allow_fp16)
    return lambda feeds: list(session.run(feeds).values())


def open_onnxruntime(model: Path, threads: int, *, exact_int8: bool = False) -> Engine:
    """With every optimisation, and threads that spin between runs. Unless `exact_int8`, sums can saturate on AVX2."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    if exact_int8:
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda feeds: session.run(None, feeds)


def relative_error(actual: list[NDArray[Any]], expected: list[NDArray[Any]]) -> float:
    """The largest, over the outputs, of the length of the difference over the length of the expected values."""
    if [array.shape for array in actual] != [array.shape for array in expected]:
        return np.inf
    pairs = zip(actual, expected, strict=True)
    return float(np.max([np.linalg.norm(a - b) / max(float(np.linalg.norm(b)), 1e-30) for a, b in pairs]))


def require_agreement(name: str, error: float, limit: float = FLOAT_TOLERANCE) -> None:
    if not error <= limit:
        sys.exit(f"{name}: Triga's outputs are off by {error:.2g}, and more than {limit:.2g} makes a time meaningless")
