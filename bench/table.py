"""Prints results as Markdown tables, a row as soon as it is known."""

import statistics
from dataclasses import dataclass

NAME_WIDTH = 24

Cell = float | str | None


@dataclass(frozen=True)
class Column:
    heading: str
    format: str = ".2f"
    averaged: bool = False


def ratio(heading: str) -> Column:
    return Column(heading, averaged=True)


def mean_text(column: Column, values: tuple[Cell, ...]) -> str:
    """Empty if a row has no figure, because the mean of the others would pass for that of all."""
    figures = [value for value in values if isinstance(value, float)]
    return format(statistics.geometric_mean(figures), column.format) if len(figures) == len(values) else ""


class Table:
    """Ends with the geometric mean of each column of ratios."""

    def __init__(self, title: str, *columns: Column) -> None:
        self._columns = columns
        self._rows: list[tuple[Cell, ...]] = []
        print(f"\n{title}\n")
        self._print("", [column.heading for column in columns])
        self._print("-" * NAME_WIDTH, ["-" * (len(column.heading) - 1) + ":" for column in columns])

    def add(self, name: str, *values: Cell) -> None:
        self._rows.append(values)
        cells = zip(values, self._columns, strict=True)
        self._print(name, ["-" if value is None else format(value, column.format) for value, column in cells])

    def add_means(self) -> None:
        """Over the rows since the last means."""
        if len(self._rows) > 1:
            columns = zip(self._columns, zip(*self._rows, strict=True), strict=True)
            means = [mean_text(column, values) if column.averaged else "" for column, values in columns]
            self._print("*geometric mean*", means)
        self._rows.clear()

    def _print(self, name: str, cells: list[str]) -> None:
        padded = [cell.rjust(len(column.heading)) for cell, column in zip(cells, self._columns, strict=True)]
        print("|", " | ".join([name.ljust(NAME_WIDTH), *padded]), "|", flush=True)
