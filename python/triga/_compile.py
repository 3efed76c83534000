"""Turns a model into a package."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from triga import _native
from triga._errors import InvalidArgumentError
from triga._options import CustomOps, DriverOptions, make_options
from triga._quantize import Measure, QuantizationReport, SampleReader, SampleReading, Samples, parse_report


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
        channel_order: the model's order of colours.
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
    channel_order: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] | None = None
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None


def _add_shape(options: _native.CompileOptions, name: str, shape: object) -> None:
    if not isinstance(shape, Iterable) or not all(isinstance(n, Integral) and 0 <= int(n) < 2**63 for n in shape):
        raise InvalidArgumentError(f'the shape of "{name}" is {shape!r}, but must be a list of lengths')
    options.add_shape(name, [int(length) for length in shape])


def _set_preprocessing(options: _native.CompileOptions, name: str, preprocessing: Preprocessing) -> None:
    if not isinstance(preprocessing, Preprocessing):
        raise InvalidArgumentError("preprocessing must be a triga.Preprocessing, or a dict of them by input name")
    for key, value in vars(preprocessing).items():
        if value is not None:
            options.set_preprocessing(name, key, ("x" if key == "size" else ",").join(map(str, np.ravel(value))))


def _set_quantization(options: _native.CompileOptions, **settings: Any) -> None:
    for key, value in settings.items():
        if value is not None:
            text = value if isinstance(value, os.PathLike | str) else ",".join(map(str, np.ravel(value))).lower()
            options.set_quantization(key, os.fsencode(text))


def _set_samples(options: _native.CompileOptions, key: str, samples: Samples | None, cleanup: ExitStack) -> None:
    if samples is None or isinstance(samples, os.PathLike | str):
        _set_quantization(options, **{key: samples})
    else:
        reader = SampleReader(samples, cleanup)
        (options.set_calibration if key == "calibration" else options.set_validation)(reader, reader.count)


def compile(
    source: str | os.PathLike[str],
    destination: str | os.PathLike[str],
    shapes: Mapping[str, Sequence[int] | Sequence[Sequence[int]]] | None = None,
    *,
    pad: Mapping[str, Mapping[int, float]] | None = None,
    precision: Literal["int8", "int16", "fp16", "fp32", "int4", "int8-blocks"] | None = None,
    calibration: Samples | None = None,
    validation: Samples | None = None,
    sample_reading: SampleReading | None = None,
    max_error: float | None = None,
    measure: Measure | None = None,
    ranges: Literal["mse", "minmax", "percentile"] | None = None,
    percentile: float | None = None,
    equalize: bool = True,
    correct_bias: bool = True,
    encodings: str | os.PathLike[str] | None = None,
    save_encodings: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], object] | None = None,
    preprocessing: Preprocessing | Mapping[str, Preprocessing] | None = None,
    labels: Iterable[str] = (),
    metadata: Mapping[str, str] | None = None,
    targets: Iterable[str] = (),
    options: DriverOptions | None = None,
    taps: bool = False,
    plan: str | os.PathLike[str] | None = None,
    signature: str = "",
    custom_ops: CustomOps = (),
) -> QuantizationReport | None:
    """Writes a model of any format as a package, whole or not at all. Releases the GIL.

    Returns the report if the precision is an integer one. docs/quantization.md has the details.

    Args:
        source: the model's path.
        destination: the package's. One that ends in .onnx gets an ONNX model.
        shapes: by name, a shape that fixes a dynamic input, or several for devices that need fixed ones.
        pad: by input and axis, the value with which it is lengthened to the next of its shapes.
        precision: int8 if there is anything to calibrate with, and otherwise fp32.
        calibration: typical inputs: a dict of arrays for each sample, or the path of a folder or an input list.
        validation: the same, to judge the result on. By default a tenth of `calibration` is held back.
        sample_reading: how the files of either are read.
        max_error: layers get 16 bits or stay float until the error is at most this.
        measure: the error of one sample, from the float outputs and the quantized ones; its mean is bounded.
            By default the error is the worst output's relative RMS error.
        ranges: how an activation's range is chosen; "mse" by default.
        percentile: where "percentile" clips; 99.99 by default.
        equalize: whether the ranges of channels are evened out across layers.
        correct_bias: whether biases make up for the mean error of the weights.
        encodings: a file of SNPE's or AIMET's overrides.
        save_encodings: where to write the encodings in that form.
        progress: called with an activity, the steps done and their total.
        preprocessing: for the only input, or for several by name.
        labels: the names of the classes.
        metadata: added to the model's own.
        targets: the chips for which vendors' compilers add programs, as docs/targets.md describes.
        options: those of their drivers, as for a Session.
        taps: whether they also add programs that expose inner tensors, so that `tune` can name a wrong node.
        plan: the package that `tune` wrote. The nodes that it found wrong stay off their chip.
        signature: an entry point of a TFLite model that has several.
        custom_ops: as for a Session. The package names those that it needs, and does not hold them.
    """
    if isinstance(labels, str | os.PathLike | Mapping):
        raise InvalidArgumentError("labels must be a list of names in the classes' order, not a text, path or dict")
    for keyword, by_name in {"shapes": shapes, "pad": pad, "metadata": metadata}.items():
        if not isinstance(by_name, Mapping | None):
            raise InvalidArgumentError(f"{keyword} must be a dict, not a {type(by_name).__name__}")
    native = _native.CompileOptions()
    for name, shape in (shapes or {}).items():
        is_list = isinstance(shape, Sequence) and any(isinstance(each, Sequence) for each in shape)
        for each in shape if is_list and not isinstance(shape, str) else [shape]:
            _add_shape(native, name, each)
    for name, axes in (pad or {}).items():
        for axis, padding in axes.items():
            native.set_padding(name, axis, padding)
    if preprocessing is not None:
        for name, settings in (preprocessing if isinstance(preprocessing, Mapping) else {"": preprocessing}).items():
            _set_preprocessing(native, name, settings)
    for label in labels:
        native.add_label(label)
    for key, value in (metadata or {}).items():
        native.set_metadata(key, value)
    for chip in [targets] if isinstance(targets, str) else targets:
        native.add_target(chip)
    native.set_taps(bool(taps))
    native.set_plan(os.fsencode(plan or ""))
    reading = make_options(options, custom_ops)
    reading.set_signature(signature)

    _set_quantization(native, precision=precision, max_error=max_error, percentile=percentile, ranges=ranges)
    _set_quantization(native, equalize=equalize, correct_bias=correct_bias)
    _set_quantization(native, encodings=encodings, save_encodings=save_encodings)
    if sample_reading is not None:
        _set_quantization(native, **vars(sample_reading))
    if measure is not None:
        native.set_measure(measure)
    if progress is not None:
        native.set_progress(progress)
    reports: list[str] = []
    native.set_report(reports.append)
    with ExitStack() as cleanup:
        _set_samples(native, "calibration", calibration, cleanup)
        _set_samples(native, "validation", validation, cleanup)
        _native.compile(native, reading, os.fsencode(source), os.fsencode(destination))
    return parse_report(reports[0]) if reports else None
