"""Small calls and new shapes, beside ONNX Runtime. Each ratio is its time over Triga's, so more is better."""

import random
from argparse import Namespace

import suite
from engines import open_onnxruntime, open_triga, relative_error, require_agreement
from feeds import frame_feeds, text_feeds
from table import Column, Table, ratio
from timing import mean_times, median_times

SPEED_RATIO = ratio("ORT / Triga")
MILLISECONDS = (Column("Triga ms"), Column("ORT ms"), SPEED_RATIO)
LENGTHS = range(8, 128)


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
