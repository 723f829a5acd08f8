"""The plot of a regression curve over one input, with its residuals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ibk.core.dataset import Dataset
from ibk.report.describe import data_phrases, error_text, with_error_unit
from ibk.report.names import shared_values
from ibk.report.plots.axes import attribute_axis, number_axis
from ibk.report.plots.maps import axes_of, jittered, panel_names
from ibk.report.plots.marks import (
    MOST_POINTS,
    SAMPLE_REMARK,
    Curve,
    Panel,
    Plot,
    Points,
    Series,
    horizontal_line,
)

if TYPE_CHECKING:
    from ibk.inspection.plots.fit import FittedCurve


def fit_plot(data: Dataset, curves: "Sequence[FittedCurve]") -> Plot:
    """For each curve, a panel of it over the rows, and below that a panel of its residuals."""
    (x,), marked = axes_of(data), data.sample(MOST_POINTS)
    across, actual = jittered(data)[marked, 0], data.target[marked]
    y = attribute_axis(
        data.schema.target, np.concatenate([actual, *(curve.points[:, 1] for curve in curves)])
    )
    residual_axis = number_axis(
        with_error_unit("actual − predicted", data.schema, ", "),
        np.concatenate([[0], *(curve.residuals[marked] for curve in curves)]),
    )
    settings = [curve.options for curve in curves]
    rows = Points(np.column_stack([across, actual]))
    stacks = []
    for name, curve in zip(panel_names(settings), curves, strict=True):
        score, method = curve.summary.headline, curve.method.partition(",")[0]
        error = f"{score.title} {error_text(curve.summary[score.name], data.schema)}, {method}"
        residuals = Points(np.column_stack([across, curve.residuals[marked]]))
        above = Panel(x, y, [rows, Curve(curve.points, 0)], name, aspect=0.65)
        below = Panel(x, residual_axis, [horizontal_line(x, 0), residuals], error, aspect=0.35)
        stacks.append([above, below])
    caption = "The curve is fitted to this input alone. Each residual comes from a model that lacked its row."
    if len(marked) < data.size:
        caption += SAMPLE_REMARK
    title = [*data_phrases(data), *shared_values(settings, with_k=True), "fit"]
    return Plot(title, stacks, [Series("prediction", "─")], caption)
