"""A row of weight n and n copies of a row are the same evidence, and leave-one-out treats them alike."""

import numpy as np

from ibk.core.arrays import Ints, distinct_rows, magnitude
from ibk.core.dataset import Dataset

_MOST_COPIES = 5


def copy_kinds(train: Dataset) -> tuple[Ints, Ints]:
    """One row of each kind, and each row's kind.

    Rows with equal inputs are copies only if all their targets agree. Otherwise they are repeated
    measurements, and leaving out just those that agree would tilt the rest against the answer. Nor is a
    row that occurs many times a copy, since it is likely to occur again.
    """
    leaders, places = distinct_rows(train.inputs)
    if len(leaders) == train.size:
        return leaders, places
    disputed = np.bincount(places, train.target != train.target[leaders[places]]) > 0
    apart = disputed | (np.bincount(places) > _MOST_COPIES)
    return distinct_rows(np.where(apart[places], -1 - np.arange(train.size), places)[:, None] * 1.0)


def weight_unit(train: Dataset) -> float:
    """The power of ten by which ridges must grow to matter beside these weights: 1 for a mean of 0.1 to 10."""
    unit = magnitude(train.weights)
    return 10.0 ** int(np.log10((train.weights / unit).mean() * unit or 1))
