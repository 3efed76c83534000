"""Fashion-MNIST, as Debian's dataset-fashion-mnist package installs it."""

import gzip
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

FOLDER = Path("/usr/share/datasets/fashion-mnist")
SIDE = 28

Split = Literal["train", "t10k"]


def _read(name: str, header_size: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress((FOLDER / name).read_bytes()), np.uint8, offset=header_size)


def pictures(split: Split) -> NDArray[np.uint8]:
    """Grey pixels from 0 to 255, light on dark, of shape [count, 1, 28, 28]."""
    return _read(f"{split}-images-idx3-ubyte.gz", 16).reshape(-1, 1, SIDE, SIDE)


def classes(split: Split) -> NDArray[np.uint8]:
    """The class of each picture, as a line of labels.txt counted from 0."""
    return _read(f"{split}-labels-idx1-ubyte.gz", 8)
