"""What a model predicts over a plane: `voronoi` and `regions`."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Attribute, Dataset
from ibk.errors import quoted
from ibk.evaluation.units import DAYS
from ibk.experiments.grid import named_settings
from ibk.formats.cells import cell_texts, cell_values
from ibk.options import ModelOptions
from ibk.preprocessing.binning import find_cuts
from ibk.report.describe import data_phrases, model_phrase
from ibk.report.names import shared_values
from ibk.report.plots.axes import Axis, attribute_axis
from ibk.report.plots.marks import (
    MOST_POINTS,
    SAMPLE_REMARK,
    Labels,
    Mark,
    Panel,
    Plot,
    Points,
    Regions,
    Segments,
    Series,
    lettered_legend,
)
from ibk.report.plots.palette import BANDS
from ibk.report.plots.text import dots_in_panel
from ibk.report.sections import format_value

if TYPE_CHECKING:
    from ibk.inspection.plots.maps import PredictionMap
    from ibk.inspection.plots.voronoi import VoronoiCells

_MOST_CLASSES = 26
_REGIONS_ASPECT = 0.8
_IMAGE_GRID = 320  # points along each axis
_JITTER = 0.3  # of the step between two labels


class _Legend:
    """The series of a map: classes, or bands of a number. Calling it gives the series of each target value."""

    def __init__(self, data: Dataset) -> None:
        self.ordered = data.schema.is_regression
        if self.ordered:
            self._cuts = find_cuts("frequency", BANDS, data.target, data.weights)
            target, edges = data.schema.target, np.array([data.target.min(), *self._cuts, data.target.max()])
            ends = [format_value(end, "number") for end in edges]
            if target.kind == "date":
                ends = cell_texts(target, edges, date_unit="D" if np.ptp(edges) > BANDS * DAYS.size else "s")
            self.entries = lettered_legend([f"{target.name} {low} to {high}" for low, high in pairwise(ends)])
            return
        sizes = np.bincount(data.codes, minlength=len(data.schema.classes))
        present = np.count_nonzero(sizes)
        named = np.sort(np.argsort(-sizes, kind="stable")[: min(present, _MOST_CLASSES)])
        self.entries = lettered_legend([data.schema.classes[code] for code in named])
        if present > len(named):
            self.entries.append(Series(f"the rarest {present - len(named):,}", "?"))
        self._series = np.full(len(sizes), len(self.entries) - 1)
        self._series[named] = np.arange(len(named))

    def __call__(self, values: Floats) -> Ints:
        return np.searchsorted(self._cuts, values) if self.ordered else self._series[values.astype(np.intp)]


def window_of(data: Dataset) -> tuple[Floats, Floats]:
    """The lower left and the upper right corner of a map of these rows."""
    x, y = axes_of(data)
    return np.array([x.low, y.low]), np.array([x.high, y.high])


def regions_grid(data: Dataset, query: Floats | None, panels: int, text_width: int | None) -> Floats:
    """The points at which `regions_plot` needs predictions: rows × columns × 2, from the bottom row up.

    Text of the given width needs one for each dot. A width of None means an image.
    """
    x, y = axes_of(data, query)
    frame = Panel(x, y, [], aspect=_REGIONS_ASPECT)
    if text_width is None:
        return frame.grid(_IMAGE_GRID, _IMAGE_GRID)
    return frame.grid(*dots_in_panel(frame, panels, text_width))


def voronoi_grid(data: Dataset, cells: "VoronoiCells", text_width: int | None) -> Floats:
    """The points at which `voronoi_plot` needs predictions. An image needs none, as it draws polygons."""
    x, y = axes_of(data)
    frame = Panel(x, y, [], aspect=_drawn_aspect(cells))
    return frame.grid(0, 0) if text_width is None else frame.grid(*dots_in_panel(frame, 1, text_width))


def voronoi_plot(data: Dataset, predicted: "PredictionMap", cells: "VoronoiCells") -> Plot:
    """The cells in the colours of their predictions. They may be those of only a sample of `data`."""
    legend, (x, y) = _Legend(predicted.data), axes_of(predicted.data)
    series = legend(cells.predictions)
    is_border = series[cells.sides[:, 0]] != series[cells.sides[:, 1]]
    marks = [
        Regions(legend(predicted.predictions), list(zip(cells.outlines, series.tolist(), strict=True))),
        Segments(cells.edges[~is_border]),
        Segments(cells.edges[is_border], "firm"),
        *_row_marks(predicted, legend),
    ]
    caption = "Each cell holds the points nearest to one stored row. Heavy edges part different predictions."
    if _drawn_aspect(cells) != cells.aspect:
        caption += " The axes are not to the scale of the distance."
    return Plot(
        [*data_phrases(data), model_phrase(predicted.options), "Voronoi cells"],
        [[Panel(x, y, marks, aspect=_drawn_aspect(cells))]],
        legend.entries,
        caption + _remarks([predicted]),
        legend.ordered,
    )


def regions_plot(maps: "Sequence[PredictionMap]") -> Plot:
    """A panel for each map. All are of the same rows."""
    data, settings = maps[0].data, [each.options for each in maps]
    legend, (x, y) = _Legend(data), axes_of(data, maps[0].query and maps[0].query.point)
    stacks = [
        [
            Panel(
                x,
                y,
                [
                    Regions(legend(each.predictions)),
                    *_boxes(each),
                    *_row_marks(each, legend),
                    *_query_marks(each, legend),
                ],
                name,
                _REGIONS_ASPECT,
            )
        ]
        for each, name in zip(maps, panel_names(settings), strict=True)
    ]
    caption = "The ground shows what the model predicts from these two inputs alone."
    if queries := [each.query for each in maps if each.query]:
        answers = cell_values(data.schema.target, np.array([query.prediction for query in queries]))
        caption += (
            f" Q is the query, which gets {', then '.join(format_value(each, 'number') for each in answers)}."
        )
        caption += " Lines join it to its neighbours." * any(query.neighbours.size for query in queries)
    if any(each.boxes for each in maps):
        caption += " Boxes are the generalised exemplars."
    title = [*data_phrases(data), *shared_values(settings, with_k=True), "regions"]
    return Plot(title, stacks, legend.entries, caption + _remarks(maps), legend.ordered)


def panel_names(settings: Sequence[ModelOptions]) -> list[str]:
    """A title for the panel of each setting. A single panel needs none."""
    return [setting.short_name for setting in named_settings(settings)] if len(settings) > 1 else [""]


def axes_of(data: Dataset, query: Floats | None = None) -> list[Axis]:
    """An axis for each input, with room for the rows and for a query, 1 × inputs."""
    points = data.inputs if query is None else np.vstack([data.inputs, query])
    return list(map(attribute_axis, data.schema.inputs, points.T))


def jittered(data: Dataset) -> Floats:
    """The inputs, with labels moved a little so that equal rows do not hide each other."""
    moves = np.random.default_rng(0).uniform(-_JITTER, _JITTER, data.inputs.shape)
    return data.inputs + moves * np.array([attribute.has_labels for attribute in data.schema.inputs])


def _drawn_aspect(cells: "VoronoiCells") -> float:
    """The cells' own height over width, unless that would make a sliver."""
    return min(max(cells.aspect, 0.4), 1.6)


def _row_marks(predicted: "PredictionMap", legend: _Legend) -> list[Mark]:
    """The stored rows, over faint marks for those that the model dropped."""
    data, stored = predicted.data, predicted.is_stored
    points, series = jittered(data), legend(data.target)
    marks: list[Mark] = []
    for faint, rows in ((True, np.flatnonzero(~stored)), (False, np.flatnonzero(stored))):
        rows = rows[data.take(rows).sample(MOST_POINTS)]
        marks += [Points(points[rows], series[rows], faint)] if len(rows) else []
    return marks


def _query_marks(predicted: "PredictionMap", legend: _Legend) -> list[Mark]:
    """The query, and a line to each of its neighbours, which are marked even if not sampled."""
    if not (query := predicted.query):
        return []
    data, rows = predicted.data, query.neighbours[:MOST_POINTS]
    ends = jittered(data)[rows]
    lines = Segments(np.stack([query.point.repeat(len(rows), axis=0), ends], axis=1), "firm")
    neighbours: list[Mark] = [lines, Points(ends, legend(data.target[rows]))] if len(rows) else []
    return [*neighbours, Labels(query.point, ["Q"])]


def _boxes(predicted: "PredictionMap") -> list[Mark]:
    """The outlines of the learner's boxes, if it has any."""
    if not predicted.boxes:
        return []
    ends = []
    for box in predicted.boxes:
        spans = map(_spans, predicted.data.schema.inputs, box)
        for (left, right), (bottom, top) in product(*spans):
            corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
            ends.append(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1))
    return [Segments(np.concatenate(ends), "firm")]


def _spans(attribute: Attribute, values: Floats) -> list[tuple[float, float]]:
    """A box's extent along one axis. Its labels may not be neighbours there, so each has a span of its own."""
    reach = (_JITTER + 0.1) * attribute.has_labels
    if attribute.kind == "nominal":
        return [(label - reach, label + reach) for label in np.unique(values).tolist()]
    return [(values.min() - reach, values.max() + reach)]


def _remarks(maps: "Sequence[PredictionMap]") -> str:
    """The sentences of a caption that only some maps need."""
    data, remarks = maps[0].data, ""
    if not all(each.is_stored.all() for each in maps):
        remarks += " Faint marks are rows that the model dropped."
    if any(attribute.has_labels for attribute in data.schema.inputs):
        remarks += " Rows are scattered within the band of their label."
    if data.size > MOST_POINTS:
        remarks += SAMPLE_REMARK
    for column, attribute in enumerate(data.schema.inputs):
        if not any(each.is_used[column] for each in maps):
            remarks += f" The distance gives {quoted(attribute.name)} no weight."
    return remarks
