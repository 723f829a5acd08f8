"""A plot as lines of characters. Letters stand for series, so it reads as well without colour."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ibk.report.plots.canvas import Canvas
from ibk.report.plots.marks import Panel, Plot
from ibk.report.plots.palette import colours
from ibk.report.plots.text_marks import paint
from ibk.report.sections import ConfusionMatrix, Line, Section, Span, visible
from ibk.report.terminal.plot_text import text_width, truncated

Spans = list[Span]

_NARROWEST_PANEL = 38
_GAP = "  "


def text_sections(plot: Plot, width: int) -> Iterator[Section]:
    """The plot as sections of this width, to be shown with no blank lines between them."""
    blank = Line([""])
    yield from (Line(plot.title, " · "), blank)
    if isinstance(plot.body, ConfusionMatrix):
        yield from (plot.body, blank)
    else:
        abreast, each = _abreast(len(plot.body), width)
        for start in range(0, len(plot.body), abreast):
            for panels in zip(*plot.body[start : start + abreast], strict=True):
                for pieces in zip(*(_framed(plot, panel, each) for panel in panels), strict=True):
                    padded = ([*p, Span(" " * (each - _width(p))), Span(_GAP)] for p in pieces[:-1])
                    yield Line([*chain.from_iterable(padded), *pieces[-1]])
                yield blank
        yield from map(Line, _legend(plot, width))
    caption = plot.caption + " Capitals are rows, and small letters are predictions." * plot.has_regions
    yield from (Line([Span(line, "quiet")]) for line in textwrap.wrap(caption, width))


def dots_in_panel(panel: Panel, panels: int, width: int) -> tuple[int, int]:
    """The columns and rows of Braille dots that a panel gets, among so many with the same axes."""
    each = _abreast(panels, width)[1]
    columns, rows = _canvas_size(panel, each - _margin([panel], each) - 2)
    return 2 * columns, 4 * rows


def _abreast(panels: int, width: int) -> tuple[int, int]:
    """How many panels stand side by side, and the width of each."""
    most = max(1, (width + len(_GAP)) // (_NARROWEST_PANEL + len(_GAP)))
    abreast = math.ceil(panels / math.ceil(panels / most))
    return abreast, (width + len(_GAP)) // abreast - len(_GAP)


def _margin(panels: Sequence[Panel], width: int) -> int:
    """The width of the widest label on any of the y axes. Panels share it, so that they line up."""
    labels = (truncated(label, width // 3) for panel in panels for _, label in panel.y.ticks)
    return max(map(text_width, labels), default=0)


def _canvas_size(panel: Panel, room: int) -> tuple[int, int]:
    """The columns and rows of characters within a panel's axes, given room for so many columns."""
    if panel.is_list:
        return room, len(panel.y.ticks)
    # A character is about twice as high as it is wide.
    rows = max(min(round(room * panel.aspect / 2), 22), 5, min(len(panel.y.ticks), 40))
    return min(room, round(2.2 * rows / panel.aspect)), rows


def _width(spans: Sequence[Span]) -> int:
    return sum(text_width(span.text) for span in spans)


def _legend(plot: Plot, width: int) -> Iterator[Spans]:
    line: Spans = []
    for (name, letter), colour in zip(plot.legend, colours(plot), strict=True):
        key = (
            Span(f" {letter} ", f"bold #000000 on {colour.tint}")
            if plot.has_regions
            else Span(letter, f"bold {colour.pen}")
        )
        entry = [key, Span(f" {truncated(name, width - 7)}   ")]
        if line and _width(line + entry) > width:
            yield line
            line = []
        line += entry
    if line:
        yield line


def _framed(plot: Plot, panel: Panel, width: int) -> list[Spans]:
    """The lines of one panel, with its title and axes."""
    labels = [truncated(label, width // 3) for _, label in panel.y.ticks]
    margin = _margin(plot.panels, width)
    canvas = Canvas(*_canvas_size(panel, width - margin - 2))
    paint(canvas, plot, panel)

    heights = panel.y.place([value for value, _ in panel.y.ticks])
    ticks = list(zip(canvas.cells(np.column_stack([heights, heights]))[0].tolist(), labels, strict=True))
    # On neighbouring lines, rounding would space the numbers unevenly.
    named = dict(ticks[:: 2 if not panel.y.of_labels and canvas.rows < 2 * len(ticks) else 1])
    depth = max(len(_title(other, width)) for other in plot.panels) if panel.title else 0
    lines = [
        [Span(truncated(line, width), "strong")] for line in (_title(panel, width) + [""] * depth)[:depth]
    ]
    lines += [[Span(truncated(panel.y.title, width), "quiet")]] if panel.y.title else []
    for row, spans in enumerate(canvas.lines()):
        label = named.get(row, "")
        edge = " ┤" if row in named else " │"
        lines.append([Span(" " * (margin - text_width(label)) + label), Span(edge, "quiet"), *spans])
    return lines + _x_axis(panel, canvas, margin + 2)


def _title(panel: Panel, width: int) -> list[str]:
    return textwrap.wrap(visible(panel.title), width, max_lines=3, placeholder="…")


def _x_axis(panel: Panel, canvas: Canvas, indent: int) -> list[Spans]:
    """The rule, labels and title of the x axis. A label that would touch the one before it is left out."""
    places = panel.x.place([value for value, _ in panel.x.ticks])
    rule, labels = ["─"] * canvas.columns, ""
    room = max(3, canvas.columns // max(1, len(places)) - 1) if panel.x.of_labels else canvas.columns
    columns = canvas.cells(np.column_stack([places, places]))[1].tolist()
    for column, (_, label) in zip(columns, panel.x.ticks, strict=True):
        label = truncated(label, room)
        start = max(0, indent + min(column - text_width(label) // 2, canvas.columns - text_width(label)))
        if start > text_width(labels) or not labels:
            rule[column] = "┬"
            labels += " " * (start - text_width(labels)) + label
    title = truncated(panel.x.title, canvas.columns)
    return [
        [Span(" " * (indent - 1) + "└" + "".join(rule), "quiet")],
        [Span(labels)],
        [Span(" " * (indent + (canvas.columns - text_width(title)) // 2) + title, "quiet")],
    ]
