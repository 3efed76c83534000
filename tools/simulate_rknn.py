"""Runs an ONNX model in the simulator of Rockchip's toolkit. Start it with the Python of the toolkit's environment.

    simulate_rknn.py CHIP MODEL FOLDER

reads FOLDER/input0.npy and so on, and writes FOLDER/simulated0.npy and so on. The simulator cannot read a saved blob,
so the model is converted again, by the code that Triga itself uses.
"""

import os
import runpy
import sys
from pathlib import Path

import numpy as np

TOOLKIT = runpy.run_path(str(Path(__file__).resolve().parents[1] / "src/compiler/targets/rockchip/toolkit.py"))


def main() -> None:
    chip, model, folder = sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve()
    os.chdir(folder)
    inputs = [np.load(folder / f"input{index}.npy") for index in range(len(list(folder.glob("input*.npy"))))]
    converter = TOOLKIT["build"](TOOLKIT["import_toolkit"](), chip, model, verbose=False)
    converter.init_runtime()
    for index, result in enumerate(converter.inference(inputs, data_format=["nchw"] * len(inputs))):
        np.save(folder / f"simulated{index}.npy", result)


if __name__ == "__main__":
    main()
