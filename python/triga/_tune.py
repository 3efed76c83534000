"""Placement by measurement."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import ArrayLike

from triga import _native
from triga._errors import InvalidArgumentError
from triga._options import CustomOps, DriverOptions, Performance, make_options, set_placement


class Finding(NamedTuple):
    """Why a device was kept from a node, or with no node from the whole model."""

    device: str
    node: str | None
    reason: str


@dataclass(frozen=True)
class Tuning:
    """What `tune` found.

    Attributes:
        candidates: the median seconds of each placement that was timed, the chosen one first.
        findings: what devices got wrong, or why they were left out.
    """

    candidates: dict[str, float]
    findings: list[Finding]


def _open_unprepared(source: bytes, custom_ops: CustomOps, signature: str) -> _native.Session:
    """The model on `reference`, for which nothing is optimised, compiled or repacked."""
    native = make_options(custom_ops=custom_ops)
    native.add_device("reference")
    native.set_threads(1)
    native.set_signature(signature)
    return _native.Session.open(native, source)


def tune(
    path: str | os.PathLike[str],
    inputs: Mapping[str, ArrayLike],
    devices: Sequence[str] | None = None,
    threads: int | None = None,
    options: DriverOptions | None = None,
    *,
    seconds: float = 30,
    destination: str | os.PathLike[str] | None = None,
    pins: Mapping[str, str] | None = None,
    custom_ops: CustomOps = (),
    signature: str = "",
    allow_fp16: bool = False,
    performance: Performance = "default",
) -> Tuning:
    """Keeps the fastest placement that is right on `inputs`, for Sessions with the same arguments. Releases the GIL.

    Args:
        inputs: as for `Session.run`.
        seconds: about how long to measure.
        destination: a package to write with the plan in it. Without one, the plan goes to the cache.
    """
    if not isinstance(inputs, Mapping):
        raise InvalidArgumentError("the inputs must be a dict from name to array")
    if isinstance(custom_ops, Iterator):
        custom_ops = list(custom_ops)
    native = make_options(options, custom_ops)
    set_placement(native, devices, threads, pins, allow_fp16, performance)
    native.set_signature(signature)
    source = os.fsencode(path)
    model = _open_unprepared(source, custom_ops, signature)
    candidates, findings = _native.tune(native, source, os.fsencode(destination or ""), model, dict(inputs), seconds)
    return Tuning(dict(candidates), [Finding(device, node or None, reason) for device, node, reason in findings])
