"""Which training rows are learned from, and in what order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, magnitude, sum_by
from ibk.core.dataset import Dataset
from ibk.learners.auto.encoding import quantized
from ibk.learners.copies import copy_kinds

_LEAST_WEIGHT = 1e-3  # of the mean weight


class DistinctRows(NamedTuple):
    """The rows that have a target and a weight, in an order that their content decides, with copies made one.

    Leave-one-out would find a copy trivial to predict.
    """

    leaders: Ints  # the training row that stands for each row of the sample
    places: Ints  # training rows: the row of the sample that each is part of
    parts: Floats  # training rows: its share of that row's weight, which is 0 for one that is not used

    @classmethod
    def of(cls, train: Dataset) -> tuple["DistinctRows", Dataset]:
        """The record of which rows stand for which, and those rows themselves, with weights that have a mean of 1."""
        weights = np.where(train.has_label, train.weights, 0)
        weights = weights / magnitude(weights) if weights.any() else train.has_label * 1.0
        used = np.flatnonzero(weights > 0)
        firsts, kinds = copy_kinds(train.take(used))
        totals = sum_by(kinds, weights[used])
        relative = np.maximum(quantized(totals / totals.mean()), _LEAST_WEIGHT)
        merged = replace(train.take(used[firsts]), weights=relative)
        order = merged.shuffled()
        places, parts = np.zeros(train.size, np.intp), np.zeros(train.size)
        places[used], parts[used] = np.argsort(order)[kinds], weights[used] / totals[kinds]
        return cls(used[firsts][order], places, parts), merged.take(order)
