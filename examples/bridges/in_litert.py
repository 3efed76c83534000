"""Runs a TFLite model of one input on Triga, through LiteRT: in_litert.py MODEL.tflite INPUT.npy"""

import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter, load_delegate

import triga

delegate = load_delegate(triga.library_path("litert"), {"verbose": 1})
interpreter = Interpreter(sys.argv[1], experimental_delegates=[delegate])
interpreter.allocate_tensors()
interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.load(sys.argv[2]))
interpreter.invoke()

print(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
