"""Checks that includes follow the layers of docs/architecture.md, and that system calls stay in src/base/os."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sources import ROOT, all_sources, includes

PUBLIC = "include/triga"
# The bridges cannot reach src/base, and one of them maps memory.
SYSTEM_HOMES = ("src/base/os/", "src/bridges/nnapi/os/")

# What each folder may include besides itself, and with that whatever those may. The longest matching folder counts.
LAYERS: dict[str, tuple[str, ...]] = {
    PUBLIC: (),
    "src/foreign/compilers": (),
    "src/foreign/litert": (),
    "src/foreign/nnapi": (),
    "src/foreign/onnx": (),
    "src/foreign/onnxruntime": (),
    "src/foreign/tflite": (),
    "src/base": (),
    "src/ir": ("src/base",),
    "src/formats/onnx": ("src/ir", "src/foreign/onnx"),
    "src/formats/package": ("src/ir",),
    "src/formats/rknn": ("src/base", PUBLIC),
    "src/formats/samples": ("src/formats/onnx",),
    "src/formats/tflite": ("src/ir", "src/foreign/tflite"),
    "src/passes": ("src/ir",),
    "src/device": ("src/ir", PUBLIC),
    "src/drivers/cpu": ("src/device",),
    "src/drivers/opencl": ("src/device",),
    "src/drivers/provider": ("src/device", "src/formats/samples", "src/foreign/onnxruntime"),
    "src/drivers/reference": ("src/device",),
    "src/drivers/rknn": ("src/device", "src/formats/rknn", "src/foreign/compilers"),
    "src/isolation": ("src/device", "src/formats/package"),
    "src/runtime": ("src/device", "src/formats/package"),
    "src/compiler": ("src/runtime", "src/passes", "src/formats/rknn", "src/formats/samples", "src/formats/tflite"),
    "src/analysis": ("src/runtime",),
    "src/api": (
        "src/analysis",
        "src/compiler",
        "src/isolation",
        "src/drivers/cpu",
        "src/drivers/opencl",
        "src/drivers/reference",
    ),
    "src/cli": ("src/api",),
    "src/bridges/common": (PUBLIC,),
    "src/bridges/tflite": ("src/foreign/tflite",),
    "src/bridges/litert": ("src/bridges/common", "src/bridges/tflite", "src/foreign/litert"),
    "src/bridges/nnapi": ("src/bridges/common", "src/bridges/tflite", "src/foreign/nnapi", "src/foreign/compilers"),
    "src/bridges/onnxruntime": ("src/bridges/common", "src/foreign/onnx", "src/foreign/onnxruntime"),
    "python": (PUBLIC,),
    "examples": (PUBLIC,),
}
UNRESTRICTED = ("tests", "bench")
SYSTEM_HEADER = re.compile(
    r"(sys|linux|asm|net|netinet|arpa)/.*|(unistd|fcntl|dlfcn|link|dirent|poll|pthread|sched|spawn|seccomp|signal)\.h|csignal"
)


def layer_of(path: str) -> str | None:
    return max((layer for layer in LAYERS if path.startswith(f"{layer}/")), key=len, default=None)


def reachable(layer: str) -> set[str]:
    return {layer}.union(*(reachable(lower) for lower in LAYERS[layer]))


def locate(header: str, including: str, root: Path) -> str | None:
    """The path from the root, or None for a header from outside the project."""
    candidates = (
        posixpath.normpath(f"{folder}/{header}") for folder in (posixpath.dirname(including), "src", "include")
    )
    return next((path for path in candidates if (root / path).is_file()), None)


def faults_of(path: str, root: Path) -> Iterator[str]:
    layer = layer_of(path)
    if layer is None:
        yield f"{path}: its folder is in no layer; add it to tools/layering.py"
        return
    for header in includes(root / path):
        if (target := locate(header, path, root)) is not None:
            if layer_of(target) not in reachable(layer):
                yield f"{path}: {layer} may not include {target}"
        elif SYSTEM_HEADER.fullmatch(header) and path.startswith("src/") and not path.startswith(SYSTEM_HOMES):
            yield f"{path}: <{header}> makes system calls, which belong in src/base/os"


def find_faults(root: Path = ROOT) -> list[str]:
    paths = [file.relative_to(root) for file in all_sources(root)]
    return [fault for path in paths if path.parts[0] not in UNRESTRICTED for fault in faults_of(path.as_posix(), root)]


if __name__ == "__main__":
    sys.exit("\n".join(find_faults()) or None)
