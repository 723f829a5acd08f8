"""The textbook loop: raise the weights of attributes that point to the right class, and lower the others."""

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.feature_weights.candidates import Candidates
from ibk.feature_weights.crossval import neighbour_losses
from ibk.feature_weights.information import as_classes
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import tracked

_RATE = 0.1
_EPOCHS = 12
_MOST_HELD_OUT = 500


def wrapper_weights(train: Dataset, space: FeatureSpace) -> Floats:
    """Weights from holding out a third of the rows, and comparing each with its nearest hit and nearest miss."""
    candidates = Candidates.of(train, space, min(_MOST_HELD_OUT, -(-train.size // 3)))
    classes, gaps = as_classes(train), candidates.outcome_gaps(train)
    held_out = np.isin(candidates.rows, candidates.anchors)
    same = classes[candidates.rows] == classes[candidates.anchors, None]
    # Added to distances, these leave only the hits, or only the misses, to be nearest.
    barriers = np.where(held_out | np.stack([~same, same]), np.inf, 0).swapaxes(0, 1)
    usable = np.flatnonzero(np.isfinite(barriers.min(axis=2).max(axis=1)))
    terms = np.ascontiguousarray(candidates.terms.transpose(1, 2, 0))
    widest = terms.max(axis=(0, 1))
    differences = (terms / np.where(widest > 0, widest, 1)) ** (1 / candidates.power)

    def loss(weights: Floats) -> float:
        return float(neighbour_losses(np.where(held_out, 1e30, candidates.totals(weights)), gaps).mean())

    weights = np.ones(len(widest), np.float32)
    best, least = weights, loss(weights)
    for _ in tracked(range(_EPOCHS), "Learning weights", _EPOCHS):
        stop_if_abandoned()
        for anchor in usable.tolist():
            hit, miss = (terms[anchor] @ weights + barriers[anchor]).argmin(axis=1).tolist()
            weights = weights * np.exp(_RATE * (differences[anchor, miss] - differences[anchor, hit]))
            weights *= len(weights) / weights.sum()
        if (current := loss(weights)) < least:
            best, least = weights, current
    return candidates.for_space(best.astype(float), space)
