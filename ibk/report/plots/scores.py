"""A score against k, or against the number of training rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ibk.core.dataset import Dataset
from ibk.errors import UsageError
from ibk.experiments.grid import named_settings
from ibk.options import FoldOptions
from ibk.report.describe import data_phrases, score_value, title_in_sentence, with_error_unit
from ibk.report.names import shared_values
from ibk.report.plots.axes import Axis, count_axis, number_axis
from ibk.report.plots.marks import Curve, Mark, Panel, Plot, Series, horizontal_line, lettered_legend
from ibk.report.plots.palette import DISTINCT

if TYPE_CHECKING:
    from ibk.experiments.curves import Curves

_FAR = 1.5  # a baseline more than so many times the scores' spread away would flatten the curves


def k_plot(data: Dataset, curves: "Curves", training: "Curves", sampling: FoldOptions) -> Plot:
    """The score against k, with each curve's best k in the legend, and the score on the training rows themselves.

    A single curve shares its panel with that. Several would be flattened by it, so it gets a panel below.
    """
    x = number_axis("k", [k for curve in curves.values() for k in curve], whole=True)
    lines = [np.array([(k, results.value) for k, results in curve.items()]) for curve in training.values()]
    values, is_single = np.vstack(lines)[:, 1].tolist(), len(lines) == 1
    plot = _plot(data, curves, x, sampling, along_k=True, also_shown=values * is_single)
    (panel,) = plot.panels
    score = next(results.score for curve in curves.values() for results in curve.values())
    caption = f"{plot.caption} On the training rows each is its own neighbour, which flatters a small k."
    if is_single:
        panel = panel._replace(marks=[*panel.marks, Curve(lines[0], 1, marked=True)])
        legend = [
            Series("tested:" + plot.legend[0].name.rpartition(":")[2], "A"),
            Series("on the training rows", "T"),
        ]
        return plot._replace(body=[[panel]], legend=legend, caption=caption)
    y = number_axis("on the training rows", values, percent=score.style == "percent")
    below = Panel(x, y, [Curve(line, series, marked=True) for series, line in enumerate(lines)], aspect=0.25)
    return plot._replace(body=[[panel, below]], caption=caption)


def learning_plot(data: Dataset, curves: "Curves", sampling: FoldOptions) -> Plot:
    """The score against the number of training rows, on a logarithmic axis."""
    sizes = list(next(iter(curves.values())))
    return _plot(data, curves, count_axis("training rows", sizes), sampling, along_k=False)


def check_curve_count(curves: int) -> None:
    """Refuses more curves than there are colours. Call it before the work of measuring them."""
    if curves > DISTINCT:
        raise UsageError(
            f"that makes {curves:,} curves, and a plot holds {DISTINCT}; `ibk experiment` takes more"
        )


def _plot(
    data: Dataset,
    curves: "Curves",
    x: Axis,
    sampling: FoldOptions,
    along_k: bool,
    also_shown: Sequence[float] = (),
) -> Plot:
    """The curves with their error bars, and the baseline if it is near."""
    points = [results for curve in curves.values() for results in curve.values()]
    score, (baseline, rule, _) = points[-1].score, points[-1].baseline
    reach = [results.value + side * results.standard_error for results in points for side in (-1, 1)]
    near = max(min(reach) - baseline, baseline - max(reach)) <= _FAR * (max(reach) - min(reach))
    title = title_in_sentence(score)
    title = with_error_unit(title, data.schema, ", ") if score.in_target_unit else title
    y = number_axis(title, [*reach, *[baseline] * near, *also_shown], percent=score.style == "percent")

    marks: list[Mark] = [horizontal_line(x, baseline)] if near else []
    for series, curve in enumerate(curves.values()):
        table = np.array([(at, results.value, results.standard_error) for at, results in curve.items()])
        marks.append(Curve(table[:, :2], series, marked=True, errors=table[:, 2]))

    names = [setting.short_name for setting in named_settings(list(curves))]
    if along_k:
        for series, curve in enumerate(curves.values()):
            choose = min if score.direction == "lower" else max
            k, best = choose(curve.items(), key=lambda point: point[1].value)
            names[series] += f": {score_value(best.value, score, data.schema)} at k = {k}"

    caption = (
        f"Bars are ± one standard error of the {'test rows' if getattr(sampling, 'test', None) else 'folds'}."
    )
    where = "is dashed" if near else "lies off the scale"
    caption += f" The baseline, always {rule}, {where} at {score_value(baseline, score, data.schema)}."
    return Plot(
        [
            *data_phrases(data),
            *shared_values(list(curves), with_k=not along_k),
            sampling.phrase(data.groups is not None),
        ],
        [[Panel(x, y, marks)]],
        lettered_legend(names),
        caption,
    )
