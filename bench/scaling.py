"""What ten times the pixels or the batch costs in time and memory, and what more threads gain."""

import math
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

import suite
from engines import Engine, open_onnxruntime, open_triga, relative_error, require_agreement
from feeds import suite_feeds
from footprint import MEGABYTE
from programs import triga_json
from table import Column, Table, ratio
from timing import median_times

FACTOR = 10


def save_resized(model: Path, shape: tuple[int, ...], file: Path) -> None:
    import onnx

    resized = onnx.load(model)
    for axis, length in zip(resized.graph.input[0].type.tensor_type.shape.dim, shape, strict=True):
        axis.dim_value = length
    resized.graph.output[0].type.tensor_type.ClearField("shape")
    onnx.save(resized, file)


def open_with_noise(model: Path, shape: tuple[int, ...], threads: int) -> Engine:
    """The engine brings its own input, so that it can take turns with engines of other shapes."""
    feeds = {"input": np.random.default_rng(0).standard_normal(shape, dtype=np.float32)}
    engine = open_triga(model, threads)
    require_agreement(model.stem, relative_error(engine(feeds), open_onnxruntime(model, threads)(feeds)))
    return lambda _: engine(feeds)


def measure_memory(model: Path, threads: int) -> tuple[float, float]:
    """The arena, and the rise in resident memory, which includes the weights."""
    placement = ("--devices", "cpu", "--threads", str(threads))
    arena = triga_json("inspect", model, *placement)["memory"]["arena_bytes"]
    return arena, triga_json("bench", model, *placement, "--runs", "1")["memory_bytes"]


def scaling(arguments: Namespace) -> None:
    """The CNNs with ten times the pixels and ten times the batch, over the same at their usual size."""
    columns = (
        Column("Triga ms"),
        Column("resident MB", ".0f"),
        *(ratio(f"{x} / usual") for x in ("time", "arena", "resident")),
    )
    for threads in arguments.threads:
        table = Table(f"{FACTOR} times the input, {threads} thread(s)", *columns)
        for name in (name for name in suite.CNNS if name in arguments.models):
            channels, side, _ = picture = suite.picture_shape(name)
            larger = round(side * math.sqrt(FACTOR))
            shapes = {"usual": (1, *picture), "pixels": (1, channels, larger, larger), "batch": (FACTOR, *picture)}
            with tempfile.TemporaryDirectory() as folder:
                files = {Path(folder, f"{name}, {kind}.onnx"): shape for kind, shape in shapes.items()}
                for file, shape in files.items():
                    save_resized(suite.float_file(arguments.suite, name), shape, file)
                times = median_times([open_with_noise(*case, threads) for case in files.items()], {}, arguments.seconds)
                costs = np.array(
                    [(time, *measure_memory(file, threads)) for time, file in zip(times, files, strict=True)]
                )
            for file, cost in zip(files, costs, strict=True):
                table.add(file.stem, cost[0] * 1e3, cost[2] / MEGABYTE, *(cost / costs[0]))


def speedup(arguments: Namespace) -> None:
    """How many times as fast each number of threads is as the first."""
    first, *others = arguments.threads
    table = Table("Threads", Column(f"ms on {first}"), *(ratio(f"speed on {count}") for count in others))
    for name in arguments.models:
        engines = [open_triga(suite.float_file(arguments.suite, name), count) for count in arguments.threads]
        base, *times = median_times(engines, suite_feeds(name), arguments.seconds)
        table.add(name, base * 1e3, *(base / time for time in times))
    table.add_means()
