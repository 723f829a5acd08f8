"""How a cross-validated classifier fares on each class: `confusion` and `roc`."""

from typing import TYPE_CHECKING

import numpy as np

from ibk.report.describe import data_phrases, model_phrase
from ibk.report.plots.axes import number_axis
from ibk.report.plots.marks import Curve, Mark, Panel, Plot, Points, Segments, lettered_legend
from ibk.report.sections import ConfusionMatrix, Span, format_value
from ibk.report.terminal.plot_text import truncated

if TYPE_CHECKING:
    from ibk.inspection.plots.classes import RocCurves
    from ibk.model.evaluate import Evaluation


def confusion_plot(evaluation: "Evaluation") -> Plot:
    """The confusion matrix, with the headline score and its baseline in the caption."""
    summary, score = evaluation.summary, evaluation.summary.headline
    own, baseline = (format_value(summary[name], score.style) for name in (score.name, "baseline"))
    caption = f"{score.title} {own}, against {baseline} for always the commonest class."
    matrix = ConfusionMatrix(evaluation.data.schema.classes, evaluation.performance.confusion)
    return Plot(_title(evaluation), matrix, caption=caption)


def roc_plot(roc: "RocCurves") -> Plot:
    """The curves in one panel, with their areas in the legend."""
    count = len(roc.curves)
    caption = "Each curve is one class against the rest, and the dashed line is guessing."
    if roc.omitted:
        caption += (
            f" These are the {count} hardest of {count + roc.omitted} classes; --positive names others."
        )
    marks: list[Mark] = [Segments(np.array([[[0.0, 0.0], [1.0, 1.0]]]), "dashed")]
    marks += [Curve(curve.points, series) for series, curve in enumerate(roc.curves)]
    # The corner that is farthest above guessing carries the curve's letter or shape.
    corners = np.array([curve.points[np.diff(curve.points).argmax()] for curve in roc.curves])
    marks.append(Points(corners, np.arange(count)))
    x, y = (number_axis(f"{kind} positive rate", [0, 1], percent=True) for kind in ("false", "true"))
    names = [
        f"{truncated(curve.label, 28)}, area {format_value(curve.area, 'decimal')}" for curve in roc.curves
    ]
    return Plot(_title(roc.evaluation), [[Panel(x, y, marks, aspect=0.9)]], lettered_legend(names), caption)


def _title(evaluation: "Evaluation") -> list[Span | str]:
    return [
        *data_phrases(evaluation.data),
        model_phrase(evaluation.options, evaluation.fitted_params),
        evaluation.method,
    ]
