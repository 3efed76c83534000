"""Steady speed: Triga beside ONNX Runtime. Each ratio is the other's time over Triga's, so more is better."""

import random
from argparse import Namespace

import suite
from engines import open_onnxruntime, open_triga, relative_error, require_agreement
from feeds import frame_feeds, suite_feeds, text_feeds
from programs import count_operations, measure_peak
from table import Column, Table, ratio
from timing import mean_times, median_times

SPEED_RATIO = ratio("ORT / Triga")
MILLISECONDS = (Column("Triga ms"), Column("ORT ms"), SPEED_RATIO)
LENGTHS = range(8, 128)


def floats(arguments: Namespace) -> None:
    """Float32 models of the suite."""
    operations = {name: count_operations(suite.float_file(arguments.suite, name)) for name in arguments.models}
    for threads in arguments.threads:
        peak = measure_peak(threads)
        title = f"Float32, {threads} thread(s), FMA peak {peak / 1e9:.0f} GFLOP/s"
        table = Table(title, *MILLISECONDS, Column("Triga / peak", ".0%"))
        for group in (suite.CNNS, suite.TRANSFORMERS):
            for name in (name for name in group if name in arguments.models):
                model, feeds = suite.float_file(arguments.suite, name), suite_feeds(name)
                triga, peer = open_triga(model, threads), open_onnxruntime(model, threads)
                require_agreement(name, relative_error(triga(feeds), peer(feeds)))
                ours, theirs = median_times([triga, peer], feeds, arguments.seconds)
                table.add(name, ours * 1e3, theirs * 1e3, theirs / ours, operations[name] / ours / peak)
            table.add_means()


def int8(arguments: Namespace) -> None:
    """The QDQ files of the CNNs, against ONNX Runtime's two modes and Triga's own float32."""
    others = ("ORT default", "ORT exact", "float32")
    columns = [Column(f"{name} ms") for name in ("Triga", *others)] + [ratio(f"{name} / Triga") for name in others]
    for threads in arguments.threads:
        table = Table(f"Int8, {threads} thread(s)", *columns)
        for name in (name for name in suite.CNNS if name in arguments.models):
            model, feeds = suite.quantized_file(arguments.suite, name), suite_feeds(name)
            triga, default = open_triga(model, threads), open_onnxruntime(model, threads)
            exact = open_onnxruntime(model, threads, exact_int8=True)
            original = open_triga(suite.float_file(arguments.suite, name), threads)
            # One rounding that falls the other way spreads through later layers, so the engines are held to the same
            # distance from the float model, not to the same bytes.
            truth = original(feeds)
            require_agreement(name, relative_error(triga(feeds), truth), 1.5 * relative_error(exact(feeds), truth))
            times = median_times([triga, default, exact, original], feeds, arguments.seconds)
            table.add(name, *(time * 1e3 for time in times), *(time / times[0] for time in times[1:]))
        table.add_means()


def streaming(arguments: Namespace) -> None:
    """One frame of small audio models, where the cost of a call decides."""
    for threads in arguments.threads:
        table = Table(f"A frame, {threads} thread(s)", Column("Triga µs", ".0f"), Column("ORT µs", ".0f"), SPEED_RATIO)
        for model in arguments.files:
            name = model.parent.name if model.stem == "model" else model.stem
            feeds = frame_feeds(model)
            triga, peer = open_triga(model, threads), open_onnxruntime(model, threads)
            require_agreement(name, relative_error(triga(feeds), peer(feeds)))
            ours, theirs = median_times([triga, peer], feeds, arguments.seconds)
            table.add(name, ours * 1e6, theirs * 1e6, theirs / ours)


def lengths(arguments: Namespace) -> None:
    """MiniLM when every call has a length that the session has not seen."""
    model = suite.float_file(arguments.suite, suite.DYNAMIC_MINILM)
    calls = [text_feeds(length) for length in random.Random(0).sample(LENGTHS, len(LENGTHS))]
    first = text_feeds(LENGTHS.stop)
    table = Table(f"MiniLM, the mean over each length from {LENGTHS[0]} to {LENGTHS[-1]} once", *MILLISECONDS)
    for threads in arguments.threads:
        triga, peer = open_triga(model, threads), open_onnxruntime(model, threads)
        require_agreement(model.stem, relative_error(triga(first), peer(first)))
        ours, theirs = mean_times([triga, peer], calls)
        table.add(f"{threads} thread(s)", ours * 1e3, theirs * 1e3, theirs / ours)
