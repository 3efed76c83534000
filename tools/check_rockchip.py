"""Compiles models for a Rockchip NPU with the real toolkit, and checks what it made.

Each model is compiled in fp16 and, if it takes pictures, in int8. Nearly all of its multiply-adds must be on the NPU by
the toolkit's own table of layers, and the toolkit's simulator must agree with Triga's reference on each region.
"""

import argparse
import math
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from sources import ROOT

Sample = dict[str, NDArray[np.generic]]

TOOLKIT = runpy.run_path(str(ROOT / "src/compiler/targets/rockchip/toolkit.py"))
ENVIRONMENT = ROOT / ".venv/rknn-toolkit"
MULTIPLYING_LAYER = re.compile("Conv|MatMul|Gemm|Attention")
LEAST_COSINE = {"fp16": 0.999, "int8": 0.99}
LEAST_SHARE = 0.95
MOST_REGIONS_OF_A_CNN = 3
SAMPLES = 9
TOKENS = 128


@dataclass
class Outcome:
    regions: int
    share: float  # Of the model's multiply-adds, those on the NPU.
    cosine: float  # The worst of any region's outputs.
    layers_on_cpu: list[str]


def run(*command: object) -> None:
    process = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if process.returncode != 0:
        raise RuntimeError(f"{command[1]} failed:\n{process.stdout[-2000:]}{process.stderr[-2000:]}")


def lengths(value: onnx.ValueInfoProto) -> list[int]:
    return [axis.dim_value for axis in value.type.tensor_type.shape.dim]


def inputs_of(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    constants = {constant.name for constant in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in constants]


def multiply_adds(model: onnx.ModelProto) -> int:
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {value.name: lengths(value) for value in (*graph.input, *graph.value_info, *graph.output)}
    shapes |= {constant.name: list(constant.dims) for constant in graph.initializer}
    total = 0
    for node in graph.node:
        if node.op_type not in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
            continue
        first, second, result = (shapes.get(name, [0]) for name in (*node.input[:2], node.output[0]))
        if 0 in first + second + result:
            raise ValueError(f"the shapes of {node.name} are not fixed, so its work cannot be counted")
        depth = {"MatMul": first[-1], "Gemm": math.prod(first) // result[0]}.get(node.op_type, math.prod(second[1:]))
        total += math.prod(first if node.op_type == "ConvTranspose" else result) * depth
    return total


def with_constants_folded(source: Path) -> onnx.ModelProto:
    """So that the shapes which an exporter computes in the graph are known."""
    with tempfile.NamedTemporaryFile(suffix=".onnx") as folded:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded.name
        onnxruntime.InferenceSession(str(source), options, providers=["CPUExecutionProvider"])
        return onnx.load(folded.name)


def takes_pictures(model: onnx.ModelProto) -> bool:
    return [len(lengths(value)) for value in inputs_of(model)] == [4]


def make_samples(model: onnx.ModelProto, pictures: list[Path]) -> list[Sample]:
    """Pictures from 0 to 1; or else seeded tokens, of which the last quarter is masked."""
    if takes_pictures(model):
        (value,) = inputs_of(model)
        resized = (Image.open(path).convert("RGB").resize((lengths(value)[3], lengths(value)[2])) for path in pictures)
        return [{value.name: np.asarray(image, np.float32).transpose(2, 0, 1)[None] / 255} for image in resized]
    tokens = np.random.default_rng(0).integers(1000, 20000, (1, TOKENS))
    mask = (np.arange(TOKENS)[None] < TOKENS * 3 // 4).astype(np.int64)
    known = {"attention_mask": mask, "token_type_ids": np.zeros_like(mask)}
    return [{value.name: known.get(value.name, tokens) for value in inputs_of(model)}]


def write_input_list(samples: list[Sample], folder: Path) -> Path:
    folder.mkdir(parents=True)
    lines = []
    for index, sample in enumerate(samples):
        files = {name: f"{index}_{place}.npy" for place, name in enumerate(sample)}
        for name, file in files.items():
            np.save(folder / file, sample[name])
        lines.append(" ".join(f"{name}:={file}" for name, file in files.items()))
    (folder / "list.txt").write_text("\n".join(lines))
    return folder / "list.txt"


def simulated_cosine(triga: Path, chip: str, region: Path, sample: Sample) -> float:
    """An input of the model gets its value in the sample. One from within the model gets seeded noise."""
    by_shape = {array.shape: array for array in sample.values() if array.dtype == np.float32}
    graph = onnx.load(region).graph
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed, value in enumerate(graph.input):
            noise = np.random.default_rng(seed).standard_normal(lengths(value), np.float32)
            np.save(folder / f"{value.name}.npy", by_shape.get(noise.shape, noise))
        files = [f"{value.name}={folder / value.name}.npy" for value in graph.input]
        run(triga, "run", region, *files, "--devices", "reference", "--output", folder)
        run(ENVIRONMENT / "bin/python", "-I", ROOT / "tools/simulate_rknn.py", chip, region, folder)
        cosines = []
        for index in range(len(graph.output)):
            a, b = (np.load(folder / f"{kind}{index}.npy").astype(float).ravel() for kind in ("output", "simulated"))
            cosines.append(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    return float(np.min(cosines))


def check(triga: Path, source: Path, samples: list[Sample], precision: str, folder: Path, chip: str) -> Outcome:
    """Leaves model.triga, the samples and what the toolkit made of each region in `folder`, which must be new."""
    calibration = write_input_list(samples, folder / "samples")
    options = ("--option", f"rknn.toolkit={ENVIRONMENT}", "--option", f"rknn.keep={folder}")
    quantization = ("--precision", precision, "--calibration", calibration)
    run(triga, "compile", source, "-o", folder / "model.triga", "--target", chip, *options, *quantization)
    package = (folder / "model.triga").read_bytes()
    # A region that was compiled and then cut anew is not in the package.
    regions = [blob.with_suffix(".onnx") for blob in folder.glob("*.rknn") if f"hash {blob.stem}".encode() in package]
    on_npu, on_cpu = 0, []
    for region in regions:
        layers = TOOLKIT["layers"](region.with_suffix(".log").read_text())
        left = [layer.operator for layer in layers if layer.target != "NPU"]
        if layers and not any(map(MULTIPLYING_LAYER.search, left)):
            on_npu += multiply_adds(onnx.load(region))
        on_cpu += left
    cosine = float(np.min([simulated_cosine(triga, chip, region, samples[0]) for region in regions]))
    return Outcome(len(regions), on_npu / multiply_adds(with_constants_folded(source)), cosine, on_cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of ONNX models with fixed shapes")
    parser.add_argument("pictures", type=Path, help="a folder of .jpg files to calibrate on")
    parser.add_argument("--results", type=Path, default=ROOT / "build/rockchip")
    parser.add_argument("--triga", type=Path, default=ROOT / "build/release/bin/triga")
    parser.add_argument("--chip", default="rk3588")
    arguments = parser.parse_args()
    sources, pictures = sorted(arguments.models.glob("*.onnx")), sorted(arguments.pictures.glob("*.jpg"))[:SAMPLES]
    if not sources or not pictures:
        parser.error("the folders must hold .onnx and .jpg files")
    print("| Model | Precision | Regions | Multiply-adds on the NPU | Cosine | Left to the runtime's CPU | |")
    print("|---|---|---|---|---|---|---|")
    all_hold = True
    for source in sources:
        model = onnx.load(source)
        is_cnn = takes_pictures(model)
        for precision in ("fp16", "int8") if is_cnn else ("fp16",):
            folder = arguments.results / f"{source.stem}-{precision}"
            shutil.rmtree(folder, ignore_errors=True)
            found = check(arguments.triga, source, make_samples(model, pictures), precision, folder, arguments.chip)
            few_regions = not is_cnn or found.regions <= MOST_REGIONS_OF_A_CNN
            holds = few_regions and found.share >= LEAST_SHARE and found.cosine >= LEAST_COSINE[precision]
            all_hold &= holds
            left = ", ".join(f"{found.layers_on_cpu.count(kind)} {kind}" for kind in sorted(set(found.layers_on_cpu)))
            cells = (source.stem, precision, found.regions, f"{found.share:.1%}", f"{found.cosine:.5f}", left)
            print("|", " | ".join(map(str, cells)), "|", "" if holds else "FAILED", "|", flush=True)
    sys.exit(0 if all_hold else 1)


if __name__ == "__main__":
    main()
