"""What a plot is made of. Coordinates are in the data's own units, and a point is a row of x and y."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Array, Floats, Ints
from ibk.report.plots.axes import Axis
from ibk.report.sections import ConfusionMatrix, Span

MOST_POINTS = 2000  # rows that a plot marks
SAMPLE_REMARK = f" A sample of {MOST_POINTS:,} rows is marked."


class Series(NamedTuple):
    """An entry of the legend. Marks name it by its place there, which also picks its colour and shape."""

    name: str
    letter: str


class Points(NamedTuple):
    """Single points, each in the style of its series or else all plain."""

    points: Floats
    series: Ints | None = None
    faint: bool = False


class Curve(NamedTuple):
    """A line through the points, in the style of one series."""

    points: Floats
    series: int
    marked: bool = False  # each point is a measurement of its own
    errors: Floats | None = None  # how far a bar reaches above and below each point


class Segments(NamedTuple):
    """Straight lines that belong to no series."""

    ends: Floats  # segments × 2 ends × 2 coordinates
    weight: str = "faint"  # faint, firm or dashed


class Regions(NamedTuple):
    """The background of a panel, coloured by the series that is predicted at each place."""

    grid: Ints  # rows × columns, from the bottom row up
    cells: Sequence[tuple[Floats, int]] = ()  # the same as polygons, where they are known exactly


class Labels(NamedTuple):
    """Points that stand out, each with a short text beside it. They are drawn over all other marks."""

    points: Floats
    texts: Sequence[str]


Mark = Points | Curve | Segments | Regions | Labels


class Panel(NamedTuple):
    """A pair of axes with marks, which are drawn in order."""

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    title: str = ""
    aspect: float = 0.62  # height over width
    is_list: bool = False  # it is a list, with a line for each tick of y

    def place(self, points: Floats) -> Floats:
        """Where the points lie in the panel, from 0 to 1 along each axis."""
        return np.stack([self.x.place(points[..., 0]), self.y.place(points[..., 1])], axis=-1)

    def grid(self, columns: int, rows: int) -> Floats:
        """The middles of so many equal rectangles that fill the panel: rows × columns × 2, from the bottom up."""
        return np.stack(np.meshgrid(self.x.middles(columns), self.y.middles(rows)), axis=-1)


class Plot(NamedTuple):
    """A whole picture, ready to be drawn as text or as an image."""

    title: Sequence[Span | str]
    body: Sequence[Sequence[Panel]] | ConfusionMatrix  # stacks of panels, which stand side by side
    legend: Sequence[Series] = ()
    caption: str = ""
    ordered: bool = False  # the series are bands of a number, from low to high

    @property
    def panels(self) -> list[Panel]:
        return (
            []
            if isinstance(self.body, ConfusionMatrix)
            else [panel for stack in self.body for panel in stack]
        )

    @property
    def has_regions(self) -> bool:
        return any(isinstance(mark, Regions) for panel in self.panels for mark in panel.marks)


def horizontal_line(axis: Axis, height: float) -> Segments:
    """A dashed line across a panel."""
    return Segments(np.array([[[axis.low, height], [axis.high, height]]]), "dashed")


def lettered_legend(names: Sequence[str]) -> list[Series]:
    """A series for each name. Its letter is its initial if that tells them all apart, and otherwise A, B, C …"""
    letters = [name[:1].upper() for name in names]
    if len(set(letters)) < len(names) or not all(len(c) == 1 and "A" <= c <= "Z" for c in letters):
        letters = [chr(ord("A") + index % 26) for index in range(len(names))]
    return list(map(Series, names, letters))


def commonest_series(spots: Array, series: Ints) -> tuple[Ints, Ints]:
    """One row at each distinct spot, and the series that most rows there belong to."""
    _, firsts, spot_of_row = np.unique(spots, axis=0, return_index=True, return_inverse=True)
    counts = np.zeros((len(firsts), series.max(initial=0) + 1), np.intp)
    np.add.at(counts, (spot_of_row.ravel(), series), 1)
    return firsts, counts.argmax(axis=1)
