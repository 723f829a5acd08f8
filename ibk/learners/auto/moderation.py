"""A class's score is drawn towards 0 where the process is uncertain.

The exact variance at a query would need a stored factorisation. It is as useful to take the leave-one-out
variances of the nearest rows, and add how much farther the query is from them than they are from their own nearest.
"""

import numpy as np

from ibk.core.arrays import Floats, product_by_row

_NEAREST = 1e-3


def moderated(means: Floats, variances: Floats) -> Floats:
    """The probit of the mean probability, for scores with these means and variances (MacKay 1992)."""
    return means / np.sqrt(1 + variances)


def variance_offsets(variances: Floats, covariances: Floats, prior: float) -> Floats:
    """The rows' variances (rows × outputs), less the part that is due to the gap to their nearest row."""
    gaps = np.maximum(prior - covariances, _NEAREST)
    np.fill_diagonal(gaps, prior)
    return variances - gaps.min(axis=1, keepdims=True)


def query_variances(offsets: Floats, covariances: Floats, prior: float) -> Floats:
    """The variance at each query, queries × outputs, from the covariances of queries × rows."""
    gaps = np.maximum(prior - covariances, _NEAREST)
    least = gaps.min(axis=1, keepdims=True)
    weights = np.square(np.square(np.square(least / gaps, dtype=float)))
    return (product_by_row(weights, offsets) / weights.sum(axis=1, keepdims=True) + least).clip(0, prior)
