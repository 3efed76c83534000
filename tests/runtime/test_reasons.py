"""What the placement says about nodes that a device refused."""

import pytest

import triga
from support import open_model, parse_model, random_array

ADDED = "for a Transpose that Triga added"
CONV = parse_model("g (float[1, 3, 9, 9] x) => (float[1, 8, 7, 7] y) { y = Conv(x, w) }", w=random_array(8, 3, 3, 3))


def test_a_change_of_layout_is_told_from_its_convolution():
    placement = open_model(CONV, ["example", "cpu"]).placement
    assert [(region.device, ADDED in region.reason) for region in placement] == [
        ("cpu", True),
        ("example", False),
        ("cpu", True),
    ]
    with pytest.raises(triga.UnsupportedError, match=ADDED):
        open_model(CONV, ["example"])


def test_the_users_own_transpose_is_not_called_added():
    model = parse_model("g (float[2, 3] x) => (float[3, 2] y) { y = Transpose(x) }")
    (region,) = open_model(model, ["example", "cpu"]).placement
    assert region.reason == "example: the example has no such operator"


def test_a_region_gives_each_reason_once(plugins):
    model = parse_model("g (float[2, 3] x) => (float[2, 3] y) { s = Sin(x) \n y = Softmax(s) }")
    (region,) = open_model(model, ["minimal", "example", "cpu"]).placement
    clauses = region.reason.split("; ")
    assert sorted(clause.split(":")[0] for clause in clauses) == ["example", "example", "minimal"]
