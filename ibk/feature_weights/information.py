"""Weights by mutual information with the class (Daelemans and van den Bosch 1992)."""

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.preprocessing.binning import find_cuts
from ibk.preprocessing.entropy import cross_table, information_gain
from ibk.runtime.progress import tracked

_TARGET_BINS = 4
_MOST_ROWS = 20_000
_LEAST_SHUFFLES, _SHUFFLED_ROWS = 8, 400  # few rows are shuffled more often, since their scores vary more


def as_classes(train: Dataset) -> Ints:
    """The classes, or for a numeric target a few bins of equal frequency."""
    if not train.schema.is_regression:
        return train.codes
    return np.searchsorted(find_cuts("frequency", _TARGET_BINS, train.target, train.weights), train.target)


def information_weights(train: Dataset, space: FeatureSpace) -> Floats:
    """Each column's mutual information with the class, in bits, beyond what chance would give.

    Numbers are cut by MDL, so one that says nothing of the class gets no cut and scores 0. Labels seem to say more the
    more of them there are, so their mean score against shuffled classes is taken off.
    """
    train = train.take(train.shuffled()[:_MOST_ROWS])
    classes, random = as_classes(train), np.random.default_rng(0)
    shuffles = [
        random.permutation(classes) for _ in range(max(_LEAST_SHUFFLES, _SHUFFLED_ROWS // train.size))
    ]
    scores = []
    for column in tracked(space.scaler.columns, "Learning weights", len(space.scaler.columns)):
        values, is_nominal = train.inputs[:, column], train.schema.inputs[column].kind == "nominal"
        if not is_nominal:
            cuts = find_cuts("mdl", 0, values, train.weights, classes)
            values = np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))
        codes = np.unique(label_codes(values), return_inverse=True)[1]  # missing is one more value
        bits = _mutual_information(codes, classes, train.weights)
        if is_nominal:
            bits -= float(np.mean([_mutual_information(codes, each, train.weights) for each in shuffles]))
        scores.append(bits if abs(bits) > 1e-9 else 0.0)
    return np.array(scores)


def _mutual_information(codes: Ints, classes: Ints, weights: Floats) -> float:
    counts = cross_table(codes, classes, weights)
    return information_gain(counts) / counts.sum()
