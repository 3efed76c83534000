"""Runs an ONNX model of one input on Triga, through ONNX Runtime: in_onnxruntime.py MODEL.onnx INPUT.npy"""

import sys

import numpy as np
import onnxruntime

import triga

onnxruntime.register_execution_provider_library("triga", triga.library_path("onnxruntime"))
devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == "triga"]
options = onnxruntime.SessionOptions()
options.add_provider_for_devices(devices, {"verbose": "1"})
session = onnxruntime.InferenceSession(sys.argv[1], options)

print(session.run(None, {session.get_inputs()[0].name: np.load(sys.argv[2])})[0])
