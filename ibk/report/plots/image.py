"""A plot as a PNG, SVG or PDF file, through matplotlib."""

import textwrap
import warnings
from collections.abc import Sequence
from typing import Any, BinaryIO

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ibk.errors import note
from ibk.report.plots.image_marks import Painter
from ibk.report.plots.marks import Curve, Panel, Plot
from ibk.report.sections import ConfusionMatrix, format_value, visible
from ibk.report.terminal.plot_text import truncated

_STYLE = {
    "text.parse_math": False,  # a label such as $5-$10 is not a formula
    "svg.fonttype": "none",
    "svg.hashsalt": "ibk",  # with no date either, the same plot gives the same bytes
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.edgecolor": "#777777",
    "legend.frameon": False,
}
_UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LETTERS_PER_INCH = 13
_MOST_ABREAST = 3
_MOST_TICKS = 40


def write_image(plot: Plot, file: BinaryIO, kind: str) -> None:
    """Writes the plot to a file. `kind` is png, svg or pdf."""
    # Starting from "default" keeps the user's own matplotlib settings, such as LaTeX, away from the labels.
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(record=True) as heard:
        warnings.filterwarnings("always", "Glyph")
        _figure(plot).savefig(file, format=kind, dpi=150, metadata=_UNDATED[kind], bbox_inches="tight")
    if kind != "svg" and any("Glyph" in str(warning.message) for warning in heard):
        note("the font lacks some characters of the labels; an .svg file keeps them as text")


def _figure(plot: Plot) -> Figure:
    figure = (
        _matrix_figure(plot.body)
        if isinstance(plot.body, ConfusionMatrix)
        else _panel_figure(plot, plot.body)
    )
    letters = int(_LETTERS_PER_INCH * figure.get_figwidth())
    # No-break spaces make the title wrap between its parts.
    title = " · ".join(visible(format_value(part, "text")).replace(" ", "\xa0") for part in plot.title)
    title = textwrap.fill(title, letters, max_lines=3, break_on_hyphens=False).replace("\xa0", " ")
    figure.suptitle(title, x=0.01, ha="left", fontsize=10.5)
    caption = textwrap.fill(visible(plot.caption), round(1.15 * letters))
    figure.supxlabel(caption, x=0.01, ha="left", fontsize=8.5, color="#555555")
    return figure


def _panel_figure(plot: Plot, stacks: Sequence[Sequence[Panel]]) -> Figure:
    shelves = -(-len(stacks) // _MOST_ABREAST)
    abreast, deep = -(-len(stacks) // shelves), len(stacks[0])
    width = (6.0, 4.2, 3.5)[abreast - 1] / max(1, stacks[0][0].aspect) ** 0.7
    heights = [
        0.24 * len(p.y.ticks) + 0.6 if p.is_list else (width - 0.5) * p.aspect + 0.6 for p in stacks[0]
    ]
    figure = Figure((max(width * abreast, 5) + 0.4, shelves * sum(heights) + 0.8), layout="constrained")
    grid = figure.add_gridspec(shelves * deep, abreast, height_ratios=heights * shelves)
    painter = Painter(plot)
    for index, stack in enumerate(stacks):
        for depth, panel in enumerate(stack):
            axes = figure.add_subplot(grid[index // abreast * deep + depth, index % abreast])
            painter.paint(axes, panel)
            _frame(axes, panel, width)
    if plot.legend:
        curves = any(isinstance(mark, Curve) for mark in stacks[0][0].marks)
        styles = (
            painter.curve_style(index, len(plot.legend) > 1) if curves else painter.point_style(index)
            for index in range(len(plot.legend))
        )
        handles = [Line2D([], [], **style) for style in styles]
        # Outside the figure, which grows to hold it. Its texts are set last, or a leading _ would hide one.
        legend = figure.legend(handles, ["-"] * len(handles), loc="center left", bbox_to_anchor=(1, 0.5))
        for text, series in zip(legend.get_texts(), plot.legend, strict=True):
            key = f"{series.letter}  " if painter.labels_regions and not painter.uses_letters else ""
            text.set_text(key + truncated(series.name, 48))
    return figure


def _frame(axes: Axes, panel: Panel, inches: float) -> None:
    """Draws a panel's title, ticks and labels."""
    axes.set_title(textwrap.fill(visible(panel.title), int(11 * inches), max_lines=3), loc="left")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    if not panel.is_list:
        axes.set_box_aspect(panel.aspect)
    for drawn, axis in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
        ticks = axis.ticks if panel.is_list else axis.ticks[:: 1 + len(axis.ticks) // _MOST_TICKS]
        labels = [truncated(label, 60 if panel.is_list else 24) for _, label in ticks]
        crowded = axis is panel.x and len(labels) * max(map(len, labels), default=0) > 48
        slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        drawn.set_ticks(axis.place([value for value, _ in ticks]), labels, **slant)
        drawn.set_label_text(truncated(axis.title, 50))


def _matrix_figure(matrix: ConfusionMatrix) -> Figure:
    size, labels = len(matrix.labels), [truncated(label, 28) for label in matrix.labels]
    side = max(3.6, min(0.3 * size, 16)) + max(map(len, labels)) / _LETTERS_PER_INCH
    figure = Figure((side + 1.8, side + 0.9), layout="constrained")
    axes = figure.add_subplot()
    totals = matrix.counts.sum(axis=1, keepdims=True)
    shares = matrix.counts / np.where(totals > 0, totals, 1)
    # The root makes the small shares of errors visible beside the large ones of the diagonal.
    image = axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    for row, column in np.argwhere(matrix.counts).tolist():
        axes.text(
            column,
            row,
            format_value(matrix.counts[row, column], "count"),
            color="white" if shares[row, column] > 0.4 else "black",
            fontsize=11 if size <= 8 else 7 if size <= 50 else 4,
            ha="center",
            va="center",
        )
    slanted = size * max(map(len, labels)) > 45
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(size), labels, **slant)
    axes.set_yticks(range(size), labels)
    axes.set(xlabel="predicted", ylabel="actual")
    steps = np.array([0, 0.01, 0.1, 0.25, 0.5, 1])
    bar = figure.colorbar(image, shrink=0.7, label="share of the actual class")
    bar.set_ticks(np.sqrt(steps).tolist(), labels=[f"{step:.0%}" for step in steps])
    return figure
