"""Turns a model into a package."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np

from triga import _native
from triga._errors import InvalidArgumentError
from triga._options import CustomOps, make_options


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Makes an input take uint8 camera frames, and adds the output "NAME.mapping".

    Attributes:
        format: of the frames. RGB and BGR are [height, width, 3], and NV12 is [height * 3 / 2, width].
        size: their width and height; by default any.
        strided: whether they are [rows, stride] bytes with padding. Without `size`, the input "NAME.size" gives it.
        matrix: how NV12 encodes colours.
        fit: how a frame gets the model's proportions.
        fill: the level of a letterbox's bars.
        order: the model's order of colours.
        layout: the model's, if its shape could mean either.
        mean: subtracted from levels of 0 to 255; one number, or one for each of the model's channels.
        std: what they are then divided by.
    """

    format: Literal["rgb", "bgr", "nv12"] = "rgb"
    size: tuple[int, int] | None = None
    strided: bool | None = None
    matrix: Literal["bt601", "bt601-full", "bt709", "bt709-full"] | None = None
    fit: Literal["stretch", "letterbox", "crop"] = "stretch"
    fill: float | None = None
    order: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] | None = None
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None


def _set_shape(options: _native.CompileOptions, name: str, shape: Sequence[int]) -> None:
    if not isinstance(shape, Iterable) or not all(isinstance(n, Integral) and 0 <= n < 2**63 for n in shape):
        raise InvalidArgumentError(f'the shape of "{name}" is {shape!r}, but must be a list of lengths')
    options.set_shape(name, [int(length) for length in shape])


def _set_preprocessing(options: _native.CompileOptions, name: str, preprocessing: Preprocessing) -> None:
    if not isinstance(preprocessing, Preprocessing):
        raise InvalidArgumentError("preprocessing must be a triga.Preprocessing, or a dict of them by input name")
    for key, value in vars(preprocessing).items():
        if value is not None:
            options.set_preprocessing(name, key, ("x" if key == "size" else ",").join(map(str, np.ravel(value))))


def compile(
    source: str | os.PathLike[str],
    destination: str | os.PathLike[str],
    shapes: Mapping[str, Sequence[int]] | None = None,
    *,
    preprocessing: Preprocessing | Mapping[str, Preprocessing] | None = None,
    labels: Iterable[str] = (),
    metadata: Mapping[str, str] | None = None,
    signature: str = "",
    custom_ops: CustomOps = (),
) -> None:
    """Writes a model of any format as a package, whole or not at all. Releases the GIL.

    Args:
        source: the model's path.
        destination: the package's.
        shapes: fixed shapes for dynamic inputs, by name.
        preprocessing: for the only input, or for several by name.
        labels: the names of the classes.
        metadata: added to the model's own.
        signature: an entry point of a TFLite model that has several.
        custom_ops: as for a Session. The package names those that it needs, and does not hold them.
    """
    if isinstance(labels, str | os.PathLike):
        raise InvalidArgumentError("labels must be a list of names, not a text or a path")
    options = _native.CompileOptions()
    for name, shape in (shapes or {}).items():
        _set_shape(options, name, shape)
    if preprocessing is not None:
        for name, settings in (preprocessing if isinstance(preprocessing, Mapping) else {"": preprocessing}).items():
            _set_preprocessing(options, name, settings)
    for label in labels:
        options.add_label(label)
    for key, value in (metadata or {}).items():
        options.set_metadata(key, value)
    reading = make_options(custom_ops=custom_ops)
    reading.set_signature(signature)
    _native.compile(options, reading, os.fsencode(source), os.fsencode(destination))
