"""A regression curve over one input, with its residuals."""

from collections.abc import Sequence

import numpy as np

from ibk.core.dataset import Dataset
from ibk.errors import DataError
from ibk.evaluation.units import error_unit
from ibk.inspection.plots.view import predict_at
from ibk.model.evaluate import classify
from ibk.model.fit import Model
from ibk.options import ModelOptions
from ibk.report.describe import data_phrases, error_text, with_error_unit
from ibk.report.experiment.names import shared_values
from ibk.report.plots.axes import attribute_axis, number_axis
from ibk.report.plots.maps import MOST_POINTS, axes_of, panel_names, scattered
from ibk.report.plots.marks import Curve, Panel, Plot, Points, Series, level

_SAMPLES = 600


def fit_plot(data: Dataset, settings: Sequence[ModelOptions], seed: int) -> Plot:
    if data.size < 2:
        raise DataError(f"{data.name}: a curve needs at least 2 rows")
    (x,), marked = axes_of(data), data.sample(MOST_POINTS)
    across = scattered(data)[marked, 0]
    # The curve stops at the last row, since beyond it a local line can shoot off the scale.
    low, high = (x.low, x.high) if x.of_labels else (data.inputs.min(), data.inputs.max())
    grid = np.linspace(low, high, _SAMPLES)
    models = [Model(data, options) for options in settings]
    curves = [predict_at(model, grid[:, None]).values for model in models]
    y = attribute_axis(data.schema.target, np.concatenate([data.target[marked], *curves]))

    # A row is its own nearest neighbour, so only a model fitted without it gives an honest residual.
    evaluations = [classify(data, options, seed) for options in settings]
    repeats = [evaluation.repeats[0] for evaluation in evaluations]
    predictions = [tested.prediction.values[np.argsort(tested.rows)] for tested in repeats]
    residuals = [(data.target - each)[marked] / error_unit(data.schema).size for each in predictions]

    off = number_axis(
        with_error_unit("actual − predicted", data.schema, ", "), np.concatenate([[0], *residuals])
    )
    rows = Points(np.column_stack([across, data.target[marked]]))
    shared, names = shared_values(settings, with_k=True), panel_names(settings)
    stacks = [
        [
            Panel(x, y, [rows, Curve(np.column_stack([grid, curve]), 0)], name, shape=0.65),
            Panel(
                x,
                off,
                [level(x, 0), Points(np.column_stack([across, residual]))],
                f"RMSE {error_text(evaluation.summary['rmse'], data.schema)}, "
                + evaluation.method.partition(",")[0],
                shape=0.35,
            ),
        ]
        for name, curve, residual, evaluation in zip(names, curves, residuals, evaluations, strict=True)
    ]
    caption = "The curve is fitted to this input alone. Each residual comes from a model that lacked its row."
    if len(marked) < data.size:
        caption += f" A sample of {MOST_POINTS:,} rows is marked."
    return Plot([*data_phrases(data), *shared, "fit"], stacks, [Series("prediction", "─")], caption)
