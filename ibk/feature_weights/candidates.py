"""Each attribute's term in the distance between some anchor rows and their nearer neighbours.

With these in hand, the distances under any weights are one matrix product away.
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, magnitude
from ibk.core.content_order import column_order
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace
from ibk.runtime.blocks import slices
from ibk.search import NeighbourBatch, Search

MOST_CELLS = 1 << 22
_LEAST_CANDIDATES = 48
_LEAST_ANCHORS = 32


class Candidates(NamedTuple):
    """Some anchor rows, each with the nearer rows that could become its neighbours under other weights."""

    anchors: Ints
    rows: Ints  # anchors × candidates
    terms: Floats  # columns × anchors × candidates, in float32, in units of the mean total
    power: float  # of the differences in the terms
    columns: Ints  # of the metric, in the order of `terms`, which the order of the file does not affect

    @classmethod
    def of(
        cls, train: Dataset, space: FeatureSpace, most_anchors: int, most_cells: int = MOST_CELLS
    ) -> "Candidates":
        """Draws the anchors in a seeded order, which also cuts ties among candidates, and finds the candidates."""
        order = train.shuffled()
        space, columns = space.take(order), len(space.scaler.columns)
        size = min(train.size, most_anchors, max(_LEAST_ANCHORS, most_cells // columns // _LEAST_CANDIDATES))
        count = min(train.size - 1, max(_LEAST_CANDIDATES, most_cells // columns // size))
        ordered = np.argsort(np.argsort(column_order(train))[space.scaler.columns])
        power = 1 if space.distance.weight_exponent == 1 and not space.distance.is_maximum else 2
        rows, terms = np.empty((size, count), np.intp), np.empty((columns, size, count), np.float32)
        stretch = space.stretch()
        widths = np.where(
            space.scaler.nominal,
            1,
            (space.scaler.scale.high - space.scaler.scale.low) / space.scaler.scale.span,
        )
        stretch = stretch / magnitude(np.fmin(widths * stretch, 1e308))

        def keep(batch: NeighbourBatch) -> None:
            rows[batch.query_indices] = nearest = batch.neighbours.first(count)[0]
            for part in slices(len(nearest), 16_384 // count):
                differences = batch.measurer.pairs(
                    batch.places[part].repeat(count), nearest[part].ravel()
                ).differences
                stretched = np.fmin(differences * stretch[:, None], 4)[ordered]
                terms[:, batch.query_indices[part]] = (stretched**power).reshape(columns, -1, count)

        Search(space).run(space.own_queries(), count, keep, np.arange(size))
        terms /= np.float32(terms.sum(axis=0).mean() or 1)
        return cls(order[:size], order[rows], terms, power, ordered)

    def totals(self, weights: Floats) -> Floats:
        """The sum of the terms under these weights, anchors × candidates."""
        return (weights.astype(np.float32) @ self.terms.reshape(len(weights), -1)).reshape(self.rows.shape)

    def for_space(self, weights: Floats, space: FeatureSpace) -> Floats:
        """Weights for the space's columns, which stretch its axes as much as these stretch the terms."""
        return (weights / (weights.max() or 1))[np.argsort(self.columns)] ** (
            space.distance.weight_exponent / self.power
        )

    def outcome_gaps(self, train: Dataset) -> Floats:
        """For anchors × candidates, 1 if their classes differ and else 0; or the gap between targets in deviations."""
        if not train.schema.is_regression:
            return (train.target[self.rows] != train.target[self.anchors, None]).astype(np.float32)
        target = train.target / magnitude(train.target)
        gaps = divide(target[self.rows] - target[self.anchors, None], target.std())
        return np.nan_to_num(gaps).astype(np.float32)
