"""One fitted Gaussian process of the ensemble."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, product_by_row, sum_by
from ibk.learners.auto.algebra import whitener
from ibk.learners.auto.cells import Cells
from ibk.learners.auto.encoding import EncodedRows
from ibk.learners.auto.kernel import Kernel
from ibk.learners.auto.moderation import moderated, query_variances
from ibk.learners.auto.solving import Solution
from ibk.runtime.blocks import CACHE_CELLS, slices


class _Terms(NamedTuple):
    """What the scores of some queries in one cell are made of."""

    queries: Ints
    rows: Ints  # a row may occur twice
    covariances: Floats  # queries × rows
    coefficients: Floats  # rows × outputs
    constants: Floats  # outputs
    factors: Floats  # queries × outputs: the moderation

    @property
    def scores(self) -> Floats:
        return (product_by_row(self.covariances, self.coefficients) + self.constants) * self.factors


class Member(NamedTuple):
    """A learned kernel, and the solution under it for all training rows."""

    kernel: Kernel
    cells: Cells
    solution: Solution

    def scores(self, train: EncodedRows, queries: EncodedRows) -> Floats:
        """The process's outputs, queries × outputs."""
        scores = np.empty((queries.size, self.solution.constants.shape[1]))
        for terms in self._terms(train, queries):
            scores[terms.queries] = terms.scores
        return scores

    def contributions(self, train: EncodedRows, query: EncodedRows, output: int, baseline: float) -> Floats:
        """2 × training rows: their votes, and their contributions, which add up to the score less the baseline.

        A process predicts a weighted mean of its observations, and the votes are those weights (the equivalent
        kernel). A row of the query's cell contributes its vote times how far its observation lies from the baseline.
        What distant rows add besides is shared equally among the rows of the cell and the inducing rows.
        """
        (terms,) = self._terms(train, query)
        own = terms.rows[: len(terms.rows) - len(self.solution.inducing)]
        noise = self.solution.noise[own, output % self.solution.noise.shape[1]]
        placed = self.kernel.place(train.take(terms.rows))
        covariances = self.kernel.between(placed.take(slice(len(own))), placed)
        coefficients = terms.coefficients[:, output]
        observations = covariances @ coefficients + terms.constants[output] + noise * coefficients[: len(own)]
        root = whitener(covariances[:, : len(own)] + 1, noise).astype(float)
        votes = root.T @ (root @ (terms.covariances[0, : len(own)] + 1))
        parts = votes * (observations * terms.factors[0, output] - baseline)
        rest = (terms.scores[0, output] - baseline - parts.sum()) / len(terms.rows)
        shared = np.bincount(terms.rows, minlength=train.size) * rest
        return np.array([sum_by(own, votes, train.size), sum_by(own, parts, train.size) + shared])

    def _terms(self, train: EncodedRows, queries: EncodedRows) -> Iterator[_Terms]:
        """The terms for all the queries, a cell and a block at a time."""
        kernel, solution, placed = self.kernel, self.solution, self.kernel.place(queries)
        for cell, which in self.cells.locate(placed.points, kernel.distance.squared):
            own = self.cells.members(cell)
            rows = np.append(own, solution.inducing)
            stored, offsets = kernel.place(train.take(rows)), solution.offsets[own].astype(float)
            coefficients = np.vstack(
                [solution.coefficients[own], solution.inducing_coefficients[cell]], dtype=float
            )
            for block in slices(len(which), 2 * CACHE_CELLS // len(rows)):
                covariances = kernel.between(placed.take(which[block]), stored)
                factors: Floats = np.ones((len(covariances), coefficients.shape[1]))
                if offsets.size:
                    factors = moderated(
                        factors, query_variances(offsets, covariances[:, : len(own)], kernel.variance)
                    )
                yield _Terms(which[block], rows, covariances, coefficients, solution.constants[cell], factors)
