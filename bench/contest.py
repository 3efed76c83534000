"""Triga beside all of its peers. A ratio is the other's time over Triga's, so more is better."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import suite
from engines import FLOAT_TOLERANCE, Engine, open_onnxruntime, open_triga, relative_error, require_agreement
from feeds import suite_feeds
from peers import ORT_EXACT, PEERS, Model, Peer, RefusedError
from programs import count_operations, measure_peak
from table import Column, Table, ratio
from timing import median_times

TRIGA = "Triga"
TRIGA_FLOAT = "float32"
# One rounding that falls the other way spreads through later layers, so int8 engines are held to about the same
# distance from the float model, not to the same bytes.
INT8_LEEWAY = 1.5
# Past these, a peer computes something else.
LARGEST_FLOAT_PEER_ERROR = 0.05
LARGEST_INT8_PEER_ERROR = 1.0
# On the probe, rounding leaves an error of a few percent, and saturation one of more than 50%.
LARGEST_EXACT_ERROR = 0.15

Milliseconds = dict[str, float]


class Contest:
    """Times the peers that can take a model, and keeps what there is to say about them."""

    def __init__(self, peers: Sequence[Peer], threads: int, seconds: float) -> None:
        self._peers, self._threads, self._seconds = peers, threads, seconds
        self._notes: dict[str, list[str]] = defaultdict(list)

    def run(self, model: Model) -> Milliseconds:
        """By the engines' titles."""
        feeds, original = suite_feeds(model.name), suite.float_file(model.folder, model.name)
        truth = open_onnxruntime(original, self._threads)(feeds)
        engines: dict[str, Engine] = {TRIGA: open_triga(model.onnx(), self._threads)}
        limit = FLOAT_TOLERANCE
        if model.int8:
            engines[TRIGA_FLOAT] = open_triga(original, self._threads)
            limit = INT8_LEEWAY * relative_error(ORT_EXACT.open(model, self._threads)(feeds), truth)
        require_agreement(model.name, relative_error(engines[TRIGA](feeds), truth), limit)
        for peer in self._peers:
            try:
                engine = peer.open(model, self._threads)
                self._judge(peer, model, relative_error(engine(feeds), truth), limit)
                engines[peer.title] = engine
            except (RefusedError, RuntimeError) as refusal:
                self._notes[f"{peer.title} is left out, as {' '.join(str(refusal).split())}"].append(model.name)
        times = median_times(list(engines.values()), feeds, self._seconds)
        return {title: time * 1e3 for title, time in zip(engines, times, strict=True)}

    def print_notes(self) -> None:
        print("".join(f"\n- {', '.join(names)}: {note}." for note, names in self._notes.items()))

    def _judge(self, peer: Peer, model: Model, error: float, limit: float) -> None:
        """A peer may round more coarsely than Triga, which does not put it out of a contest of speed."""
        if not error <= (LARGEST_INT8_PEER_ERROR if model.int8 else LARGEST_FLOAT_PEER_ERROR):
            raise RefusedError(f"its outputs are off by {error:.2g}")
        if error > limit:
            note = f"{peer.title} counts, though it is off by {error:.2g} where Triga may be off by {limit:.2g}"
            self._notes[note].append(model.name)


def fastest(times: Milliseconds, peers: Iterable[Peer]) -> tuple[str | None, float | None]:
    """The title of the fastest of those that ran, and its ratio."""
    title = min((peer.title for peer in peers if peer.title in times), key=times.__getitem__, default=None)
    return title, times[title] / times[TRIGA] if title else None


def floats(arguments: Namespace) -> None:
    """Float32 models, against the fastest peer on each."""
    peers = [PEERS[name] for name in arguments.peers]
    titles = [TRIGA, *(peer.title for peer in peers)]
    columns = [Column(f"{title} ms") for title in titles] + [Column("fastest peer", "s"), ratio("fastest / Triga")]
    operations = {name: count_operations(suite.float_file(arguments.suite, name)) for name in arguments.models}
    for threads in arguments.threads:
        peak, contest = measure_peak(threads), Contest(peers, threads, arguments.seconds)
        title = f"Float32, {threads} thread(s), FMA peak {peak / 1e9:.0f} GFLOP/s"
        table = Table(title, *columns, Column("Triga / peak", ".0%"))
        for group in (suite.MODELS, suite.OUTSIDE):
            for name in (name for name in group if name in arguments.models):
                times = contest.run(Model(arguments.suite, name))
                table.add(
                    name, *map(times.get, titles), *fastest(times, peers), operations[name] * 1e3 / times[TRIGA] / peak
                )
            table.add_means()
        contest.print_notes()


def find_exact(peers: Iterable[Peer], folder: Path) -> list[Peer]:
    """Those whose int8 sums do not saturate on this processor. Prints what it finds."""
    feeds = suite_feeds(suite.PROBE)
    truth = open_onnxruntime(suite.float_file(folder, suite.PROBE), 1)(feeds)
    exact = []
    for peer in peers:
        try:
            error = relative_error(peer.open(Model(folder, suite.PROBE, int8=True), 1)(feeds), truth)
        except RefusedError as refusal:
            print(f"- {peer.title} was not probed, as {refusal}.")
            continue
        if is_exact := error <= LARGEST_EXACT_ERROR:
            exact.append(peer)
        print(f"- {peer.title}: sums {'are exact' if is_exact else 'saturate'}; the probe is off by {error:.1%}.")
    return exact


def int8(arguments: Namespace) -> None:
    """The quantized CNNs, against the fastest peer whose sums are exact, the fastest of all, and Triga's float32."""
    peers = [PEERS[name] for name in arguments.peers]
    exact = find_exact(peers, arguments.suite)
    if PEERS["ort"] in peers and PEERS["ort"] not in exact:
        peers.append(ORT_EXACT)
        exact += find_exact([ORT_EXACT], arguments.suite)
    titles = [TRIGA, *(peer.title for peer in peers)]
    columns = [Column(f"{title} ms") for title in titles] + [Column("fastest peer", "s")]
    columns += [ratio(f"{other} / Triga") for other in ("fastest", "fastest exact", TRIGA_FLOAT)]
    for threads in arguments.threads:
        table, contest = Table(f"Int8, {threads} thread(s)", *columns), Contest(peers, threads, arguments.seconds)
        for name in (name for name in suite.CNNS if name in arguments.models):
            times = contest.run(Model(arguments.suite, name, int8=True))
            ratios = *fastest(times, peers), fastest(times, exact)[1], times[TRIGA_FLOAT] / times[TRIGA]
            table.add(name, *map(times.get, titles), *ratios)
        table.add_means()
        contest.print_notes()
