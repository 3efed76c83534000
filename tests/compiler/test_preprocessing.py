"""Preprocessing in the package, against the same steps in NumPy."""

import numpy as np
import pytest
from PIL import Image

import tflite_models
import triga
from support import RANDOM, parse_model, run_triga, save_model, triga_json

FRAME = np.random.default_rng(0).integers(0, 256, (18, 40, 3), np.uint8)


def identity(folder, shape="1, 3, 12, 16", dtype="float"):
    return save_model(parse_model(f"g ({dtype}[{shape}] x) => ({dtype}[{shape}] y) {{ y = Identity(x) }}"), folder)


def compiled(source, **settings):
    package = source.with_suffix(".triga")
    triga.compile(source, package, preprocessing=triga.Preprocessing(**settings))
    return triga.Session(package, ["cpu"])


def resized(picture, height, width):
    for axis, length in enumerate((height, width)):
        places = np.arange(picture.shape[axis])
        centres = (np.arange(length) + 0.5) * len(places) / length - 0.5
        picture = np.apply_along_axis(lambda line, at=centres, of=places: np.interp(at, of, line), axis, picture)
    return picture


def picture_of(results):
    return results["y"][0].transpose(1, 2, 0)


@pytest.mark.parametrize("format", ["rgb", "bgr"])
@pytest.mark.parametrize("order", ["rgb", "bgr"])
def test_frames_of_any_size_are_stretched_and_normalised(tmp_path, format, order):
    mean, std = [120, 110, 100], [50, 60, 70]
    session = compiled(identity(tmp_path), format=format, channel_order=order, mean=mean, std=std)
    assert session.inputs == [("x", np.uint8, ["height", "width", 3])]
    for frame in (FRAME, FRAME[:5, :7], FRAME[:1, :1]):
        results = session.run({"x": frame})
        expected = (resized(frame if format == order else frame[..., ::-1], 12, 16) - mean) / std
        np.testing.assert_allclose(picture_of(results), expected, atol=1e-4)
        np.testing.assert_allclose(results["x.mapping"], [16 / frame.shape[1], 12 / frame.shape[0], 0, 0])


def test_a_letterbox_reports_where_the_frame_lies(tmp_path):
    session = compiled(identity(tmp_path), fit="letterbox", fill=114, std=255)
    for frame, (top, left), (height, width) in [(FRAME, (2, 0), (7, 16)), (FRAME[:, :9], (0, 5), (12, 6))]:
        expected = np.full((12, 16, 3), 114.0)
        expected[top : top + height, left : left + width] = resized(frame, height, width)
        results = session.run({"x": frame})
        np.testing.assert_allclose(picture_of(results), expected / 255, atol=1e-5)
        np.testing.assert_allclose(results["x.mapping"], [width / frame.shape[1], height / frame.shape[0], left, top])


def test_a_crop_keeps_the_middle(tmp_path):
    results = compiled(identity(tmp_path), fit="crop").run({"x": FRAME[:, :36]})
    np.testing.assert_allclose(picture_of(results), resized(FRAME[:, :36], 12, 24)[:, 4:20], atol=1e-3)
    np.testing.assert_allclose(results["x.mapping"], [2 / 3, 2 / 3, -4, 0])


def nv12(luma, chroma, stride=None, rows=None):
    stride, rows = stride or luma.shape[1], rows or len(luma)
    frame = RANDOM.integers(0, 256, (rows * 3 // 2, stride), np.uint8)
    frame[: len(luma), : luma.shape[1]] = luma
    frame[rows : rows + len(chroma), : luma.shape[1]] = chroma.reshape(len(chroma), -1)
    return frame


def test_full_range_nv12_agrees_with_pillow(tmp_path):
    luma, chroma = RANDOM.integers(90, 160, (18, 40), np.uint8), RANDOM.integers(90, 160, (9, 20, 2), np.uint8)
    planes = np.dstack([luma, chroma.repeat(2, 0).repeat(2, 1)])
    rgb = np.asarray(Image.frombytes("YCbCr", (40, 18), planes.tobytes()).convert("RGB"))
    results = compiled(identity(tmp_path), format="nv12", matrix="bt601-full").run({"x": nv12(luma, chroma)})
    np.testing.assert_allclose(picture_of(results), resized(rgb, 12, 16), atol=1.5)  # Pillow rounds down.


@pytest.mark.parametrize(
    ("matrix", "yuv", "rgb"),
    [
        ("bt601", (81, 90, 240), (255, 0, 0)),
        ("bt601", (145, 54, 34), (0, 255, 0)),
        ("bt709", (63, 102, 240), (255, 0, 0)),
        ("bt709", (173, 42, 26), (0, 255, 0)),
        ("bt709-full", (18, 255, 116), (0, 0, 255)),
    ],
)
def test_nv12_gives_the_standard_colour_bars(tmp_path, matrix, yuv, rgb):
    frame = nv12(np.full((2, 2), yuv[0]), np.array([[yuv[1:]]]))
    results = compiled(identity(tmp_path), format="nv12", matrix=matrix).run({"x": frame})
    np.testing.assert_allclose(picture_of(results)[5, 5], rgb, atol=1.5)


@pytest.mark.parametrize("format", ["bgr", "nv12"])
def test_padding_in_a_frame_changes_nothing(tmp_path, format):
    dense, padded = FRAME, np.pad(FRAME.reshape(18, 120), [(0, 2), (0, 8)], constant_values=9)
    if format == "nv12":
        planes = FRAME[..., 0], FRAME[::2, ::2, 1:]
        dense, padded = nv12(*planes), nv12(*planes, stride=64, rows=32)
    source = identity(tmp_path)
    expected = compiled(source, format=format, size=(40, 18)).run({"x": dense})["y"]
    assert np.array_equal(
        compiled(source, format=format, size=(40, 18), strided=True).run({"x": padded})["y"], expected
    )
    session = compiled(source, format=format, strided=True)
    assert np.array_equal(session.run({"x": padded, "x.size": [40, 18]})["y"], expected)
    for size in ([65, 18], [40, 34], [0, 18], [-2, -2]):
        with pytest.raises(triga.InvalidArgumentError, match="holds no"):
            session.run({"x": padded, "x.size": size})


def test_a_frame_of_the_wrong_kind_is_refused(tmp_path):
    session = compiled(identity(tmp_path), format="nv12")
    for shape in [(4, 4), (3, 5), (0, 0), FRAME.shape]:
        with pytest.raises(triga.InvalidArgumentError, match=rf"uint8\[{','.join(map(str, shape))}\]"):
            session.run({"x": np.zeros(shape, np.uint8)})
    with pytest.raises(triga.InvalidArgumentError, match="uint8"):
        compiled(identity(tmp_path), std=255).run({"x": (FRAME / 255).astype(np.float32)})


def test_a_grey_model_gets_luma(tmp_path):
    results = compiled(identity(tmp_path, "18, 40, 1", "uint8")).run({"x": FRAME})
    assert np.abs(results["y"][..., 0].astype(int) - Image.fromarray(FRAME).convert("L")).max() <= 1


@pytest.mark.parametrize(("settings", "expected"), [({}, (FRAME - 128.0) / 50), ({"std": 255}, FRAME / 255)])
def test_a_quantized_model_gets_levels_or_their_quantized_values(tmp_path, settings, expected):
    data = tflite_models.given(np.zeros((1, 18, 40, 3)), "int8", 0.02)
    graph = tflite_models.single("DEQUANTIZE", data, out="float32")
    (tmp_path / "model.tflite").write_bytes(tflite_models.serialize(tflite_models.model_of(graph)))
    results = compiled(tmp_path / "model.tflite", **settings).run({"t0": FRAME})
    np.testing.assert_allclose(results["t1"][0], expected, atol=0.0101)


def test_the_command_passes_a_picture_as_a_frame_and_never_normalises_twice(tmp_path):
    package, picture = tmp_path / "model.triga", tmp_path / "picture.png"
    Image.fromarray(FRAME).save(picture)
    source, settings = identity(tmp_path, "n, 3, h, w"), "input=x format=BGR mean=1,2,3 std=255"
    run_triga("compile", source, "-o", package, "--shape", "x=1x3x12x16", "--preprocess", settings)
    run_triga("run", package, picture, "-o", tmp_path, "--devices", "cpu")
    expected = (resized(FRAME, 12, 16) - [1, 2, 3]) / 255
    np.testing.assert_allclose(picture_of({"y": np.load(tmp_path / "y.npy")}), expected, atol=1e-5)
    assert "twice" in run_triga("run", package, picture, "--std", "255", status=1).stderr
    again = run_triga("compile", package, "-o", tmp_path / "again.triga", "--preprocess", "std=255", status=1)
    assert "has some already" in again.stderr
    metadata = triga_json("inspect", package)["metadata"]
    assert metadata["triga.preprocessing.x"] == "format=BGR mean=1,2,3 std=255"


@pytest.mark.parametrize("settings", ["", "matrix=bt601-full", "matrix=bt709 size=16x12", "matrix=bt709-full"])
def test_the_command_makes_a_picture_an_nv12_frame(tmp_path, settings):
    package, picture = tmp_path / "model.triga", tmp_path / "picture.png"
    colours = np.full((23, 31, 3), [220, 40, 70], np.uint8)
    colours[12:, 16:] = [10, 200, 120]
    Image.fromarray(colours).save(picture)
    run_triga("compile", identity(tmp_path), "-o", package, "--preprocess", f"format=nv12 {settings}")
    run_triga("run", package, picture, "-o", tmp_path, "--devices", "cpu")
    seen = picture_of({"y": np.load(tmp_path / "y.npy")})
    np.testing.assert_allclose(seen[::11, ::15], colours[::22, ::30], atol=2)


def test_a_raw_frame_needs_its_size(tmp_path):
    package, frame = tmp_path / "model.triga", tmp_path / "frame.raw"
    frame.write_bytes(bytes(6 * 4))
    run_triga("compile", identity(tmp_path), "-o", package, "--preprocess", "format=nv12")
    assert "give --shape" in run_triga("run", package, frame, status=1).stderr
    run_triga("run", package, frame, "--shape", "x=6x4")


@pytest.mark.parametrize("format", ["rgb", "bgr", "nv12"])
def test_calibration_sees_the_true_colours_of_pictures(tmp_path, format):
    text = "g (float[1, 3, 4, 4] x) => (float[1, 1, 4, 4] y) { red = Conv(x, pick)  y = Conv(red, one) }"
    model = parse_model(text, pick=np.float32([1, 0, 0]).reshape(1, 3, 1, 1), one=np.ones((1, 1, 1, 1), np.float32))
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (8, 6), (200, 20, 50)).save(tmp_path / "photos" / "red.png")
    report = triga.compile(
        save_model(model, tmp_path),
        tmp_path / "model.triga",
        preprocessing=triga.Preprocessing(format=format),
        calibration=tmp_path / "photos",
        equalize=False,
    )
    (red,) = [tensor for tensor in report.tensors if tensor.name == "red"]
    np.testing.assert_allclose(red.max, 200, atol=3)


@pytest.mark.parametrize(
    ("shape", "settings", "cause"),
    [
        ("1, 3, 12, 16", {"format": "yuyv"}, "not one of rgb, bgr, nv12"),
        ("1, 3, 12, 16", {"std": 0}, "cannot be 0"),
        ("1, 3, 12, 16", {"mean": [1, 2]}, "one for each of 3 channels"),
        ("1, 3, 12, 16", {"mean": float("nan")}, "not a number"),
        ("1, 3, 12, 16", {"format": "nv12", "size": (5, 4)}, "even sides"),
        ("1, 3, 12, 16", {"size": (0, 4)}, "WIDTHxHEIGHT"),
        ("1, 3, 12, 16", {"layout": "nhwc"}, "16 channels"),
        ("1, 3, 12, 3", {}, "set the layout"),
        ("1, 3, h, w", {}, "--shape"),
        ("2, 3, 12, 16", {}, "one picture"),
        ("1, 64", {}, "one picture"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, shape, settings, cause):
    with pytest.raises(triga.InvalidArgumentError, match=cause):
        compiled(identity(tmp_path, shape), **settings)
