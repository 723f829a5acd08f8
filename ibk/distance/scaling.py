"""Putting attributes on one scale, as learned from the training rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask
from ibk.core.conventions import conventions_for
from ibk.core.dataset import Dataset
from ibk.distance.extents import DEVIATIONS, Extent, survey, with_deviation
from ibk.options import ModelOptions

if TYPE_CHECKING:
    from ibk.distance.compound.measure import Measure
    from ibk.distance.expected import ExpectedDifferences
    from ibk.distance.transform import RowTransform
    from ibk.distance.warp import Warp

_HUGE = np.finfo(float).max / 8


class Scale(NamedTuple):
    """Two values differ by |x − y| / span. A missing value could be anything from low to high.

    Each array has a value for each column, and a row for each query if the queries differ in scale.
    """

    low: Floats
    high: Floats
    span: Floats
    weight: Floats
    constant: Mask  # every present value counts as `low`


class LabelDifferences(Protocol):
    """For some nominal columns, a learned difference between any two labels, from 0 to 1."""

    columns: Ints  # among the scaler's

    def encode(self, labels: Floats) -> Floats:
        """The codes of these columns, with two spare ones after each column's own: missing, and any new label."""

    def between(self, first: Floats, second: Floats) -> Floats:
        """The differences between encoded labels. Both arrays have these columns along the first axis."""

    def coordinates(self, encoded: Floats) -> Floats:
        """For indexes, a number within ±1 for each label, such that two differ by no more than their labels do."""


class Quantiles:
    """A value's place among the training values, from 0 to 1. Equal values share their mean place."""

    def __init__(self, values: Floats) -> None:
        self._values, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        self._places = (np.cumsum(counts) - (counts + 1) / 2) / max(1, counts.sum() - 1)

    def __call__(self, values: Floats) -> Floats:
        if not len(self._values):
            return values
        return np.where(np.isnan(values), np.nan, np.interp(values, self._values, self._places))


class Scaler:
    """Picks the inputs that can affect a distance, which become its `columns`, and learns their `scale`.

    Encoding leaves most values as they are, so that large data is not copied: differences are divided by the span
    only when they are measured. Every array attribute has one value for each of the columns.
    """

    fitted_rows: int
    extent: Extent
    has_missing: Mask
    scale: Scale

    def __init__(
        self,
        train: Dataset,
        options: ModelOptions,
        weights: Floats,
        warp: "Warp | None" = None,
        transform: "type[RowTransform] | None" = None,
    ) -> None:
        """`weights` has one for each input, and 0 leaves the input out. Call `fit_encode` next.

        `--normalize learned` scales by the `warp`. Until there is one, it starts from ranks. Any `transform` is
        learned from the scaled numbers, and takes the place of their scale.
        """
        attributes = train.schema.inputs
        self.conventions = conventions_for(options.weka)
        self.warp, self.gaps = warp, options.gaps
        # whether skipping a gap makes the other terms count for more
        self.averages = options.metric != "chebyshev"
        self.expected: ExpectedDifferences | None = None
        self.normalize = "rank" if options.normalize == "learned" and warp is None else options.normalize
        can_differ = [attribute.kind != "date" or self.conventions.dates_differ for attribute in attributes]
        self.columns = np.flatnonzero((weights > 0) & np.array(can_differ, bool))
        self.weights = weights[self.columns]
        self.attributes = [attributes[column] for column in self.columns]
        kinds = [attribute.kind for attribute in self.attributes]
        self.nominal = np.array([kind == "nominal" for kind in kinds], bool)  # whose labels differ by 0 or 1
        self.numeric = np.array([kind in ("numeric", "date") for kind in kinds], bool)
        self.levels = np.array([len(attribute.labels) for attribute in self.attributes], np.intp)
        self.measures: dict[int, Measure] = {}  # for each compound column, which keeps its codes
        if train.schema.has_compounds:
            self._learn_measures(train, options)
        self.transform: RowTransform | None = None
        self._transform_type = transform if self.numeric.any() else None
        self.label_differences: LabelDifferences | None = None
        self._curves: dict[int, Callable[[Floats], Floats]] = {}
        if warp is not None:
            self._apply_warp(warp)
        elif options.nominal_distance == "vdm" and self.nominal.any():
            self._learn_value_differences(train)
        self.changes_values = warp is not None or self.label_differences is not None  # whether `encode` does
        self._shrink = np.ones(len(self.columns))

    def _learn_measures(self, train: Dataset, options: ModelOptions) -> None:
        from ibk.distance.compound.measure import fit_measure

        for column, attribute in enumerate(self.attributes):
            if attribute.is_compound:
                values, is_alone = train.inputs[:, self.columns[column]], len(self.columns) == 1
                self.measures[column] = fit_measure(attribute, values, options, is_alone)

    def _apply_warp(self, warp: "Warp") -> None:
        """Sends each number or ordered label through its curve, and gives other labels their learned differences."""
        from ibk.distance.warp import LabelWarp, WarpedLabels

        labels = []
        for column, each in enumerate(warp[index] for index in self.columns.tolist()):
            if isinstance(each, LabelWarp):
                labels.append(each)
            else:
                self._curves[column], self.numeric[column] = each.heights_at, True
        if labels:
            self._use_for(self.nominal, WarpedLabels(labels, np.flatnonzero(self.nominal)))

    def _use_for(self, columns: Mask, differences: LabelDifferences) -> None:
        """These columns take the learned differences, after which they no longer count as `nominal`."""
        self.label_differences = differences
        self.levels, self.nominal = self.levels + 2 * columns, self.nominal & ~columns

    def _learn_value_differences(self, train: Dataset) -> None:
        """Gives each nominal column that has enough rows its value differences."""
        from ibk.distance.value_differences import ValueDifferences, has_enough_rows

        suited = self.nominal.copy()
        suited[suited] = [has_enough_rows(train, column) for column in self.columns[suited]]
        if suited.any():
            self._use_for(suited, ValueDifferences(train, self.columns[suited], np.flatnonzero(suited)))

    def fit_encode(self, inputs: Floats) -> Floats:
        """Learns the scale from the training inputs, and returns them encoded."""
        rows, self.fitted_rows = self.encode(inputs), len(inputs)
        self.extent, self.has_missing = survey(rows)
        is_huge = np.maximum(self.extent.high, -self.extent.low) > _HUGE
        self._shrink[is_huge] = 1 / 8  # so that ranges stay finite
        if self.normalize == "rank":
            numeric = np.flatnonzero(self.numeric).tolist()
            self._curves = {c: Quantiles(rows[:, c] * self._shrink[c]) for c in numeric}
        if self.normalize == "rank" or np.count_nonzero(is_huge):
            self.changes_values = True
            rows = self.encode(inputs)
            self.extent, _ = survey(rows)
        if self.normalize == "zscore":
            self.extent = with_deviation(self.extent, rows)
        self.scale = self.scale_of(self.extent)
        if self._transform_type:
            rows = self._fit_transform(self._transform_type, rows)
        if self.gaps == "expected":
            from ibk.distance import expected

            self.expected = expected.ExpectedDifferences(
                rows, self.nominal, self.has_missing & ~self.scale.constant
            )
        return rows

    def _fit_transform(self, kind: "type[RowTransform]", rows: Floats) -> Floats:
        """Learns the transform from the encoded training rows, and returns them transformed."""
        numbers = rows if self.numeric.all() else rows[:, self.numeric]
        low, _, span, _, constant = (field[self.numeric] for field in self.scale)
        origins = np.where(constant | (self.normalize != "range"), 0, low)
        if self.normalize == "zscore":
            counts = np.maximum((~np.isnan(numbers)).sum(axis=0), 1)
            origins = np.nansum(numbers / counts, axis=0)
        self.transform = kind(numbers, origins, np.where(constant, 0, 1 / span), self.weights[self.numeric])
        rows, self.changes_values = self._transformed(rows), True
        self.extent, self.has_missing = survey(rows)
        self.scale = self.scale_of(self.extent)
        return rows

    def _transformed(self, values: Floats) -> Floats:
        assert self.transform
        if self.numeric.all():
            return self.transform(values)
        values = values.copy()
        values[:, self.numeric] = self.transform(values[:, self.numeric])
        return values

    def encode(self, inputs: Floats) -> Floats:
        """From rows × inputs to rows × columns, with numbers as quantiles or warped where `--normalize` says so."""
        values = inputs if len(self.columns) == inputs.shape[1] else inputs.take(self.columns, axis=1)
        if self.changes_values and (self._curves or self.label_differences or (self._shrink != 1).any()):
            values = values * self._shrink
        if tables := self.label_differences:
            values[:, tables.columns] = tables.encode(values[:, tables.columns])
        for column, curve in self._curves.items():
            values[:, column] = curve(values[:, column])
        return self._transformed(values) if self.transform else values

    def scale_of(self, extent: Extent) -> Scale:
        """The scale that training rows of this extent would give."""
        empty = extent.low > extent.high
        weights = self.weights
        if self.transform:
            span, constant, weights = np.ones(len(weights)), empty, weights.copy()
            weights[self.numeric] = self.transform.weights
        elif self.normalize == "none":
            span, constant = self._shrink, empty
        else:
            constant = extent.low >= extent.high
            span = (
                np.ones_like(extent.low)
                if self.normalize in ("rank", "learned")
                else extent.high - extent.low
            )
            if extent.deviation is not None:
                span = np.maximum(DEVIATIONS * extent.deviation, np.finfo(float).smallest_subnormal)
        constant = constant & self.numeric
        fitted = self.numeric & ~constant
        if fitted.ndim == 1 and np.count_nonzero(fitted) == len(fitted):  # only numbers that vary
            return Scale(extent.low, extent.high, span, weights, constant)
        # Label codes lie strictly inside −1 … levels, so a missing label is at least 1 from each of them.
        low = np.where(fitted, extent.low, np.where(self.nominal, -1, 0))
        high = np.where(
            fitted, extent.high, np.where(self.nominal, self.levels, np.maximum(self.levels - 1, 1))
        )
        span = np.where(fitted, span, np.where(self.nominal, 1, high))
        # WEKA keeps a column that has no value, since a query may yet bring one.
        weight = np.where(empty & (not self.conventions.running_ranges), 0, weights)
        for column, measure in self.measures.items():
            high[..., column], span[..., column] = measure.largest, 1
        return Scale(low, high, span, weight, constant)
