"""A regression curve over one input, and its residuals."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.errors import DataError
from ibk.evaluation.summary import Summary
from ibk.evaluation.units import error_unit
from ibk.inspection.plots.view import predict_at
from ibk.model.evaluate import classify
from ibk.model.fit import Model
from ibk.options import ModelOptions

_SAMPLES = 600


class FittedCurve(NamedTuple):
    """What one model predicts along its only input, and how far off it is for each row."""

    options: ModelOptions
    points: Floats  # samples × 2: the input, and the prediction there
    residuals: Floats  # for each row, actual − predicted, in the unit that errors are reported in
    summary: Summary  # the scores of the predictions behind the residuals
    method: str  # how those predictions were made, in words


def fitted_curve(data: Dataset, options: ModelOptions, seed: int) -> FittedCurve:
    """The curve of a model fitted to all of `data`, which has one input and a numeric target."""
    if data.size < 2:
        raise DataError(f"{data.name}: a curve needs at least 2 rows")
    (attribute,) = data.schema.inputs
    if attribute.has_labels:  # each label takes up one unit of the axis, around its code
        grid = np.linspace(-0.5, len(attribute.labels) - 0.5, _SAMPLES)
    else:  # the curve stops at the last row, since beyond it a local line can shoot off the scale
        grid = np.linspace(data.inputs.min(), data.inputs.max(), _SAMPLES)
    points = np.column_stack([grid, predict_at(Model(data, options), grid[:, None])])

    # A row is its own nearest neighbour, so only a model fitted without it gives an honest residual.
    evaluation = classify(data, options, seed)
    tested = evaluation.repeats[0]
    predicted = tested.prediction.values[np.argsort(tested.rows)]
    residuals = (data.target - predicted) / error_unit(data.schema).size
    return FittedCurve(options, points, residuals, evaluation.summary, evaluation.method)
