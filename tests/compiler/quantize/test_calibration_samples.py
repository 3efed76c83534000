import json

import numpy as np
import pytest
from PIL import Image, ImageOps

import triga
from compiler.quantize.small_models import SHAPE, Compiled, chain, samples
from support import run_triga, save_model


def write_list(folder, arrays, line_end="\n", extension="raw"):
    paths = [folder / f"{index}.{extension}" for index in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        array.tofile(path)
    listed = folder / "list.txt"
    listed.write_bytes("".join(f"{path}{line_end}" for path in paths).encode())
    return listed


def compile_command(folder, *arguments, status=0):
    output = folder / "command.triga"
    return run_triga("compile", save_model(chain(), folder), "-o", output, *arguments, status=status)


def test_every_source_of_the_same_samples_gives_the_same_package(tmp_path):
    expected = Compiled(chain(), tmp_path, calibration=samples(6)).path.read_bytes()
    assert Compiled(chain(), tmp_path, calibration=iter(samples(6))).path.read_bytes() == expected

    arrays = [sample["x"] for sample in samples(6)]
    folder = tmp_path / "mes échantillons"
    folder.mkdir()
    for index, array in enumerate(arrays):
        with (folder / f"{index}.NPY").open("wb") as file:
            np.save(file, array)
    assert Compiled(chain(), tmp_path, calibration=folder).path.read_bytes() == expected

    listed = write_list(tmp_path, arrays, " \r\n\r\n", "RAW")
    listed.write_bytes(b"\xef\xbb\xbf" + listed.read_bytes())
    compile_command(tmp_path, "--precision", "int8", "--calibration", listed)
    assert (tmp_path / "command.triga").read_bytes() == expected


def test_arrays_as_people_save_them(tmp_path):
    expected = Compiled(chain(), tmp_path, calibration=samples(4)).path.read_bytes()
    forms = [np.asfortranarray, lambda x: x.astype(">f4"), np.float64, lambda x: np.asfortranarray(x, ">f8")]
    (folder := tmp_path / "arrays").mkdir()
    for index, (form, sample) in enumerate(zip(forms, samples(4), strict=True)):
        np.save(folder / f"{index}.npy", form(sample["x"]))
    with pytest.raises(triga.InvalidArgumentError, match=r"3\.npy.*float64.*convert"):
        Compiled(chain(), tmp_path, calibration=folder)
    reading = triga.SampleReading(convert=True)
    assert Compiled(chain(), tmp_path, calibration=folder, sample_reading=reading).path.read_bytes() == expected
    compile_command(tmp_path, "--calibration", folder, "--convert")
    assert (tmp_path / "command.triga").read_bytes() == expected


def test_pictures_as_people_save_them(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(3, 8, 8, 4), dtype=np.uint8)
    (folder := tmp_path / "photos d'été").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6  # Turned by a quarter.
    Image.fromarray(pixels[0]).save(folder / "0.PNG", exif=exif)
    Image.fromarray(pixels[1]).convert("L").save(folder / "1.png")
    Image.fromarray(pixels[2]).convert("RGB").save(folder / "2 (copie).png")
    upright = [ImageOps.exif_transpose(Image.open(file)).convert("RGBA") for file in sorted(folder.iterdir())]
    arrays = [(np.float32(picture)[None, ..., [2, 1, 0, 3]] - np.float32([1, 2, 3, 4])) / 64 for picture in upright]
    expected = Compiled(
        chain(), tmp_path, calibration=[{"x": x.transpose(0, 3, 1, 2)} for x in arrays]
    ).path.read_bytes()

    reading = triga.SampleReading(mean=[1, 2, 3, 4], std=64, channel_order="bgr", layout="nchw")
    assert Compiled(chain(), tmp_path, calibration=folder, sample_reading=reading).path.read_bytes() == expected
    compile_command(tmp_path, "--calibration", folder, "--mean", "1,2,3,4", "--std", "64", "--channel-order", "bgr")
    assert (tmp_path / "command.triga").read_bytes() == expected
    with pytest.raises(triga.InvalidArgumentError, match="stretch, crop"):
        Compiled(chain(), tmp_path, calibration=folder, sample_reading=triga.SampleReading(fit="squash"))


def test_the_command_prints_the_report(tmp_path):
    listed = write_list(tmp_path, [sample["x"] for sample in samples(6)])
    text = compile_command(tmp_path, "--calibration", listed, "--max-error", "0.00001").stdout
    assert "judged on 1 other" in text
    assert 'Conv "first"' in text.split("Wider than int8")[1]
    report = json.loads(compile_command(tmp_path, "--calibration", listed, "--json").stdout)["quantization"]
    assert {"bits", "min", "max", "scale", "offset", "snr_db"} <= set(report["tensors"][0])


@pytest.mark.parametrize("position", [0, 2], ids=["calibrating", "held back"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [(np.full(SHAPE, np.nan, np.float32), "NaN"), (np.zeros(7, np.float32), "28 bytes"), (None, "cannot open")],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, bad, message, position):
    listed = write_list(tmp_path, [sample["x"] for sample in samples(4)])
    file = tmp_path / f"{position}.raw"
    file.unlink()
    if bad is not None:
        bad.tofile(file)
    error = compile_command(tmp_path, "--calibration", listed, status=1).stderr
    assert all(part in error for part in (f"list.txt:{position + 1}", file.name, message))
    assert not (tmp_path / "command.triga").exists()


def test_no_samples_and_bad_settings(tmp_path):
    (tmp_path / "empty").mkdir()
    assert "empty" in compile_command(tmp_path, "--calibration", tmp_path / "empty", status=1).stderr
    assert "needs calibration samples" in compile_command(tmp_path, "--precision", "int8", status=1).stderr
    assert "int8, int16" in compile_command(tmp_path, "--precision", "int7", status=2).stderr


@pytest.mark.parametrize(
    ("calibration", "message"),
    [
        ([], "no samples"),
        (samples(1)[0], "a list with a dict"),
        ([np.zeros(SHAPE)], "must be a dict"),
        ([*samples(1), {"z": 0}], 'sample 1: input "x".*lacks'),
        ([*samples(2), {"x": np.zeros(3, np.float32)}], r"sample 2: .*\[3\]"),
        ([{"x": np.zeros(SHAPE, np.int64)}], "sample 0: .*int64"),
        ([{"x": np.full(SHAPE, np.inf, np.float32)}], "sample 0: .*infinite"),
        ([{"x": np.full(SHAPE, 3e38, np.float32)}], "sample 0: .*in the float model"),
    ],
)
def test_bad_arrays_are_named(tmp_path, calibration, message):
    with pytest.raises(triga.Error, match=message):
        Compiled(chain(1000), tmp_path, precision="int8", calibration=calibration)


def test_progress_is_reported_and_can_interrupt(tmp_path):
    def interrupt(activity, done, total):
        assert (activity, total) == ("calibrating", 18)
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Compiled(chain(), tmp_path, calibration=samples(), progress=interrupt)
    assert not (tmp_path / "model.triga").exists()
