"""Finds the libraries through which other frameworks use Triga."""

from pathlib import Path
from typing import Literal

from triga._options import choice

Bridge = Literal["onnxruntime", "litert", "nnapi"]
_FILES = {"onnxruntime": "libtriga_onnxruntime.so", "litert": "libtriga_litert.so", "nnapi": "libneuralnetworks.so"}


def library_path(bridge: Bridge) -> str:
    """The absolute path of the library that ONNX Runtime, LiteRT or a client of NNAPI loads to run on Triga."""
    choice("bridge", bridge, list(_FILES))
    return str((Path(__file__).parent / "lib").resolve() / _FILES[bridge])
