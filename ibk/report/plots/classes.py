"""How a tested classifier fares on each class: `confusion`, `roc`, `precision-recall` and `calibration`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ibk.errors import DataError
from ibk.evaluation.curves import ClassCurves, class_curves
from ibk.report.describe import evaluation_title
from ibk.report.plots.axes import number_axis
from ibk.report.plots.marks import (
    Curve,
    Labels,
    Mark,
    Panel,
    Plot,
    Points,
    Segments,
    horizontal_line,
    lettered_legend,
)
from ibk.report.sections import ConfusionMatrix, format_value
from ibk.report.terminal.plot_text import truncated

if TYPE_CHECKING:
    from ibk.model.evaluate import Evaluation

_DIAGONAL = Segments(np.array([[[0.0, 0.0], [1.0, 1.0]]]), "dashed")


def confusion_plot(evaluation: "Evaluation") -> Plot:
    """The confusion matrix, with the headline score and its baseline in the caption."""
    summary, score = evaluation.summary, evaluation.summary.headline
    own, baseline = format_value(summary[score.name], score.style), summary.baseline(score)
    caption = f"{score.title} {own}, against {format_value(baseline.value, score.style)} for always {baseline.rule}."
    matrix = ConfusionMatrix(evaluation.performance.schema.classes, evaluation.performance.confusion)
    return Plot(evaluation_title(evaluation), matrix, caption=caption)


class CurvePlots:
    """The plots of an evaluation that have a curve for each class."""

    def __init__(self, evaluation: "Evaluation") -> None:
        self._evaluation = evaluation
        self.curves, self._omitted = class_curves(evaluation.performance, evaluation.data.positive_codes)

    def roc(self) -> Plot:
        """The ROC curves, with their areas in the legend."""
        lines = [curve.roc() for curve in self._drawn()]
        # The corner that is farthest above guessing carries the curve's letter or shape.
        corners = Points(np.array([line[np.diff(line).argmax()] for line in lines]), np.arange(len(lines)))
        marks: list[Mark] = [_DIAGONAL, *(Curve(line, series) for series, line in enumerate(lines)), corners]
        areas = [f", area {format_value(curve.roc_area, 'decimal')}" for curve in self.curves]
        caption = "Each curve is one class against the rest, and the dashed line is guessing."
        return self._plot("false positive rate", "true positive rate", marks, areas, caption)

    def precision_recall(self) -> Plot:
        """Precision against recall. A single curve has several thresholds marked, and others the model's own."""
        marks: list[Mark] = []
        own = self._own_threshold()
        for series, curve in enumerate(self._drawn()):
            points = curve.precision_recall()
            # Each precision holds back to the recall before it, which makes the area the average precision.
            recalls = np.append(0, points[:, 0]).repeat(2)[1:-1]
            marks.append(Curve(np.column_stack([recalls, points[:, 1].repeat(2)]), series))
            marked = curve.marked_thresholds([own])
            if len(self.curves) > 1:
                marks.append(Points(np.array([marked.get(own, points[0])]), np.array([series])))
            elif marked:
                marks.append(Labels(np.array(list(marked.values())), [f"{each:.3g}" for each in marked]))
        caption = f"Each curve is one class against the rest, with a mark at a threshold of {own:.3g}."
        if len(self.curves) == 1:
            marks.insert(0, horizontal_line(number_axis("", [0, 1]), self.curves[0].share))
            caption = "Each number is a --threshold that gives that point. The dashed line is guessing."
        areas = [f", area {format_value(curve.prc_area, 'decimal')}" for curve in self.curves]
        return self._plot("recall", "precision", marks, areas, caption)

    def calibration(self) -> Plot:
        """How often each class came true, against the probability that it was given."""
        marks: list[Mark] = [_DIAGONAL]
        for series, curve in enumerate(self._drawn()):
            table = curve.calibration()
            rows = table[:, 2] / len(self._evaluation.repeats) / self._evaluation.data.weights.mean()
            # With one more row of each kind, so that a bin of few rows that all agree still has a bar.
            smoothed = (table[:, 1] * rows + 1) / (rows + 2)
            errors = np.sqrt(smoothed * (1 - smoothed) / (rows + 2))
            marks.append(Curve(table[:, :2], series, True, errors if len(self.curves) == 1 else None))
        caption = (
            "Rows are grouped by tenths of their probability. Honest probabilities lie on the dashed line."
        )
        caption += " Bars are ± one standard error." * (len(self.curves) == 1)
        return self._plot("predicted probability", "actual share", marks, [""] * len(self.curves), caption)

    def _drawn(self) -> list[ClassCurves]:
        if not self.curves:
            raise DataError(
                f"{self._evaluation.repeats[0].data.name}: a curve needs rows of its class and of another"
            )
        return self.curves

    def _own_threshold(self) -> float:
        """The threshold that the model was given, or the median of those that it chose, or else one half."""
        given, fitted = self._evaluation.options.threshold, self._evaluation.fitted_params
        return float(np.median([each["threshold"] for each in fitted]) if given == "auto" else given or 0.5)

    def _plot(self, x: str, y: str, marks: Sequence[Mark], remarks: Sequence[str], caption: str) -> Plot:
        count = len(self.curves)
        if self._omitted:
            which = "first" if self._evaluation.data.positive_codes else "hardest"
            caption += (
                f" These are the {count} {which} of {count + self._omitted} classes; --positive names others."
            )
        names = [
            truncated(curve.label, 28) + remark for curve, remark in zip(self.curves, remarks, strict=True)
        ]
        across, up = (number_axis(title, [0, 1], percent=True) for title in (x, y))
        panel = Panel(across, up, marks, aspect=0.9)
        return Plot(evaluation_title(self._evaluation), [[panel]], lettered_legend(names), caption)
