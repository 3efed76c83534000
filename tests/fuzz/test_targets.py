"""The fuzzers' targets take good input all the way, so that what they try on bad input means something."""

import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from support import BUILD, parse_model, run_triga, save_model
from tflite_models import given, model_of, serialize, single


@pytest.fixture
def files(tmp_path):
    model = parse_model("g (float[N, 2] x) => (y) { y = MatMul(x, w) }", w=np.full((2, 2), 1.5, np.float32))
    run_triga("compile", save_model(model, tmp_path, "onnx"), "-o", tmp_path / "service")
    package = (tmp_path / "service").read_bytes()
    altered = package.replace(np.float32(1.5).tobytes(), np.float32(2.5).tobytes())
    assert altered != package
    (tmp_path / "package").write_bytes(altered)
    (tmp_path / "tflite").write_bytes(serialize(model_of(single("NEG", given([1], "float32")))))
    with (tmp_path / "npy").open("wb") as file:
        np.save(file, np.float32([0, 1]))
    (tmp_path / "list").write_text("a:=1.raw\n\n")
    (tmp_path / "encodings").write_text(
        json.dumps({"activation_encodings": {"x": [{"bitwidth": 8, "min": 0, "max": 1}]}})
    )
    Image.new("RGB", (8, 8)).save(tmp_path / "picture", "JPEG")
    # The start of a JPEG whose Huffman table claims too many codes.
    (tmp_path / "rubbish").write_bytes(b"\xff\xd8\xff\xc4\x00\x40\x00" + b"\xff" * 64)
    return tmp_path


@pytest.mark.parametrize("target", ["onnx", "tflite", "package", "npy", "picture", "list", "encodings", "service"])
def test_a_target_takes_good_input_and_refuses_rubbish(files, target):
    command = [BUILD / "bin" / "fuzz", files / target, files / "rubbish"]
    output = subprocess.check_output(command, env=os.environ | {"TRIGA_FUZZ_TARGET": target}, text=True, timeout=300)
    good, rubbish = output.splitlines()
    assert good == ""
    assert rubbish != ""
