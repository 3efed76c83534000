"""Each layer's time beside the least that the FMA peak and the memory's bandwidth allow."""

import math
import statistics
import time
import timeit
from argparse import Namespace
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import suite
from engines import Feeds
from feeds import suite_feeds
from programs import measure_peak
from table import Column, Table

if TYPE_CHECKING:
    from triga import KernelTime

SMALLEST_WORKING_SET = 1 << 18
BYTES_A_TRIAL = 1 << 24
TRIALS = 30
FEWEST_RUNS = 5
COLUMNS = (
    Column("time ms", ".3f"),
    Column("FMA ms", ".3f"),
    Column("memory ms", ".3f"),
    Column("limit / time", ".0%"),
    Column("lost ms", ".3f"),
)


def read_rate_of_one_thread(size: int) -> float:
    share = np.ones(size // 4, np.int32)
    repeated = np.broadcast_to(share, (max(BYTES_A_TRIAL // size, 1), share.size))
    return repeated.nbytes / min(timeit.repeat(lambda: repeated.max(axis=1), repeat=TRIALS, number=1))


@cache
def read_rate(size: int, threads: int) -> float:
    """Bytes a second, when the threads read their shares of `size` bytes again and again."""
    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(read_rate_of_one_thread, [size // threads] * threads))


def bandwidth(working_set: int, threads: int) -> float:
    """Of the cache or memory that holds so many bytes."""
    return read_rate(1 << (max(working_set, SMALLEST_WORKING_SET).bit_length() - 1), threads)


class Traffic(NamedTuple):
    activations: int
    weights: int


class Tensors:
    """The sizes of an ONNX model's tensors, and which of them a layer cannot avoid reading or writing."""

    def __init__(self, file: Path) -> None:
        import onnx

        graph = onnx.shape_inference.infer_shapes(onnx.load(file), data_prop=True).graph
        self._nodes = {node.name: node for node in graph.node}
        self._weights = {tensor.name: 4 * math.prod(tensor.dims) for tensor in graph.initializer}
        self._activations = {
            value.name: 4 * math.prod(axis.dim_value for axis in value.type.tensor_type.shape.dim)
            for value in (*graph.input, *graph.value_info, *graph.output)
        }

    def traffic(self, names: list[str]) -> Traffic:
        nodes = [self._nodes[name] for name in names if name in self._nodes]
        # A Gather reads only a few rows of its table.
        read = {name for node in nodes for name in node.input[1 if node.op_type == "Gather" else 0 :]}
        written = {name for node in nodes for name in node.output}
        return Traffic(
            *(sum(sizes.get(name, 0) for name in read ^ written) for sizes in (self._activations, self._weights))
        )


def median_profile(model: Path, feeds: Feeds, threads: int, seconds: float) -> list["KernelTime"]:
    import triga

    session = triga.Session(model, devices=["cpu"], threads=threads)
    session.run(feeds)
    runs: list[list[KernelTime]] = []
    end = time.perf_counter() + seconds
    while len(runs) < FEWEST_RUNS or time.perf_counter() < end:
        runs.append(session.profile(feeds))
    return [own[0]._replace(seconds=statistics.median(run.seconds for run in own)) for own in zip(*runs, strict=True)]


class Cost(NamedTuple):
    """In seconds. The limit is the larger of the two before it, layer by layer."""

    taken: float
    fma: float
    memory: float
    limit: float


def cells(costs: list[Cost]) -> tuple[float, ...]:
    taken, fma, memory, limit = (sum(column) * 1e3 for column in zip(*costs, strict=True))
    return taken, fma, memory, limit / taken, taken - limit


def print_layers(folder: Path, name: str, threads: int, seconds: float) -> None:
    model, peak = suite.float_file(folder, name), measure_peak(threads)
    profile, tensors = median_profile(model, suite_feeds(name), threads, seconds), Tensors(model)
    traffic = [tensors.traffic(layer.nodes) for layer in profile]
    # A weight is read once a run, so all the other weights have passed through the caches in between.
    weight_rate = bandwidth(sum(each.weights for each in traffic), threads)
    title = f"{name}, {threads} thread(s), FMA peak {peak / 1e9:.0f} GFLOP/s, weights at {weight_rate / 1e9:.0f} GB/s"
    table = Table(title, *COLUMNS, Column("first node", "s"))
    by_kernel: dict[str, list[Cost]] = defaultdict(list)
    for layer, (activations, weights) in zip(profile, traffic, strict=True):
        fma, memory = layer.operations / peak, activations / bandwidth(activations, threads) + weights / weight_rate
        cost = Cost(layer.seconds, fma, memory, max(fma, memory))
        by_kernel[layer.kernel].append(cost)
        table.add(layer.kernel, *cells([cost]), next(iter(layer.nodes), None))
    table = Table(f"{name}, {threads} thread(s), by kernel", *COLUMNS, Column("layers", "d"))
    for kernel, costs in sorted(by_kernel.items(), key=lambda item: -cells(item[1])[-1]):
        table.add(kernel, *cells(costs), len(costs))
    table.add("*all*", *cells([cost for costs in by_kernel.values() for cost in costs]), len(profile))


def layers(arguments: Namespace) -> None:
    """Each float32 layer's time, and its distance from the FMA or memory limit."""
    for threads in arguments.threads:
        for name in arguments.models:
            print_layers(arguments.suite, name, threads, arguments.seconds)
