"""The value difference metric (Stanfill and Waltz 1986): labels are close if they predict alike."""

import math

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, label_codes, magnitude, sum_by, with_spare_labels
from ibk.core.dataset import Dataset
from ibk.runtime.memory import require_memory

_SMOOTHING = 1.0  # rows' worth of the prior that each label starts with
_MOST_LABELS = 1000


def has_enough_rows(train: Dataset, attribute: int) -> bool:
    """Whether the input's labels average two rows or more. A label of one row would only repeat that row's class."""
    if len(train.schema.inputs[attribute].labels) > _MOST_LABELS:
        return False
    counts = np.bincount(label_codes(train.inputs[:, attribute]) + 1)
    return 2 * int(np.count_nonzero(counts)) <= train.size


class ValueDifferences:
    """The `LabelDifferences` of the value difference metric."""

    def __init__(self, train: Dataset, attributes: Ints, columns: Ints) -> None:
        """`attributes` are positions among the inputs, and `columns` the same among the scaler's columns."""
        self.columns, train = columns, train.labelled()
        self._levels = np.array([len(train.schema.inputs[attribute].labels) for attribute in attributes])
        self._sizes = self._levels + 2
        require_memory(8 * int((self._sizes**2).sum()), "a value difference for every pair of labels")
        codes = self.encode(train.inputs[:, attributes]).astype(np.intp)
        profiles = [
            _class_profiles(train, column, size) for column, size in zip(codes.T, self._sizes, strict=True)
        ]
        self._tables = np.concatenate([_gaps(profile).ravel() for profile in profiles])
        self._table_starts = np.cumsum(self._sizes**2) - self._sizes**2
        self._axes = np.concatenate([_leading_coordinate(profile) for profile in profiles])
        self._axis_starts = np.cumsum(self._sizes) - self._sizes

    def encode(self, labels: Floats) -> Floats:
        return with_spare_labels(labels, self._levels)

    def between(self, first: Floats, second: Floats) -> Floats:
        shape = (-1, *[1] * (first.ndim - 1))
        starts = (first * self._sizes.reshape(shape)).astype(np.intp) + self._table_starts.reshape(shape)
        return self._tables.take(starts + second.astype(np.intp))

    def coordinates(self, encoded: Floats) -> Floats:
        return self._axes.take(encoded.astype(np.intp) + self._axis_starts)


def _class_profiles(train: Dataset, codes: Ints, size: int) -> Floats:
    """Each label's profile, labels × classes: its class distribution, or its mean target. Both are smoothed."""
    weights = divide(train.weights, train.weights.mean()) if train.weights.any() else np.ones(train.size)
    if train.schema.is_regression:
        target = train.target / magnitude(train.target)
        scores = np.nan_to_num(divide(target - target.mean(), 4 * target.std()))
        sums = sum_by(codes, weights * scores, size)[:, None]
    else:
        classes = len(train.schema.classes)
        counts = sum_by(codes * classes + train.codes, weights, size * classes)
        sums = counts.reshape(size, classes) / math.sqrt(2)
    totals = sum_by(codes, weights, size)[:, None]
    profiles = (sums + _SMOOTHING * sums.sum(axis=0) / train.size) / (totals + _SMOOTHING)
    return profiles / max(1, np.ptp(profiles))


def _gaps(profiles: Floats) -> Floats:
    """The Euclidean distance between every two profiles, labels × labels."""
    return np.sqrt(sum((share[:, None] - share) ** 2 for share in profiles.T))


def _leading_coordinate(profiles: Floats) -> Floats:
    """Each profile's place along their first principal axis."""
    centred = profiles - profiles.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][0]
