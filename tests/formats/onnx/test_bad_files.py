"""Files that are not models, and models that are wrong, each give one clear error."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import triga
from support import make_model, parse_model, random_array, save_model

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"4" * 64 + b"\nsize 46827520\n"


def dense_layer():
    return parse_model("g (float[1, 4] x) => (float[1, 4] y) { [dense] y = MatMul(x, w) }", w=random_array(4, 4))


def error_from(source):
    with pytest.raises(triga.Error) as caught:
        triga.Session(source.SerializeToString() if isinstance(source, onnx.ModelProto) else source, devices=["cpu"])
    return str(caught.value)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"", "empty"),
        (LFS_POINTER, "git lfs pull"),
        (b"\xef\xbb\xbf" + LFS_POINTER.replace(b"\n", b"\r\n"), "git lfs pull"),
        (b"<!DOCTYPE html>\n<html>", "not an ONNX model"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "not an ONNX model"),
        (onnx.numpy_helper.from_array(random_array(2, 2)).SerializeToString(), "ONNX model"),
    ],
)
def test_other_files(tmp_path, contents, words):
    path = tmp_path / "model.onnx"
    path.write_bytes(contents)
    message = error_from(path)
    assert str(path) in message
    assert words in message


def test_every_truncation():
    whole = dense_layer().SerializeToString()
    for length in range(1, len(whole)):
        assert "truncated" in error_from(whole[:length])


def test_unsupported_operators_are_listed_together():
    model = parse_model(
        """g (float[1] x, bool flag) => (y) {
            [first] a = Frobnicate(x)
            [second] b = Frobnicate(a)
            c = local.Wrapper(b)
            y = If(flag) <then_branch = t () => (p) { p = vendor.Magic(c) }, else_branch = e () => (q) { q = Neg(c) }>
        }
        <domain: "local", opset_import: ["" : 18]> Wrapper (x) => (y) { [third] y = StringSplit(x) }
        <domain: "local", opset_import: ["" : 18]> Unused (x) => (y) { y = NeverCalled(x) }""",
        domains=["local", "vendor"],
    )
    assert error_from(model).splitlines()[1:] == [
        '  Frobnicate at "first", "second"',
        '  StringSplit at "third"',
        '  vendor::Magic at "p"',
    ]


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ("[n] y = Add(x, missing)", 'Add "n": "missing" is neither'),
        ("a = Relu(y) y = Relu(a)", "cycle"),
        ("y = Relu(x) y = Neg(x)", '"y" is defined twice'),
        ("a = Relu(x)", '"y" is neither'),
        ("y = Add(x)", 'Add "y": input 1 is missing'),
        ("y, z = Relu(x)", "it has 2 outputs"),
        ("y = Concat(x, x)", '"axis" is missing'),
        ("y = Softmax<axis = 1.5>(x)", '"axis" has the wrong type'),
        ("y = Softmax<axis = 7>(x)", "no axis 7"),
        ("y = MatMul(x, x)", 'MatMul "y"'),
        ("y = Cast<to = 8>(x)", "string tensors are not supported"),
        ("y = Cast<to = 6>(x)", "declared to be float32"),
        ("y = DepthToSpace<blocksize = 0>(x)", "blocksize is 0"),
        ('y = Pad<mode = "mirror">(x, x)', "must be one of constant, edge"),
        ('y = Einsum<equation = "ijk->i">(x)', "does not fit [2,3]"),
        ("s = Constant<value_ints = [1, 1]>() y, z = Split<axis = 1>(x, s)", "add up to 2"),
        ("y = SequenceConstruct(x)", 'output "y": a sequence'),
    ],
)
def test_wrong_graphs(nodes, words):
    assert words in error_from(parse_model(f"g (float[2, 3] x) => (float[2, 3] y) {{ {nodes} }}"))


@pytest.mark.parametrize(
    ("lengths", "words"),
    [([4, 5], "64 bytes"), ([-4, -4], "negative"), ([2**40, 2**40], "overflows"), ([1] * 13, "limit")],
)
def test_tensors_that_do_not_fit_their_shapes(lengths, words):
    model = dense_layer()
    model.graph.initializer[0].dims[:] = lengths
    assert 'tensor "w"' in error_from(model)
    assert words in error_from(model)


def with_external_weights(**entries):
    model = dense_layer()
    tensor = model.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return model


def test_external_data_stays_in_the_models_folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    outside = tmp_path / "model-private.bin"
    outside.write_bytes(bytes(64))
    (folder / "link.bin").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    for location in [outside, "../model-private.bin", "link.bin", "up/model-private.bin"]:
        assert "outside the model's folder" in error_from(save_model(with_external_weights(location=location), folder))
    assert "opened by its path" in error_from(with_external_weights(location="link.bin"))

    (folder / "inside.bin").write_bytes(bytes(64))
    (folder / "alias.bin").symlink_to("inside.bin")
    save_model(with_external_weights(location="./alias.bin"), folder)
    assert triga.Session(folder / "up" / "model" / "model.onnx", devices=["cpu"]).outputs[0].name == "y"


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({"location": "absent.bin"}, "absent.bin"),
        ({"location": "data.bin", "offset": 1}, "truncated"),
        ({"location": "data.bin", "offset": 2**64 - 1}, "truncated"),
        ({"location": "data.bin", "offset": -1}, "not a number of bytes"),
        ({"location": "data.bin", "length": 60}, "60 bytes"),
        ({"location": "pointer.bin"}, "pointer.bin is a Git LFS pointer"),
        ({}, "no location"),
    ],
)
def test_wrong_external_data(tmp_path, entries, words):
    (tmp_path / "data.bin").write_bytes(bytes(64))
    (tmp_path / "pointer.bin").write_bytes(LFS_POINTER)
    assert words in error_from(save_model(with_external_weights(**entries), tmp_path))


def test_functions_that_never_end():
    head = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    graph = "g (float[1] x) => (y) { y = local.F0(x) }"
    assert "nested" in error_from(parse_model(f"{graph} {head} F0 (x) => (y) {{ y = local.F0(x) }}", domains=["local"]))
    doubling = [f"{head} F{n} (x) => (y) {{ h = local.F{n + 1}(x) y = local.F{n + 1}(h) }}" for n in range(40)]
    text = " ".join([graph, *doubling, f"{head} F40 (x) => (y) {{ y = Identity(x) }}"])
    assert "too many nodes" in error_from(parse_model(text, domains=["local"]))


def test_inputs_that_are_not_tensors():
    model = make_model([helper.make_node("Identity", ["x"], ["y"])], {}, ["y"])
    model.graph.input.append(helper.make_tensor_sequence_value_info("x", TensorProto.FLOAT, None))
    assert 'input "x"' in error_from(model)


def test_damaged_bytes_never_crash():
    model = parse_model(
        """g (float[1, 2, 4, 4] x, bool flag) => (y) {
            c = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, w)
            a, b = Split<axis = 1, num_outputs = 2>(c)
            y = If(flag) <then_branch = t () => (p) { p = Reshape(a, s) }, else_branch = e () => (q) { q = Flatten(b) }>
        }""",
        w=random_array(2, 2, 1, 1),
        s=np.array([1, -1]),
    )
    whole = model.SerializeToString()
    generator = random.Random(0)
    refused = 0
    for _ in range(1000):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] = generator.choice([0, 1, 2, 127, 255, generator.randrange(256)])
        try:
            triga.Session(bytes(damaged), devices=["cpu"], threads=1)
        except triga.Error:
            refused += 1
    assert 500 < refused < 1000
