"""A plot as lines of characters. Letters stand for series, so it reads as well without colour."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ibk.report.plots.canvas import Canvas
from ibk.report.plots.marks import Curve, Field, Panel, Plot, Points, Strokes, shortened
from ibk.report.plots.palette import colours
from ibk.report.sections import Line, Matrix, Section, Span
from ibk.report.terminal.layout import cell_len

Spans = list[Span]

_NARROWEST_PANEL = 38
_GAP = "  "


def text_sections(plot: Plot, width: int) -> Iterator[Section]:
    """To be shown with no blank lines between them."""
    blank = Line([""])
    yield from (Line(plot.title, " · "), blank)
    if isinstance(plot.body, Matrix):
        yield from (plot.body, blank)
    else:
        shelves = -(-len(plot.body) // max(1, (width + len(_GAP)) // (_NARROWEST_PANEL + len(_GAP))))
        abreast = -(-len(plot.body) // shelves)
        each = (width + len(_GAP)) // abreast - len(_GAP)
        for start in range(0, len(plot.body), abreast):
            for panels in zip(*plot.body[start : start + abreast], strict=True):
                for pieces in zip(*(_framed(plot, panel, each) for panel in panels), strict=True):
                    padded = ([*p, Span(" " * (each - _width(p))), Span(_GAP)] for p in pieces[:-1])
                    yield Line([*chain.from_iterable(padded), *pieces[-1]])
                yield blank
        yield from map(Line, _legend(plot, width))
    yield from (Line([Span(line, "quiet")]) for line in textwrap.wrap(plot.caption, width))


def _width(spans: Sequence[Span]) -> int:
    return sum(cell_len(span.text) for span in spans)


def _fitted(text: str, width: int) -> str:
    """Counts a wide character as two."""
    return next((cut for n in range(width, 0, -1) if cell_len(cut := shortened(text, n)) <= width), "")


def _legend(plot: Plot, width: int) -> Iterator[Spans]:
    grounded = any(isinstance(mark, Field) for stack in plot.body for mark in stack[0].marks)  # type: ignore[union-attr]
    line: Spans = []
    for (name, letter), (ink, tint) in zip(plot.legend, colours(plot), strict=True):
        key = Span(f" {letter} ", f"bold #000000 on {tint}") if grounded else Span(letter, f"bold {ink}")
        entry = [key, Span(f" {_fitted(name, width - 7)}   ")]
        if line and _width(line + entry) > width:
            yield line
            line = []
        line += entry
    if line:
        yield line


def _framed(plot: Plot, panel: Panel, width: int) -> list[Spans]:
    labels = [_fitted(label, width // 3) for _, label in panel.y.ticks]
    # Panels of one stack line up, since the margin is the widest that any of them needs.
    every = [other for stack in plot.body for other in stack if isinstance(other, Panel)]
    margin = max((cell_len(_fitted(t, width // 3)) for other in every for _, t in other.y.ticks), default=0)
    columns = width - margin - 2
    # A character is about twice as high as it is wide.
    rows = max(min(round(columns * panel.shape / 2), 24), 5, min(len(labels), 40))
    if panel.listed:
        rows = len(labels)
    canvas = Canvas(min(columns, max(round(2.2 * rows / panel.shape), columns * panel.listed)), rows)
    _draw(canvas, plot, panel)

    heights = panel.y.place([value for value, _ in panel.y.ticks])
    named = dict(zip(canvas.cells(np.column_stack([heights, heights]))[0].tolist(), labels, strict=True))
    lines = [[Span(_fitted(panel.title, width), "strong")]] if panel.title else []
    lines += [[Span(_fitted(panel.y.title, width), "quiet")]] if panel.y.title else []
    for row, spans in enumerate(canvas.lines()):
        label = named.get(row, "")
        edge = " ┤" if row in named else " │"
        lines.append([Span(" " * (margin - cell_len(label)) + label), Span(edge, "quiet"), *spans])
    return lines + _x_axis(panel, canvas, margin + 2)


def _x_axis(panel: Panel, canvas: Canvas, indent: int) -> list[Spans]:
    """A label that would touch the one before it is left out."""
    places = panel.x.place([value for value, _ in panel.x.ticks])
    rule, labels = ["─"] * canvas.columns, ""
    room = max(3, canvas.columns // max(1, len(places)) - 1) if panel.x.of_labels else canvas.columns
    columns = canvas.cells(np.column_stack([places, places]))[1].tolist()
    for column, (_, label) in zip(columns, panel.x.ticks, strict=True):
        label = _fitted(label, room)
        start = max(0, indent + min(column - cell_len(label) // 2, canvas.columns - cell_len(label)))
        if start > cell_len(labels) or not labels:
            rule[column] = "┬"
            labels += " " * (start - cell_len(labels)) + label
    title = _fitted(panel.x.title, canvas.columns)
    return [
        [Span(" " * (indent - 1) + "└" + "".join(rule), "quiet")],
        [Span(labels)],
        [Span(" " * (indent + (canvas.columns - cell_len(title)) // 2) + title, "quiet")],
    ]


def _draw(canvas: Canvas, plot: Plot, panel: Panel) -> None:
    inks = [colour.ink for colour in colours(plot)]
    for mark in panel.marks:
        if isinstance(mark, Field):
            _draw_field(canvas, plot, panel, mark)
        elif isinstance(mark, Strokes):
            plain = "strong" if mark.weight == "firm" else "quiet"
            tone = plain if mark.series is None else inks[mark.series]
            canvas.stroke(panel.place(mark.ends), tone, mark.weight == "dashed")
        elif isinstance(mark, Curve):
            _draw_curve(canvas, plot, panel, mark)
        else:
            _draw_points(canvas, plot, panel, mark)


def _draw_field(canvas: Canvas, plot: Plot, panel: Panel, field: Field) -> None:
    dots = panel.sample(field, 2 * canvas.columns, 4 * canvas.rows)[::-1]
    tints = [colour.tint for colour in colours(plot)]
    for (row, column), series in np.ndenumerate(dots[2::4, ::2]):
        spaced = row % 2 == 0 and column % 6 == 1 + 3 * (row // 2 % 2) and not plot.ordered
        canvas.fill(row, column, plot.legend[series].letter.lower() * spaced, tints[series])
    if not field.cells:
        borders = np.diff(dots, axis=0, append=dots[-1:]) | np.diff(dots, axis=1, append=dots[:, -1:])
        canvas.dot(*np.nonzero(borders), "strong")


def _draw_curve(canvas: Canvas, plot: Plot, panel: Panel, curve: Curve) -> None:
    ink, places = colours(plot)[curve.series].ink, panel.place(curve.points)
    if curve.errors is not None:
        reach = curve.errors[:, None] * [0, 1]
        canvas.stroke(panel.place(np.stack([curve.points - reach, curve.points + reach], axis=1)), "quiet")
    canvas.stroke(np.stack([places[:-1], places[1:]], axis=1), ink)
    if curve.marked:
        _draw_points(canvas, plot, panel, Points(curve.points, np.full(len(places), curve.series)))


def _draw_points(canvas: Canvas, plot: Plot, panel: Panel, mark: Points) -> None:
    """Where points share a character, it shows the commonest series."""
    known = np.isfinite(mark.points).all(axis=1)
    rows, columns = canvas.cells(panel.place(mark.points[known]))
    series = np.full(len(rows), -1) if mark.series is None else mark.series[known]
    crowds: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    for row, column, index in zip(rows.tolist(), columns.tolist(), series.tolist(), strict=True):
        crowds[row, column][index] += 1
    inks = [colour.ink for colour in colours(plot)]
    for cell, crowd in crowds.items():
        index = crowd.most_common(1)[0][0]
        if mark.faint:
            canvas.write(*cell, "·", "quiet")
        elif index < 0:
            canvas.write(*cell, "•", "")
        else:
            canvas.write(*cell, plot.legend[index].letter, f"bold {inks[index]}")
