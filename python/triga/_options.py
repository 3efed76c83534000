"""Turns keyword arguments into the library's options."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, get_args

from triga import _native
from triga._custom_op import Adapter, CustomOp
from triga._errors import InvalidArgumentError

DriverOptions = Mapping[str, str | int | float | bool]
Performance = Literal["default", "power_saving", "sustained", "burst"]
CustomOps = Iterable[type[CustomOp] | str | os.PathLike[str]]


def make_options(options: DriverOptions | None = None, custom_ops: CustomOps = ()) -> _native.Options:
    native = _native.Options()
    for key, value in (options or {}).items():
        native.set(key, str(int(value) if isinstance(value, bool) else value))
    for custom_op in [custom_ops] if isinstance(custom_ops, str | os.PathLike | type) else custom_ops:
        if isinstance(custom_op, str | os.PathLike):
            native.load_custom_ops(os.fsencode(custom_op))
        else:
            native.add_custom_op(Adapter(custom_op))
    return native


def set_placement(
    native: _native.Options,
    devices: Sequence[str] | None,
    threads: int | None,
    pins: Mapping[str, str] | None,
    allow_fp16: bool,
    performance: Performance,
) -> None:
    """Sets the rest of what a tuned plan depends on."""
    for device in devices.split(",") if isinstance(devices, str) else devices or ():
        native.add_device(device)
    for node, device in (pins or {}).items():
        native.pin(node, device)
    native.set_threads(threads or 0)
    native.allow_fp16(bool(allow_fp16))
    native.set_performance_mode(choice("performance", performance, get_args(Performance)))


def choice(keyword: str, value: str, choices: Sequence[str]) -> int:
    """The index of `value`, which is the number that the C API gives it."""
    if value not in choices:
        raise InvalidArgumentError(f"{keyword} is {value!r}, but must be one of {', '.join(choices)}")
    return choices.index(value)
