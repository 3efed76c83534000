"""Writes a QDQ version of each CNN of the suite, with ONNX Runtime's per-channel quantizer."""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

import suite
from engines import Feeds

SAMPLES = 4


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterable[Feeds]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> Feeds | None:
        return next(self._samples, None)


def seeded_samples(model: Path) -> list[Feeds]:
    """Normal noise, which is also what the benchmarks feed."""
    (tensor,) = onnx.load(model).graph.input
    shape = [axis.dim_value for axis in tensor.type.tensor_type.shape.dim]
    samples = np.random.default_rng(1).standard_normal((SAMPLES, *shape), dtype=np.float32)
    return [{tensor.name: sample} for sample in samples]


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
    folder = parser.parse_args().folder
    for name in suite.CNNS:
        source, file = suite.float_file(folder, name), suite.quantized_file(folder, name)
        quantize(source, file, seeded_samples(source))
        print(file, flush=True)


if __name__ == "__main__":
    main()
