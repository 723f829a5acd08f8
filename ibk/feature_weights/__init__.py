"""Learning attribute weights. Each method gives a score for every column of a feature space."""

from dataclasses import replace

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset, weight_unit
from ibk.distance.space import FeatureSpace
from ibk.feature_weights.crossval import crossval_weights
from ibk.feature_weights.information import information_weights
from ibk.feature_weights.nca import nca_weights
from ibk.feature_weights.relief import relief_weights
from ibk.feature_weights.wrapper import wrapper_weights
from ibk.runtime.blas import single_threaded_blas

_METHODS = {
    "wrapper": wrapper_weights,
    "crossval": crossval_weights,
    "relief": relief_weights,
    "information": information_weights,
    "nca": nca_weights,
}


def learn_scores(method: str, train: Dataset, space: FeatureSpace) -> Floats:
    """A score for every input, on the method's own scale; 0 for an input that the space leaves out."""
    scores = np.zeros(len(train.schema.inputs))
    if len(space.scaler.columns) and train.size > 2:
        counted = replace(train, weights=train.weights / weight_unit(train.weights))
        with single_threaded_blas():  # its threads would change the rounding
            scores[space.scaler.columns] = np.nan_to_num(_METHODS[method](counted, space))
    return scores


def weights_from(scores: Floats) -> Floats:
    """Weights that average 1, in proportion to the scores above 0. If there is none, all are equal."""
    weights = np.maximum(scores, 0)
    return weights / weights.mean() if weights.any() else np.ones(len(scores))
