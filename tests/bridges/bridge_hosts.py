"""Has ONNX Runtime and LiteRT load their bridges."""

import functools
import subprocess
import sys

import onnxruntime
from ai_edge_litert import interpreter

import triga
from support import ROOT
from tflite_models import LiteRT


@functools.cache
def provider_devices():
    onnxruntime.register_execution_provider_library("triga", triga.library_path("onnxruntime"))
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == "triga"]


def open_in_onnxruntime(model, fallback, **settings):
    """Without `fallback`, a node that Triga leaves to ONNX Runtime is an error."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "0" if fallback else "1")
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    settings = {"devices": "cpu", "threads": 1} | settings
    options.add_provider_for_devices(provider_devices(), {key: str(value) for key, value in settings.items()})
    return onnxruntime.InferenceSession(model, options, enable_fallback=0)


def open_in_litert(content, **settings):
    """The delegate says on standard error what it runs and declines."""
    delegate = interpreter.load_delegate(triga.library_path("litert"), {"devices": "cpu", "verbose": True} | settings)
    return LiteRT(content, "BUILTIN_WITHOUT_DEFAULT_DELEGATES", [delegate])


def run_example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / "bridges" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True)
