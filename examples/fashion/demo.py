"""Classifies a few of Fashion-MNIST's test pictures with the `triga` command, in float and in int8."""

import argparse
import json
import os
import shlex
import subprocess
from pathlib import Path

from PIL import Image

import dataset

HERE = Path(os.path.relpath(Path(__file__).parent))
MODEL = HERE / "fashion.onnx"
LABELS = HERE / "labels.txt"
SHOWN = 8
CALIBRATING = 100


def save_pictures(split: dataset.Split, count: int, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for index, picture in enumerate(dataset.pictures(split)[:count]):
        Image.fromarray(picture[0]).save(folder / f"{index:03}.png")
    return folder


def call(*command: str | Path) -> str:
    print("$", shlex.join(map(str, command)), flush=True)
    return subprocess.check_output(command, text=True)


def classify(triga: Path, model: Path, pictures: Path) -> list[str]:
    report = json.loads(call(triga, "run", model, "--input-list", pictures, "--labels", LABELS, "--json"))
    best = [result["outputs"][0]["top"][0] for result in report["results"]]
    return [f"{guess['label']} {guess['score']:.0%}" for guess in best]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triga", type=Path, help="the command")
    parser.add_argument("folder", type=Path, help="for the files that the demo makes")
    arguments = parser.parse_args()

    pictures = save_pictures("t10k", SHOWN, arguments.folder / "pictures")
    samples = save_pictures("train", CALIBRATING, arguments.folder / "samples")
    package = arguments.folder / "fashion.triga"
    print(call(arguments.triga, "compile", MODEL, "-o", package, "--precision", "int8", "--calibration", samples))
    labels = LABELS.read_text(encoding="utf-8").splitlines()
    columns = {
        "picture": sorted(file.name for file in pictures.iterdir()),
        "truth": [labels[index] for index in dataset.classes("t10k")[:SHOWN]],
        "float32": classify(arguments.triga, MODEL, pictures),
        "int8": classify(arguments.triga, package, pictures),
    }
    print()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        print("".join(cell.ljust(18) for cell in row).rstrip())


if __name__ == "__main__":
    main()
