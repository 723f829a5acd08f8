"""Learned functions of encoded rows, from which the distances are built. Each has its gradient beside it."""

import numpy as np

from ibk.core.arrays import Floats, Ints, sum_by
from ibk.learners.auto import loops

_PIECES = 64
_TERMS = (4, 16, 64)


def _basis() -> Floats:
    """The terms of a curve's log slope, terms × pieces: broad and middling triangles, then one for each piece."""
    middles = (np.arange(_PIECES) + 0.5) / _PIECES
    triangles = [
        np.maximum(1 - np.abs(middles - np.linspace(0, 1, count)[:, None]) * (count - 1), 0)
        for count in _TERMS[:-1]
    ]
    return np.vstack([*triangles, np.eye(_PIECES)]).astype(np.float32)


_BASIS = _basis()
CURVE_TERMS = len(_BASIS)


def by_resolution(values: tuple[float, float, float]) -> Floats:
    """One value for each term of a curve, from those for the broad, middling and fine terms."""
    return np.repeat(values, _TERMS).astype(np.float32)


class Curves:
    """A rising piecewise-linear curve for each column, applied to ranks (columns × rows).

    Its log slope is a sum of terms (columns × terms) at three resolutions, so a few rows can bend it and
    many can cut a step into it.
    """

    def __init__(self, terms: Floats, ranks: Floats) -> None:
        self._rises = np.exp(terms @ _BASIS) / np.float32(_PIECES)
        pieces = np.minimum((ranks * _PIECES).astype(np.int32), _PIECES - 1)
        self._fractions = ranks * _PIECES - pieces.astype(np.float32)
        self._cells = pieces + _PIECES * np.arange(len(ranks))[:, None]
        starts = np.cumsum(self._rises, axis=1) - self._rises
        starts -= starts[:, _PIECES // 2, None].copy()
        self.values = starts.take(self._cells) + self._rises.take(self._cells) * self._fractions

    def gradient(self, by_value: Floats) -> Floats:
        """The gradient by the terms, given that by the values."""
        cells, shape = self._cells.ravel(), self._rises.shape
        whole = sum_by(cells, by_value.ravel(), self._rises.size).reshape(shape)
        part = sum_by(cells, (by_value * self._fractions).ravel(), self._rises.size).reshape(shape)
        below = np.cumsum(whole, axis=1)
        below[:, _PIECES // 2 :] -= below[:, -1:].copy()
        return ((part - below) * self._rises).astype(np.float32) @ _BASIS.T


def linear(matrix: Floats, numbers: Floats, labels: Ints) -> Floats:
    """A linear map of the rows, outputs × rows. The matrix is outputs × (numbers, then an indicator for each label).

    The product is in double precision, so that once rounded it does not depend on the other rows.
    """
    result = matrix[:, : len(numbers)].astype(float) @ numbers.astype(float)
    if len(labels):
        result += matrix[:, len(numbers) :].T.copy().take(labels, axis=0).sum(axis=0, dtype=float).T
    return result.astype(np.float32)


def linear_gradient(by_output: Floats, numbers: Floats, labels: Ints, label_count: int) -> Floats:
    """The gradient by the matrix of `linear`, given that by its outputs."""
    by_label = np.zeros((label_count, len(by_output)), np.float32)
    if len(labels):
        loops.add_by_label(labels, np.ascontiguousarray(by_output.T, np.float32), by_label)
    return np.hstack([by_output @ numbers.T, by_label.T])
