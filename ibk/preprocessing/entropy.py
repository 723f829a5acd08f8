"""Entropy of class counts, in bits."""

import numpy as np

from ibk.core.arrays import Floats, Ints, sum_by


def information(counts: Floats) -> Floats:
    """The bits needed to name the class of every counted row: total × entropy, along the last axis."""
    return _x_log_x(counts.sum(axis=-1)) - _x_log_x(counts).sum(axis=-1)


def cross_table(values: Ints, classes: Ints, weights: Floats) -> Floats:
    """The total weight of each pair of a value and a class, values × classes."""
    columns = int(classes.max()) + 1
    return sum_by(values * columns + classes, weights, (int(values.max()) + 1) * columns).reshape(-1, columns)


def information_gain(table: Floats) -> float:
    """The bits that knowing the values saves, over all the rows of a `cross_table`."""
    return float(information(table.sum(axis=0)) - information(table).sum())


def _x_log_x(counts: Floats) -> Floats:
    return counts * np.log2(np.where(counts > 0, counts, 1))
