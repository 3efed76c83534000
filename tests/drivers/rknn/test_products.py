"""Matrix products on the NPU, which need no blob."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import triga
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime, run_triga, save_model


def factors(dtype, rows, depth, columns):
    """A, B and their product. The values are whole, so that float16 and the order of the sums lose nothing."""
    generator = np.random.default_rng(rows + depth)
    largest = 128 if dtype == "int8" else 16
    a, b = (generator.integers(-largest, largest, shape).astype(dtype) for shape in ((rows, depth), (depth, columns)))
    return a, b, (a.astype(float) @ b.astype(float)).astype("int32" if dtype == "int8" else "float32")


def product_on(board, b, **keywords):
    return triga.MatMul(b, "rknn", options=board.options | keywords.pop("options", {}), **keywords)


def sizes(board, key):
    return [int(value) for value in board.values("multiply", key)]


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
@pytest.mark.parametrize("chip", ["rk3562", "rk3566", "rk3588"])
def test_any_size_is_aligned(make_board, chip, dtype):
    board = make_board(chip)
    for shape in [(1, 1, 1), (1, 64, 96), (3, 33, 31), (70, 100, 65), (600, 17, 40)]:
        a, b, expected = factors(dtype, *shape)
        np.testing.assert_array_equal(product_on(board, b)(a), expected, strict=True)
    assert set(board.values("multiply", "type")) == {"int8" if dtype == "int8" else "float16"}


@pytest.mark.parametrize(("chip", "dtype", "parts"), [("rk3588", "int8", 2), ("rk3576", "float16", 3)])
def test_a_long_k_is_split(make_board, chip, dtype, parts):
    board = make_board(chip)
    a, b, expected = factors(dtype, 3, 8201, 5)
    np.testing.assert_array_equal(product_on(board, b)(a), expected)
    assert (len(sizes(board, "k")), sum(sizes(board, "k"))) == (parts, 8224)


@pytest.mark.parametrize(
    ("options", "columns", "shares"), [({}, 1000, 3), ({}, 13000, 6), ({"rknn.cores": "1,2"}, 1000, 2), ({}, 100, 1)]
)
def test_n_is_shared_among_the_cores(board, options, columns, shares):
    a, b, expected = factors("int8", 2, 200, columns)
    np.testing.assert_array_equal(product_on(board, b, options=options)(a), expected)
    assert len(sizes(board, "n")) == shares
    assert len(set(sizes(board, "cores"))) == min(shares, 3) or shares == 6
    assert not options or 1 not in sizes(board, "cores")


def test_a_is_bound_for_every_run_and_b_once_and_nothing_is_allocated(board):
    a, b, expected = factors("float16", 4, 64, 64)
    product = product_on(board, b)
    product(a)
    allocations = board.journal("allocate", "import", "contexts")
    for factor in (2, 3):
        np.testing.assert_array_equal(product(a * factor), expected * factor)
    assert "".join(board.values("bind", "matrix")) == "ABCAA"
    assert board.journal("allocate", "import", "contexts") == allocations
    product.set_b(-b)
    np.testing.assert_array_equal(product(a), -expected)


def test_many_lengths_and_many_products_need_few_descriptors(make_board):
    board = make_board(descriptors=60)
    a, b, expected = factors("int8", 200, 40, 40)
    products = [product_on(board, b) for _ in range(10)]
    for rows in range(1, 200, 3):
        np.testing.assert_array_equal(products[rows % 10](a[:rows]), expected[:rows])
    assert len(set(sizes(board, "m"))) <= 10
    assert max(int(line.split()[1]) for line in board.journal("contexts")) <= 11


def inode_of(array):
    """Of the file that is mapped there."""
    with Path("/proc/self/maps").open() as maps:
        for addresses, _, _, _, inode, *_ in map(str.split, maps):
            start, end = (int(address, 16) for address in addresses.split("-"))
            if start <= array.ctypes.data < end:
                return inode
    return None


def as_slabs(matrix, shape):
    slabs, rows, width = shape
    return np.pad(matrix, ((0, 0), (0, slabs * width - matrix.shape[1]))).reshape(rows, slabs, width).swapaxes(0, 1)


@pytest.mark.parametrize(
    ("chip", "dtype", "depth", "in_place"),
    [
        ("rk3588", "float16", 300, "AC"),
        ("rk3566", "int8", 300, "AC"),
        ("rk3588", "float32", 300, "C"),
        ("rk3576", "int8", 4100, "A"),
    ],
)
def test_native_matrices_in_shared_buffers_stay_where_they_are(make_board, chip, dtype, depth, in_place):
    board = make_board(chip)
    a, b, expected = factors(dtype, 5, depth, 700)
    product = product_on(board, b, layout="native")
    left, result = product.allocate(5)
    for sign in (1, 0):
        left[:] = as_slabs(a * sign, left.shape)
        product(left, result)
        np.testing.assert_array_equal(result, as_slabs(expected * sign, result.shape))
    bound = set(zip(board.values("bind", "matrix"), board.values("bind", "inode"), strict=True))
    assert "".join(name for name, array in (("A", left), ("C", result)) if (name, inode_of(array)) in bound) == in_place


def test_four_bit_weights_are_widened(board):
    a, b, _ = factors("float32", 3, 70, 40)
    codes, scales = (b // 2).astype("int8"), 2.0 ** np.random.default_rng(0).integers(-3, 3, (3, 40)).astype("float32")
    product = product_on(board, codes, scales=scales, block=32)
    np.testing.assert_array_equal(product(a), a @ (codes * scales.repeat(32, 0)[:70]))
    assert product.device == "rknn"


@pytest.mark.parametrize(
    ("chip", "settings"), [("rv1126b", {}), ("rk3588", {"fail": {"matmul_run": -1}}), ("rk3588", {"descriptors": 0})]
)
def test_the_cpu_takes_over(make_board, chip, settings):
    a, b, expected = factors("int8", 2, 300, 700)
    product = triga.MatMul(b, ["rknn", "cpu"], options=make_board(chip, **settings).options)
    np.testing.assert_array_equal(product(a), expected)
    assert product.device == "cpu"


LAYERS = parse_model(
    """g (float[2, T, 96] x) => (float[2, T, 200] h, float[2, T, 50] y) {
        [up] a = MatMul (x, u)
        b = Add (a, bias)
        h = Relu (b)
        [middle] c = MatMul (h, v)
        [down] d = MatMul (c, w)
        [shares] y = Softmax (d)
    }""",
    u=random_array(96, 200) / 10,
    bias=random_array(200),
    v=random_array(200, 300) / 14,
    w=random_array(300, 50) / 17,
)


def test_a_model_without_a_blob_has_its_products_on_the_npu(board):
    session = triga.Session(LAYERS.SerializeToString(), ["rknn", "cpu"], options=board.options)
    for length in (1, 37, 0):
        inputs = {"x": random_array(2, length, 96)}
        assert_same_outputs(session.run(inputs), run_onnxruntime(LAYERS, inputs), rtol=1e-2, atol=5e-3)
    npu, cpu = session.placement
    assert (npu.device, cpu.device, cpu.nodes) == ("rknn", "cpu", ["shares"])
    assert "`triga compile --target rk3588`" in cpu.reason
    kernels = [time.kernel for time in session.profile({"x": random_array(2, 3, 96)}) if time.device == "rknn"]
    assert kernels == ["matmul float16"] * 3
    # Nobody has asked for fp16.
    assert [region.device for region in triga.Session(LAYERS.SerializeToString(), options=board.options).placement] == [
        "cpu"
    ]


def test_a_transpose_between_two_products_belongs_to_one_of_them(board):
    """It reads as the slabs of the first one's C, and also as those of the second one's A."""
    model = parse_model(
        """g (float[6, 32] x) => (float[8, 16] y) {
            [first] a = MatMul (x, u)
            heads = Reshape (a, split)
            swapped = Transpose <perm = [1, 0, 2]> (heads)
            rows = Reshape (swapped, joined)
            [second] y = MatMul (rows, v)
        }""",
        u=random_array(32, 32) / 6,
        v=random_array(24, 16) / 5,
        split=np.array([6, 8, 4]),
        joined=np.array([8, 24]),
    )
    session = triga.Session(model.SerializeToString(), ["rknn", "cpu"], options=board.options)
    inputs = {"x": random_array(6, 32)}
    assert_same_outputs(session.run(inputs), run_onnxruntime(model, inputs), rtol=1e-2, atol=5e-3)
    assert {"first", "second"} <= {node for part in session.placement if part.device == "rknn" for node in part.nodes}


def test_one_thread_opens_the_npu_while_another_closes_it(board):
    """The board's rules forbid freeing during a run, or during an allocation."""
    a, b, expected = factors("int8", 256, 32, 32)
    with ThreadPoolExecutor(1) as closer:
        for _ in range(30):
            held = [product_on(board, b, options={"rknn.isolate": 0})]
            for rows in (1, 2, 4, 8, 16, 32, 64, 128, 256):
                np.testing.assert_array_equal(held[0](a[:rows]), expected[:rows])
            closer.submit(held.clear)
    assert board.journal("contexts")[-1] == "contexts 0"


def test_quantized_products_are_done_in_int8(board, tmp_path):
    samples = [{"x": random_array(2, 9, 96, seed=seed)} for seed in range(4)]
    triga.compile(save_model(LAYERS, tmp_path), tmp_path / "int8.triga", precision="int8", calibration=samples)
    on_npu = triga.Session(tmp_path / "int8.triga", ["rknn", "cpu"], options=board.options).run(samples[0])
    assert_same_outputs(on_npu, triga.Session(tmp_path / "int8.triga", ["reference"]).run(samples[0]), atol=0.02)
    assert set(board.values("multiply", "type")) == {"int8"}


def test_conformance_without_programs(board):
    arguments = ("conform", "rknn", "--rounds", 10, *board.arguments)
    checks = json.loads(run_triga(*arguments, "--json").stdout)["checks"]
    assert sum(check["group"] == "operators" and check["outcome"] == "passed" for check in checks) >= 20
    text = run_triga(*arguments, "--filter", "buffers/", "--option", "rknn.isolate=0").stdout
    assert "Only matrix products were tried" in text
    assert board.journal("contexts")[-1] == "contexts 0"
