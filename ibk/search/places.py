"""Indexes for spaces with a place, which they see as three coordinates. A chord is never longer than its arc."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes
from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.distance.compound.great_circle import EARTH_RADIUS, GreatCircleMeasure
from ibk.distance.space import FeatureSpace, Queries
from ibk.options import ModelOptions
from ibk.search.back_ends import Index, IndexChooser
from ibk.search.embedding import Shortlist, lower_bound


class PlaceIndexes:
    """Searches a plain space, of the coordinates and the other columns, in which no distance is larger."""

    def __init__(self, space: FeatureSpace) -> None:
        self._space, scaler, bound = space, space.scaler, lower_bound(space)
        ((self._column, measure),) = scaler.measures.items()
        assert isinstance(measure, GreatCircleMeasure)
        self._measure = measure
        left_out = [self._column, *(scaler.label_differences.columns if scaler.label_differences else ())]
        # These rows alone would expect other differences at their gaps.
        if scaler.expected and len(space.rows) < scaler.fitted_rows:
            left_out += np.flatnonzero(scaler.has_missing).tolist()
        scale = scaler.scale
        self._others = np.setdiff1d(np.flatnonzero((scale.weight > 0) & ~scale.constant), left_out)
        self._spans = scale.span[self._others]
        # A lone place ranks alike under every power. Otherwise ‖x‖ₚ ≤ 3^(1/p − 1/2) ‖x‖₂ for p below 2.
        power = bound.power if len(self._others) else 2.0
        self._stretch = float(bound.stretch(scale.weight)[self._column]) * EARTH_RADIUS / measure.span
        self._stretch *= min(1.0, 3 ** (1 / 2 - 1 / power))
        codes = label_codes(space.rows[:, self._column])
        points = measure.stored.matrix(3).take(codes, axis=0, mode="clip")
        attributes = [
            scaler.attributes[column] if scaler.nominal[column] else Attribute("") for column in self._others
        ] + [Attribute("")] * 3
        self._schema = Schema(tuple(attributes), Attribute(""))
        metric = {"metric": "chebyshev"} if power == np.inf else {"metric": "minkowski", "p": power}
        options = ModelOptions.parse({**metric, "normalize": "none", "gaps": scaler.gaps})
        weights = np.append(scale.weight[self._others], np.ones(3))
        self._plain = FeatureSpace.fit(self._dataset(space.rows, points, codes < 0), options, weights)
        self._chooser = IndexChooser(self._plain)

    @classmethod
    def can_serve(cls, space: FeatureSpace, queries: Queries) -> bool:
        """Not with several places, or none that is known. Nor where gaps make the other terms count for more."""
        scaler = space.scaler
        is_known = all(
            len(each.stored) and scaler.scale.weight[column] for column, each in scaler.measures.items()
        )
        skips = scaler.gaps == "skip" and (scaler.has_missing.any() or np.isnan(queries.values).any())
        return len(scaler.measures) == 1 and is_known and not skips

    def _dataset(self, values: Floats, points: Floats, is_missing: np.ndarray) -> Dataset:
        """Encoded rows as rows of the plain space. A missing place gets some stored one, which is no farther away."""
        points = points * self._stretch
        points[is_missing] = self._measure.some_place * self._stretch
        inputs = np.hstack([values[:, self._others] / self._spans, points]) if len(self._others) else points
        return Dataset.of("", self._schema, inputs)

    def plain_values(self, values: Floats, attributes: Sequence[Attribute]) -> Floats:
        """Encoded queries, whose columns have these attributes, as those of the plain space."""
        codes, points = label_codes(values[:, self._column]), np.zeros((len(values), 3))
        known = self._measure.encode(attributes[self._column], codes[codes >= 0])
        points[codes >= 0] = known.values.reshape(-1, 3)
        return self._plain.scaler.encode(self._dataset(values, points, codes < 0).inputs)

    def index_for(self, queries: Queries, k: int, size: int) -> Index | None:
        """The index to search `size` of the queries with, if one pays."""
        gaps = np.append(np.isnan(queries.values[:, self._others]).any(axis=0), [False] * 3)
        index = self._chooser.index_for(
            self._plain.encoded_queries(np.where(gaps, np.nan, 0)[None]), self._plain.scaler.scale, k, size
        )
        if index is None:
            return None
        attributes = queries.attributes or self._space.scaler.attributes
        shortlist = _PlaceShortlist(self, index.shortlist, attributes, self._column, 1e-15 * self._stretch)
        return index._replace(shortlist=shortlist, scale=self._space.scaler.scale)


class _PlaceShortlist(NamedTuple):
    """A `Shortlist` of the plain space, for queries of the true one."""

    indexes: PlaceIndexes
    plain: Shortlist
    attributes: Sequence[Attribute]
    column: int
    slack: float  # for the rounding of the coordinates

    @property
    def block(self) -> int:
        return self.plain.block

    def sort_keys(self, values: Floats) -> Ints:
        return self.plain.sort_keys(self.indexes.plain_values(values, self.attributes))

    def nearest(self, values: Floats, count: int, row_numbers: Ints | None = None) -> tuple[Ints, Floats]:
        """A query without a place gets bounds of 0, and so in the end has every row measured."""
        rows, bounds = self.plain.nearest(self.indexes.plain_values(values, self.attributes), count)
        return rows, np.where(np.isnan(values[:, [self.column]]), 0, bounds - self.slack)
