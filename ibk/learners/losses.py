"""Judging the settings that a learner tries on its own training rows."""

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.prediction import Prediction


def squared_errors(prediction: Prediction, actual: Floats, unit: float) -> Floats:
    """Of the number in the given unit, or of the probabilities, which is Brier's score."""
    if not prediction.probabilities.shape[1]:
        return (prediction.values / unit - actual / unit).clip(-1e100, 1e100) ** 2
    errors = prediction.probabilities.copy()
    errors[np.arange(len(actual)), actual.astype(np.intp)] -= 1
    return (errors * errors).sum(axis=1)
