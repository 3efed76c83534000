"""Tokens a second of a language model, beside ONNX Runtime on the same file and llama.cpp on the same model."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from engines import BUILD  # noqa: F401  It puts the build tree's triga on the path.
from table import Column, Table, ratio
from timing import wait_until_threads_sleep

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "generate"))
import triga
from decoder import Decoder, zero_caches


class Model(Protocol):
    def reset(self) -> None: ...
    def feed(self, tokens: Sequence[int]) -> NDArray[Any]: ...


class OnnxRuntimeDecoder:
    """As onnxruntime-genai runs it: each past and its present share one buffer, which is bound once."""

    def __init__(self, path: Path, threads: int, caches: dict[str, NDArray[Any]]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        self._binding = self._session.io_binding()
        self._caches = [onnxruntime.OrtValue.ortvalue_from_numpy(cache) for cache in caches.values()]
        for name, cache in zip(caches, self._caches, strict=True):
            self._binding.bind_ortvalue_input(name.replace("present", "past_key_values"), cache)
            self._binding.bind_ortvalue_output(name, cache)
        self._vocabulary = self._session.get_outputs()[0].shape[-1]
        self._length = 0

    def reset(self) -> None:
        self._length = 0

    def feed(self, tokens: Sequence[int]) -> NDArray[Any]:
        self._length += len(tokens)
        ids, mask = np.array([tokens], np.int64), np.ones((1, self._length), np.int64)
        self._binding.bind_cpu_input("input_ids", ids)
        self._binding.bind_cpu_input("attention_mask", mask)
        logits = np.empty((1, len(tokens), self._vocabulary), np.float32)
        self._binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
        self._session.run_with_iobinding(self._binding)
        last: NDArray[Any] = logits[0, -1]
        return last


def take_turn(model: Model, prompt: list[int], following: list[int]) -> tuple[float, float]:
    """Tokens a second of the prompt, and of the tokens that follow one by one."""
    wait_until_threads_sleep()
    model.reset()
    start = time.perf_counter()
    model.feed(prompt)
    middle = time.perf_counter()
    for token in following:
        model.feed([token])
    return len(prompt) / (middle - start), len(following) / (time.perf_counter() - middle)


def llama_turn(program: Path, model: Path, threads: int, prompt: int, following: int) -> tuple[float, float]:
    def rate(*test: str | int) -> float:
        command = [program, "-m", model, "-t", threads, "-r", 1, "-o", "json", *test]
        output = subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL)
        return float(json.loads(output)[0]["avg_ts"])

    wait_until_threads_sleep()
    return rate("-p", prompt, "-n", 0), rate("-p", 0, "-n", following, "-d", prompt)


def require_agreement(models: Sequence[Model], prompt: list[int]) -> None:
    """Rounding the inputs of each product to 8 bits magnifies the last bits' differences, so this is only loose."""
    ours, theirs = ([model.feed(prompt), model.feed(prompt[:1])] for model in models)
    error = np.linalg.norm(np.subtract(ours, theirs)) / np.linalg.norm(theirs)
    if not error < 0.1:
        sys.exit(f"Triga's logits differ from ONNX Runtime's by {error:.2g} of their norm")


def measure(arguments: argparse.Namespace, threads: int) -> list[list[float]]:
    """For the prompt and for decoding, each engine's median rate."""
    path = arguments.folder / "model.onnx"
    session = triga.Session(path, devices=["cpu"], threads=threads)
    length = arguments.prompt + arguments.tokens
    models: list[Model] = [Decoder(session), OnnxRuntimeDecoder(path, threads, zero_caches(session, length))]
    tokens = np.random.default_rng(0).integers(100, 10000, length).tolist()
    prompt, following = tokens[: arguments.prompt], tokens[arguments.prompt :]
    require_agreement(models, prompt)
    engines = [partial(take_turn, model, prompt, following) for model in models]
    if arguments.llama_bench:
        gguf = path.with_suffix(".gguf")
        engines.append(partial(llama_turn, arguments.llama_bench, gguf, threads, len(prompt), len(following)))
    rounds = [[engine() for engine in engines] for _ in range(arguments.turns)]
    turns = list(zip(*rounds, strict=True))
    return [[statistics.median(turn[phase] for turn in own) for own in turns] for phase in (0, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as export_decoder.py writes it")
    parser.add_argument("--llama-bench", type=Path, help="llama.cpp's program of that name")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--prompt", type=int, default=128, help="tokens")
    parser.add_argument("--tokens", type=int, default=64, help="to decode after the prompt")
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()

    peers = ["ONNX Runtime", *(["llama.cpp"] if arguments.llama_bench else [])]
    rates = [Column(name, ".0f") for name in ["Triga", *peers]]
    table = Table("Tokens a second", *rates, *(ratio(f"Triga / {peer}") for peer in peers))
    for threads in arguments.threads:
        for phase, (ours, *theirs) in zip(["prompt", "decoding"], measure(arguments, threads), strict=True):
            table.add(f"{phase}, threads: {threads}", ours, *theirs, *(ours / rate for rate in theirs))


if __name__ == "__main__":
    main()
