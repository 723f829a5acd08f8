"""The plot of what a learned distance makes of each input."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ibk.errors import counted
from ibk.report.describe import model_title
from ibk.report.plots.axes import Axis, attribute_axis, label_axis, number_axis
from ibk.report.plots.marks import Curve, Panel, Plot, Points, Series

if TYPE_CHECKING:
    from ibk.inspection.plots.curves import LearnedCurve
    from ibk.model.fit import Model

_MOST_PANELS = 6
_MOST_LABELS = 8


def curves_plot(model: "Model", curves: "Sequence[LearnedCurve]") -> Plot:
    """A panel for each of the first few curves, all on one scale of distance."""
    shown = curves[:_MOST_PANELS]
    distance = number_axis("distance", [0, max(curve.heights[-1] for curve in shown)])
    is_nominal, caption = [curve.attribute.kind == "nominal" for curve in shown], ""
    if not all(is_nominal):
        caption += "Two numbers are as far apart as their curve rises between them, so it is steep where they matter."
    if any(is_nominal):
        caption += (
            f" Labels are shown by their distance from the commonest, up to the farthest {_MOST_LABELS - 1}."
        )
    if len(curves) > len(shown):
        caption += (
            f" -x draws one of the {counted(len(curves) - len(shown), 'other input')}, which count for less."
        )
    return Plot(
        [*model_title(model).parts, "curves"],
        [[_panel(curve, distance)] for curve in shown],
        [Series("as learned", "●")],
        caption.strip(),
    )


def _panel(curve: "LearnedCurve", distance: Axis) -> Panel:
    attribute, values, heights = curve
    if attribute.kind != "nominal":
        return Panel(
            attribute_axis(attribute, values), distance, [Curve(np.column_stack([values, heights]), 0)]
        )
    listed = np.union1d([0], np.arange(len(values))[1 - _MOST_LABELS :])
    labels = label_axis(attribute.name, [attribute.labels[int(code)] for code in values[listed]])
    return Panel(
        distance,
        labels,
        [Points(np.column_stack([heights[listed], np.arange(len(listed))]), np.zeros_like(listed))],
    )
