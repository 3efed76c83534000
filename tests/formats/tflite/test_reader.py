"""What a TFLite file holds besides its operators, and files that are damaged or of another kind."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

import triga
from support import assert_same_outputs
from tflite_cases import CASES, reals, x
from tflite_models import Graph, LiteRT, constant, feeds_of, given, model_of, options, result, serialize, single


def open_model(model, **keywords):
    return triga.Session(serialize(model), ["cpu"], **keywords)


def test_a_signature_picks_a_subgraph_and_names_its_ports(tmp_path):
    model = model_of(single("NEG", x(2)), single("SUB", x(2), x(2)), single("LSH_PROJECTION", x(2)))
    ports = [schema.TensorMapT("b", 1), schema.TensorMapT("a", 0)], [schema.TensorMapT("difference", 2)]
    model.signatureDefs = [schema.SignatureDefT(*ports, signatureKey="subtract", subgraphIndex=1)]
    (tmp_path / "model.tflite").write_bytes(serialize(model))
    triga.compile(tmp_path / "model.tflite", tmp_path / "model.triga", signature="subtract")
    for session in (open_model(model, signature="subtract"), triga.Session(tmp_path / "model.triga", ["cpu"])):
        assert session.run({"a": [5, 7], "b": [1, 2]})["difference"].tolist() == [4, 5]
    assert open_model(model).metadata["signatures"] == "subtract"
    with pytest.raises(triga.InvalidArgumentError, match='no signature "add"; the model has subtract'):
        open_model(model, signature="add")


def test_dynamic_axes_take_any_length():
    graph = Graph()
    data = x(1, 4, 4, 2, shapeSignature=[-1, -1, -1, 2])
    features = graph.add("CONV_2D", data, reals(3, 3, 3, 2), reals(3), options=options("Conv2D", strideH=2, strideW=2))
    lengths = graph.add("SHAPE", data, out="int32", options=options("Shape", outType=schema.TensorType.INT32))
    spread = options("TransposeConv", strideH=2, strideW=2)
    graph.add("TRANSPOSE_CONV", lengths, reals(2, 3, 3, 3), features, out="float32", options=spread)
    session, litert = open_model(model_of(graph)), LiteRT(serialize(model_of(graph)))
    assert session.inputs[0].shape == ["?", "?", "?", 2]
    for shape in [(1, 4, 4, 2), (2, 7, 6, 2)]:
        feeds = {"t0": reals(*shape)}
        assert_same_outputs(session.run(feeds), litert.run(feeds))


def test_state_lasts_until_it_is_reset():
    graph = next(case.graphs[0] for case in CASES if case.graphs[0].operators[0].name == "LSTM")
    session = open_model(model_of(graph))
    assert (len(session.inputs), len(session.outputs)) == (1, 1)
    [first], [second] = (session.run(feeds_of(graph)).values() for _ in range(2))
    session.reset_state()
    assert not np.allclose(first, second)
    assert np.array_equal(*session.run(feeds_of(graph)).values(), first)


def test_weights_may_follow_the_flatbuffer_at_any_alignment():
    weights = reals(3)
    model = model_of(single("ADD", x(3), weights))
    model.buffers[1] = schema.BufferT(offset=4099, size=12)
    content = serialize(model).ljust(4099, b"\0") + weights.tobytes()
    assert np.array_equal(triga.Session(content, ["cpu"]).run({"t0": [0, 0, 0]})["t1"], weights)
    with pytest.raises(triga.InvalidModelError, match="past the end"):
        triga.Session(content[:-1])


def test_ports_without_names_or_with_the_same_get_their_own():
    session = open_model(model_of(single("ADD_N", x(1, name=""), x(1, name="x"), x(1, name="x"))))
    assert [port.name for port in session.inputs] == ["input_0", "x", "x_2"]


@pytest.mark.parametrize(
    ("packed", "attributes"),
    [
        (bytes(flexbuffers.Dumps({"n": 2, "s": "up", "v": [0.5, 1]})), {"n": 2, "s": b"up", "v": [0.5, 1]}),
        (b"\x01\x02\x03\xff", {"options": b"\x01\x02\x03\xff"}),
    ],
)
def test_a_custom_operator_gets_its_options(packed, attributes):
    class Echo(triga.CustomOp):
        name = "Echo"
        infer = staticmethod(lambda attributes, inputs: [(inputs[0].dtype, inputs[0].shape)])

        def run(self, inputs):
            assert self.attributes == attributes
            return inputs

    graph = Graph()
    graph.add("NEG", graph.add("Echo", x(1), options=packed))
    assert open_model(model_of(graph), custom_ops=[Echo]).run({"t0": [3]})["t1"] == [-3]


def test_every_missing_operator_is_listed_at_once():
    main = Graph()
    data = main.add("FlexErf", main.add("Mystery", main.add("SKIP_GRAM", x(1))))
    main.add("IF", given(True), data, out="float32", options=options("If", thenSubgraphIndex=1, elseSubgraphIndex=1))
    with pytest.raises(triga.UnsupportedError, match=r"FlexErf \(a Tensor.*MULTINOMIAL.*Mystery \(custom.*SKIP_GRAM"):
        open_model(model_of(main, single("MULTINOMIAL", x(1))))


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (single("ADD", x(2), x(3)), r'ADD "t2": the shapes \[2\] and \[3\]'),
        (single("ADD", x(2)), "input 1 is missing"),
        (single("NEG", x(2, type=schema.TensorType.STRING)), 'tensor "t0": the element type string'),
        (single("ADD", x(2), constant([1], "float32", shape=[2])), "has 4 bytes"),
        (single("DEQUANTIZE", given([1], "int8", -1.0), out="float32"), "its scale is -1"),
        (single("SPLIT_V", x(3), [5, -1], 0, out=[result(), result()]), "longer than axis 0"),
        (single("IF", given(True), out="float32", options=options("If")), "takes 1 inputs"),
        (single("STABLEHLO_COMPOSITE", x(1), options=options("StableHLOComposite")), "call each other"),
    ],
)
def test_a_faulty_model_is_refused_with_the_cause(graph, cause):
    with pytest.raises(triga.Error, match=cause):
        open_model(model_of(graph))


def test_damaged_files_open_or_are_refused():
    random, refused = np.random.default_rng(0), 0
    for case in CASES:
        content = serialize(model_of(*case.graphs))
        for _ in range(8):
            damaged = bytearray(content)
            damaged[random.integers(2, len(content) // 4) * 4] = random.choice([0, 1, 2, 3, 5, 16, 255])
            try:
                triga.Session(damaged, ["cpu"], threads=1)
            except triga.Error:
                refused += 1
        with pytest.raises(triga.Error):
            triga.Session(content[: len(content) // 2])
    assert refused > len(CASES)


@pytest.fixture
def nnpackage(tmp_path):
    def write(manifest):
        (tmp_path / "metadata" / "MANIFEST").write_text(manifest)
        return tmp_path

    (tmp_path / "metadata").mkdir()
    (tmp_path / "négation.circle").write_bytes(serialize(model_of(single("NEG", x(1))), b"CIR0"))
    return write


def test_an_nnpackage_folder_opens_its_first_model(nnpackage):
    folder = nnpackage("\ufeff" + json.dumps({"models": ["négation.circle", "absent.tflite"]}) + "\r\n")
    assert triga.Session(folder, ["cpu"]).run({"t0": [2]})["t1"] == [-2]


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("", "names no model"),
        ('{"models": []}', "names no model"),
        ('{"models": ["a/../../model.circle"]}', "outside the package"),
        ('{"models": ["négation.circle"], "model-connect": [{}]}', "connects several models"),
    ],
)
def test_a_faulty_manifest_is_refused(nnpackage, manifest, cause):
    with pytest.raises(triga.Error, match=cause):
        triga.Session(nnpackage(manifest))


def zipped(name, text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("weights", zipped("archive/data.pkl", ""), "torch.onnx.export"),
        ("legacy", pickle.dumps(0x1950A86A20F9469CFC6C, 2), "torch.onnx.export"),
        ("model.PTH", b"anything", "torch.onnx.export"),
        ("network", zipped("metadata.json", '{"keras_version": "3"}'), "model.export"),
        ("network", b"\x89HDF\r\n\x1a\n", "from_keras_model"),
        ("saved_model.pb", b"\x08\x01", "from_saved_model"),
        ("inference.pdmodel", b"\x0a\x00", "paddle2onnx"),
        ("package.zip", zipped("metadata/MANIFEST", "{}"), "unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_framework_file_gets_the_way_to_export_it(tmp_path, name, content, remedy):
    (tmp_path / name).write_bytes(content)
    for path in [tmp_path / name] + [tmp_path] * name.endswith((".pb", ".pdmodel")):
        with pytest.raises(triga.UnsupportedError, match=remedy):
            triga.Session(path)
