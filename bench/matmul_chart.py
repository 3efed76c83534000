"""Draws Triga's and OpenBLAS's speeds against M as an SVG, with a panel for each number of threads."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

PANEL_WIDTH = 400
LEFT, RIGHT, TOP, BOTTOM = 50, 380, 45, 265
GRID_LINES = 5
INK, OURS, THEIRS = "#333", "#0b62c4", "#c4570b"


@dataclass(frozen=True)
class Panel:
    title: str
    ours: Sequence[float]
    theirs: Sequence[float]


def text(x: float, y: float, words: object, anchor: str = "middle", color: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">{escape(str(words))}</text>'


def draw_panel(rows: Sequence[int], panel: Panel, step: int) -> Iterator[str]:
    """`step` is the speed from one line of the grid to the next."""
    places = [LEFT + (RIGHT - LEFT) * (index + 0.5) / len(rows) for index in range(len(rows))]

    def height(speed: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * speed / (step * GRID_LINES)

    yield f'<g font-weight="bold">{text((LEFT + RIGHT) / 2, 25, panel.title)}</g>'
    for speed in range(0, step * GRID_LINES + 1, step):
        yield f'<path d="M{LEFT} {height(speed):.0f}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 6, height(speed) + 4, speed, "end")
    yield from (text(x, BOTTOM + 18, count) for x, count in zip(places, rows, strict=True))
    yield text((LEFT + RIGHT) / 2, BOTTOM + 36, "M, the rows of A")
    for line, (name, speeds, color) in enumerate([("Triga", panel.ours, OURS), ("OpenBLAS", panel.theirs, THEIRS)]):
        points = " ".join(f"{x:.0f},{height(speed):.0f}" for x, speed in zip(places, speeds, strict=True))
        yield f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2.5"/>'
        yield text(LEFT + 8, TOP + 18 * (line + 1), name, "start", color)


def draw_chart(rows: Sequence[int], panels: Sequence[Panel], notes: Sequence[str]) -> str:
    highest = max(max(*panel.ours, *panel.theirs) for panel in panels)
    step = 5 * math.ceil(highest / GRID_LINES / 5)
    size = f'width="{PANEL_WIDTH * max(len(panels), 2)}" height="{BOTTOM + 55 + 18 * len(notes)}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="white"/>',
    ]
    for index, panel in enumerate(panels):
        parts += [f'<g transform="translate({index * PANEL_WIDTH})">', *draw_panel(rows, panel, step), "</g>"]
    parts += [text(LEFT, BOTTOM + 62 + 18 * line, note, "start") for line, note in enumerate(notes)]
    return "\n".join([*parts, "</svg>\n"])
