"""A row of weight n and n copies of a row are the same evidence, and leave-one-out treats them alike."""

from dataclasses import replace

import numpy as np

from ibk.core.arrays import Ints, distinct_rows, sum_by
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


def merged(train: Dataset) -> tuple[Dataset, Ints]:
    """Copies as one heavier row, and the place among these of each row of `train`."""
    leaders, kinds = copy_kinds(train)
    return replace(train.take(leaders), weights=sum_by(kinds, train.weights)), kinds
