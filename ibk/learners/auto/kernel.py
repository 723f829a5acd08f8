"""The covariance of a Gaussian process under a learned distance.

    k(x, z) = a(x) a(z) (near × similarity(d) + broad × similarity(0.15 d))

The broad term is nearly additive over the columns, and the near one holds their interactions. For a numeric
target, the amplitude a and the noise vary with the row, which is what skewed and heavy-tailed targets need.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.learners.auto.distances import LearnedDistance, Parameters
from ibk.learners.auto.encoding import EncodedRows
from ibk.learners.auto.layers import linear, linear_gradient
from ibk.learners.auto.points import Points, separation_gradients, separations
from ibk.runtime.blocks import CACHE_CELLS, slices
from ibk.runtime.parallel import stop_if_abandoned

_BROAD = 0.15
_LEAST_NOISE = 1e-4
_LOG_LIMIT = 3.0  # the logarithms of amplitudes and of noise factors approach this smoothly


class PlacedRows(NamedTuple):
    """Rows with all that their covariances depend on."""

    points: Points
    amplitudes: Floats  # rows
    noise: Floats  # rows: variances

    @property
    def size(self) -> int:
        return len(self.noise)

    def take(self, rows: Ints | slice) -> "PlacedRows":
        return PlacedRows(self.points.take(rows), self.amplitudes[rows], self.noise[rows])


class Kernel:
    """A distance with its parameters, and two more of the kernel's own.

    "levels" holds the logarithms of near, broad and the noise. "spread" is 2 × features: it gives the logarithms of
    the amplitude and of a further factor of the noise. Without it neither varies.
    """

    def __init__(self, distance: LearnedDistance, parameters: Parameters) -> None:
        self.distance, self.parameters = distance, parameters
        self._broad = _BROAD ** (1 + distance.squared)

    @classmethod
    def initial(
        cls, distance: LearnedDistance, levels: Floats, varies: bool, random: np.random.Generator
    ) -> "Kernel":
        """The kernel from which learning starts. If it `varies`, its amplitude and noise depend on the row."""
        parameters = distance.initial(random) | {"levels": np.log(levels).astype(np.float32)}
        if varies:
            features = 2 * len(distance.encoding.numeric) + len(distance.encoding.label_columns)
            parameters["spread"] = np.zeros((2, features), np.float32)
        return cls(distance, parameters)

    @property
    def variance(self) -> float:
        """k(x, x) where the amplitude is 1."""
        return float(np.exp(self.parameters["levels"][:2]).sum())

    def place(self, rows: EncodedRows) -> PlacedRows:
        """The rows under the present parameters."""
        parts = []
        for block in slices(rows.size, 16 * CACHE_CELLS // (1 + len(rows.ranks) + len(rows.labels))):
            stop_if_abandoned()
            some = rows.take(block)
            parts.append((*self.distance.place(self.parameters, some)[0], *self._spread(some)[:2]))
        coordinates, labels, radii, amplitudes, noise = map(np.hstack, zip(*parts, strict=True))
        return PlacedRows(Points(coordinates, labels, radii), amplitudes, noise)

    def between(self, left: PlacedRows, right: PlacedRows) -> Floats:
        """Covariances, left × right, without noise. None depends on the other rows on the left."""
        near, broad, _ = np.exp(self.parameters["levels"])
        result = np.empty((left.size, right.size), np.float32)
        for block in slices(left.size, CACHE_CELLS // right.size):
            stop_if_abandoned()
            apart = separations(left.points.take(block), right.points, self.distance.squared)
            np.multiply(self.distance.similarity(apart)[0], near, out=result[block])
            result[block] += broad * self.distance.similarity(apart * self._broad)[0]
            if "spread" in self.parameters:
                result[block] *= left.amplitudes[block, None] * right.amplitudes
        return result

    def among(self, rows: EncodedRows) -> tuple[Floats, Floats, Callable[[Floats, Floats], Parameters]]:
        """Covariances (rows × rows), noise, and a function from the gradients by both to those by the parameters."""
        points, backward_points = self.distance.place(self.parameters, rows)
        near, broad, _ = np.exp(self.parameters["levels"])
        apart = separations(points, points, self.distance.squared)
        close, close_slopes, factor = self.distance.similarity(apart)
        wide, wide_slopes, _ = self.distance.similarity(apart * self._broad)
        amplitudes, noise, spread_slopes = self._spread(rows)
        covariances = near * close + broad * wide
        if "spread" in self.parameters:
            products = amplitudes[:, None] * amplitudes
            covariances *= products

        def backward(by_covariance: Floats, by_noise: Floats) -> Parameters:
            gradients, by_log_noise = {}, by_noise * (noise - _LEAST_NOISE)
            if "spread" in self.parameters:
                by_log_amplitude = 2 * (np.einsum("ij,ij->i", by_covariance, covariances) + by_log_noise)
                by_output = np.array([by_log_amplitude, by_log_noise]) * spread_slopes
                label_count = len(self.distance.encoding.label_columns)
                gradients["spread"] = linear_gradient(by_output, _features(rows), rows.labels, label_count)
                by_covariance = by_covariance * products
            gradients["levels"] = np.array(
                [
                    near * np.vdot(by_covariance, close),
                    broad * np.vdot(by_covariance, wide),
                    by_log_noise.sum(),
                ]
            )
            by_separation = (factor * near) * close_slopes + (factor * broad * self._broad) * wide_slopes
            by_separation *= by_covariance
            return gradients | backward_points(
                *separation_gradients(points, by_separation, self.distance.squared)
            )

        return covariances, noise, backward

    def _spread(self, rows: EncodedRows) -> tuple[Floats, Floats, Floats]:
        """Amplitudes, noise, and the slopes of the limit on their logarithms (2 × rows)."""
        bent = np.zeros((2, rows.size), np.float32)
        if "spread" in self.parameters:
            bent = np.tanh(linear(self.parameters["spread"], _features(rows), rows.labels) / _LOG_LIMIT)
        log_amplitudes, log_factors = _LOG_LIMIT * bent
        noise = np.exp(self.parameters["levels"][2] + 2 * log_amplitudes + log_factors) + _LEAST_NOISE
        return np.exp(log_amplitudes), noise, 1 - bent * bent


def _features(rows: EncodedRows) -> Floats:
    """The numbers on which the amplitude and the noise depend, features × rows."""
    return np.vstack([0.3 * rows.scores, rows.ranks - 0.5])
