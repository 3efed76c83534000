"""The model in the packages that are kept from each format. As a script, writes those of today's to a new folder."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from support import parse_model, save_model


def wave(*shape):
    """The same numbers whatever the release of NumPy."""
    return np.sin(np.arange(np.prod(shape)) * 1.7).reshape(shape).astype(np.float32)


MODEL = parse_model(
    """g (float[1, 3, 8, 8] x) => (float[1, 24] y) {
        [conv] c = Conv <pads = [1, 1, 1, 1]> (x, filters, bias)
        [relu] r = Relu (c)
        [pool] p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
        [flatten] f = Flatten (p)
        [dense] y = MatMul (f, weights)
    }""",
    filters=wave(4, 3, 3, 3),
    bias=wave(4),
    weights=wave(64, 24),
)
INPUTS = {"x": wave(1, 3, 8, 8)}


def write_packages(folder):
    import triga

    folder.mkdir()
    with TemporaryDirectory() as scratch:
        source = save_model(MODEL, scratch)
        triga.compile(source, folder / "float.triga")
        triga.compile(source, folder / "int8.triga", precision="int8", calibration=[INPUTS] * 4)
        triga.compile(source, folder / "int4.triga", precision="int4")
        targeted = folder / "blob_and_plan.triga"
        triga.compile(source, targeted, targets=["example"])
        triga.tune(targeted, INPUTS, devices=["example", "cpu"], threads=1, seconds=1, destination=targeted)


if __name__ == "__main__":
    write_packages(Path(sys.argv[1]))
