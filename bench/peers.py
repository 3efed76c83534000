"""The engines that Triga is measured against, each at its best ordinary settings and in true float32 or int8."""

import ctypes
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import suite
from engines import Engine, Feeds, open_onnxruntime


class RefusedError(Exception):
    """Says why a peer cannot take a model."""


class Model(NamedTuple):
    folder: Path
    name: str
    int8: bool = False

    def onnx(self) -> Path:
        return (suite.quantized_file if self.int8 else suite.float_file)(self.folder, self.name)

    def converted(self, suffix: str) -> Path:
        file = suite.converted_file(self.folder, self.name, suffix, int8=self.int8)
        if suite.refusal_file(file).exists():
            raise RefusedError(f"its converter failed: {suite.refusal_file(file).read_text(encoding='utf-8')}")
        if not file.exists():
            raise RefusedError(f"there is no {file.name}; export_peers.py makes it")
        return file


def with_own_inputs(convert: Callable[[NDArray[Any]], Any], run: Callable[[list[Any]], list[NDArray[Any]]]) -> Engine:
    """Converts feeds only when they change, since a peer's users would make their inputs in its form."""
    seen: Feeds | None = None
    inputs: list[Any] = []

    def engine(feeds: Feeds) -> list[NDArray[Any]]:
        nonlocal seen, inputs
        if feeds is not seen:
            seen, inputs = feeds, [convert(array) for array in feeds.values()]
        return run(inputs)

    return engine


def narrowed(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.int32) if array.dtype == np.int64 else array


def open_openvino(model: Model, threads: int) -> Engine:
    # Without this module, OpenVINO uses a stub that sends no usage statistics.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    # The latency hint alone would leave a core's second hardware thread unused.
    settings["ENABLE_HYPER_THREADING"] = True
    request = openvino.Core().compile_model(model.onnx(), "CPU", settings).create_infer_request()
    return lambda feeds: list(request.infer(feeds, share_inputs=True, share_outputs=True).values())


def open_mnn(model: Model, threads: int) -> Engine:
    from MNN import expr, nn

    runtime = nn.create_runtime_manager(({"backend": "CPU", "numThread": threads, "precision": "high"},))
    names = list(suite.TEXT_INPUTS) if model.name == "minilm" else []
    file = str(model.converted(".mnn"))
    module = nn.load_module_from_file(file, names, [], runtime_manager=runtime, shape_mutable=False)
    outputs: list[Any] = []

    def convert(array: NDArray[Any]) -> Any:
        return expr.const(narrowed(array), array.shape, expr.NCHW, expr.float if array.dtype.kind == "f" else expr.int)

    def run(inputs: list[Any]) -> list[NDArray[Any]]:
        # The arrays are views of these variables.
        outputs.clear()
        outputs.extend(expr.convert(output, expr.NCHW) for output in module.forward(inputs))
        return [output.read() for output in outputs]

    return with_own_inputs(convert, run)


def open_ncnn(model: Model, threads: int) -> Engine:
    import ncnn

    if model.int8:
        raise RefusedError("it reads no QDQ file, and its quantizer is in none of its Python packages")
    file, network = model.converted(".ncnn.param"), ncnn.Net()
    network.opt.num_threads = threads
    network.opt.use_fp16_packed = network.opt.use_fp16_storage = network.opt.use_fp16_arithmetic = False
    if network.load_param(str(file)) != 0 or network.load_model(str(file.with_suffix(".bin"))) != 0:
        raise RefusedError("pnnx left operators that ncnn does not have")

    def run(inputs: list[Any]) -> list[NDArray[Any]]:
        with network.create_extractor() as extractor:
            for index, tensor in enumerate(inputs):
                extractor.input(f"in{index}", tensor)
            status, output = extractor.extract("out0")
        if status != 0:
            raise RefusedError(f"its run ended with status {status}")
        return [np.asarray(output)[None]]

    def convert(array: NDArray[Any]) -> Any:
        unbatched = narrowed(array)[0]
        return ncnn.Mat(unbatched).clone()

    return with_own_inputs(convert, run)


def open_litert(model: Model, threads: int) -> Engine:
    """XNNPACK is the interpreter's default delegate."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(model.converted(".tflite")), num_threads=threads)
    interpreter.allocate_tensors()
    places = [tensor["index"] for tensor in sorted(interpreter.get_input_details(), key=lambda tensor: tensor["name"])]
    view_output = interpreter.tensor(interpreter.get_output_details()[0]["index"])

    def run(inputs: list[Any]) -> list[NDArray[Any]]:
        for place, array in zip(places, inputs, strict=True):
            interpreter.set_tensor(place, array)
        interpreter.invoke()
        output = view_output()
        return [output.transpose(0, 3, 1, 2) if output.ndim == 4 else output]

    return with_own_inputs(
        lambda array: array.transpose(0, 2, 3, 1).copy() if array.ndim == 4 else narrowed(array), run
    )


@contextmanager
def silenced() -> Iterator[None]:
    """Native libraries announce themselves as they open a model, which would break up a table."""
    sys.stdout.flush()
    originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with Path(os.devnull).open("wb") as nowhere:
        for descriptor in originals:
            os.dup2(nowhere.fileno(), descriptor)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)


class Peer(NamedTuple):
    title: str
    module: str
    opener: Callable[[Model, int], Engine]

    def open(self, model: Model, threads: int) -> Engine:
        if not importlib.util.find_spec(self.module):
            raise RefusedError("it is not installed; see bench/requirements-peers.txt")
        with silenced():
            return self.opener(model, threads)


PEERS = {
    "ort": Peer("ORT", "onnxruntime", lambda model, threads: open_onnxruntime(model.onnx(), threads)),
    "openvino": Peer("OpenVINO", "openvino", open_openvino),
    "mnn": Peer("MNN", "MNN", open_mnn),
    "ncnn": Peer("ncnn", "ncnn", open_ncnn),
    "litert": Peer("LiteRT", "ai_edge_litert", open_litert),
}
ORT_EXACT = Peer(
    "ORT exact", "onnxruntime", lambda model, threads: open_onnxruntime(model.onnx(), threads, exact_int8=True)
)
