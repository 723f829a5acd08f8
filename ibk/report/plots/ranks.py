"""The mean ranks of an experiment's settings, with the critical difference (Demšar 2006)."""

import os
from collections.abc import Sequence

import numpy as np

from ibk.errors import DataError, UsageError, counted
from ibk.experiments.definition import Experiment
from ibk.experiments.result import ExperimentResult
from ibk.report.describe import title_in_sentence
from ibk.report.plots.axes import label_axis, number_axis
from ibk.report.plots.marks import Panel, Plot, Points, Segments
from ibk.report.plots.output import check_image
from ibk.report.sections import Span, format_value

_MOST_SETTINGS = 100


def check_ranks_plot(path: str, experiment: Experiment, other_files: Sequence[str]) -> None:
    """Refuses `--plot` before the experiment runs, if it could not be drawn or would replace a file in use."""
    if len(experiment.data) < 2 or len(experiment.settings) < 2:
        raise UsageError("--plot draws ranks, which need at least two data sets and two settings")
    if os.path.realpath(path) in map(os.path.realpath, other_files):
        raise UsageError(f"--plot would replace {path}, which this command also uses; choose another name")
    check_image(path, experiment.files)


def ranks_plot(result: ExperimentResult, most: int | str) -> Plot:
    """A bar around the mean rank of each of the best `most` settings."""
    if result.ranking is None:
        raise DataError("no plot was drawn, since ranks need two data sets and only one could be tested")
    (_, p), difference = result.ranking
    settings, alpha = result.experiment.settings, result.experiment.comparison.alpha
    count = _MOST_SETTINGS if most == "all" else min(int(most), _MOST_SETTINGS)
    order = np.argsort(result.mean_ranks, kind="stable")[:count][::-1]
    points = np.column_stack([result.mean_ranks[order], np.arange(len(order))])
    reach = np.array([difference / 2, 0])
    bars = np.stack([points - reach, points + reach], axis=1)

    x = number_axis("mean rank (1 is best)", bars[..., 0])
    x = x._replace(ticks=[tick for tick in x.ticks if 1 <= tick[0] <= len(settings)])
    y = label_axis("", [settings[index].short_name for index in order])
    limit = Segments(np.array([[[bars[-1, 1, 0], y.low], [bars[-1, 1, 0], y.high]]]), "dashed")
    caption = (
        f"Each bar is as long as Nemenyi's critical difference, {format_value(difference, 'number')} at α = {alpha:g}. "
        "Settings whose bars do not overlap differ, so any bar wholly right of the dashed line is worse than "
        f"the best. Friedman's p = {p:.3g}."
    )
    which = counted(len(settings), "setting")
    scores = dict.fromkeys(title_in_sentence(comparison.score) for comparison in result.comparisons)
    title: list[Span | str] = [
        Span(f"Mean ranks by {' or '.join(scores)}", "title"),
        counted(len(result.comparisons), "data set"),
        which if len(order) == len(settings) else f"the best {len(order)} of {which}",
    ]
    return Plot(
        title, [[Panel(x, y, [limit, Segments(bars, "firm"), Points(points)], is_list=True)]], (), caption
    )
