"""Weights by mutual information with the class (Daelemans and van den Bosch 1992)."""

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes
from ibk.core.binning import find_cuts
from ibk.core.dataset import Dataset
from ibk.core.entropy import cross_table, information_gain
from ibk.core.progress import tracked
from ibk.distance.metric import Metric

_TARGET_BINS = 4
_MOST_ROWS = 20_000


def as_classes(train: Dataset) -> Ints:
    """The classes, or for a numeric target a few bins of equal frequency."""
    if not train.schema.is_regression:
        return train.codes
    return np.searchsorted(find_cuts("frequency", _TARGET_BINS, train.target, train.weights), train.target)


def information_weights(train: Dataset, metric: Metric) -> Floats:
    """In bits. Numbers are cut by MDL, so one that says nothing of the class gets no cut and scores 0."""
    train = train.take(train.sample(_MOST_ROWS))
    classes = as_classes(train)
    scores = []
    for column in tracked(metric.columns, "Learning weights", len(metric.columns)):
        values = train.inputs[:, column]
        if train.schema.inputs[column].kind != "nominal":
            cuts = find_cuts("mdl", 0, values, train.weights, classes)
            values = np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))
        scores.append(_mutual_information(label_codes(values) + 1, classes, train.weights))
    return np.array(scores)


def _mutual_information(codes: Ints, classes: Ints, weights: Floats) -> float:
    """Missing counts as one more value."""
    counts = cross_table(np.unique(codes, return_inverse=True)[1], classes, weights)
    gained = information_gain(counts)
    return float(gained / counts.sum()) if gained > 1e-9 * counts.sum() else 0.0
