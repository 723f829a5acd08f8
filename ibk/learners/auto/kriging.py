"""A kernel fit, also known as ordinary kriging or Gaussian-process regression.

It is a weighted vote like kNN's, but rows that are close to each other share their say instead of each
having it in full. With K the kernel among the rows, and k that to the query, the votes v solve

    (K + ridge) v + μ = k,    Σ v = 1.

Up to a size the rows are all of training, and one solve serves every query. Beyond it they are each query's
nearest.
"""

from collections.abc import Sequence

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, sum_by
from ibk.core.dataset import target_unit
from ibk.core.prediction import Estimate
from ibk.distance.pairwise import PairwiseDistances, distances_between
from ibk.learners.learner import FitContext
from ibk.learners.tuning import LeaveOneOutTuner, tuning_score
from ibk.runtime.blocks import CACHE_CELLS, slices
from ibk.runtime.parallel import run_each, stop_if_abandoned
from ibk.search import NeighbourBatch

MOST_ROWS_AT_ONCE = 2000
NEIGHBOURS = 64
_RIDGES = (1.2, 0.2, 0.03, 0.005)  # in units of the kernel's spread; the most cautious first, to win ties
_SAMPLE = 400


class Kriging:
    """Outputs are class indicators, or the target over `unit`. Inputs must have no missing values."""

    def __init__(self, context: FitContext) -> None:
        train, learn, self._context = context.train, context.learn, context
        self.train, self.space, self.search = train, context.space, context.search
        self.is_local = train.size > MOST_ROWS_AT_ONCE
        self.unit = target_unit(train.schema, train.target)
        self._noise = divide(
            train.weights.mean() or 1, np.maximum(train.weights, 1e-9 * (train.weights.max() or 1))
        )
        self._width, self._spread = learn("scale", self._measure_scale).tolist()
        self.ridge = float(learn("ridge", self._local_ridge if self.is_local else self._global_ridge))
        self._coefficients = None if self.is_local else learn("coefficients", self._solve)

    def fitted(self, inputs: Floats) -> Floats:
        """Queries × outputs."""
        queries = self.space.queries(inputs)
        fitted = np.empty((len(inputs), max(1, len(self.train.schema.classes))))

        def from_all(block: slice) -> None:
            assert self._coefficients is not None
            kernel = self._kernel(
                PairwiseDistances(self.space, queries, np.arange(block.start, block.stop)).pairwise()
            )
            # Unlike a matrix product, this rounds each query alike whatever others come with it.
            fitted[block] = (
                np.einsum("qr,or->qo", kernel, self._coefficients[:, :-1]) + self._coefficients[:, -1]
            )

        def from_nearest(batch: NeighbourBatch) -> None:
            rows, (votes,) = self._local_votes(batch, [self.ridge])
            fitted[batch.query_indices] = self._totals(rows, votes)

        if self.is_local:
            self.search.run(queries, NEIGHBOURS, from_nearest)
        else:
            run_each(from_all, list(slices(len(inputs), 4 * CACHE_CELLS // self.train.size)))
        return fitted

    def votes(self, inputs: Floats) -> tuple[Ints, Floats]:
        """Rows and their votes, for one query."""
        if self.is_local:
            rows, votes = self._local_votes(self.search.single(inputs, NEIGHBOURS), [self.ridge])
            return rows[0], votes[0, 0]
        rows = np.arange(self.train.size)
        kernel = self._kernel(
            PairwiseDistances(self.space, self.space.queries(inputs), rows[:1]).pairwise()[0]
        )
        system = self._system(self._among(rows), rows, self.ridge)
        return rows, np.linalg.solve(system, np.append(kernel, 1))[:-1]

    def _kernel(self, distances: Floats) -> Floats:
        """exp(−d) on Manhattan distance and exp(−d²) on Euclidean: both are products over the attributes."""
        return np.exp(-(np.minimum(distances / self._width, 30) ** self.space.distance.weight_exponent))

    def _distances(self, rows: Ints) -> Floats:
        """Among these training rows, measured once for each pair."""
        distances = np.empty((len(rows), len(rows)))
        for block in slices(len(rows), max(64, len(rows) // 8)):
            part = distances_between(self.space, rows[block], rows[: block.stop])
            distances[block, : block.stop], distances[: block.stop, block] = part, part.T
        return distances

    def _among(self, rows: Ints) -> Floats:
        return self._kernel(self._distances(rows))

    def _system(self, kernel: Floats, rows: Ints, ridge: float) -> Floats:
        """K + ridge, bordered by the constraint that the votes sum to 1. Leading axes make a stack."""
        size = rows.shape[-1]
        system = np.ones((*rows.shape[:-1], size + 1, size + 1))
        system[..., :size, :size], system[..., size, size] = kernel, 0
        system[..., np.arange(size), np.arange(size)] += ridge * self._spread * self._noise[rows]
        return system

    def _outputs(self, rows: Ints) -> Floats:
        return self.train.take(rows).outputs(self.unit)

    def _measure_scale(self) -> tuple[float, float]:
        """The kernel's width is the mean distance between rows."""
        distances = np.minimum(self._distances(self.train.sample(_SAMPLE // 2)), 1e100)
        self._width = float(distances.mean()) or 1.0
        return self._width, max(1 - float(self._kernel(distances).mean()), 1e-6)

    def _global_ridge(self) -> float:
        """By leave-one-out on a sample, whose residuals are α / diag(inverse) without any refit."""
        rows = self.train.sample(_SAMPLE)
        if len(rows) < 3:
            return _RIDGES[0]
        kernel, outputs, fitted = self._among(rows), self._outputs(rows), []
        for ridge in _RIDGES:
            inverse = np.linalg.inv(self._system(kernel, rows, ridge))[:-1, :-1]
            fitted.append(outputs - divide(inverse @ outputs, inverse.diagonal()[:, None]))
        tuner = LeaveOneOutTuner(self._context._replace(train=self.train.take(rows)))
        return tuner.select(
            _RIDGES, self._estimate(np.array(fitted)), tuning_score(self._context, "rmse")
        ).candidate

    @np.errstate(over="ignore")
    def _estimate(self, fitted: Floats) -> Estimate:
        return Estimate(fitted * self.unit)

    def _solve(self) -> Floats:
        """Outputs × (a coefficient for each row, and a constant)."""
        rows = np.arange(self.train.size)
        outputs = np.pad(self._outputs(rows), ((0, 1), (0, 0)))
        return np.ascontiguousarray(
            np.linalg.solve(self._system(self._among(rows), rows, self.ridge), outputs).T
        )

    def _local_ridge(self) -> float:
        def estimates(batch: NeighbourBatch) -> list[Estimate]:
            rows, each = self._local_votes(batch, _RIDGES)
            return [self._estimate(self._totals(rows, votes)) for votes in each]

        tuner, score = LeaveOneOutTuner(self._context, _SAMPLE), tuning_score(self._context, "rmse")
        return tuner.select(_RIDGES, tuner.by_neighbours(NEIGHBOURS, estimates), score).candidate

    def _local_votes(self, batch: NeighbourBatch, ridges: Sequence[float]) -> tuple[Ints, Floats]:
        """Queries × neighbours, and ridges × the same. Ties are cut by row order, so pass rows in a fixed one."""
        rows, distances = batch.neighbours.first(NEIGHBOURS)
        votes = np.empty((len(ridges), *rows.shape))
        for block in slices(len(rows), 32):
            stop_if_abandoned()
            measurer = PairwiseDistances(
                self.space, self.space.encoded_queries(self.space.rows), rows[block].ravel()
            )
            kernels = self._kernel(
                measurer.paired(np.arange(rows[block].size).reshape(-1, NEIGHBOURS, 1), rows[block, None])
            )
            sides = np.pad(self._kernel(distances[block]), ((0, 0), (0, 1)), constant_values=1)[:, :, None]
            for votes_by_ridge, ridge in zip(votes, ridges, strict=True):
                solutions = np.linalg.solve(self._system(kernels, rows[block], ridge), sides)
                votes_by_ridge[block] = solutions[:, :-1, 0]
        return rows, votes

    def _totals(self, rows: Ints, votes: Floats) -> Floats:
        classes = len(self.train.schema.classes)
        if not classes:
            return (votes * (self.train.target[rows] / self.unit)).sum(axis=1, keepdims=True)
        cells = self.train.target[rows].astype(np.intp) + classes * np.arange(len(rows))[:, None]
        return sum_by(cells.ravel(), votes.ravel(), classes * len(rows)).reshape(-1, classes)
