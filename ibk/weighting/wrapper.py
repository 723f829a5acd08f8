"""The textbook loop: raise the weights of attributes that point to the right class, and lower the others."""

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.core.parallel import stop_if_abandoned
from ibk.core.progress import tracked
from ibk.distance.metric import Metric
from ibk.weighting.information import as_classes
from ibk.weighting.pairs import Pairs
from ibk.weighting.stretching import neighbour_losses

_RATE = 0.1
_EPOCHS = 12
_MOST_HELD_OUT = 500


def wrapper_weights(train: Dataset, metric: Metric) -> Floats:
    """Holds out a third of the rows. Each is compared with its nearest row of the same class, and of another."""
    pairs = Pairs.of(train, metric, min(_MOST_HELD_OUT, -(-train.size // 3)))
    classes, gaps = as_classes(train), pairs.outcome_gaps(train)
    held_out = np.isin(pairs.rows, pairs.anchors)
    same = classes[pairs.rows] == classes[pairs.anchors, None]
    # Added to distances, these leave only the hits, or only the misses, to be nearest.
    barriers = np.where(held_out | np.stack([~same, same]), np.inf, 0).swapaxes(0, 1)
    usable = np.flatnonzero(np.isfinite(barriers.min(axis=2).max(axis=1)))
    terms = np.ascontiguousarray(pairs.terms.transpose(1, 2, 0))
    widest = terms.max(axis=(0, 1))
    differences = (terms / np.where(widest > 0, widest, 1)) ** (1 / pairs.power)

    def loss(weights: Floats) -> float:
        return float(neighbour_losses(np.where(held_out, 1e30, pairs.totals(weights)), gaps).mean())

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
    return pairs.for_metric(best.astype(float), metric)
