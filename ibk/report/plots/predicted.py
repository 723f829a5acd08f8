"""The plot of predicted numbers against the actual ones."""

from typing import TYPE_CHECKING

import numpy as np

from ibk.errors import DataError, quoted
from ibk.report.describe import error_text, evaluation_title
from ibk.report.plots.axes import attribute_axis
from ibk.report.plots.marks import MOST_POINTS, SAMPLE_REMARK, Mark, Panel, Plot, Points, Segments
from ibk.report.sections import format_value

if TYPE_CHECKING:
    from ibk.model.evaluate import Evaluation

_MOST_INTERVALS = 60


def predicted_plot(evaluation: "Evaluation") -> Plot:
    """A point for each tested row of the first repeat, and the intervals of a few."""
    tested, summary = evaluation.repeats[0], evaluation.summary
    rows, target = tested.data.take(tested.rows), tested.data.schema.target
    scored = np.flatnonzero(rows.has_label & ~np.isnan(tested.prediction.values))
    if not len(scored):
        raise DataError(f"{rows.name}: no row has a value for {quoted(target.name)} to compare with")
    shown = scored[rows.take(scored).shuffled()[:MOST_POINTS]]
    points = np.column_stack([rows.target[shown], tested.prediction.values[shown]])
    region = tested.prediction.region
    axis = attribute_axis(target, points.ravel())
    marks: list[Mark] = [Segments(np.array([[[axis.low] * 2, [axis.high] * 2]]), "dashed"), Points(points)]
    error = error_text(summary["rmse"], rows.schema)
    caption = (
        f"Right answers lie on the dashed line. RMSE {error}, R² {format_value(summary['r2'], 'decimal')}."
    )
    if len(shown) < len(scored):
        caption += SAMPLE_REMARK
    if region is not None:
        few = shown[:_MOST_INTERVALS]
        marks.insert(0, Segments(np.stack([rows.target[few, None].repeat(2, axis=1), region[few]], axis=-1)))
        caption += f" Upright lines are the intervals of {len(few)} rows."
    x, y = (axis._replace(title=f"{kind} {target.name}") for kind in ("actual", "predicted"))
    return Plot(evaluation_title(evaluation), [[Panel(x, y, marks, aspect=0.9)]], (), caption)
