"""What a bridge adds: the time through another framework over Triga's own, on the same file."""

import ctypes
import os
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import suite
from engines import Engine, Feeds, open_triga, relative_error, require_agreement
from feeds import suite_feeds
from table import Column, Table
from timing import median_times

HOSTS = ("onnxruntime", "litert", "pytorch")
TORCHVISION_NETWORKS = ("mobilenet_v2", "resnet18", "resnet50")

# The file that Triga opens on its own, the same through a bridge, and the inputs of both.
Trial = tuple[Path, Engine, Feeds]


def through_onnxruntime(folder: Path, name: str, threads: int) -> Trial:
    import onnxruntime

    import triga

    if not any(device.ep_name == "triga" for device in onnxruntime.get_ep_devices()):
        onnxruntime.register_execution_provider_library("triga", triga.library_path("onnxruntime"))
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == "triga"]
    options.add_provider_for_devices(devices, {"devices": "cpu", "threads": str(threads)})
    model = suite.float_file(folder, name)
    session = onnxruntime.InferenceSession(model, options, enable_fallback=0)
    return model, lambda feeds: session.run(None, feeds), suite_feeds(name)


def through_litert(model: Path, name: str, threads: int) -> Trial:
    """The time includes the copy that `set_tensor` makes. Outputs are views, which must end before the next call."""
    from ai_edge_litert.interpreter import Interpreter, load_delegate

    import triga

    delegate = load_delegate(triga.library_path("litert"), {"devices": "cpu"})
    interpreter = Interpreter(str(model), experimental_delegates=[delegate], num_threads=threads)
    interpreter.allocate_tensors()
    inputs = sorted(interpreter.get_input_details(), key=lambda port: port["name"])
    outputs = [interpreter.tensor(port["index"]) for port in interpreter.get_output_details()]

    def run(feeds: Feeds) -> list[NDArray[Any]]:
        for port in inputs:
            interpreter.set_tensor(port["index"], feeds[port["name"]])
        interpreter.invoke()
        return [view() for view in outputs]

    arrays = zip(inputs, suite_feeds(name).values(), strict=True)
    return model, run, {port["name"]: array.reshape(port["shape"]).astype(port["dtype"]) for port, array in arrays}


def through_pytorch(folder: Path, name: str, threads: int) -> Trial:
    """Triga on its own gets the same network as ONNX, which is written to `folder`."""
    import torch
    import torchvision
    from torch.backends._nnapi.prepare import convert_model_to_nnapi
    from torch.fx.experimental.optimization import fuse, remove_dropout

    import triga

    os.environ["TRIGA_NNAPI_OPTIONS"] = f"devices=cpu; threads={threads}"
    ctypes.CDLL(triga.library_path("nnapi"))
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    network = remove_dropout(fuse(torchvision.models.get_model(name).eval())).eval()
    for layer in network.modules():
        layer.inplace = False
    feeds = suite_feeds(name)
    picture, model = torch.from_numpy(feeds["input"]), folder / f"{name}.onnx"
    torch.onnx.export(network, (picture,), model, input_names=["input"], dynamo=False)
    converted = convert_model_to_nnapi(torch.jit.trace(network, picture), picture)
    return model, lambda given: [converted(torch.from_numpy(given["input"])).numpy()], feeds


def new_table(host: str, threads: int) -> Table:
    columns = Column("Triga ms"), Column("bridged ms"), Column("bridged / Triga", ".3f", averaged=True)
    return Table(f"Through {host}, {threads} thread(s)", *columns)


def add_row(table: Table, name: str, trial: Trial, threads: int, seconds: float) -> None:
    model, bridged, feeds = trial
    own = open_triga(model, threads)
    require_agreement(name, relative_error(bridged(feeds), own(feeds)))
    alone, through = median_times([own, bridged], feeds, seconds)
    table.add(name, alone * 1e3, through * 1e3, through / alone)


def bridges(arguments: Namespace) -> None:
    """What each bridge adds to Triga's own time."""
    for threads in arguments.threads:
        if "onnxruntime" in arguments.hosts:
            table = new_table("ONNX Runtime", threads)
            for name in arguments.models:
                add_row(table, name, through_onnxruntime(arguments.suite, name, threads), threads, arguments.seconds)
            table.add_means()
        if "litert" in arguments.hosts:
            table = new_table("LiteRT", threads)
            for name in arguments.models:
                if (model := suite.converted_file(arguments.suite, name, ".tflite")).exists():
                    add_row(table, name, through_litert(model, name, threads), threads, arguments.seconds)
                else:
                    table.add(name, None, None, None)
            table.add_means()
        if "pytorch" in arguments.hosts:
            table = new_table("PyTorch's NNAPI back end", threads)
            with tempfile.TemporaryDirectory() as folder:
                for name in TORCHVISION_NETWORKS:
                    add_row(table, name, through_pytorch(Path(folder), name, threads), threads, arguments.seconds)
            table.add_means()
