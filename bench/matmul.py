"""Times float32 products with a prepared B beside NumPy's OpenBLAS, and draws the chart of docs/matmul.md."""

import argparse
import ctypes
import itertools
import os
import re
import statistics
from pathlib import Path

# OpenBLAS's threads then spin for 2^24 cycles after a call: through its own turn, but not for long into Triga's.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "24")

import numpy as np

from engines import Engine, relative_error, require_agreement
from matmul_chart import Panel, draw_chart
from table import Table, ratio
from timing import take_turn

# Short, so that hundreds of sizes take a minute.
TURN_SECONDS = 0.004


class OpenBlas:
    """The library in NumPy's wheel."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(next((Path(np.__file__).parents[1] / "numpy.libs").glob("*openblas*"))))

    def set_threads(self, threads: int) -> None:
        self._library.scipy_openblas_set_num_threads64_(threads)

    def __str__(self) -> str:
        config, kernel = self._library.scipy_openblas_get_config64_, self._library.scipy_openblas_get_corename64_
        config.restype = kernel.restype = ctypes.c_char_p
        return f"OpenBLAS {config().decode().split()[1]} ({kernel().decode()} kernels)"


def speeds(depth: int, columns: int, threads: int, arguments: argparse.Namespace) -> list[tuple[float, float]]:
    """For each M, the GFLOP/s of Triga, and of OpenBLAS with B in the better of row-major and column-major order."""
    import triga

    random = np.random.default_rng(0)
    b = random.standard_normal((depth, columns), np.float32)
    by_columns = np.asfortranarray(b)
    product = triga.MatMul(b, threads=threads)
    engines: list[Engine] = [
        lambda feeds: [product(feeds["a"], feeds["c"])],
        lambda feeds: [np.matmul(feeds["a"], b, feeds["c"])],
        lambda feeds: [np.matmul(feeds["a"], by_columns, feeds["c"])],
    ]
    results = []
    for rows in arguments.rows:
        feeds = {"a": random.standard_normal((rows, depth), np.float32), "c": np.empty((rows, columns), np.float32)}
        require_agreement(f"{rows}x{depth}x{columns}", relative_error(engines[0](feeds), [feeds["a"] @ b]), 1e-5)
        rounds = [
            [statistics.median(take_turn(engine, feeds, TURN_SECONDS)) for engine in engines]
            for _ in range(arguments.turns)
        ]
        ours, *theirs = np.median(rounds, axis=0)
        billions = 2 * rows * depth * columns / 1e9
        results.append((billions / ours, billions / min(theirs)))
    return results


def measure(threads: int, arguments: argparse.Namespace) -> Panel:
    title = f"{threads} thread{'s' * (threads > 1)}"
    table = Table(f"Triga's speed / OpenBLAS's, {title}", *(ratio(f"M={rows:<3}") for rows in arguments.rows))
    grid = []
    for depth, columns in itertools.product(arguments.sizes, repeat=2):
        grid.append(speeds(depth, columns, threads, arguments))
        table.add(f"K={depth} N={columns}", *(ours / theirs for ours, theirs in grid[-1]))
    table.add_means()
    means = np.exp(np.log(grid).mean(axis=0))
    overall = statistics.geometric_mean(means[:, 0] / means[:, 1])
    print(f"\ngeometric mean of all: {overall:.2f}")
    return Panel(f"{title}: Triga is {overall:.2f} times as fast", list(means[:, 0]), list(means[:, 1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N")
    parser.add_argument("--rows", nargs="+", type=int, default=[2**power for power in range(10)], metavar="M")
    parser.add_argument("--sizes", nargs="+", type=int, default=[64, 256, 1024, 4096], help="each of K and N")
    parser.add_argument("--turns", type=int, default=3, help="for each engine at each size")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    arguments = parser.parse_args()

    blas = OpenBlas()
    print(blas)
    panels = []
    for threads in arguments.threads:
        blas.set_threads(threads)
        panels.append(measure(threads, arguments))
    if arguments.chart:
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
        notes = [
            f"float32 GFLOP/s: geometric means over K and N, each one of {', '.join(map(str, arguments.sizes))}.",
            f"{processor[0]}; {blas}, from NumPy {np.__version__}.",
        ]
        arguments.chart.write_text(draw_chart(arguments.rows, panels, notes))


if __name__ == "__main__":
    main()
