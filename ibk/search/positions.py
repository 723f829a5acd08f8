"""Rows as float32 coordinates, in which weights and spans are already applied."""

from typing import Protocol

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, column_medians
from ibk.distance.metric import Metric
from ibk.distance.scale import Scale

ROUNDING = 2.0**-24  # the relative error of one float32 operation
_FARTHEST = 2.0**14  # training rows lie within ±1, so pulling a query in to here only shortens distances
_UNDERFLOW = 1e-17  # what rounding among subnormal squares can add to a distance


class Shortlist(Protocol):
    block: int  # how many queries it likes at a time

    def places(self, values: Floats) -> Ints:
        """A number for each query. Those with near numbers are quicker to search together."""

    def nearest(self, values: Floats, count: int, numbers: Ints | None = None) -> tuple[Ints, Floats]:
        """Queries × count: rows, and ascending lower bounds. The last bound also holds for all other rows."""


class Positions:
    def __init__(self, metric: Metric, scale: Scale, missing: Mask) -> None:
        """`missing` marks the columns in which a training row or a query lacks a value."""
        self.rows = metric.rows
        self.power = metric.power
        self.nominal = metric.nominal
        self.levels = metric.levels
        self.missing = missing
        self._profiles = metric.profiles
        if self._profiles:
            profiled = np.isin(np.arange(len(missing)), self._profiles.columns)
            low, high, span = (
                np.where(profiled, new, old) for new, old in zip((-1, 1, 1), scale[:3], strict=True)
            )
            scale = scale._replace(low=low, high=high, span=span)

        # Small coordinates round least, so centre on a typical value rather than on the middle of the range.
        typical = column_medians(self._as_numbers(metric.rows[:: max(1, len(metric.rows) // 63)]))
        self._centre = np.where(
            scale.constant | metric.nominal, 0, np.fmin(np.fmax(typical, scale.low), scale.high)
        )
        stretch = metric.stretch(scale)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            reach = np.maximum(scale.high - self._centre, self._centre - scale.low) / scale.span
            self.unit = float(np.max(np.where(metric.nominal, 1, reach) * stretch, initial=0)) or 1.0
            self.mismatch = stretch / self.unit
            factor = self.mismatch / scale.span
            self.low, self.high = (scale.low - self._centre) * factor, (scale.high - self._centre) * factor
        self._factor = np.where(scale.constant, 0, factor)
        self.usable = bool(np.isfinite(factor).all() and 1e-200 < self.unit < 1e200)

    def _as_numbers(self, values: Floats) -> Floats:
        if self._profiles:
            values = values.copy()
            values[:, self._profiles.columns] = self._profiles.coordinates(values[:, self._profiles.columns])
        return values

    def of(self, values: Floats, columns: Ints | None = None) -> Floats:
        """Coordinates of the given columns, which are in order. Missing values stay NaN."""
        values, centre, factor = self._as_numbers(values), self._centre, self._factor
        if columns is not None and len(columns) < len(centre):
            values, centre, factor = values.take(columns, axis=1), centre[columns], factor[columns]
        with np.errstate(over="ignore", invalid="ignore"):
            # NumPy's inner loop runs along a row, and a short one leaves it mostly overhead.
            placed = np.subtract(values, centre, order="F" if len(centre) < 12 else "C")
            placed *= factor
            return placed.astype(np.float32)

    def of_queries(self, values: Floats, columns: Ints | None = None) -> Floats:
        return np.minimum(np.maximum(self.of(values, columns), -_FARTHEST), _FARTHEST)

    def bounds(self, computed: Floats, query_sizes: Floats | None = None) -> Floats:
        """Lower bounds on true distances, from distances computed between rounded coordinates.

        Rounding moves a point by at most ROUNDING times its size, and a row is no larger than the query plus
        their distance. The arithmetic adds a relative error of ROUNDING for each term.
        """
        slack = _UNDERFLOW if query_sizes is None else _UNDERFLOW + 4 * ROUNDING * query_sizes[:, None]
        return (computed.astype(float) * (1 - (len(self.nominal) + 18) * ROUNDING) - slack) * self.unit
