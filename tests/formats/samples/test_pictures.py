import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

from formats.samples.echo import read_as, refusal

PIXELS = np.random.default_rng(0).integers(256, size=(10, 14, 3), dtype=np.uint8)
ORIENTATION_TAG = 0x0112


def save(folder, pixels=PIXELS, name="x.png", **options):
    Image.fromarray(pixels).save(folder / name, **options)
    return folder / name


def test_layout_comes_from_the_model(tmp_path):
    file = save(tmp_path, name="X.PNG")
    np.testing.assert_array_equal(read_as("float[N, 3, H, W]", file)[0], PIXELS.transpose(2, 0, 1))
    np.testing.assert_array_equal(read_as("uint8[1, 10, 14, 3]", file)[0], PIXELS)
    np.testing.assert_array_equal(read_as("int8[10, 14, 3]", file), PIXELS.astype(int) - 128)


def test_ambiguous_layout_is_asked_for(tmp_path):
    file = save(tmp_path, PIXELS[:3, :3])
    assert "--layout" in refusal("float[1, 3, 3, 3]", file)
    np.testing.assert_array_equal(read_as("float[1, 3, 3, 3]", file, "--layout", "nhwc")[0], PIXELS[:3, :3])


def test_mean_and_deviation_are_in_the_models_order(tmp_path):
    options = ("--mean", "-1,2,3", "--std", "2", "--channel-order", "bgr")
    expected = (PIXELS[..., ::-1] - np.array([-1, 2, 3])) / 2
    np.testing.assert_array_equal(read_as("float[1, H, W, 3]", save(tmp_path), *options)[0], expected)


@pytest.mark.parametrize(
    ("tensor", "options", "cause"),
    [
        ("float[1, 3, H, W]", ["--mean", "1,2"], "3 channels, not 2"),
        ("float[1, 3, H, W]", ["--std", "0"], "cannot be 0"),
        ("uint8[1, H, W, 3]", ["--mean", "127"], "leave out --mean"),
        ("float[1, 140]", [], "not that of a picture"),
    ],
)
def test_options_that_do_not_fit(tmp_path, tensor, options, cause):
    assert cause in refusal(tensor, save(tmp_path), *options)


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "P", "1"])
def test_every_kind_of_png_becomes_rgb(tmp_path, mode):
    picture = Image.fromarray(PIXELS).convert(mode)
    picture.save(tmp_path / "x.png")
    np.testing.assert_array_equal(read_as("float[1, H, W, 3]", tmp_path / "x.png")[0], picture.convert("RGB"))


def test_colour_becomes_grey(tmp_path):
    grey = np.asarray(Image.fromarray(PIXELS).convert("L"))
    np.testing.assert_allclose(read_as("float[1, 1, H, W]", save(tmp_path))[0, 0], grey, atol=2)


@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_keep_their_precision(tmp_path, channels):
    levels = np.arange(30, dtype=np.uint16).reshape(5, 6) * 2001
    read = read_as(f"float[1, {channels}, H, W]", save(tmp_path, levels))
    np.testing.assert_allclose(read[0, -1], levels / 257, rtol=1e-6)


@pytest.mark.parametrize(("mode", "options"), [("RGB", {}), ("RGB", {"progressive": True}), ("L", {}), ("CMYK", {})])
def test_jpeg(tmp_path, mode, options):
    Image.fromarray(PIXELS).convert(mode).save(tmp_path / "x.jpeg", subsampling=0, **options)
    expected = Image.open(tmp_path / "x.jpeg").convert("RGB")
    np.testing.assert_allclose(read_as("float[1, H, W, 3]", tmp_path / "x.jpeg")[0], expected, atol=3)


@pytest.mark.parametrize("name", ["x.jpg", "x.png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, name, orientation):
    exif = Image.Exif()
    exif.endian = "<" if orientation % 2 else ">"
    exif[ORIENTATION_TAG] = orientation
    file = save(tmp_path, name=name, exif=exif, subsampling=0)
    np.testing.assert_allclose(read_as("float[1, H, W, 3]", file)[0], ImageOps.exif_transpose(Image.open(file)), atol=3)


@pytest.mark.parametrize(
    ("tensor", "options", "size", "box"),
    [
        ("float[1, 20, 25, 3]", [], (25, 20), None),
        ("float[1, 100, 130, 3]", [], (130, 100), None),
        ("float[1, 20, W, 3]", [], (30, 20), None),
        ("float[1, 20, 20, 3]", ["--fit", "crop"], (20, 20), (15, 0, 75, 60)),
    ],
)
def test_resizing_matches_pillow(tmp_path, tensor, options, size, box):
    pixels = np.random.default_rng(1).integers(256, size=(60, 90, 3), dtype=np.uint8)
    expected = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR, box))
    # At the border Pillow leaves out what lies beyond it, and Triga repeats the edge.
    inside = np.s_[1:-1, 1:-1]
    np.testing.assert_allclose(read_as(tensor, save(tmp_path, pixels), *options)[0][inside], expected[inside], atol=1.5)


@pytest.mark.parametrize("name", ["x.jpg", "x.png"])
@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_truncated_picture(tmp_path, name, share):
    file = save(tmp_path, np.tile(PIXELS, (8, 8, 1)), name)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    assert ("cut short" if share else "empty") in refusal("float[1, 3, 8, 8]", file)


def test_another_format_under_a_pictures_name(tmp_path):
    assert "no JPEG or PNG" in refusal("float[1, 3, 8, 8]", save(tmp_path, name="x.jpg", format="WEBP"))


def test_huge_picture_is_refused_from_its_header(tmp_path):
    file = save(tmp_path)
    file.write_bytes(file.read_bytes().replace(struct.pack(">II", 14, 10), struct.pack(">II", 16000, 16000), 1))
    assert "134217728 pixels" in refusal("float[1, 3, 8, 8]", file)


def test_damaged_huffman_table_after_the_first_scan(tmp_path):
    file = save(tmp_path, name="x.jpg", progressive=True)
    contents = bytearray(file.read_bytes())
    counts = contents.rindex(b"\xff\xc4") + 5
    contents[counts : counts + 16] = b"\xff" * 16
    file.write_bytes(contents)
    assert "damaged Huffman table" in refusal("float[1, 3, 8, 8]", file)
