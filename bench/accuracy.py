"""Compares Triga's default int8 with ONNX Runtime's per-channel quantizer, on ImageNet classifiers.

Every fifth photo calibrates, and the others judge. A photo's name starts with its class index: 088_macaw.jpg.
`export.py --pretrained` writes suitable models.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from engines import Engine, Feeds, open_onnxruntime, open_triga
from export_quantized import quantize
from table import Column, Table

SIDE = 224
CROPPED_FROM = 256
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
CALIBRATING_ONE_IN = 5


def read_photo(file: Path) -> Feeds:
    square = ImageOps.fit(Image.open(file).convert("RGB"), (CROPPED_FROM, CROPPED_FROM))
    pixels = np.asarray(ImageOps.crop(square, (CROPPED_FROM - SIDE) // 2), np.float32) / 255
    return {"input": np.ascontiguousarray(((pixels - MEAN) / DEVIATION).transpose(2, 0, 1)[np.newaxis])}


def classify(engine: Engine, photos: list[Path]) -> NDArray[np.int64]:
    return np.array([engine(read_photo(photo))[0].argmax() for photo in photos])


def open_both_quantized(model: Path, calibration: list[Path], folder: Path, threads: int) -> tuple[Engine, Engine]:
    import triga

    ours, theirs = folder / "model.triga", folder / "model.onnx"
    triga.compile(model, ours, precision="int8", calibration=map(read_photo, calibration))
    quantize(model, theirs, map(read_photo, calibration))
    return open_triga(ours, threads), open_onnxruntime(theirs, threads, exact_int8=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    photos = sorted(arguments.photos.glob("*.jpg"))
    calibration = photos[::CALIBRATING_ONE_IN]
    judged = [photo for photo in photos if photo not in calibration]
    truth = np.array([int(photo.name.split("_")[0]) for photo in judged])
    headings = ("float top-1", "Triga top-1", "ORT top-1", "Triga agrees", "ORT agrees")
    title = f"Percent of {len(judged)} photos, after calibrating on {len(calibration)} others"
    table = Table(title, *map(Column, headings))
    for model in arguments.models:
        exact = classify(open_onnxruntime(model, arguments.threads), judged)
        with tempfile.TemporaryDirectory() as folder:
            engines = open_both_quantized(model, calibration, Path(folder), arguments.threads)
            ours, theirs = (classify(engine, judged) for engine in engines)
        pairs = (exact, truth), (ours, truth), (theirs, truth), (ours, exact), (theirs, exact)
        table.add(model.stem, *(100 * float(np.mean(a == b)) for a, b in pairs))


if __name__ == "__main__":
    main()
