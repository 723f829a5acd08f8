"""The rows behind one prediction, by their target and their distance or vote."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.report.plots.axes import attribute_axis, label_axis, number_axis
from ibk.report.plots.marks import Mark, Panel, Plot, Points, Segments, horizontal_line

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation

_MOST_ROWS = 60


def neighbours_plot(explanation: "Explanation", records: Sequence[Mapping[str, Any]]) -> Plot | None:
    """A point for each of the first rows that a learner's report lists; None if it lists something other than rows."""
    if not records or "row" not in records[0] or "vote" not in records[0]:
        return None
    figure = "distance" if "distance" in records[0] else "vote"
    records = records[:_MOST_ROWS]
    train = explanation.model.stored
    order = np.argsort(train.row_numbers)
    rows = order[np.searchsorted(train.row_numbers[order], [record["row"] for record in records])]
    across, values = np.array([record[figure] for record in records]).clip(max=1e300), train.target[rows]
    x, target, prediction = number_axis(figure, [0, *across]), train.schema.target, explanation.prediction
    marks: list[Mark] = []
    caption = f"Each point is a training row, by its {figure} and its {target.name}."
    if target.has_labels:
        codes = np.unique(values)
        values = np.searchsorted(codes, values).astype(float)
        y = label_axis("", [target.labels[int(code)] for code in codes])
    else:
        ends = [] if prediction.region is None else prediction.region[0].tolist()
        y = attribute_axis(target, np.array([*values, *prediction.values, *ends]))
        marks += [horizontal_line(x, end) for end in ends]
        marks.append(Segments(horizontal_line(x, prediction.values[0]).ends, "firm"))
        caption += " The solid line is the prediction" + (
            ", and the dashed ones its interval." if ends else "."
        )
    panel = Panel(x, y, [*marks, Points(np.column_stack([across, values]))], is_list=target.has_labels)
    return Plot(["The rows behind the answer"], [[panel]], (), caption)
