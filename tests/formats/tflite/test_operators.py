"""Each TFLite operator against LiteRT's reference kernels."""

import re

import pytest

import triga
from support import ROOT
from tflite_cases import CASES, assert_close, names_of
from tflite_models import BUILTINS, CIRCLE_BUILTINS, Graph, LiteRT, feeds_of, given, model_of, serialize


@pytest.mark.parametrize("case", CASES, ids=lambda case: "+".join(names_of(case)))
def test_agrees_with_litert(case, tmp_path):
    content = serialize(model_of(*case.graphs), b"CIR0" if names_of(case)[0] in CIRCLE_BUILTINS else b"TFL3")
    (tmp_path / "model").write_bytes(content)
    triga.compile(tmp_path / "model", tmp_path / "model.triga")
    sessions = [triga.Session(content, ["reference"]), triga.Session(tmp_path / "model.triga", ["cpu"], 1)]
    litert = LiteRT(serialize(model_of(case.twin)) if case.twin else content, case.kernels)
    feeds = feeds_of(case.graphs[0])
    for _ in range(2):  # The second run starts from the state that the first left.
        wanted = litert.run(feeds).values()
        for session in sessions:
            for (name, actual), expected in zip(session.run(feeds).items(), wanted, strict=True):
                assert_close(actual, expected, case, name in session.quantization)


@pytest.fixture(scope="module")
def supported():
    """What the reader does not list when it is given every builtin operator at once."""
    graph, names = Graph(), (BUILTINS | CIRCLE_BUILTINS).keys() - {"CUSTOM"}
    for name in names:
        graph.add(name, given([1.0], "float32"))
    with pytest.raises(triga.UnsupportedError) as refusal:
        triga.Session(serialize(model_of(graph), b"CIR0"))
    return names - set(re.findall(r"\w+", str(refusal.value)))


def test_every_operator_has_a_case(supported):
    assert supported == {name for case in CASES for name in names_of(case) if name.isupper()}


def test_the_manual_lists_every_operator(supported):
    table = (ROOT / "docs" / "tflite.md").read_text().split("## Operators")[1].split("\n## ")[0]
    assert set(re.findall(r"`([A-Z_0-9]+)`", table)) == supported
