"""Boxes around rows of one class, and the distances to them."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask
from ibk.runtime.memory import require_memory

SLACK = 1 + 1e-6  # a factor on distances that allows for ties and rounding


class ScaledRows(NamedTuple):
    """Rows as boxes see them."""

    numbers: Floats  # rows × numeric columns, scaled and weighted
    labels: Ints  # rows × nominal columns, as places in one list of all their labels

    def take(self, rows: Ints | slice) -> "ScaledRows":
        return ScaledRows(self.numbers[rows], self.labels[rows])


class Boxes(NamedTuple):
    """An interval for each number and a set of allowed labels. Arrays have a column for each box."""

    low: Floats  # numeric columns × boxes
    high: Floats
    excludes: Mask  # labels × boxes
    label_costs: Floats  # what an excluded label adds to a squared distance, for each nominal column

    @classmethod
    def around(cls, points: ScaledRows, box_of_point: Ints, labels: int, label_costs: Floats) -> "Boxes":
        """The smallest box around each group of the points. `labels` is the length of the list of labels."""
        count, columns = int(box_of_point.max()) + 1, points.numbers.shape[1]
        require_memory(count * (16 * columns + labels), "the boxes of NNge")
        low, high = np.full((columns, count), np.inf), np.full((columns, count), -np.inf)
        for column, numbers in enumerate(points.numbers.T):
            np.minimum.at(low[column], box_of_point, numbers)
            np.maximum.at(high[column], box_of_point, numbers)
        excludes = np.ones((labels, count), bool)
        excludes[points.labels, box_of_point[:, None]] = False
        return cls(low, high, excludes, label_costs)

    @property
    def size(self) -> int:
        return self.low.shape[1]

    def take(self, boxes: Ints) -> "Boxes":
        return Boxes(
            self.low.take(boxes, 1), self.high.take(boxes, 1), self.excludes.take(boxes, 1), self.label_costs
        )

    def squared_distances(self, points: ScaledRows) -> Floats:
        """The squared distance from each point to each box, points × boxes; 0 inside a box."""
        numbers = points.numbers[:, :, None]
        return self._squared_gaps(numbers, numbers, self.excludes[points.labels])

    def lower_bounds(self, points: ScaledRows) -> Floats:
        """For each box, a squared distance that none of the points is nearer than."""
        excludes_all = [self.excludes[np.unique(labels)].all(axis=0) for labels in points.labels.T]
        return self._squared_gaps(
            points.numbers.min(axis=0)[:, None],
            points.numbers.max(axis=0)[:, None],
            np.array(excludes_all, bool).reshape(-1, self.size),
        )

    def _squared_gaps(self, low: Floats, high: Floats, mismatches: Mask) -> Floats:
        """The squared distance from these intervals to each box, whose labels differ where `mismatches` says."""
        gaps = self.low - high
        np.maximum(gaps, low - self.high, out=gaps)
        np.maximum(gaps, 0.0, out=gaps)
        gaps *= gaps
        return np.add.reduce(gaps, axis=-2) + np.add.reduce(mismatches * self.label_costs[:, None], axis=-2)
