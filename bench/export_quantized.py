"""Writes a QDQ version of each CNN of the suite, with ONNX Runtime's per-channel quantizer."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime import quantization

import suite

SAMPLES = 4


class SeededSamples(quantization.CalibrationDataReader):
    """Normal noise, which is also what the benchmarks feed."""

    def __init__(self, model: Path) -> None:
        (tensor,) = onnx.load(model).graph.input
        shape = [axis.dim_value for axis in tensor.type.tensor_type.shape.dim]
        samples = np.random.default_rng(1).standard_normal((SAMPLES, *shape), dtype=np.float32)
        self._feeds = ({tensor.name: sample} for sample in samples)

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self._feeds, None)


def quantize(source: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prepared = Path(folder, "prepared.onnx")
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        # Unsigned activations with signed weights are ONNX Runtime's fastest choice on x86.
        quantization.quantize_static(
            prepared,
            destination,
            SeededSamples(source),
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
        file = suite.quantized_file(folder, name)
        quantize(suite.float_file(folder, name), file)
        print(file, flush=True)


if __name__ == "__main__":
    main()
