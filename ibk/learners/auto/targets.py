"""The target as outputs of a Gaussian process, and the way back."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri

from ibk.core.arrays import Floats, Ints, magnitude
from ibk.core.dataset import Dataset
from ibk.learners.auto.encoding import quantized
from ibk.learners.auto.likelihoods import Likelihood, NormalLikelihood, ProbitLikelihood

_MOST_PROBITS = 5  # each class costs a factorisation of its own; more classes share one, by least squares
_FLOOR = 0.03  # about where a fitted indicator stops being a probability

# What a view minimises: the negative log probability, the same under normal noise, or the squared error.
Loss = Literal["log", "normal", "squared"]


class NumberTarget(NamedTuple):
    """A numeric target. Its one output is the z-score."""

    unit: Floats  # a power of two; the rest are in this unit, so that they cannot overflow
    mean: Floats
    deviation: Floats
    limits: Floats  # the least and the greatest target

    @classmethod
    def of(cls, rows: Dataset) -> "NumberTarget":
        unit = magnitude(rows.target)
        values = rows.target / unit
        limits = np.array([values.min(), values.max()])
        mean = np.average(values, weights=rows.weights).clip(*limits)
        deviation = np.sqrt(np.average(np.square(values - mean), weights=rows.weights))
        return cls(np.array(unit), np.array(mean), np.array(deviation), limits)

    @property
    def baseline(self) -> Floats:
        """The outputs of a model that ignores the inputs."""
        return np.zeros(1)

    def outputs(self, rows: Dataset) -> Floats:
        """The z-score of each row's target, rows × 1."""
        return quantized((rows.target[:, None] / self.unit - self.mean) / self.deviation, 1 << 18)

    def likelihood(self, rows: Dataset, loss: Loss) -> Likelihood:
        return NormalLikelihood(self.outputs(rows), self.baseline, rows.weights, loss != "squared")

    def values(self, outputs: Floats) -> Floats:
        """The numbers that these outputs stand for, cut to the range of the training targets."""
        return (self.mean + self.deviation * outputs[:, 0]).clip(*self.limits) * self.unit


class ClassTarget(NamedTuple):
    """A nominal target. It has one output for each class that training has, or just one for two classes."""

    codes: Ints  # those classes, in the order of their names
    shares: Floats

    @classmethod
    def of(cls, rows: Dataset) -> "ClassTarget":
        totals, codes = rows.class_weights(), rows.schema.target.codes_by_name()
        codes = codes[totals[codes] > 0]
        return cls(codes, totals[codes] / totals[codes].sum())

    @property
    def is_probit(self) -> bool:
        """Whether there are few enough classes for a probit likelihood."""
        return 1 < len(self.codes) <= _MOST_PROBITS

    @property
    def baseline(self) -> Floats:
        """The outputs of a model that ignores the inputs."""
        return ndtri(self.shares[self._modelled]) if self.is_probit else np.zeros(len(self.codes))

    @property
    def _modelled(self) -> slice:
        """The classes that have an output."""
        return slice(1 if len(self.codes) == 2 else 0, None)

    @property
    def _deviation(self) -> float:
        """The standard deviation of a class indicator, pooled over the classes."""
        return float(np.sqrt(np.mean(self.shares * (1 - self.shares))))

    def outputs(self, rows: Dataset) -> Floats:
        """Rows × classes: 1 for a row's own class, and 0 for the others."""
        return (rows.codes[:, None] == self.codes).astype(np.float32)

    def likelihood(self, rows: Dataset, loss: Loss) -> Likelihood:
        """The probit if the loss asks for it and the classes are few, and else normal noise on the indicators."""
        indicators = self.outputs(rows)
        if self.is_probit and loss == "log":
            return ProbitLikelihood(2 * indicators[:, self._modelled] - 1, rows.weights)
        indicators -= self.shares.astype(np.float32)
        slopes: Floats | float = 1 / self._deviation
        if self.is_probit:  # the line that agrees with the probit at the class's share and at one half
            margins = np.maximum(np.abs(self.shares - 0.5), 1e-3)
            slopes = ndtri(0.5 + margins) / margins
        indicators *= slopes
        return NormalLikelihood(indicators[:, self._modelled], self.baseline, rows.weights, loss != "squared")

    def scores(self, outputs: Floats) -> Floats:
        """Rows × classes: probits of probabilities, or else fitted indicators."""
        if not self.is_probit:
            return self.shares + self._deviation * outputs
        return np.hstack([-outputs, outputs]) if len(self.codes) == 2 else outputs

    def link(self, scores: Floats) -> tuple[Floats, Floats]:
        """The log probability that each score stands for, and its derivative."""
        if self.is_probit:
            logs = log_ndtr(scores)
            return logs, np.exp(-np.square(scores) / 2 - logs) / np.sqrt(2 * np.pi)
        scaled = np.maximum(scores / _FLOOR, -30)
        soft = np.logaddexp(0, scaled)
        return np.log(_FLOOR * soft), np.exp(scaled - soft) / (_FLOOR * soft)
