"""Measures Triga beside other engines. docs/benchmarks.md gives the method."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

# NumPy's own threads would spin beside those of the engines.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import bridges
import contest
import footprint
import gpu
import layers
import scaling
import speed
import suite
import tuned
from peers import PEERS


def main() -> None:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--suite", type=Path, default=os.environ.get("TRIGA_SUITE", "build/suite"), metavar="DIR")
    models = common.add_mutually_exclusive_group()
    models.add_argument(
        "--models", nargs="+", choices=suite.MODELS + suite.OUTSIDE, default=suite.MODELS, metavar="NAME"
    )
    models.add_argument(
        "--outside", dest="models", action="store_const", const=suite.OUTSIDE, help="the models outside the suite"
    )
    common.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N")
    common.add_argument("--seconds", type=float, default=1, help="for each engine on each model")
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(required=True, metavar="MODE")

    def add_mode(name: str, measure: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        mode = modes.add_parser(name, parents=[common], help=measure.__doc__, description=measure.__doc__)
        mode.set_defaults(measure=measure)
        return mode

    for mode in (add_mode("float", contest.floats), add_mode("int8", contest.int8)):
        mode.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    add_mode("layers", layers.layers)
    add_mode("scaling", scaling.scaling)
    add_mode("threads", scaling.speedup)
    add_mode("streaming", speed.streaming).add_argument("files", nargs="+", type=Path, metavar="MODEL.onnx")
    add_mode("lengths", speed.lengths)
    hosts = add_mode("bridges", bridges.bridges)
    hosts.add_argument("--hosts", nargs="+", choices=bridges.HOSTS, default=["onnxruntime", "litert"])
    add_mode("opencl", gpu.opencl)
    add_mode("tuned", tuned.tuned).add_argument("--budget", type=float, default=30, help="seconds for each tuning")
    add_mode("startup", footprint.startup).add_argument("--repeats", type=int, default=5)
    add_mode("arena", footprint.arena)
    growth = add_mode("growth", footprint.growth)
    growth.add_argument("--calls", type=int, default=10_000)
    growth.add_argument("--longest", type=int, default=128, metavar="TOKENS")

    arguments = parser.parse_args()
    arguments.measure(arguments)


if __name__ == "__main__":
    main()
