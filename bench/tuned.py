"""Whether tuning over several devices ever loses to the best of them alone."""

import os
import tempfile
import time
from argparse import Namespace

import suite
from engines import open_triga, relative_error, require_agreement
from feeds import suite_feeds
from table import Column, Table, ratio
from timing import median_times

DEVICES = ["opencl", "example", "cpu"]


def tuned(arguments: Namespace) -> None:
    """The tuned plan over cpu, opencl and example, beside whichever of them tuning found fastest alone."""
    import triga

    threads = arguments.threads[-1]
    columns = Column("tuning s", ".0f"), Column("tuned ms"), Column("single ms"), ratio("single / tuned")
    table = Table(f"Tuned over {', '.join(DEVICES)}, {threads} thread(s)", *columns)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        for name in arguments.models:
            model, feeds = suite.float_file(arguments.suite, name), suite_feeds(name)
            start = time.perf_counter()
            tuning = triga.tune(model, feeds, DEVICES, threads, seconds=arguments.budget)
            spent = time.perf_counter() - start
            best = next(candidate for candidate in tuning.candidates if candidate in DEVICES)
            engines = [open_triga(model, threads, devices) for devices in (DEVICES, list(dict.fromkeys([best, "cpu"])))]
            require_agreement(name, relative_error(*(engine(feeds) for engine in engines)))
            ours, single = median_times(engines, feeds, arguments.seconds)
            table.add(f"{name}: {next(iter(tuning.candidates))}", spent, ours * 1e3, single * 1e3, single / ours)
