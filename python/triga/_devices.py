"""The devices that this build of Triga knows."""

from typing import NamedTuple

from triga import _native
from triga._options import DriverOptions, make_options


class Device(NamedTuple):
    name: str
    kind: str
    """One of "cpu", "gpu", "npu" and "other"."""
    available: bool
    reason: str
    """If not available, the cause and the remedy."""


def devices(options: DriverOptions | None = None) -> list[Device]:
    """Every device, available or not. `options` are as for a Session."""
    return [Device(*row) for row in _native.devices(make_options(options))]
