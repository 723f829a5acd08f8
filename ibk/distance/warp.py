"""The learned scale of `--normalize learned`: a rising curve for each number, and a place for each label.

This module only applies a warp. `ibk.learners.auto` learns one.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, with_spare_labels


class NumberWarp(NamedTuple):
    """A piecewise linear curve. Two numbers differ by as much as it rises between them."""

    values: Floats  # ascending, in the units of the file
    heights: Floats  # rising from 0
    median: float  # which stands for a missing value

    @property
    def extent(self) -> float:
        """The largest difference between two values."""
        return float(self.heights[-1])

    def heights_at(self, values: Floats) -> Floats:
        """The curve at these values, from 0 to 1. It is level beyond the training range."""
        halves = np.where(np.isnan(values), self.median, values) / 2  # whose differences cannot overflow
        return np.interp(halves, self.values / 2, self.heights / self.extent)


class LabelWarp(NamedTuple):
    """Two unequal labels differ by the gap between their positions, plus both their radii.

    The arrays have a value for each label, then one for missing, and then one for any label that training lacks.
    """

    positions: Floats
    radii: Floats

    @property
    def extent(self) -> float:
        """At least the largest difference between two labels."""
        return float((self.positions + self.radii).max() - (self.positions - self.radii).min())

    def between(self, one: Ints, other: Ints | int) -> Floats:
        """The differences between the labels at these places."""
        differences = np.abs(self.positions.take(one) - self.positions.take(other))
        differences += (self.radii.take(one) + self.radii.take(other)) * (one != other)
        return differences


Warp = Mapping[int, NumberWarp | LabelWarp]  # by position among the inputs; those that say nothing are absent


class WarpedLabels:
    """The `LabelDifferences` of some columns under their warps, each in units of its extent."""

    def __init__(self, warps: Sequence[LabelWarp], columns: Ints) -> None:
        self.columns = columns
        sizes = np.array([len(warp.radii) for warp in warps])
        self._levels, self._starts = sizes - 2, np.cumsum(sizes) - sizes
        positions = np.concatenate([(warp.positions - warp.positions.min()) / warp.extent for warp in warps])
        radii = np.concatenate([warp.radii / warp.extent for warp in warps])
        self._joined = LabelWarp(positions, radii)  # the labels of all columns, end to end
        # For indexes, labels take turns to lie a radius above and below their positions, from the widest down.
        sides = np.concatenate(
            [[*np.argsort(np.argsort(-warp.radii[:-2], kind="stable")), 0, 1] for warp in warps]
        )
        self._coordinates = positions + np.where(sides % 2, radii, -radii)

    def encode(self, labels: Floats) -> Floats:
        return with_spare_labels(labels, self._levels)

    def between(self, first: Floats, second: Floats) -> Floats:
        starts = self._starts.reshape(-1, *[1] * (first.ndim - 1))
        return self._joined.between(first.astype(np.intp) + starts, second.astype(np.intp) + starts)

    def coordinates(self, encoded: Floats) -> Floats:
        return self._coordinates.take(encoded.astype(np.intp) + self._starts)
