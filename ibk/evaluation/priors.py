"""What to predict without looking at the inputs: the class shares or the mean of the training rows."""

import numpy as np

from ibk.core.arrays import Floats, Ints, distinct_rows, divide, magnitude, sum_by
from ibk.core.conventions import Conventions
from ibk.core.dataset import Dataset, weight_unit


def prior(train: Dataset, classes: int, conventions: Conventions) -> Floats:
    """Each class's share of the rows, after one more row of each; or, with no classes, the mean as one value."""
    totals = _totals(train, classes, conventions)
    return totals / totals.sum() if classes else totals


def priors_without_each(data: Dataset, conventions: Conventions) -> tuple[Floats, Ints]:
    """The distinct priors of leave-one-out, one in each row, and which of them belongs to each row of the data."""
    classes = len(data.schema.classes)
    totals, weights = _totals(data, classes, conventions), data.weights * data.has_label
    if not classes:
        offsets = np.nan_to_num(totals / 2 - data.target / 2)
        means = totals + offsets * divide(2 * weights, weights.sum() - weights)
        return means[:, None], np.arange(data.size)
    codes = np.maximum(data.codes, 0)
    leaders, of_row = distinct_rows(np.column_stack([codes, weights]))
    rest = np.tile(totals, (len(leaders), 1))
    rest[np.arange(len(leaders)), codes[leaders]] -= weights[leaders]
    return rest / rest.sum(axis=1, keepdims=True), of_row


def _totals(train: Dataset, classes: int, conventions: Conventions) -> Floats:
    """The smoothed weight of each class; or, with no classes, the mean as one value."""
    if classes:
        one_row = (
            weight_unit(train.weights) if train.is_weighted and not conventions.weights_are_counts else 1
        )
        return one_row + sum_by(train.codes + 1, train.weights, classes + 1)[1:]
    known, unit = train.has_label, magnitude(train.target)
    weights = train.weights[known]
    return np.array([divide((weights * (train.target[known] / unit)).sum(), weights.sum()) * unit])
