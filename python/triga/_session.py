"""An open model."""

import copy
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triga import _native
from triga._errors import CancelledError, InvalidArgumentError
from triga._options import CustomOps, DriverOptions, Performance, choice, make_options, set_placement


class TensorInfo(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: list[int | str] | None
    """A dynamic axis is its name, or "?". None if even the rank is known only in a run."""


class Quantization(NamedTuple):
    """The integers stand for scale * (stored - zero_point): one pair in all, or one for each index of `axis`."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int


class Region(NamedTuple):
    device: str
    nodes: list[str]
    """Their names in the user's model."""
    reason: str
    """Why there, and not on a device that is preferred to it."""


class KernelTime(NamedTuple):
    device: str
    kernel: str
    nodes: list[str]
    seconds: float
    operations: float
    """Multiplications and additions of the plain algorithm, or 0."""


def _tensor_info(name: str, dtype: str, lengths: Sequence[int] | None, axis_names: list[str]) -> TensorInfo:
    if lengths is None:
        return TensorInfo(name, np.dtype(dtype), None)
    axes = zip(lengths, axis_names, strict=True)
    return TensorInfo(name, np.dtype(dtype), [length if length >= 0 else axis or "?" for length, axis in axes])


def _results_in_order(
    pipeline: _native.Pipeline, inputs: Iterator[dict[str, ArrayLike]]
) -> Iterator[dict[str, NDArray[Any]]]:
    failure = None
    while failure is None:
        if pipeline.pending() == pipeline.depth():
            yield pipeline.take()
        try:
            pipeline.submit(next(inputs))
        except Exception as error:
            failure = error
    while pipeline.pending():
        yield pipeline.take()
    if not isinstance(failure, StopIteration):
        raise failure


class Session:
    """A model, placed on devices and ready to run.

    Threads may run one session at the same time, with one copy of the weights. If it has state (the model's own,
    bound outputs, or custom operators) their runs take turns instead; `fork` gives each its own.

    Args:
        path: a package or a model of any format, or the bytes of one.
        devices: those allowed, in order of preference. Without "cpu" or "reference" there is no fallback.
        threads: the CPU threads of a run; by default one for each fast core.
        options: drivers' own options, by "DEVICE.KEY".
        pins: the device for some nodes, by their name or operator type.
        custom_ops: subclasses of CustomOp, and paths of shared libraries of operators.
        signature: an entry point of a TFLite model that has several.
        allow_fp16: lets devices compute a float32 model in float16.
        priority: the session's claim on a device that it shares with others.
        performance: how a device should trade speed for power, if it can.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | bytes,
        devices: Sequence[str] | None = None,
        threads: int | None = None,
        options: DriverOptions | None = None,
        *,
        pins: Mapping[str, str] | None = None,
        custom_ops: CustomOps = (),
        signature: str = "",
        allow_fp16: bool = False,
        priority: Literal["low", "normal", "high"] = "normal",
        performance: Performance = "default",
    ) -> None:
        native = make_options(options, custom_ops)
        set_placement(native, devices, threads, pins, allow_fp16, performance)
        native.set_signature(signature)
        native.set_priority(choice("priority", priority, ["low", "normal", "high"]))
        if isinstance(path, bytes | bytearray | memoryview):
            self._session = _native.Session.open_memory(native, bytes(path))
        else:
            self._session = _native.Session.open(native, os.fsencode(path))
        self._start(stateful=self._session.has_state() or bool(custom_ops))

    def _start(self, stateful: bool) -> None:
        self._stateful = stateful
        self._lock = threading.RLock()
        self._bindings: dict[str, tuple[str, NDArray[Any]]] = {}
        self._own = _native.Request(self._session)  # Has the state, and is used under the lock.
        self._idle: list[_native.Request] = []  # For runs that find the lock taken.
        self._requests: list[_native.Request | _native.Pipeline] = [self._own]

    @property
    def inputs(self) -> list[TensorInfo]:
        return [_tensor_info(*row[:4]) for row in self._session.inputs()]

    @property
    def outputs(self) -> list[TensorInfo]:
        return [_tensor_info(*row[:4]) for row in self._session.outputs()]

    @property
    def quantization(self) -> dict[str, Quantization]:
        """Of those inputs and outputs whose integers stand for real numbers."""
        rows = self._session.inputs() + self._session.outputs()
        return {row[0]: Quantization(*row[4]) for row in rows if row[4]}

    @property
    def placement(self) -> list[Region]:
        """What runs where at this moment. It changes when a device fails or recovers."""
        return [Region(*row) for row in self._session.placement()]

    @property
    def metadata(self) -> dict[str, str]:
        return self._session.metadata()

    @property
    def labels(self) -> list[str]:
        """The names of the classes, if the model has them."""
        return self._session.labels()

    def run(self, inputs: Mapping[str, ArrayLike], *, timeout: float | None = None) -> dict[str, NDArray[Any]]:
        """The outputs by name, except those bound as state. The arrays are the caller's to keep and change.

        Releases the GIL. Raises CancelledError after `timeout` seconds.
        """
        if type(inputs) is not dict:
            inputs = self._as_dict(inputs)
        if timeout is not None and timeout <= 0:
            raise CancelledError("the run passed its deadline")
        if self._lock.acquire(self._stateful):
            try:
                return self._own.run(inputs, timeout or 0.0)
            finally:
                self._lock.release()
        try:
            request = self._idle.pop()
        except IndexError:
            request = _native.Request(self._session)
            self._requests.append(request)
        try:
            return request.run(inputs, timeout or 0.0)
        finally:
            self._idle.append(request)

    def run_many(
        self, inputs: Iterable[Mapping[str, ArrayLike]], *, depth: int = 0
    ) -> Iterator[dict[str, NDArray[Any]]]:
        """The outputs of each of `inputs` in order, with up to `depth` runs under way at once on the devices.

        A depth of 0 is enough to keep every device busy. Inputs are copied as they are drawn, and an error is raised
        after the results that come before it. A session with state runs one at a time.
        """
        if self._stateful:
            yield from map(self.run, inputs)
            return
        pipeline = _native.Pipeline(self._session, depth)
        self._requests.append(pipeline)
        try:
            yield from _results_in_order(pipeline, map(self._as_dict, inputs))
        finally:
            self._requests.remove(pipeline)
            pipeline.cancel()

    def cancel(self) -> None:
        """Ends the runs that are in progress on other threads, which raise CancelledError."""
        for request in self._requests.copy():
            request.cancel()

    def profile(self, inputs: Mapping[str, ArrayLike]) -> list[KernelTime]:
        """Runs once, timing each kernel."""
        with self._lock:
            self._own.set_profiling(True)
            try:
                self.run(inputs)
            finally:
                self._own.set_profiling(False)
            return [KernelTime(*row) for row in self._own.profile()]

    def bind_state(self, output: str, input: str, initial: ArrayLike | None = None) -> None:
        """From now on each successful run's `output` is the next run's `input`, without a copy.

        It begins as `initial` or, if the input's shape is fixed, as zeros. A run that is given `input` uses that.
        """
        with self._lock:
            self._own.bind_state(output, input, initial)
            self._bindings[input] = (output, self._own.state(input))
            self._stateful = True

    def state(self, input: str) -> NDArray[Any]:
        """A copy of what the next run will read for a bound input."""
        with self._lock:
            return self._own.state(input)

    def reset_state(self) -> None:
        """Returns bound inputs, the model's own state and that of custom operators to how they began."""
        with self._lock:
            self._own.reset_state()

    def fork(self) -> "Session":
        """Another session with the same weights and bindings, and state of its own that starts afresh."""
        with self._lock:
            other = copy.copy(self)
            other._start(self._stateful)
            for input, (output, initial) in self._bindings.items():
                other.bind_state(output, input, initial)
            return other

    def _as_dict(self, inputs: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
        if not isinstance(inputs, Mapping):
            names = ", ".join(f'"{info.name}"' for info in self.inputs)
            raise InvalidArgumentError(f"the inputs must be a dict from name to array; the model has {names}")
        return dict(inputs)
