"""Shows what the command makes of a file, through a model whose output is its input."""

import numpy as np

from support import parse_model, run_triga, save_model


def echo_model(folder, tensor="float[2, 3]"):
    return save_model(parse_model(f"g ({tensor} x) => ({tensor} y) {{ y = Identity(x) }}"), folder)


def read_as(tensor, file, *options):
    run_triga("run", echo_model(file.parent, tensor), file, "--output", file.parent, *options)
    return np.load(file.parent / "y.npy")


def refusal(tensor, file, *options):
    process = run_triga("run", echo_model(file.parent, tensor), file, *options, status=1)
    assert process.stdout == ""
    assert file.name in process.stderr
    return process.stderr
