"""Rows as a learned distance places them, and the distances between them."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.learners.auto import loops
from ibk.learners.auto.encoding import take_rows


class Points(NamedTuple):
    """Rows in a learned space. Two are apart by their coordinates, and by both radii wherever their labels differ."""

    coordinates: Floats  # axes × rows
    labels: Ints  # label columns × rows
    radii: Floats  # label columns × rows

    @property
    def size(self) -> int:
        return self.coordinates.shape[1]

    def take(self, rows: Ints | slice) -> "Points":
        return Points(*(take_rows(part, rows) for part in self))


def separations(left: Points, right: Points, squared: bool) -> Floats:
    """Manhattan distances, or squared Euclidean ones, left × right."""
    out = np.zeros((left.size, right.size), np.float32)
    loops.add_differences(left.coordinates, right.coordinates, squared, out)
    if len(left.labels):
        loops.add_mismatches(left.labels, left.radii, right.labels, right.radii, out)
    return out


def separation_gradients(points: Points, weights: Floats, squared: bool) -> tuple[Floats, Floats]:
    """The gradients of Σ weights × separations(points, points), by coordinates and by radii. Weights are symmetric."""
    by_coordinate, by_radius = np.empty_like(points.coordinates), np.empty_like(points.radii)
    if squared:
        centred = points.coordinates - points.coordinates[:, :1]
        by_coordinate = 2 * (centred * weights.sum(axis=1) - centred @ weights)
    else:
        loops.signed_sums(points.coordinates, weights, by_coordinate)
    if len(points.labels):
        loops.mismatch_sums(points.labels, weights, by_radius)
    return 2 * by_coordinate, 2 * by_radius
