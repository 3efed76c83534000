"""Converts the models in a suite folder for MNN, ncnn and LiteRT, each with its makers' own tools.

Needs requirements-converters.txt. Where a tool fails, the reason is kept in place of the file, for run.py to show.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import networks
import suite
from feeds import calibration_feeds, suite_feeds


class Job(NamedTuple):
    name: str
    file: Path
    scratch: Path


def example_inputs(name: str) -> tuple[torch.Tensor, ...]:
    return tuple(map(torch.from_numpy, suite_feeds(name).values()))


def run_tool(*command: str | Path, makes: Path) -> None:
    """These tools can end with status 0 when they fail."""
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if not makes.exists():
        last_line = result.stdout.strip().rpartition("\n")[2]
        raise RuntimeError(f"status {result.returncode} after {last_line!r}")


def run_mnn_tool(tool: str, *arguments: str | Path, makes: Path) -> None:
    """Straight into the native library: MNN's commands install a package and report each use to a server."""
    run_tool(sys.executable, "-c", f"import sys, _tools; _tools.{tool}(sys.argv)", *arguments, makes=makes)


def convert_mnn(job: Job) -> None:
    source = suite.float_file(job.file.parent, job.name)
    run_mnn_tool("mnnconvert", "-f", "ONNX", "--modelFile", source, "--MNNModel", job.file, makes=job.file)


def quantize_mnn(job: Job) -> None:
    for index, feeds in enumerate(calibration_feeds(job.name)):
        sample = job.scratch / "samples" / str(index)
        sample.mkdir(parents=True)
        np.savetxt(sample / "input.txt", feeds["input"].ravel(), "%.6f")
        description = {"inputs": [{"name": "input", "shape": feeds["input"].shape}], "outputs": ["output"]}
        (sample / "input.json").write_text(json.dumps(description))
    source, settings_file = suite.converted_file(job.file.parent, job.name, ".mnn"), job.scratch / "settings.json"

    def calibrate(method: str) -> None:
        settings = {"input_type": "sequence", "path": f"{job.scratch}/samples/", "feature_quantize_method": method}
        settings_file.write_text(json.dumps(settings | {"batch_size": 1}))
        run_mnn_tool("mnnquant", source, job.file, settings_file, makes=job.file)

    # The default method is the more accurate on few samples, but it crashes on MobileNetV3 and EfficientNet.
    try:
        calibrate("KL")
    except RuntimeError:
        calibrate("EMA")


def convert_ncnn(job: Job) -> None:
    import pnnx

    inputs, traced = example_inputs(job.name), job.scratch / "model.pt"
    model = networks.seeded(job.name)
    if job.name == "minilm":
        model = networks.UnmaskedMiniLm(model).eval()
    torch.jit.trace(model, inputs, check_trace=False).save(traced)
    shapes = ",".join(f"{list(x.shape)}{'f32' if x.is_floating_point() else 'i64'}".replace(" ", "") for x in inputs)
    run_tool(pnnx.EXEC_PATH, traced, f"inputshape={shapes}", "fp16=0", makes=traced.with_suffix(".ncnn.param"))
    for suffix in (".bin", ".param"):
        shutil.move(traced.with_suffix(f".ncnn{suffix}"), job.file.with_suffix(suffix))


def convert_litert(job: Job) -> None:
    """With pictures channels-last at both ends, so that the graph needs no transposes."""
    import litert_torch

    model, inputs = networks.seeded(job.name), example_inputs(job.name)
    if inputs[0].ndim == 4:
        model = litert_torch.to_channel_last_io(model, args=[0], outputs=[0] if model(*inputs).ndim == 4 else None)
        inputs = (inputs[0].permute(0, 2, 3, 1).contiguous(),)
    litert_torch.convert(model.eval(), inputs).export(str(job.file))


def quantize_litert(job: Job) -> None:
    """With float inputs and outputs, as the QDQ files have."""
    from ai_edge_quantizer import quantizer, recipe

    tool = quantizer.Quantizer(str(suite.converted_file(job.file.parent, job.name, ".tflite")), recipe.static_wi8_ai8())
    for end in ("INPUT", "OUTPUT"):
        tool.update_quantization_recipe(".*", end, algorithm_key="no_quantize")
    samples = [{"args_0": feeds["input"].transpose(0, 2, 3, 1)} for feeds in calibration_feeds(job.name)]
    tool.quantize(tool.calibrate({"serving_default": samples}, num_threads=1)).export_model(str(job.file))


class Converter(NamedTuple):
    suffix: str
    convert: Callable[[Job], None]
    quantize: Callable[[Job], None] | None = None


CONVERTERS = {
    "mnn": Converter(".mnn", convert_mnn, quantize_mnn),
    "ncnn": Converter(".ncnn.param", convert_ncnn),
    "litert": Converter(".tflite", convert_litert, quantize_litert),
}


def attempt(step: Callable[[Job], None], name: str, file: Path) -> None:
    refusal = suite.refusal_file(file)
    for stale in (file, refusal):
        stale.unlink(missing_ok=True)
    try:
        with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
            step(Job(name, file, Path(scratch)))
        print(file, flush=True)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        refusal.write_text(reason, encoding="utf-8")
        print(f"{refusal}: {reason}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=[suite.PROBE, *suite.MODELS, *suite.OUTSIDE])
    parser.add_argument("--peers", nargs="+", choices=CONVERTERS, default=list(CONVERTERS))
    arguments = parser.parse_args()
    for name in arguments.models:
        for suffix, convert, quantize in (CONVERTERS[peer] for peer in arguments.peers):
            attempt(convert, name, suite.converted_file(arguments.folder, name, suffix))
            if quantize and name in suite.QUANTIZED:
                attempt(quantize, name, suite.converted_file(arguments.folder, name, suffix, int8=True))


if __name__ == "__main__":
    main()
