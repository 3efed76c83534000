"""Times engines against each other, so that none gains from when it ran or from what ran before it."""

import statistics
import time
from collections.abc import Sequence

from engines import Engine, Feeds

FEWEST_TURNS = 5
# A difference of a few percent shows only if the turns are shorter than the machine's own changes of speed.
TURN_SECONDS = 0.03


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


def take_turn(engine: Engine, feeds: Feeds, seconds: float = TURN_SECONDS) -> list[float]:
    """The first run wakes the threads and fills the caches, and does not count."""
    wait_until_threads_sleep()
    engine(feeds)
    times: list[float] = []
    end = time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        times.append(time_run(engine, feeds))
    return times


def median_times(engines: Sequence[Engine], feeds: Feeds, seconds: float) -> list[float]:
    """For each engine, the median over its turns of a turn's median run. Takes about `seconds` an engine."""
    rounds: list[list[float]] = []
    end = time.perf_counter() + seconds * len(engines)
    while len(rounds) < FEWEST_TURNS or time.perf_counter() < end:
        rounds.append([statistics.median(take_turn(engine, feeds)) for engine in engines])
    return [statistics.median(own) for own in zip(*rounds, strict=True)]


def mean_times(engines: Sequence[Engine], calls: Sequence[Feeds]) -> list[float]:
    """For each engine, the mean time of a call, when it makes each of `calls` just once."""
    totals = [0.0] * len(engines)
    for turn in range(FEWEST_TURNS):
        for index, engine in enumerate(engines):
            wait_until_threads_sleep()
            totals[index] += sum(time_run(engine, feeds) for feeds in calls[turn::FEWEST_TURNS])
    return [total / len(calls) for total in totals]
