"""Entropy of class counts, in bits."""

import numpy as np

from ibk.core.arrays import Floats


def information(counts: Floats) -> Floats:
    """The bits needed to name the class of every counted row: total × entropy, along the last axis."""
    return _x_log_x(counts.sum(axis=-1)) - _x_log_x(counts).sum(axis=-1)


def _x_log_x(counts: Floats) -> Floats:
    return counts * np.log2(np.where(counts > 0, counts, 1))
