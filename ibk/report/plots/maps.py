"""What a model predicts over a plane: `voronoi` and `regions`."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Attribute, Dataset
from ibk.errors import note, quoted
from ibk.evaluation.units import DAYS
from ibk.experiment.grid import told_apart
from ibk.formats.cells import cell_texts
from ibk.inspection.plots.cells import voronoi_cells
from ibk.inspection.plots.view import predict_at
from ibk.model.fit import Model
from ibk.options import ModelOptions
from ibk.preprocessing.binning import find_cuts
from ibk.report.describe import data_phrases, model_phrase
from ibk.report.experiment.names import shared_values
from ibk.report.plots.axes import Axis, attribute_axis
from ibk.report.plots.marks import Field, Mark, Panel, Plot, Points, Series, Strokes, lettered
from ibk.report.plots.palette import BANDS
from ibk.report.sections import shown

MOST_POINTS = 2000
_MOST_CLASSES = 26
_JITTER = 0.3  # of the step between two labels


class _Key:
    """Which series of the legend a target value belongs to: its class, or its band of numbers."""

    def __init__(self, data: Dataset) -> None:
        self.ordered = data.schema.is_regression
        if self.ordered:
            self._cuts = find_cuts("frequency", BANDS, data.target, data.weights)
            target, edges = data.schema.target, np.array([data.target.min(), *self._cuts, data.target.max()])
            ends = [shown(end, "number") for end in edges]
            if target.kind == "date":
                ends = cell_texts(target, edges, date_unit="D" if np.ptp(edges) > BANDS * DAYS.size else "s")
            self.legend = lettered([f"{target.name} {low} to {high}" for low, high in pairwise(ends)])
            return
        sizes = np.bincount(data.codes, minlength=len(data.schema.classes))
        present = np.count_nonzero(sizes)
        named = np.sort(np.argsort(-sizes, kind="stable")[: min(present, _MOST_CLASSES)])
        self.legend = lettered([data.schema.classes[code] for code in named])
        if present > len(named):
            self.legend.append(Series(f"the rarest {present - len(named):,}", "?"))
        self._series = np.full(len(sizes), len(self.legend) - 1)
        self._series[named] = np.arange(len(named))

    def __call__(self, values: Floats) -> Ints:
        return np.searchsorted(self._cuts, values) if self.ordered else self._series[values.astype(np.intp)]

    def field(self, model: Model) -> Field:
        return Field(lambda points: self(predict_at(model, points).values))


def voronoi_plot(data: Dataset, options: ModelOptions) -> Plot:
    rows = data.take(slice(-options.window, None)) if options.window else data
    if rows.size > MOST_POINTS:
        note(f"drawing the cells of a sample of {MOST_POINTS:,} rows; `ibk plot regions` uses them all")
    rows = rows.take(rows.sample(MOST_POINTS))
    model, key, (x, y) = Model(rows, options), _Key(rows), axes_of(rows)
    cells = voronoi_cells(model, np.array([x.low, y.low]), np.array([x.high, y.high]))
    field = key.field(model)
    series = field.at(cells.sites)
    between = series[cells.sides[:, 0]] != series[cells.sides[:, 1]]
    marks = [
        field._replace(cells=list(zip(cells.outlines, series.tolist(), strict=True))),
        Strokes(cells.edges[~between]),
        Strokes(cells.edges[between], "firm"),
        *_rows(rows, model, key),
    ]
    shape = min(max(cells.shape, 0.4), 1.6)
    caption = "Each cell holds the points nearest to one stored row. Heavy edges part different predictions."
    if shape != cells.shape:
        caption += " The axes are not to the scale of the distance."
    return Plot(
        [*data_phrases(data), model_phrase(options), "Voronoi cells"],
        [[Panel(x, y, marks, shape=shape)]],
        key.legend,
        caption + _remarks(rows, [model]),
        key.ordered,
    )


def regions_plot(data: Dataset, settings: Sequence[ModelOptions]) -> Plot:
    key, (x, y) = _Key(data), axes_of(data)
    models = [Model(data, options) for options in settings]
    shared, names = shared_values(settings, with_k=True), panel_names(settings)
    panels = [
        Panel(x, y, [key.field(model), *_boxes(model), *_rows(data, model, key)], name, shape=0.8)
        for model, name in zip(models, names, strict=True)
    ]
    caption = "The ground shows what the model predicts from these two inputs alone."
    if any(model.learner.box_members() for model in models):
        caption += " Boxes are the generalised exemplars."
    title = [*data_phrases(data), *shared, "regions"]
    return Plot(title, [[p] for p in panels], key.legend, caption + _remarks(data, models), key.ordered)


def panel_names(settings: Sequence[ModelOptions]) -> list[str]:
    return [setting.short_name for setting in told_apart(settings)] if len(settings) > 1 else [""]


def axes_of(data: Dataset) -> list[Axis]:
    return list(map(attribute_axis, data.schema.inputs, data.inputs.T))


def scattered(data: Dataset) -> Floats:
    """The inputs, with labels moved a little so that equal rows do not hide each other."""
    moves = np.random.default_rng(0).uniform(-_JITTER, _JITTER, data.inputs.shape)
    return data.inputs + moves * np.array([attribute.has_labels for attribute in data.schema.inputs])


def _rows(data: Dataset, model: Model, key: _Key) -> list[Mark]:
    """The stored rows, over faint marks for those that the model dropped."""
    points, series = scattered(data), key(data.target)
    stored = np.isin(data.row_numbers, model.stored.row_numbers)
    marks: list[Mark] = []
    for faint, rows in ((True, np.flatnonzero(~stored)), (False, np.flatnonzero(stored))):
        rows = rows[data.take(rows).sample(MOST_POINTS)]
        marks += [Points(points[rows], series[rows], faint)] if len(rows) else []
    return marks


def _boxes(model: Model) -> list[Mark]:
    if not model.learner.box_members():
        return []
    attributes, counts = model.train.schema.inputs, model.attribute_weights > 0
    inputs = model.train.inputs[np.isin(model.train.row_numbers, model.stored.row_numbers)]
    ends = []
    for members in model.learner.box_members():
        # A box sets no limit on an input that the distance ignores.
        spans = [_spans(attributes[c], inputs[members, c] if counts[c] else inputs[:, c]) for c in range(2)]
        for (left, right), (bottom, top) in product(*spans):
            corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
            ends.append(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1))
    return [Strokes(np.concatenate(ends), "firm")]


def _spans(attribute: Attribute, values: Floats) -> list[tuple[float, float]]:
    """A box may hold labels that are not neighbours on the axis, so each gets a piece of its own."""
    reach = (_JITTER + 0.1) * attribute.has_labels
    if attribute.kind == "nominal":
        return [(label - reach, label + reach) for label in np.unique(values).tolist()]
    return [(values.min() - reach, values.max() + reach)]


def _remarks(data: Dataset, models: Sequence[Model]) -> str:
    remarks = {
        " Faint marks are rows that the model dropped.": any(m.stored.size < data.size for m in models),
        " Rows are scattered within the band of their label.": any(a.has_labels for a in data.schema.inputs),
        f" A sample of {MOST_POINTS:,} rows is marked.": data.size > MOST_POINTS,
    }
    for column, attribute in enumerate(data.schema.inputs):
        ignored = all(model.attribute_weights[column] == 0 for model in models)
        remarks[f" The distance gives {quoted(attribute.name)} no weight."] = ignored
    return "".join(remark for remark, applies in remarks.items() if applies)
