"""A make-believe Rockchip board: a folder with the kernel's files, and the stand-in for librknnrt.so.

    with Board(tmp_path / "board") as board:
        package = board.compile(model_path)
        session = triga.Session(package, ["rknn", "cpu"], options=board.options)

Leaving the block fails if any call broke one of the stand-in's rules. For a package that is compiled some other way,
give that command `--option rknn.keep=FOLDER`, and then call `board.learn(FOLDER)`.
"""

import functools
import os
import re
import tempfile
import venv
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import triga
from support import BUILD, assert_same_outputs, run_triga

STAND_IN = BUILD / "tests" / "librknn_stand_in.so"
ONNXRUNTIME = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*"))
NPU_FILE = "dev/dri/renderD129"

# A toolkit that takes no time. Its blobs say nothing, since the stand-in reads only their hashes. It runs the Python in
# FAULT on any model with a Tanh.
COUNTERFEIT = """
import hashlib, os, pathlib
class RKNN:
    def __init__(self, verbose): pass
    def config(self, target_platform): pass
    def load_onnx(self, path):
        self.model = pathlib.Path(path).read_bytes()
        return 0
    def build(self, do_quantization):
        if b"Tanh" in self.model:
            exec(os.environ.get("FAULT", ""))
        return 0
    def export_rknn(self, path):
        pathlib.Path(path).write_bytes(b"RKNN" + hashlib.sha256(self.model).digest())
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_table(path, rows):
    write(path, "".join("\t".join(map(str, row)) + "\n" for row in rows))


@functools.cache
def counterfeit_toolkit(version="2.3.2"):
    """A virtual environment for the option rknn.toolkit, which lasts as long as the tests' cache does."""
    folder = Path(tempfile.mkdtemp(prefix="tool kit", dir=os.environ["XDG_CACHE_HOME"]))
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    write(packages / "rknn/api.py", COUNTERFEIT)
    write(packages / f"rknn_toolkit2-{version}.dist-info/METADATA", f"Version: {version}\n")
    return folder


def quantized_ports(graph):
    """The toolkit makes a port int8 if only Transposes lie between it and a QuantizeLinear or DequantizeLinear."""
    constants = {constant.name: constant for constant in graph.initializer}
    readers = {name: (node, node.output[0]) for node in graph.node for name in node.input}
    writers = {node.output[0]: (node, node.input[0]) for node in graph.node if node.input}
    for ports, links, wanted in ((graph.input, readers, "QuantizeLinear"), (graph.output, writers, "DequantizeLinear")):
        for port in ports:
            node, beyond = links[port.name]
            while node.op_type in ("Transpose", "Identity", "Cast") and beyond in links:
                node, beyond = links[beyond]
            if node.op_type == wanted:
                yield "quantized", port.name, *(onnx.numpy_helper.to_array(constants[n]).item() for n in node.input[1:])


def describe_region(path):
    """The rows of a side file for one shape of a blob."""
    graph = onnx.load(path).graph
    layers = [("layer", node.op_type, "NPU", node.name) for node in graph.node if "Linear" not in node.op_type]
    return [("onnx", path.resolve()), *quantized_ports(graph), ("layer", "InputOperator", "CPU", "input0"), *layers]


def blobs_in(package):
    """Their hashes."""
    return {name.decode() for name in re.findall(rb"\nhash (\w{16})\n", Path(package).read_bytes())}


class Board:
    """`fail` maps the library's functions, without "rknn_", to the status that each is to return. With `gate`, every
    run of a model waits for `release`. `without` is a function that the library lacks."""

    def __init__(self, folder, chip="rk3588", *, library="2.3.2", kernel="0.9.8", **settings):
        self.folder, self.chip = Path(folder), chip
        self.kept, self.library = self.folder / "regions", self.folder / "usr/lib/librknnrt.so"
        write(self.folder / "proc/device-tree/compatible", f"maker,board\0rockchip,{chip}\0")
        write(self.folder / "sys/class/drm/renderD128/device/uevent", "DRIVER=rockchip-drm\n")
        write(self.folder / "sys/class/drm/renderD129/device/uevent", "OF_NAME=npu\nDRIVER=RKNPU\n")
        write(self.folder / NPU_FILE, "")
        self._install_library(library, kernel, **settings)
        self.options = {"rknn.root": str(self.folder), "rknn.library": str(self.library)}
        self.arguments = [word for key, value in self.options.items() for word in ("--option", f"{key}={value}")]

    def _install_library(self, version, kernel, descriptors=200, fail=(), gate=False, without=None):
        """Each board has its own copy, so boards in one process share no state."""
        settings = {"chip": self.chip, "kernel": kernel, "descriptors": descriptors}
        settings |= {"regions": self.kept, "onnxruntime": ONNXRUNTIME}
        settings |= {f"fail {function}": status for function, status in dict(fail).items()}
        if gate:
            settings["gate"] = self.folder / "gate"
            os.mkfifo(settings["gate"])
            self._gate = os.fdopen(os.open(settings["gate"], os.O_RDWR), "wb", buffering=0)
        write_table(self.library.with_name("board.txt"), settings.items())
        code = STAND_IN.read_bytes().replace(b"librknnrt version: 2.3.2", f"librknnrt version: {version:5.5}".encode())
        if without:
            code = code.replace(f"rknn_{without}\0".encode(), f"gone_{without}\0".encode())
        self.library.write_bytes(code)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if hasattr(self, "_gate"):
            self._gate.close()
        assert not self.journal("violation"), self.journal("violation")[:5]

    def compile(self, source, *flags, toolkit=None):
        """The package of a model for this chip, from the counterfeit toolkit unless given another."""
        package = Path(source).with_suffix(".triga")
        options = (f"--option=rknn.toolkit={toolkit or counterfeit_toolkit()}", f"--option=rknn.keep={self.kept}")
        run_triga("compile", source, "-o", package, "--target", self.chip, *options, *flags)
        self.learn(self.kept)
        return package

    def learn(self, folder):
        """Writes the side file of each region that compiling has left in a folder."""
        for blob in Path(folder).glob("*.rknn"):
            write_table(self.kept / f"{blob.stem}.txt", describe_region(blob.with_suffix(".onnx")))

    def learn_wrapped(self, package, rows):
        (name,) = blobs_in(package)
        write_table(self.kept / f"{name}.txt", rows)

    def release(self, runs=1):
        self._gate.write(bytes(runs))

    def journal(self, *kinds):
        """What the library was asked to do: the whole lines that start with one of those words."""
        path = self.library.with_name("journal.txt")
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [line for line in lines if line.split()[0] in kinds]

    def values(self, kind, key):
        """The KEY=VALUE of each such line."""
        return [dict(word.split("=") for word in line.split()[1:])[key] for line in self.journal(kind)]


def assert_runs_on_a_board(results, folder, least_cosine):
    """Runs a package that tools/check_rockchip.py has left in `results` on its first sample, beside the CPU."""
    files = (word.split(":=") for word in (results / "samples/list.txt").read_text().splitlines()[0].split())
    sample = {name: np.load(results / "samples" / file) for name, file in files}
    with Board(folder) as board:
        board.learn(results)
        session = triga.Session(results / "model.triga", ["rknn", "cpu"], threads=1, options=board.options)
        outputs = session.run(sample)
        packaged = blobs_in(results / "model.triga")
        assert packaged
        assert set(board.values("run", "blob")) == packaged, session.placement
        assert not any("rknn failed" in region.reason for region in session.placement)
        assert "copy of an input" not in board.journal("copy")
        copying = board.options | {"rknn.zero_copy": 0}
        copied = triga.Session(results / "model.triga", ["rknn", "cpu"], threads=1, options=copying).run(sample)
        assert_same_outputs(outputs, copied, rtol=0, atol=0)
    if b"NonMaxSuppression" in (results / "model.triga").read_bytes():
        # Rounding to fp16 reorders boxes of nearly equal scores, so the CPU's list is no measure of this one.
        print(f"{results.name}: {len(packaged)} blobs, the same with and without copies")
        return
    for name, expected in triga.Session(results / "model.triga", ["cpu"], threads=1).run(sample).items():
        a, b = outputs[name].astype(float).ravel(), expected.astype(float).ravel()
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        print(f"{results.name} {name}: {len(packaged)} blobs, cosine {cosine:.5f}")
        assert cosine >= least_cosine, name
