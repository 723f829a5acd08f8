"""A distance fitted to training rows, and queries made ready for it."""

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, divide, reduce_columns
from ibk.core.conventions import conventions
from ibk.core.dataset import Dataset
from ibk.distance.scale import (
    DEVIATIONS,
    Extent,
    Quantiles,
    Scale,
    extents_without_each,
    running_extents,
    survey,
    with_deviation,
)
from ibk.options import ModelOptions

if TYPE_CHECKING:
    from ibk.distance.profiles import Profiles

_HUGE = np.finfo(float).max / 8


class Queries(NamedTuple):
    values: Floats  # encoded like Metric.rows
    scale: Callable[[Ints], Scale]  # of the given queries
    numbers: Ints | None = None  # of the queries in their file, for a search that folds share
    own_rows: Ints | None = None  # the training row that each query must not find
    stages: Ints | None = None  # queries with equal values and stages have equal scales
    breaks: Sequence[int] = ()  # where the scale changes too much for one index to serve both sides


class Metric:
    """Only the attributes that can affect a distance become its columns."""

    def __init__(self, train: Dataset, options: ModelOptions, weights: Floats) -> None:
        attributes = train.schema.inputs
        self.conventions = conventions(options.weka)
        self.power = options.power
        self.normalize = options.normalize
        self.attribute_count = len(attributes)

        counts = [attribute.kind != "date" or self.conventions.dates_differ for attribute in attributes]
        self.columns = np.flatnonzero((weights > 0) & np.array(counts, bool))
        self.weights = weights[self.columns]
        kinds = [attributes[column].kind for column in self.columns]
        self.nominal = np.array([kind == "nominal" for kind in kinds], bool)
        self.numeric = np.array([kind in ("numeric", "date") for kind in kinds], bool)
        self.levels = np.array([len(attributes[column].labels) for column in self.columns], np.intp)

        self.row_factors: Floats | None = None  # on the distance to each row, from 1 up
        self.profiles: Profiles | None = None
        if options.nominal_distance == "vdm" and self.nominal.any():
            from ibk.distance import profiles

            profiled = self.nominal.copy()
            profiled[profiled] = [
                profiles.can_be_profiled(train, column) for column in self.columns[profiled]
            ]
            if profiled.any():
                self.profiles = profiles.Profiles(train, self.columns[profiled], np.flatnonzero(profiled))
                self.levels, self.nominal = self.levels + 2 * profiled, self.nominal & ~profiled

        self._shrink = np.ones(len(self.columns))
        self._quantiles: dict[int, Quantiles] = {}
        self.transforms = self.profiles is not None  # whether `encode` changes values
        self.rows = self.encode(train.inputs)
        self.extent, self.has_missing = survey(self.rows)
        self._shrink[(self.extent.high > _HUGE) | (self.extent.low < -_HUGE)] = 1 / 8  # so ranges stay finite
        if options.normalize == "rank":
            numeric = np.flatnonzero(self.numeric).tolist()
            self._quantiles = {c: Quantiles(self.rows[:, c] * self._shrink[c]) for c in numeric}
        if options.normalize == "rank" or (self._shrink != 1).any():
            self.transforms = True
            self.rows = self.encode(train.inputs)
            self.extent, _ = survey(self.rows)
        if options.normalize == "zscore":
            self.extent = with_deviation(self.extent, self.rows)
        self.scale = self.scale_of(self.extent)

    def restricted(self, rows: Ints) -> "Metric":
        """The same distance, to only these training rows."""
        return self.to(self.rows.take(rows, axis=0))

    def to(self, points: Floats) -> "Metric":
        """The same distance, to other encoded points within the training ranges."""
        other = copy.copy(self)
        other.rows = points
        return other

    def with_row_factors(self, factors: Floats) -> "Metric":
        other = copy.copy(self)
        other.row_factors = factors
        return other

    def encode(self, inputs: Floats) -> Floats:
        values = inputs if len(self.columns) == inputs.shape[1] else inputs.take(self.columns, axis=1)
        if self.transforms:
            values = values * self._shrink
        if self.profiles:
            values[:, self.profiles.columns] = self.profiles.encode(values[:, self.profiles.columns])
        for column, quantiles in self._quantiles.items():
            values[:, column] = quantiles(values[:, column])
        return values

    def scale_of(self, extent: Extent) -> Scale:
        empty = extent.low > extent.high
        if self.normalize == "none":
            span, constant = self._shrink, empty
        else:
            constant = extent.low >= extent.high
            span = np.ones_like(extent.low) if self.normalize == "rank" else extent.high - extent.low
            if extent.deviation is not None:
                span = np.maximum(DEVIATIONS * extent.deviation, np.finfo(float).smallest_subnormal)
        constant = constant & self.numeric
        fitted = self.numeric & ~constant
        # Label codes lie strictly inside −1 … levels, so a missing label is at least 1 from each of them.
        low = np.where(fitted, extent.low, np.where(self.nominal, -1, 0))
        high = np.where(
            fitted, extent.high, np.where(self.nominal, self.levels, np.maximum(self.levels - 1, 1))
        )
        span = np.where(fitted, span, np.where(self.nominal, 1, high))
        # WEKA keeps a column that has no value, since a query may yet bring one.
        weight = np.where(empty & (not self.conventions.running_ranges), 0, self.weights)
        return Scale(low, high, span, weight, constant)

    def encoded_queries(self, values: Floats, numbers: Ints | None = None) -> Queries:
        """Rows that are encoded already, such as training rows, on the training scale."""
        return Queries(values, lambda _: self.scale, numbers)

    def queries(self, inputs: Floats, numbers: Ints | None = None) -> Queries:
        values = self.encode(inputs)
        if not self.conventions.running_ranges or not len(values):
            return self.encoded_queries(values, numbers)
        extents, stages = running_extents(self.extent, values)

        def scale(which: Ints) -> Scale:
            stage = stages[which]
            if not stage.any():
                return self.scale
            stage = stage[0] if (stage == stage[0]).all() else stage
            return self.scale_of(Extent(extents.low[stage], extents.high[stage]))

        # Wider ranges only shrink the differences between present values, but they move missing ones.
        missing = self.has_missing | missing_columns(values)
        moves = (extents.low[1:] != extents.low[:-1]) | (extents.high[1:] != extents.high[:-1])
        breaks = np.searchsorted(stages, np.flatnonzero(moves[:, missing].any(axis=1)) + 1)
        return Queries(values, scale, numbers, stages=stages, breaks=breaks.tolist())

    def own_queries(self, refit: bool = False) -> Queries:
        """Each training row as a query that cannot find itself; with `refit`, on the scale of the others."""
        queries = self.encoded_queries(self.rows)._replace(own_rows=np.arange(len(self.rows)))
        if not refit or self.conventions.running_ranges:  # there the query puts its own values back
            return queries
        extent = extents_without_each(self.extent, self.rows)
        return queries._replace(scale=lambda which: self.scale_of(extent(which)))

    def stretch(self, scale: Scale) -> Floats:
        """What a difference is multiplied by, if weights are applied before the power is."""
        return scale.weight if self.power == np.inf else scale.weight ** (1 / self.power)

    def least_ratio(self, values: Floats, scale: Scale, shared: Scale) -> Floats:
        """A factor ρ for each query, such that its distances are at least ρ times those on the shared scale."""
        ratio = divide(self.stretch(scale), self.stretch(shared)) * divide(shared.span, scale.span)
        # A missing value lies half the range, plus the way to its middle, from a present one.
        half, shared_half = (scale.high - scale.low) / 2, (shared.high - shared.low) / 2
        shift = np.abs((scale.low + half) - (shared.low + shared_half))
        missing = self.has_missing | np.isnan(values)
        ratio = ratio * np.where(missing, np.fmin(divide(half, shared_half + shift), 1), 1)
        # A column that is constant for one query alone hides differences, unless there are none.
        hides = missing | (values != self.extent.low) | (values != self.extent.high)
        ratio = np.where(scale.constant & ~shared.constant, ~hides, ratio)
        return np.fmin.reduce(ratio, axis=1, initial=1.0)


def missing_columns(values: Floats) -> Mask:
    return np.isnan(reduce_columns(np.minimum, values, 0.0))
