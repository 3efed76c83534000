"""Installs and drives Rockchip's rknn-toolkit2. Triga carries this file as text, and toolkit.cpp is its other end.

    toolkit.py FOLDER            installs the toolkit in a virtual environment there
    toolkit.py --install FOLDER  does the same for Triga
    toolkit.py --serve           compiles for Triga, under that environment's Python

Triga's socket is descriptor 3. A message is several parts, each after its length as eight little-endian bytes, and
the first part of each answer says what went wrong, or is empty.
"""

import importlib.metadata
import importlib.util
import itertools
import multiprocessing
import multiprocessing.connection
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import types
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

# All that compiling and simulating ONNX models imports. A newer onnx lacks a module that the toolkit needs.
PACKAGES = (
    "rknn-toolkit2==2.3.2",
    "fast-histogram==0.14",
    "numpy==1.26.4",
    "onnx==1.16.1",
    "onnxruntime==1.19.2",
    "protobuf==4.25.4",
    "psutil==6.1.1",
    "ruamel.yaml==0.18.6",
    "scipy==1.13.1",
    "setuptools==75.8.0",
    "tqdm==4.67.1",
)
OLDEST_PYTHON, NEWEST_PYTHON = (3, 9), (3, 12)
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
ERROR_LINE = re.compile(r"^(?:E (?:RKNN: \[.*?\] )?|\w*(?:Error|Exception|Fatal): )(.*)", re.MULTILINE)
# The first only introduces an error. The second, so spelled, accompanies layers that the table shows on the CPU.
NO_ERROR = re.compile("Traceback|Unkown op target")
LAYER_LINE = re.compile(r"^D RKNN: \[.*?\] \d+ +(\w+) +\w+ +(CPU|NPU|GPU) .* (\S+) *$", re.MULTILINE)


class Layer(NamedTuple):
    """A row of the table that the toolkit logs."""

    operator: str
    target: str
    name: str


def installation_problem(folder: Path) -> str:
    if not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        return f"rknn-toolkit2 needs Python 3.9 to 3.12, not {sys.version.split()[0]}; name one with --python"
    if folder.exists() and not (folder / "pyvenv.cfg").exists() and (folder.is_file() or any(folder.iterdir())):
        return f"{folder} exists and is not a virtual environment; name another folder"
    return ""


def install(folder: Path) -> NoReturn:
    if not (folder / "bin" / "pip").exists() and subprocess.call([sys.executable, "-m", "venv", folder]) != 0:
        sys.exit(1)
    python = str(folder / "bin" / "python")
    options = ("--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile", "--only-binary", ":all:")
    os.execv(python, [python, "-I", "-m", "pip", "install", *options, *PACKAGES])


class Indices:
    """The little of torch.Tensor with which the toolkit works out how channels are shuffled."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def reshape(self, *shape: Any) -> "Indices":
        return Indices(self.array.reshape(*shape))

    def split(self, lengths: list[int], dim: int = 0) -> list["Indices"]:
        ends = itertools.accumulate(lengths)
        return [Indices(self.array.take(range(end - lengths[index], end), dim)) for index, end in enumerate(ends)]

    def tolist(self) -> Any:
        return self.array.tolist()


class Placeholder(types.ModuleType):
    """Stands for PyTorch, with its gigabytes of CUDA, or for OpenCV. It has the few names that converting ONNX touches,
    and any other is an error."""

    Tensor = Indices
    Module = object
    split = staticmethod(Indices.split)

    def arange(self, *bounds: int) -> Indices:
        return Indices(importlib.import_module("numpy").arange(*bounds))

    def cat(self, parts: list[Indices], dim: int = 0) -> Indices:
        return Indices(importlib.import_module("numpy").concatenate([part.array for part in parts], dim))

    def no_grad(self) -> Callable[[Any], Any]:
        return lambda function: function

    def __getattr__(self, name: str) -> Any:
        if f"{self.__name__}.{name}" in sys.modules:
            return sys.modules[f"{self.__name__}.{name}"]
        raise AttributeError(f"the toolkit needs {self.__name__}.{name} for this; add that package to its environment")


def import_toolkit() -> Any:
    """The toolkit's class RKNN."""
    for names in (("torch", "torch.nn", "torch.nn.functional"), ("cv2",)):
        if importlib.util.find_spec(names[0]) is None:
            sys.modules.update({name: Placeholder(name) for name in names})
    return importlib.import_module("rknn.api").RKNN


def build(toolkit: Any, chip: str, model: Path, *, verbose: bool) -> Any:
    """Converts a model, keeping any scales that it has. `verbose` logs the layers, and litters the working folder."""
    converter = toolkit(verbose=verbose)
    converter.config(target_platform=chip)
    if converter.load_onnx(str(model)) != 0 or converter.build(do_quantization=False) != 0:
        raise RuntimeError("the conversion failed")
    return converter


def export(toolkit: Any, chip: str, folder: Path) -> None:
    os.chdir(folder)
    tempfile.tempdir = str(folder)
    with Path("log").open("wb") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    build(toolkit, chip, Path("region.onnx"), verbose=True).export_rknn("region.rknn")


def layers(log: str) -> list[Layer]:
    rows = [Layer(*row) for row in LAYER_LINE.findall(log)]
    return [row for row in rows if row.operator not in ("InputOperator", "OutputOperator")]


def first_error(log: str) -> str:
    """The compiler may log an error and still write a blob."""
    return next((line.strip() for line in ERROR_LINE.findall(log) if not NO_ERROR.search(line)), "")


class Triga:
    """The process that started this one."""

    def __init__(self) -> None:
        self.socket = socket.socket(fileno=3)
        self.stream = self.socket.makefile("rb")

    def receive(self) -> bytes:
        length = self.stream.read(8)
        if not length:
            raise EOFError
        return self.stream.read(int.from_bytes(length, "little"))

    def send(self, *parts: bytes) -> None:
        for part in parts:
            self.socket.sendall(len(part).to_bytes(8, "little") + part)

    def run_apart(self, work: Callable[..., None], *arguments: Any) -> str:
        """Forks, so that no crash or state outlasts the work, and ends it if Triga goes. Says how it failed."""

        def work_in_own_group() -> None:
            os.setpgrp()
            work(*arguments)

        process = multiprocessing.get_context("fork").Process(target=work_in_own_group)
        process.start()
        while process.is_alive():
            if self.socket in multiprocessing.connection.wait([self.socket, process.sentinel], timeout=1):
                process.kill()
                with suppress(ProcessLookupError):  # The group has whatever it started, such as pip.
                    os.killpg(process.pid or 0, signal.SIGKILL)
                process.join()
                raise EOFError
        status = process.exitcode or 0
        return "" if status == 0 else f"it ended with {'status' if status > 0 else 'signal'} {abs(status)}"


def compile_next(triga: Triga, toolkit: Any) -> None:
    """Receives a chip and an ONNX model. Sends the error, the log, the names of the layers on the CPU, and the blob."""
    chip, model = triga.receive().decode(), triga.receive()
    with tempfile.TemporaryDirectory(prefix="triga-rknn-") as name:
        folder = Path(name)
        (folder / "region.onnx").write_bytes(model)
        ending = triga.run_apart(export, toolkit, chip, folder)
        log = COLOUR.sub("", (folder / "log").read_text(errors="replace"))
        blob = (folder / "region.rknn").read_bytes() if (folder / "region.rknn").exists() else b""
    error = first_error(log) or ending or ("" if blob else "it wrote no blob")
    on_cpu = "\n".join(layer.name for layer in layers(log) if layer.target != "NPU")
    triga.send(error.encode(), log.encode(), on_cpu.encode(), blob)


def serve(triga: Triga) -> None:
    """First sends the error and the toolkit's version."""
    try:
        toolkit = import_toolkit()
    except Exception as error:
        triga.send(f"{type(error).__name__}: {error}".encode(), b"")
        return
    triga.send(b"", importlib.metadata.version("rknn-toolkit2").encode())
    while True:
        compile_next(triga, toolkit)


def main() -> None:
    folder = Path(sys.argv[-1]).absolute()
    with suppress(EOFError, ConnectionError):
        if sys.argv[1] == "--serve":
            serve(Triga())
        elif sys.argv[1] == "--install":
            triga = Triga()
            triga.send((installation_problem(folder) or triga.run_apart(install, folder)).encode())
        else:
            sys.exit(installation_problem(folder) or install(folder))


if __name__ == "__main__":
    main()
