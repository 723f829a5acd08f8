"""How targets arise from a Gaussian process. Each likelihood offers its rows as normal observations of it.

A row's cavity is what the other rows predict for it: a mean, and a variance that includes the row's own noise.
"""

from typing import Protocol

import numpy as np
from scipy.special import log_ndtr, ndtri

from ibk.core.arrays import Floats, Ints

_LEAST_PRECISION = 1e-3  # below it, single precision could not tell a cavity's variance from the noise
_DAMPING = 0.7


class Likelihood(Protocol):
    """The targets, as observations of a process with normal noise."""

    levels: Floats  # the kernel's starting levels
    is_exact: bool  # whether the observations are the targets themselves, and so need no refining
    means: Floats  # outputs: the process's prior means
    groups: list[slice]  # outputs that share their noise, and so one factorisation
    sampling_weights: Floats  # rows: how much each deserves a place in a batch

    def observations(self, group: slice, rows: Ints, noise: Floats) -> tuple[Floats, Floats]:
        """Values less the prior mean (rows × outputs), and their variances, given the kernel's noise."""

    def loss(
        self, group: slice, rows: Ints, means: Floats, variances: Floats
    ) -> tuple[float, Floats, Floats]:
        """The loss of the cavities as predictions, and its gradients by their means and by their variances."""

    def refine(
        self, group: slice, rows: Ints, means: Floats, variances: Floats, hold_noise: bool = False
    ) -> None:
        """Brings the observations closer to the likelihood, given their cavities."""

    def information(self) -> Floats:
        """How much each row tells about the process, for choosing inducing rows."""


class NormalLikelihood:
    """Normal noise, for numbers and for class indicators. Targets are rows × outputs, less their means."""

    levels = np.array([0.75, 1.0, 0.3])
    is_exact = True

    def __init__(self, targets: Floats, means: Floats, weights: Floats, by_density: bool) -> None:
        """The loss is the negative log density, or else the logarithm of the squared error."""
        self._targets, self._weights, self._by_density = targets, weights, by_density
        self.sampling_weights: Floats = np.ones(len(weights))
        self.means, self.groups = means, [slice(None)]

    def observations(self, group: slice, rows: Ints, noise: Floats) -> tuple[Floats, Floats]:
        return self._targets[rows], noise / self._weights[rows]

    def loss(
        self, group: slice, rows: Ints, means: Floats, variances: Floats
    ) -> tuple[float, Floats, Floats]:
        errors, count = means - self._targets[rows], means.shape[1]
        squares, unit = np.square(errors).sum(axis=1), max(1, count - 1) ** -0.5  # indicators overlap
        if self._by_density:
            loss = unit * (squares / variances + count * np.log(variances)).sum() / 2
            return (
                loss,
                unit * errors / variances[:, None],
                unit * (count - squares / variances) / variances / 2,
            )
        weights, size = self._weights[rows], unit * count * len(rows)
        total = weights @ squares + 1e-6
        return size * np.log(total) / 2, errors * (size * weights / total)[:, None], np.zeros_like(variances)

    def refine(
        self, group: slice, rows: Ints, means: Floats, variances: Floats, hold_noise: bool = False
    ) -> None:
        pass

    def information(self) -> Floats:
        return self._weights


class ProbitLikelihood:
    """Each output is one class against the rest, by expectation propagation. Targets are rows × outputs, of ±1.

    Each row has a normal site for each output, held as a precision and as precision × mean.
    """

    levels = np.array([2.0, 2.0, 1.0])
    is_exact = False

    def __init__(self, signs: Floats, weights: Floats) -> None:
        self._signs, self._weights = signs.T, weights
        shares = (weights @ (signs > 0).astype(float) / weights.sum()).clip(1e-6, 1 - 1e-6)
        self.means = 1.3 * ndtri(shares)
        self.groups = [slice(output, output + 1) for output in range(len(shares))]
        own_shares = np.where(signs > 0, shares, (1 - shares) * (len(shares) == 1)).sum(axis=1)
        self.sampling_weights = own_shares**-0.5
        every, variances = np.arange(len(weights)), np.full(len(weights), 0.5)
        sites = [self._matched(group, every, np.zeros(len(every)), variances) for group in self.groups]
        self._precisions, self._shifts = np.array(sites).transpose(1, 0, 2)

    def observations(self, group: slice, rows: Ints, noise: Floats) -> tuple[Floats, Floats]:
        values = self._shifts[group.start, rows] / self._precisions[group.start, rows]
        return values[:, None].astype(np.float32), self._noise(group, rows).astype(np.float32)

    def loss(
        self, group: slice, rows: Ints, means: Floats, variances: Floats
    ) -> tuple[float, Floats, Floats]:
        logs, slopes, curvatures = self._moments(
            group, rows, means[:, 0], self._latent(group, rows, variances)
        )
        weights = self._weights[rows] * max(1, len(self.groups) - 1)  # one output stands for them all
        return float(-weights @ logs), -(weights * slopes)[:, None], weights * (curvatures - slopes**2) / 2

    def refine(
        self, group: slice, rows: Ints, means: Floats, variances: Floats, hold_noise: bool = False
    ) -> None:
        mean, variance = means[:, 0], self._latent(group, rows, variances)
        old, old_shifts = self._precisions[group.start, rows], self._shifts[group.start, rows]
        if hold_noise:  # only the posterior mean is matched, so the same factorisation still serves
            _, slopes, curvatures = self._moments(group, rows, mean, variance)
            wanted = old * mean + slopes * (1 + variance * old)
            stiffness = np.maximum(1, curvatures * (variance + 1 / old))
            self._shifts[group.start, rows] += _DAMPING * (wanted - old_shifts) / stiffness
            return
        precisions, shifts = self._matched(group, rows, mean, variance)
        self._precisions[group.start, rows] += _DAMPING * (precisions - old)
        self._shifts[group.start, rows] += _DAMPING * (shifts - old_shifts)

    def information(self) -> Floats:
        return self._weights * np.sqrt(self._precisions.sum(axis=0))

    def _noise(self, group: slice, rows: Ints) -> Floats:
        """The variance of each row's site."""
        return 1 / (self._precisions[group.start, rows] * self._weights[rows])

    def _latent(self, group: slice, rows: Ints, variances: Floats) -> Floats:
        """The cavities' variances without the noise, whose rounding must not pass for variance."""
        return np.maximum(variances - self._noise(group, rows) * (1 + 4e-7), 1e-4)

    def _moments(
        self, group: slice, rows: Ints, means: Floats, variances: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The log probability of each row's sign, its slope by the mean, and its negated curvature."""
        signs, deviations = self._signs[group.start, rows], np.sqrt(1 + variances)
        margins = (signs * (means + self.means[group.start]) / deviations).clip(-30, 30)
        logs = log_ndtr(margins)
        ratios = np.exp(-np.square(margins) / 2 - logs) / np.sqrt(2 * np.pi)
        return logs, signs * ratios / deviations, ratios * (margins + ratios) / (1 + variances)

    def _matched(self, group: slice, rows: Ints, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The sites that give each row's posterior the mean and variance that its likelihood would."""
        _, slopes, curvatures = self._moments(group, rows, means, variances)
        precisions = np.maximum(curvatures / np.maximum(1 - variances * curvatures, 1e-3), _LEAST_PRECISION)
        return precisions, precisions * means + slopes * (1 + variances * precisions)
