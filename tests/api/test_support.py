"""The node-support query, through the C API."""

import ctypes

import pytest

import triga
from support import BUILD, parse_model, random_array, save_model
from tflite_cases import x
from tflite_models import Graph, model_of, options, result, serialize


class NodeSupport(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_char_p),
        ("supported", ctypes.c_bool),
        ("reason", ctypes.c_char_p),
    )


def refusals(model, *devices):
    """The reason for each node, in order, by its name."""
    library = ctypes.CDLL(str(BUILD / "lib" / "libtriga.so"))
    library.triga_support_get.restype = ctypes.POINTER(NodeSupport)
    library.triga_last_error.restype = ctypes.c_char_p
    settings, support = ctypes.c_void_p(), ctypes.c_void_p()
    library.triga_options_create(ctypes.byref(settings))
    for device in devices:
        library.triga_options_add_device(settings, device.encode())
    status = library.triga_support_create(model, ctypes.c_size_t(len(model)), settings, ctypes.byref(support))
    library.triga_options_destroy(settings)
    if status:
        raise ValueError(library.triga_last_error().decode())
    reasons = {}
    while node := library.triga_support_get(support, ctypes.c_size_t(len(reasons))):
        assert node[0].supported == (not node[0].reason)
        reasons[node[0].name.decode()] = node[0].reason.decode()
    library.triga_support_destroy(support)
    return reasons


def test_onnx_nodes_after_an_unknown_one_are_judged_on_its_declared_outputs():
    model = parse_model(
        """g (float[2, 4] x) => (float[2, 4] y, float[2, 4] z) <float[2, 4] declared> {
            declared, undeclared = vendor.Mystery(x)
            misfit = MatMul(declared, w)
            y = Relu(declared)
            z = Relu(undeclared)
        }""",
        domains=["vendor"],
        w=random_array(3, 3),
    )
    reasons = refusals(model.SerializeToString(), "cpu")
    assert list(reasons) == ["declared", "misfit", "y", "z"]
    assert (reasons["declared"], reasons["y"]) == ("this operator is not supported", "")
    assert "[3,3]" in reasons["misfit"]
    assert 'input "undeclared"' in reasons["z"]


def test_tflite_nodes_after_an_unknown_one():
    graph = Graph()
    diagonal = graph.add("MATRIX_DIAG", x(2), out=result(shape=[2, 2]))
    graph.add("ADD", diagonal, x(2), options=options("Add"))
    assert list(refusals(serialize(model_of(graph)), "cpu").values()) == ["MATRIX_DIAG is not supported", ""]


def test_the_devices_are_asked_about_models_and_packages(tmp_path):
    model = parse_model(
        "g (float[2, 4] x) => (float[2, 4] y) { a = MatMul(x, w)  y = Softmax(a) }", w=random_array(4, 4)
    )
    triga.compile(save_model(model, tmp_path), tmp_path / "model.triga")
    for content in (model.SerializeToString(), (tmp_path / "model.triga").read_bytes()):
        reasons = refusals(content, "example")
        assert (reasons["a"], reasons["y"].split(":")[0]) == ("", "example")
        assert refusals(content, "example", "cpu") == {"a": "", "y": ""}


def test_control_flow_needs_all_that_is_in_it():
    model = parse_model(
        """g (bool c, float[2] x) => (float[2] y) {
            y = If(c) <then_branch = a () => (float[2] t) { t = Relu(x) },
                       else_branch = b () => (float[2] e) { e = Sin(x) }>
        }"""
    )
    assert refusals(model.SerializeToString(), "example")["y"].startswith("example:")


def test_bad_bytes_are_an_error():
    with pytest.raises(ValueError, match="not an ONNX model"):
        refusals(b"neither format")
