"""Where the stretches of very many columns start, from each column's own relation to the target.

Among hundreds of columns, each one's share of the distance is too small for gradients to find the few that matter.
"""

import numpy as np
from scipy.special import expit

from ibk.core.arrays import Floats, sum_by
from ibk.learners.auto.encoding import EncodedRows, Encoding, quantized

MOST_UNSCREENED = 100  # columns
_EXPECTED_RELEVANT = 3  # columns, before the rows are seen


def log_weights(encoding: Encoding, rows: EncodedRows, outputs: Floats) -> Floats:
    """The logarithm of a weight for each column. The weights average 1, and all are 1 if no column stands out.

    A weight grows with the posterior probability that the column is related to the outputs (rows × outputs).
    """
    centred = outputs - outputs.mean(axis=0, dtype=float)
    standard = centred / np.maximum(centred.std(axis=0), 1e-9)
    statistics, freedoms = map(
        np.append, _of_numbers(rows.ranks, standard), _of_labels(encoding, rows, standard)
    )
    # of Zellner's prior, under which a related column explains about a quarter of the variance
    g = rows.size / 4
    evidence = (statistics * g / (1 + g) - freedoms * outputs.shape[1] * np.log1p(g)) / 2
    related = expit(evidence + np.log(_EXPECTED_RELEVANT / len(evidence)))
    weights = 1 / len(evidence) + 4 * related**2
    return quantized(np.log(weights / weights.mean()), 1 << 10)


def _of_numbers(ranks: Floats, standard: Floats) -> tuple[Floats, Floats]:
    """Each numeric column's chi-squared statistic, from its correlations, and its degrees of freedom per output."""
    squares = np.square(ranks @ standard).sum(axis=1)
    return squares / np.maximum(ranks.var(axis=1, dtype=float) * len(standard), 1e-9), np.ones(len(ranks))


def _of_labels(encoding: Encoding, rows: EncodedRows, standard: Floats) -> tuple[Floats, Floats]:
    """The same for each label column, from the mean outputs of its labels."""
    owners, labels, columns = encoding.label_columns, rows.labels.ravel(), len(rows.labels)
    counts = np.bincount(labels, minlength=len(owners))
    squares = sum(sum_by(labels, np.tile(output, columns), len(owners)) ** 2 for output in standard.T)
    statistics = sum_by(owners, squares / np.maximum(counts, 1), columns)
    return statistics, sum_by(owners, 1.0 * (counts > 0), columns) - 1
