"""Writes a QDQ version of each CNN of the suite, with ONNX Runtime's per-channel quantizer."""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

from onnxruntime import quantization

import suite
from engines import Feeds
from feeds import calibration_feeds


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterable[Feeds]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> Feeds | None:
        return next(self._samples, None)


def quantize(source: Path, destination: Path, samples: Iterable[Feeds]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prepared = Path(folder, "prepared.onnx")
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        # Unsigned activations with signed weights are ONNX Runtime's fastest choice on x86.
        quantization.quantize_static(
            prepared,
            destination,
            Reader(samples),
            quant_format=quantization.QuantFormat.QDQ,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=suite.QUANTIZED)
    arguments = parser.parse_args()
    for name in arguments.models:
        source, file = suite.float_file(arguments.folder, name), suite.quantized_file(arguments.folder, name)
        quantize(source, file, calibration_feeds(name))
        print(file, flush=True)


if __name__ == "__main__":
    main()
