"""Triga runs a neural network on a device's CPU, GPU and NPU together."""

import atexit
import logging

from triga import _native
from triga._bridges import library_path
from triga._compile import Preprocessing, compile
from triga._custom_op import CustomOp
from triga._devices import Device, devices
from triga._errors import (
    CancelledError,
    DeviceError,
    Error,
    FileError,
    InvalidArgumentError,
    InvalidModelError,
    LimitError,
    UnsupportedError,
)
from triga._matmul import MatMul, matmul
from triga._quantize import OutputReport, QuantizationReport, SampleReading, TensorReport, WidenedLayer
from triga._session import KernelTime, Quantization, Region, Session, TensorInfo
from triga._tune import Finding, Tuning, tune

__all__ = [
    "CancelledError",
    "CustomOp",
    "Device",
    "DeviceError",
    "Error",
    "FileError",
    "Finding",
    "InvalidArgumentError",
    "InvalidModelError",
    "KernelTime",
    "LimitError",
    "MatMul",
    "OutputReport",
    "Preprocessing",
    "Quantization",
    "QuantizationReport",
    "Region",
    "SampleReading",
    "Session",
    "TensorInfo",
    "TensorReport",
    "Tuning",
    "UnsupportedError",
    "WidenedLayer",
    "compile",
    "devices",
    "library_path",
    "matmul",
    "tune",
]
__version__ = _native.version()

logging.getLogger("triga").addHandler(logging.NullHandler())
_native.forward_log(True)
atexit.register(_native.forward_log, False)
