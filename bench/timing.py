"""Times engines against each other, so that none gains from when it ran or from what ran before it."""

import statistics
import time
from collections.abc import Sequence

from engines import Engine, Feeds

TURNS = 5
FEWEST_RUNS_A_TURN = 2


def wait_until_threads_sleep() -> None:
    """An engine's threads spin for a while after a run, and would take a core from the next engine."""
    window = 0.005
    for _ in range(200):
        before = time.process_time()
        time.sleep(window)
        if time.process_time() - before < window / 10:
            return


def time_run(engine: Engine, feeds: Feeds) -> float:
    start = time.perf_counter()
    engine(feeds)
    return time.perf_counter() - start


def take_turn(engine: Engine, feeds: Feeds, seconds: float) -> list[float]:
    """The first run wakes the threads and fills the caches, and does not count."""
    wait_until_threads_sleep()
    engine(feeds)
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < FEWEST_RUNS_A_TURN or time.perf_counter() < end:
        times.append(time_run(engine, feeds))
    return times


def median_times(engines: Sequence[Engine], feeds: Feeds, seconds: float, turns: int = TURNS) -> list[float]:
    """For each engine, the median of the runs that it makes in `seconds`, spread over several turns."""
    times: list[list[float]] = [[] for _ in engines]
    for _ in range(turns):
        for engine, own in zip(engines, times, strict=True):
            own += take_turn(engine, feeds, seconds / turns)
    return [statistics.median(own) for own in times]


def mean_times(engines: Sequence[Engine], calls: Sequence[Feeds]) -> list[float]:
    """For each engine, the mean time of a call, when it makes each of `calls` just once."""
    totals = [0.0] * len(engines)
    for turn in range(TURNS):
        for index, engine in enumerate(engines):
            wait_until_threads_sleep()
            totals[index] += sum(time_run(engine, feeds) for feeds in calls[turn::TURNS])
    return [total / len(calls) for total in totals]
