"""The samples that quantization takes, and the report that it gives."""

import json
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triga._arrays import to_dense
from triga._errors import InvalidArgumentError

Sample: TypeAlias = Mapping[str, ArrayLike]
Samples: TypeAlias = str | os.PathLike[str] | Iterable[Sample]
Outputs: TypeAlias = dict[str, NDArray[Any]]
Measure: TypeAlias = Callable[[Outputs, Outputs], float]


@dataclass(frozen=True, kw_only=True)
class SampleReading:
    """How the files of a folder or an input list become inputs, as by the flags of `triga run` with these names.

    Attributes:
        mean: subtracted from a picture's levels of 0 to 255; one number, or one for each of the model's channels.
        std: what they are then divided by.
        channel_order: the model's order of colours.
        fit: how a picture gets the model's proportions.
        layout: the model's, if its shape could mean either.
        raw_layout: that of .raw files, if it is not the model's.
        convert: whether arrays of another type, such as float64, are converted.
    """

    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    channel_order: Literal["rgb", "bgr"] = "rgb"
    fit: Literal["stretch", "crop"] = "stretch"
    layout: Literal["nchw", "nhwc"] | None = None
    raw_layout: Literal["nchw", "nhwc"] | None = None
    convert: bool = False


@dataclass(frozen=True)
class TensorReport:
    """One quantized tensor. Its lists have one value, or one for each output channel.

    The code q, from 0 to 2 ** bits - 1, stands for (q + offset) * scale. `snr_db` is None if there was no noise or
    nothing to measure on. An `equalized` tensor has had its channels rescaled.
    """

    name: str
    layer: str
    kind: Literal["activation", "weights"]
    equalized: bool
    bits: int
    min: list[float]
    max: list[float]
    scale: list[float]
    offset: list[int]
    snr_db: float | None


@dataclass(frozen=True)
class OutputReport:
    """How far an output is from the float model's. A figure that is not finite is None."""

    name: str
    snr_db: float | None
    relative_error: float | None
    largest_error: float | None


@dataclass(frozen=True)
class WidenedLayer:
    """A layer that has more bits than the rest."""

    layer: str
    precision: Literal["int16", "fp32"]
    reason: str


@dataclass(frozen=True)
class QuantizationReport:
    """What quantization did, measured on `validation_samples` that calibration did not see if `held_out`."""

    precision: Literal["int8", "int16"]
    calibration_samples: int
    validation_samples: int
    held_out: bool
    error: float | None
    outputs: list[OutputReport]
    tensors: list[TensorReport]
    widened: list[WidenedLayer]
    notes: list[str]


def parse_report(text: str) -> QuantizationReport:
    fields = json.loads(text)
    for key, kind in {"outputs": OutputReport, "tensors": TensorReport, "widened": WidenedLayer}.items():
        fields[key] = [kind(**entry) for entry in fields[key]]
    return QuantizationReport(**fields)


class _Spool:
    """Samples that can be gone through only once, kept in a file so that they need not all be in memory."""

    def __init__(self, samples: Iterable[Sample], file: IO[bytes]) -> None:
        self._file = file
        self._offsets = []
        for sample in samples:
            self._offsets.append(file.tell())
            pickle.dump(dict(sample) if isinstance(sample, Mapping) else sample, file)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> Any:
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)


class SampleReader:
    """Gives the library one input of one sample at a time. `cleanup` must last as long as it is used."""

    def __init__(self, samples: Any, cleanup: ExitStack) -> None:
        indexed = isinstance(samples, Sized) and hasattr(samples, "__getitem__")
        if isinstance(samples, Mapping | np.ndarray) or not (indexed or isinstance(samples, Iterable)):
            raise InvalidArgumentError("samples must be a path, or a list with a dict of arrays for each sample")
        self._samples: Sequence[Any] | _Spool = (
            samples if indexed else _Spool(samples, cleanup.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        )
        self.count = len(self._samples)
        self._current: tuple[int, Any] = (-1, None)
        self._lent: NDArray[Any] | None = None

    def __call__(self, index: int, name: str, dtype: str) -> NDArray[Any]:
        if self._current[0] != index:
            self._current = (index, self._samples[index])
        sample = self._current[1]
        if not isinstance(sample, Mapping):
            raise InvalidArgumentError(f"a sample must be a dict of arrays by input name, not {type(sample).__name__}")
        if name not in sample:
            raise InvalidArgumentError(f"the sample lacks it, and has {list(sample)}")
        self._lent = to_dense(sample[name], dtype, name)
        return self._lent
