"""Start-up time and memory. Each ratio is Triga's figure over the other, so less is better."""

import os
import random
import statistics
import tempfile
from argparse import Namespace
from pathlib import Path

import fresh_process
import suite
from engines import open_triga
from feeds import text_feeds
from fresh_process import StartUp
from programs import triga_json
from table import Column, Table, ratio

MEGABYTE = 1e6


def measure_start_ups(model: Path, name: str, threads: int, repeats: int) -> list[StartUp]:
    """Medians for ONNX Runtime, Triga from a package with a warm cache, and Triga from the model with an empty one."""
    rounds = []
    with tempfile.TemporaryDirectory() as folder:

        def measure(engine: str, file: Path, cache: str) -> StartUp:
            os.environ["XDG_CACHE_HOME"] = str(Path(folder, cache))
            return fresh_process.measure(engine, file, name, threads)

        package = Path(folder, "model.triga")
        triga_json("compile", model, "-o", package)
        measure("triga", package, "warm")
        for turn in range(repeats):
            cold = f"cold{turn}"
            rounds.append(
                [measure("onnxruntime", model, cold), measure("triga", package, "warm"), measure("triga", model, cold)]
            )
    return [StartUp(*map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]


def startup(arguments: Namespace) -> None:
    """From opening a file to the first result, and the peak of resident memory, each in a fresh process."""
    times = [Column(f"{name} ms", ".1f") for name in ("ORT", "package", ".onnx")]
    memory = [Column(f"{name} MB", ".0f") for name in ("ORT", "package")]
    columns = (*times, ratio("package / ORT"), ratio(".onnx / ORT"), *memory, ratio("memory / ORT"))
    for threads in arguments.threads:
        table = Table(f"Start-up and peak memory, {threads} thread(s)", *columns)
        for name in arguments.models:
            model = suite.float_file(arguments.suite, name)
            peer, package, bare = measure_start_ups(model, name, threads, arguments.repeats)
            table.add(
                name,
                *(figures.seconds * 1e3 for figures in (peer, package, bare)),
                *(figures.seconds / peer.seconds for figures in (package, bare)),
                *(figures.peak_bytes / MEGABYTE for figures in (peer, package)),
                package.peak_bytes / peer.peak_bytes,
            )
        table.add_means()


def arena(arguments: Namespace) -> None:
    """The arena against the largest sum of tensors alive at once."""
    for threads in arguments.threads:
        table = Table(f"Arena, {threads} thread(s)", Column("arena MB"), Column("alive MB"), ratio("arena / alive"))
        for name in arguments.models:
            model = suite.float_file(arguments.suite, name)
            memory = triga_json("inspect", model, "--devices", "cpu", "--threads", str(threads))["memory"]
            planned, alive = memory["arena_bytes"], memory["peak_live_bytes"]
            table.add(name, planned / MEGABYTE, alive / MEGABYTE, planned / alive)


def growth(arguments: Namespace) -> None:
    """Resident memory over many calls of MiniLM with random lengths."""
    engine = open_triga(suite.float_file(arguments.suite, suite.DYNAMIC_MINILM), arguments.threads[-1])
    table = Table(f"MiniLM with random lengths up to {arguments.longest}", Column("resident MB", ".1f"))
    lengths = random.Random(0).choices(range(1, arguments.longest + 1), k=arguments.calls)
    for done, length in enumerate(lengths, start=1):
        engine(text_feeds(length))
        if done % max(arguments.calls // 10, 1) == 0:
            table.add(f"after {done} calls", fresh_process.resident_bytes() / MEGABYTE)
