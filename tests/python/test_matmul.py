"""Matrix products without a model: on each device, in each type and layout, and through the command."""

import json
import threading

import numpy as np
import pytest

import triga
from hosts import devices_of
from support import open_model, parse_model, random_array, run_onnxruntime, run_triga

pytestmark = pytest.mark.usefixtures("plugins")

TYPES = ["float32", "float16", "int8", "int4"]
SIZES = [(1, 1, 1), (1, 64, 64), (7, 33, 19), (50, 300, 131), (3, 8300, 5), (0, 5, 3), (4, 0, 3), (4, 5, 0)]


@pytest.fixture(params=["cpu", "opencl"])
def device(request):
    found = next(each for each in triga.devices() if each.name == request.param)
    if not found.available:
        pytest.skip(found.reason)
    return found.name


def operands(kind, m, k, n, block=32):
    """A, B, the keywords that go with B, and the product."""
    random = np.random.default_rng(m + k + n)
    if kind == "int8":
        a, b = (random.integers(-128, 128, shape, np.int8) for shape in [(m, k), (k, n)])
        return a, b, {}, a.astype(np.int32) @ b.astype(np.int32)
    if kind == "int4":
        a, b = random_array(m, k), random.integers(-8, 8, (k, n), np.int8)
        scales = random_array(-(-k // block), n, seed=1) / 4
        real = b * np.repeat(scales, block, axis=0)[:k].astype(np.float64)
        return a, b, {"scales": scales, "block": block}, (a @ real).astype(np.float32)
    a, b = random_array(m, k).astype(kind), random_array(k, n, seed=1).astype(kind)
    return a, b, {}, (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32)


def assert_product(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    tolerance = 0 if expected.dtype == np.int32 else 2e-5 * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("kind", TYPES)
def test_any_size_in_each_type(device, kind):
    for size in SIZES:
        a, b, keywords, expected = operands(kind, *size)
        assert_product(triga.matmul(a, b, device=device, threads=2, **keywords), expected)


@pytest.mark.parametrize("block", [16, 64, 256])
def test_other_blocks_of_4_bit_weights(block):
    a, b, keywords, expected = operands("int4", 5, 300, 21, block)
    assert_product(triga.matmul(a, b, **keywords), expected)


def test_extreme_bytes_are_exact(device):
    for left, right in [(-128, -128), (127, -128), (127, 127)]:
        product = triga.matmul(np.full((5, 4099), left, np.int8), np.full((4099, 17), right, np.int8), device)
        np.testing.assert_array_equal(product, 4099 * left * right)


def test_b_is_a_copy_and_can_be_replaced(device):
    a, b, _, expected = operands("float32", 9, 40, 24)
    product = triga.MatMul(b, device=device)
    b[:] = 0
    for rows in [9, 1, 4, 9]:
        assert_product(product(a[:rows]), expected[:rows])
    with pytest.raises(triga.InvalidArgumentError):
        product.set_b(b.astype(np.float64))
    assert_product(product(a), expected)
    a, b, _, expected = operands("int8", 2, 11, 3)
    product.set_b(b)
    assert_product(product(a), expected)
    assert product.device == device


def test_a_has_any_leading_axes_and_strides():
    a, b = random_array(2, 3, 8), random_array(5, 8).T
    product = triga.MatMul(b)
    for each in [a, a[0, 0], a[:, ::2], a.astype(">f4"), a.tolist()]:
        assert_product(product(each), np.asarray(each, np.float32) @ b)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("devices", "options", "slabs"),
    [("cpu", {}, False), ("cpu", {"cpu.isolate": 1}, False), (["slabs", "cpu"], {}, True)],
)
def test_native_layout_in_shared_memory(kind, devices, options, slabs):
    a, b, keywords, expected = operands(kind, 6, 70, 19)
    product = triga.MatMul(b, devices, options=options, layout="native", **keywords)
    native_a, native_c = product.allocate(6)
    width = 16 // a.itemsize
    shapes = [(96 // width, 6, width), (4, 6, 8)] if slabs else [(1, 6, 70), (1, 6, 19)]
    assert [native_a.shape, native_c.shape] == shapes
    for order in [1, -1]:
        for slab, memory in enumerate(native_a):
            part = a[::order, slab * memory.shape[1] : (slab + 1) * memory.shape[1]]
            memory[:, : part.shape[1]] = part
        assert product(native_a, out=native_c) is native_c
        rows = np.concatenate(list(native_c), axis=1)
        assert_product(rows[:, :19], expected[::order])
        assert not rows[:, 19:].any()
    np.testing.assert_array_equal(product(native_a.copy()), native_c)
    assert product.device == ("slabs" if slabs and kind != "int8" else "cpu")


def test_arrays_in_a_device_s_memory_outlive_the_product(device):
    a, b, _, expected = operands("float32", 6, 20, 9)
    product = triga.MatMul(b, device)
    shared_a, shared_c = product.allocate(6)
    shared_a[:] = a
    product(shared_a, out=shared_c)
    del product
    assert_product(shared_c, expected)


def test_a_model_without_a_program_gives_its_products_to_a_device_without_a_compiler():
    model = parse_model(
        "g (float[N, 8] x) => (float[N, 4] y) { h = MatMul(x, w) y = Softmax(h) }", w=random_array(8, 4)
    )
    inputs = {"x": random_array(3, 8)}
    session = open_model(model, ["slabs", "cpu"])
    assert_product(session.run(inputs)["y"], run_onnxruntime(model, inputs)["y"])
    assert devices_of(session) == {"slabs", "cpu"}


def test_threads_share_a_product():
    a, b, _, expected = operands("float32", 8, 200, 100)
    product, results = triga.MatMul(b, threads=2), {}

    def work(rows):
        results[rows] = [product(a[:rows]) for _ in range(20)]

    workers = [threading.Thread(target=work, args=[rows]) for rows in range(1, 5)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    for rows in range(1, 5):
        for result in results[rows]:
            assert_product(result, expected[:rows])


A, B = random_array(2, 4), random_array(4, 4)
CODES, SCALES = np.ones((4, 4), np.int8), np.ones((1, 4), np.float32)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: triga.matmul(A, B.astype(np.float64)), "convert it to float32, float16 or int8"),
        (lambda: triga.matmul(A, B[None]), "two axes"),
        (lambda: triga.matmul(A.astype(np.float16), B), r"A is float16\[2,4\], but with this B it must be float32"),
        (lambda: triga.matmul(A[:, :3], B), r"must be float32\[2,4\]"),
        (lambda: triga.matmul(1.0, B), "2 axes"),
        (lambda: triga.matmul(None, B), '"a" is'),
        (lambda: triga.matmul(A, B, device="tpu"), "no device"),
        (lambda: triga.matmul(A, B, scales=SCALES), "must be int8"),
        (lambda: triga.matmul(A, CODES * 8, scales=SCALES), "from -8 to 7"),
        (lambda: triga.matmul(A, CODES, scales=SCALES.T), r"needs float32\[1,4\]"),
        (lambda: triga.matmul(A, CODES, scales=SCALES, block=48), "power of two"),
        (lambda: triga.MatMul(B)(A, out=A), "overlaps"),
        (lambda: triga.MatMul(B)(A, out=np.empty((3, 4), np.float32)), "C is"),
        (lambda: triga.MatMul(B)(A, out=np.empty((4, 2), np.float32).T), "C-contiguous"),
        (lambda: triga.MatMul(B)(A, out=np.frombuffer(bytes(32), np.float32).reshape(2, 4)), "writable"),
        (lambda: triga.MatMul(B, layout="native")(A), "3 axes"),
        (lambda: triga.MatMul(B, layout="tiles"), "rows, native"),
        (lambda: triga.MatMul(B).allocate(-1), "negative"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(triga.InvalidArgumentError, match=cause):
        call()


def test_a_device_alone_does_not_fall_back():
    with pytest.raises(triga.UnsupportedError, match="add cpu"):
        triga.MatMul(CODES, device="slabs")


def run_command(*arguments, status=0):
    return run_triga("matmul", "--seconds", 0, "--threads", 1, *arguments, status=status)


def test_the_command_says_from_which_size_each_device_is_fastest():
    shapes = ["--shape", "4x64x32", "--shape", "1x8x8", "--shape", "4x8x8"]
    report = json.loads(run_command("--devices", "cpu,slabs", *shapes, "--json").stdout)
    assert [(row["m"], row["k"], row["n"]) for row in report["sizes"]] == [(1, 8, 8), (4, 8, 8), (4, 64, 32)]
    for row in report["sizes"]:
        assert set(row["seconds"]) == {"cpu", "slabs"}
        assert row["seconds"][row["fastest"]] == min(row["seconds"].values())
    first, second, third = report["sizes"]
    assert report["wins"] == [first, second] + [third] * (third["fastest"] != second["fastest"])


@pytest.mark.parametrize("kind", TYPES)
def test_the_command_takes_each_type(kind):
    process = run_command("--devices", "cpu", "--type", kind, "--native", "--shape", "2x40x9")
    assert "cpu from K x N = 40 x 9" in process.stdout


def test_the_command_names_what_it_cannot_do():
    process = run_command("--devices", "cpu,slabs", "--type", "int8", "--shape", "2x4x4", status=1)
    assert "slabs is left out" in process.stdout
    process = run_command("--devices", "tpu", status=1)
    assert 'no device "tpu"' in process.stdout + process.stderr
    assert "MxKxN" in run_command("--shape", "4x4", status=2).stderr
