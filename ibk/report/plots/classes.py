"""How a cross-validated classifier fares on each class: `confusion` and `roc`."""

from collections.abc import Sequence

import numpy as np

from ibk.core.dataset import Dataset
from ibk.errors import DataError, UsageError, note, quoted, suggestion
from ibk.model.evaluate import Evaluation, cross_validate
from ibk.options import FoldOptions, ModelOptions
from ibk.report.describe import data_phrases, model_phrase
from ibk.report.plots.axes import number_axis
from ibk.report.plots.marks import Curve, Mark, Panel, Plot, Points, Strokes, lettered
from ibk.report.sections import Matrix, Span, shown
from ibk.report.terminal.plot_text import fitted

_MOST_CLASSES = 100
_MOST_CURVES = 6


def confusion_plot(data: Dataset, options: ModelOptions, sampling: FoldOptions) -> Plot:
    if len(data.schema.classes) > _MOST_CLASSES:
        raise DataError(
            f"{data.name} has {len(data.schema.classes):,} classes, and a plot holds {_MOST_CLASSES}; "
            "`ibk crossval` lists the commonest confusions"
        )
    evaluation = cross_validate(data, options, sampling)
    accuracy, baseline = (shown(evaluation.summary[name], "percent") for name in ("accuracy", "baseline"))
    caption = f"Accuracy {accuracy}, against {baseline} for always the commonest class."
    return Plot(
        _title(evaluation), Matrix(data.schema.classes, evaluation.performance.confusion), caption=caption
    )


def roc_plot(data: Dataset, options: ModelOptions, sampling: FoldOptions, positive: Sequence[str]) -> Plot:
    labels, sizes = data.schema.classes, data.class_weights()
    codes = _named_classes(data, positive)
    evaluation = cross_validate(data, options, sampling)
    areas, present = evaluation.performance.classes["roc_area"], np.flatnonzero(sizes)
    caption = "Each curve is one class against the rest, and the dashed line is guessing."
    if not codes and len(present) == 2:
        codes = [present[sizes[present].argmin()]]
    elif not codes:
        codes = sorted(present[np.argsort(areas[present], kind="stable")[:_MOST_CURVES]])
        if len(codes) < len(present):
            caption += (
                f" These are the {len(codes)} hardest of {len(present)} classes; --positive names others."
            )
    if options.takes("k") and options.k == 1:
        note("one neighbour votes all or nothing, so a curve has few corners; try -k 15")

    marks: list[Mark] = [Strokes(np.array([[[0.0, 0.0], [1.0, 1.0]]]), "dashed")]
    curves = [_roc_curve(evaluation, code, series) for series, code in enumerate(codes)]
    # The corner that is farthest above guessing carries the curve's letter or shape.
    corners = np.array([curve.points[np.diff(curve.points).argmax()] for curve in curves])
    marks += [*curves, Points(corners, np.arange(len(codes)))]
    x, y = (number_axis(f"{kind} positive rate", [0, 1], percent=True) for kind in ("false", "true"))
    names = [f"{fitted(labels[code], 28)}, area {shown(areas[code], 'decimal')}" for code in codes]
    return Plot(_title(evaluation), [[Panel(x, y, marks, shape=0.9)]], lettered(names), caption)


def _named_classes(data: Dataset, positive: Sequence[str]) -> list[int]:
    weights = zip(data.schema.classes, data.class_weights(), strict=True)
    present = [label for label, weight in weights if weight]
    if len(present) < 2:
        raise DataError(f"{data.name}: a ROC curve needs rows of two classes")
    for label in positive:
        if label not in present:
            raise UsageError(
                f"--positive: no row has the class {quoted(label)}; {suggestion(label, present)}"
            )
    if len(set(positive)) > _MOST_CURVES:
        raise UsageError(f"--positive takes at most {_MOST_CURVES} classes")
    return [data.schema.classes.index(label) for label in dict.fromkeys(positive)]


def _roc_curve(evaluation: Evaluation, code: int, series: int) -> Curve:
    gains, losses = evaluation.performance.threshold_steps(code)
    steps = np.vstack([[0, 0], np.column_stack([losses, gains])]).cumsum(axis=0)
    return Curve(steps / steps[-1], series)


def _title(evaluation: Evaluation) -> list[Span | str]:
    return [
        *data_phrases(evaluation.data),
        model_phrase(evaluation.options, evaluation.fitted_params),
        evaluation.method,
    ]
