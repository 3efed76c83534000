"""Writes the tutorial's detector, which finds red cards, and pictures for it, into the working folder.

It is built like FCOS: convolutions give each cell's distances to the four sides of its object, and NMS keeps the most
central cell. The weights are written down, not trained. A distance is the sum of the red pixels along a ray, so cards
must be 10 to 24 pixels of the model's picture across, and a ray's length apart.
"""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray
from PIL import Image, ImageDraw

SIDE = 160
RAY = 7  # In blocks of two by two pixels.
FRAME_SIZE = (640, 360)
RED, BLUE, WHITE = (220, 40, 40), (40, 40, 220), (235, 235, 235)

Box = tuple[int, int, int, int]
Card = tuple[Box, tuple[int, int, int]]

GRAPH = f"""
<ir_version: 10, opset_import: ["" : 18]>
cards (float[1, 3, {SIDE}, {SIDE}] image) => (float[count, 4] boxes, float[count] scores)
<float zero = {{0}}, float one = {{1}}, int64[3] by_side = {{1, 4, -1}}, int64[1] side_axis = {{1}},
 int64[1] flat = {{-1}}, int64[2] rows = {{-1, 4}}, int64 box_column = {{2}},
 int64 most = {{20}}, float overlap = {{0.3}}, float least = {{0.3}}>
{{
  [redness] redness = Conv(image, colour_weights, colour_bias)
  [mask] mask = Clip(redness, zero, one)
  [blocks] blocks = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(mask)
  [rays] distances = Conv<strides = [2, 2], pads = [{RAY}, {RAY}, {RAY}, {RAY}]>(blocks, ray_weights)
  [cells] sides = Reshape(distances, by_side)

  [halves] before, after = Split<axis = 1, num_outputs = 2>(sides)
  [nearer] nearer = Min(before, after)
  [farther] farther = Max(before, after, one)
  [balance] balance = Div(nearer, farther)
  [centrality] centrality = ReduceMin(balance, side_axis)

  [top_left] top_left = Sub(centres, before)
  [bottom_right] bottom_right = Add(centres, after)
  [corners] corners = Concat<axis = 1>(top_left, bottom_right)
  [candidates] candidates = Transpose<perm = [0, 2, 1]>(corners)

  [nms] selection = NonMaxSuppression(candidates, centrality, most, overlap, least)
  [kept] kept = Gather<axis = 1>(selection, box_column)
  [all_boxes] all_boxes = Reshape(candidates, rows)
  [all_scores] all_scores = Reshape(centrality, flat)
  [boxes] boxes = Gather(all_boxes, kept)
  [scores] scores = Gather(all_scores, kept)
}}
"""


def ray_weights() -> NDArray[np.float64]:
    """Sums to the left, upwards, to the right and downwards, from the middle of the central block."""
    left = np.zeros((2 * RAY + 1, 2 * RAY + 1))
    left[RAY, :RAY] = 2
    left[RAY, RAY] = 1
    return np.stack([np.rot90(left, -turns) for turns in range(4)])[:, None]


def make_model() -> onnx.ModelProto:
    positions = np.arange(1, SIDE, 4)
    constants = {
        "colour_weights": np.reshape([2.5, -1.25, -1.25], (1, 3, 1, 1)),
        "colour_bias": np.array([-0.4]),
        "ray_weights": ray_weights(),
        "centres": np.reshape(np.meshgrid(positions, positions), (1, 2, -1)),
    }
    model = onnx.parser.parse_model(GRAPH)
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value.astype(np.float32), name))
    return model


def random_cards(random: np.random.Generator) -> list[Card]:
    cards = []
    for column, colour in enumerate([RED, BLUE, RED, WHITE]):
        left, top = 160 * column, int(random.integers(260))
        width, height = map(int, random.integers(40, 96, 2))
        cards.append(((left, top, left + width, top + height), colour))
    return cards


def draw(cards: list[Card], random: np.random.Generator) -> Image.Image:
    picture = Image.fromarray(random.integers(70, 90, (*FRAME_SIZE[::-1], 3), np.uint8))
    for (left, top, right, bottom), colour in cards:
        ImageDraw.Draw(picture).rectangle((left, top, right - 1, bottom - 1), colour)
    return picture


def to_nv12(picture: Image.Image) -> bytes:
    """As a camera gives it: BT.601, with luma from 16 to 235."""
    levels = np.asarray(picture.convert("YCbCr"), np.float32)
    luma = 16 + levels[..., 0] * 219 / 255
    chroma = 128 + (levels[::2, ::2, 1:] - 128) * 224 / 255
    return np.concatenate([luma.ravel(), chroma.ravel()]).round().astype(np.uint8).tobytes()


def main() -> None:
    onnx.save(make_model(), "cards.onnx")
    random = np.random.default_rng(0)
    Path("photos").mkdir(exist_ok=True)
    for index in range(10):
        draw(random_cards(random), random).save(f"photos/{index}.jpg")

    scene = [((60, 40, 140, 100), RED), ((280, 60, 350, 130), BLUE), ((452, 220, 508, 308), RED)]
    picture = draw(scene, random)
    picture.save("frame.png")
    Path("frame.nv12").write_bytes(to_nv12(picture))
    for box, colour in scene:
        if colour == RED:
            print("a red card lies at", *box)


if __name__ == "__main__":
    main()
