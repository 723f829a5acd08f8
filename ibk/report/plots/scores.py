"""A score against k, or against the number of training rows."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ibk.core.dataset import Dataset
from ibk.errors import UsageError
from ibk.experiment.grid import label, value_text, varying
from ibk.model.plots.scores import Score, cross_validate_each, training_sizes
from ibk.options import FoldOptions, ModelOptions
from ibk.report.describe import data_phrases
from ibk.report.plots.axes import Axis, count_axis, number_axis
from ibk.report.plots.marks import Curve, Mark, Panel, Plot, lettered, level
from ibk.report.plots.names import shared_and_own
from ibk.report.plots.palette import DISTINCT
from ibk.report.sections import shown

Curves = dict[ModelOptions, list[tuple[int, Score]]]

_FAR = 1.5  # a baseline more than so many times the scores' spread away would flatten the curves


def k_plot(data: Dataset, settings: Sequence[ModelOptions], sampling: FoldOptions) -> Plot:
    if not all(options.takes("k") and isinstance(options.k, int) for options in settings):
        raise UsageError("this plot needs --model knn or lwr, and numbers for -k, such as 1..25")
    settings = sorted(settings, key=lambda options: options.k)
    lines = [options.updated({"k": 1}) for options in settings]
    _check_count(len(set(lines)))
    scores = cross_validate_each(data, settings, sampling)
    curves: Curves = defaultdict(list)
    for line, options in zip(lines, settings, strict=True):
        curves[line].append((int(options.k), scores[options, data.size]))
    x = number_axis("k", [options.k for options in settings], whole=True)
    return _plot(data, curves, x, sampling, shows_k=False)


def learning_plot(data: Dataset, settings: Sequence[ModelOptions], sampling: FoldOptions) -> Plot:
    _check_count(len(settings))
    sizes = training_sizes(data, settings, sampling)
    scores = cross_validate_each(data, settings, sampling, sizes)
    curves = {options: [(size, scores[options, size]) for size in sizes] for options in settings}
    return _plot(data, curves, count_axis("training rows", sizes), sampling, shows_k=True)


def _check_count(curves: int) -> None:
    if curves > DISTINCT:
        raise UsageError(
            f"that makes {curves:,} curves, and a plot holds {DISTINCT}; `ibk experiment` takes more"
        )


def _plot(data: Dataset, curves: Curves, x: Axis, sampling: FoldOptions, shows_k: bool) -> Plot:
    regression = data.schema.is_regression
    style = "number" if regression else "percent"
    scores = [score for points in curves.values() for _, score in points]
    reach = [score.value + side * score.error for score in scores for side in (-1, 1)]
    baseline = scores[-1].baseline
    near = max(min(reach) - baseline, baseline - max(reach)) <= _FAR * (max(reach) - min(reach))
    y = number_axis("RMSE" if regression else "accuracy", reach + [baseline] * near, percent=not regression)

    marks: list[Mark] = [level(x, baseline)] if near else []
    for series, points in enumerate(curves.values()):
        table = np.array([(at, score.value, score.error) for at, score in points])
        marks.append(Curve(table[:, :2], series, marked=True, errors=table[:, 2]))

    apart = varying(list(curves))
    shared, _ = shared_and_own(list(curves), shows_k)
    names = [label(options, apart) or "".join(shared) or "equal votes" for options in curves]
    initials = [value_text(options, apart[0]) for options in curves] if len(apart) == 1 else ()
    if not shows_k:
        best = max if not regression else min
        tops = [best(points, key=lambda point: point[1].value) for points in curves.values()]
        names = [f"{n}: {shown(s.value, style)} at k = {k}" for n, (k, s) in zip(names, tops, strict=True)]

    guess = "the mean" if regression else "the commonest class"
    where = "is dashed" if near else "lies off the scale"
    caption = f"Bars are ± one standard error of the folds. The baseline, always {guess}, {where} at "
    return Plot(
        [*data_phrases(data), *shared, _method(data, sampling)],
        [[Panel(x, y, marks)]],
        lettered(names, initials),
        f"{caption}{shown(baseline, style)}.",
    )


def _method(data: Dataset, sampling: FoldOptions) -> str:
    times = f"{sampling.repeats} × " if sampling.repeats > 1 else ""
    return f"{times}{sampling.folds} folds{'' if data.groups is None else ' by group'}, seed {sampling.seed}"
