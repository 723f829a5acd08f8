"""The posterior of a Gaussian process, in time and memory that grow linearly with the rows.

Few rows make one cell, and the result is exact. Otherwise each cell takes its own rows exactly, and all others
through a sample of inducing rows (FITC: Snelson and Ghahramani 2006).
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.learners.auto.algebra import whitened, whitener
from ibk.learners.auto.cells import Cells
from ibk.learners.auto.kernel import Kernel, PlacedRows
from ibk.learners.auto.likelihoods import Likelihood
from ibk.learners.auto.moderation import moderated, variance_offsets
from ibk.runtime.progress import Progress

STEPS_PER_CELL = 4  # of progress
_SWEEPS, _MEAN_UPDATES = 2, 3  # of expectation propagation: factorisations, and updates that reuse each


class CellLayout(NamedTuple):
    """The sizes that bound the work for each cell."""

    cell: int  # the most rows in a cell
    inducing: int

    def cells(self, rows: int) -> int:
        """How many cells so many rows make."""
        return 1 if rows <= self.cell + self.inducing else -(-rows // self.cell)


class Solution(NamedTuple):
    """The posterior mean: in a cell, a constant plus Σ coefficient × covariance over its own and the inducing rows."""

    inducing: Ints
    coefficients: Floats  # rows × outputs
    inducing_coefficients: Floats  # cells × inducing rows × outputs
    constants: Floats  # cells × outputs
    offsets: Floats  # rows × outputs, for moderation; or rows × 0, where there is none
    noise: Floats  # rows × the likelihood's groups: the variance of each row's observation, for explaining


class _CellPrior(NamedTuple):
    """What the rows outside a cell say of those in it."""

    means: Floats  # rows × outputs
    covariances: Floats  # rows × rows
    weights: Floats  # features × outputs: the posterior mean of the features' weights
    slopes: Floats  # features × rows: how each row's coefficient changes those weights


class _SparseApproximation:
    """All rows, as a linear regression on features: their whitened covariances with the inducing rows."""

    def __init__(self, kernel: Kernel, likelihood: Likelihood, placed: PlacedRows, inducing: Ints) -> None:
        self._kernel, self._likelihood, self._placed = kernel, likelihood, placed
        self._inducing = placed.take(inducing)
        covariances = kernel.between(self._inducing, self._inducing) + 1
        self.whitener = whitener(covariances, 1e-4 * covariances.diagonal())
        self._precisions = [np.eye(len(inducing)) for _ in likelihood.groups]
        self._shifts = np.zeros((len(inducing), len(likelihood.means)))

    def features(self, rows: Ints) -> Floats:
        """The features of these rows, features × rows."""
        return whitened(self.whitener, (self._kernel.between(self._placed.take(rows), self._inducing) + 1).T)

    def add(self, rows: Ints) -> None:
        """Takes these rows' observations into the regression."""
        features = self.features(rows)
        for index, group in enumerate(self._likelihood.groups):
            precision, shift = self._evidence(group, rows, features)
            self._precisions[index] += precision
            self._shifts[:, group] += shift

    def prior(self, index: int, rows: Ints, features: Floats, covariances: Floats) -> _CellPrior:
        """The prior of a cell's rows, for a group of outputs. Their observations must be those that were added."""
        group = self._likelihood.groups[index]
        precision, shift = self._evidence(group, rows, features)
        root = whitener(self._precisions[index] - precision, 0)
        spread = whitened(root, features)
        weights = root.T @ (root @ (self._shifts[:, group] - shift).astype(np.float32))
        slopes = root.T @ spread - features
        return _CellPrior(features.T @ weights, covariances + features.T @ slopes, weights, slopes)

    def _evidence(self, group: slice, rows: Ints, features: Floats) -> tuple[Floats, Floats]:
        """What these rows add to the precision of the weights, and to precision × mean."""
        values, noise = self._likelihood.observations(group, rows, self._placed.noise[rows])
        variances = self._kernel.variance * np.square(self._placed.amplitudes[rows]) + 1
        deviations = np.sqrt(noise + np.maximum(variances - np.einsum("ij,ij->j", features, features), 0))
        scaled = features / deviations
        return scaled @ scaled.T, scaled @ (values / deviations[:, None])


def solve(
    kernel: Kernel,
    likelihood: Likelihood,
    placed: PlacedRows,
    layout: CellLayout,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[Cells, Solution, Floats]:
    """The cells, the solution, and each row's leave-one-out score (rows × outputs)."""
    cells = Cells.of(placed.points, kernel.distance.squared, layout.cells(placed.size), random)
    summary, inducing = None, np.zeros(0, np.intp)
    if cells.total > 1:
        keys = random.exponential(size=placed.size) / likelihood.information()
        inducing = np.argsort(keys)[: layout.inducing]
        summary = _SparseApproximation(kernel, likelihood, placed, inducing)
    for cell in range(cells.total):
        if summary:
            summary.add(cells.members(cell))
        progress.done += 1
    scores = np.empty((placed.size, len(likelihood.means)), np.float32)
    solution = Solution(
        inducing,
        np.empty_like(scores),
        np.empty((cells.total, len(inducing), scores.shape[1]), np.float32),
        np.empty((cells.total, scores.shape[1])),
        np.empty((placed.size, 0 if likelihood.is_exact else scores.shape[1]), np.float32),
        np.empty((placed.size, len(likelihood.groups)), np.float32),
    )
    for cell in range(cells.total):
        rows = cells.members(cell)
        both, scores[rows], solution.noise[rows], solution.offsets[rows] = _solve_cell(
            kernel, likelihood, placed, rows, summary
        )
        solution.coefficients[rows], solution.inducing_coefficients[cell] = np.split(both, [len(rows)])
        solution.constants[cell] = likelihood.means + both.sum(axis=0, dtype=float)
        progress.done += STEPS_PER_CELL - 1
    return cells, solution, scores


def _solve_cell(
    kernel: Kernel,
    likelihood: Likelihood,
    placed: PlacedRows,
    rows: Ints,
    summary: _SparseApproximation | None,
) -> tuple[Floats, Floats, Floats, Floats]:
    """The coefficients of the rows and then of the inducing rows; and the rows' scores, noise and offsets."""
    members, results = placed.take(rows), []
    covariances = kernel.between(members, members)
    features = summary.features(rows) if summary else np.zeros(0)
    for index, group in enumerate(likelihood.groups):
        prior = _CellPrior(np.zeros((1, 1), np.float32), covariances + 1, features, features)
        if summary:
            prior = summary.prior(index, rows, features, prior.covariances)
        coefficients, means, variances, noise = _condition(likelihood, group, rows, members.noise, prior)
        if summary:
            weights = prior.weights + prior.slopes @ coefficients.astype(float)
            coefficients = np.vstack([coefficients, summary.whitener.T @ weights])
        results.append((coefficients, means + likelihood.means[group], variances[:, None], noise[:, None]))
    coefficients, scores, variances, noise = (
        np.hstack(each, dtype=np.float32) for each in zip(*results, strict=True)
    )
    if likelihood.is_exact:
        return coefficients, scores, noise, variances[:, :0]
    return (
        coefficients,
        moderated(scores, variances),
        noise,
        variance_offsets(variances, covariances, kernel.variance),
    )


def _condition(
    likelihood: Likelihood, group: slice, rows: Ints, noise: Floats, prior: _CellPrior
) -> tuple[Floats, Floats, Floats, Floats]:
    """Coefficients and cavity means (rows × outputs); the cavities' variances without noise; and the noise."""
    sweeps, updates = (1, 0) if likelihood.is_exact else (_SWEEPS, _MEAN_UPDATES)
    for _ in range(sweeps):
        variances = likelihood.observations(group, rows, noise)[1]
        root = whitener(prior.covariances, variances)
        totals = 1 / np.einsum("ij,ij->j", root, root)
        for update in range(updates + 1):
            values = likelihood.observations(group, rows, noise)[0]
            coefficients = root.T @ (root @ (values - prior.means))
            means = values - coefficients * totals[:, None]
            likelihood.refine(group, rows, means, totals, hold_noise=update < updates)
    return coefficients, means, np.maximum(totals - variances, 0), variances
