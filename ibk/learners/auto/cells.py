"""A tree that cuts the points into cells of nearly equal size, along their principal directions."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.learners.auto.points import Points
from ibk.runtime.parallel import stop_if_abandoned

_SAMPLE = 500
_ITERATIONS = 4  # few, so that trees differ and their average has no sharp borders


class Cells(NamedTuple):
    """A partition of the rows. Cut c lies between cells c and c + 1; a run of cells divides at its middle cut."""

    normals: Floats  # cuts × axes
    thresholds: Floats  # cuts
    rows: Ints  # the training rows, cell by cell

    @classmethod
    def of(cls, points: Points, squared: bool, count: int, random: np.random.Generator) -> "Cells":
        """Cuts the points into `count` cells."""
        axes = _axes(points, squared)
        normals, thresholds = (
            np.zeros((count - 1, axes.shape[1]), np.float32),
            np.zeros(count - 1, np.float32),
        )
        cells, runs = cls(normals, thresholds, np.arange(points.size)), [(0, count)]
        while runs:
            stop_if_abandoned()
            first, last = runs.pop()
            if last - first > 1:
                middle, rows = (first + last) // 2, cells.rows[cells.span(first, last)]
                normals[middle - 1] = _principal_direction(axes[random.choice(rows, _SAMPLE)], random)
                heights = _heights(axes[rows], normals[middle - 1])
                order, below = np.argsort(heights, kind="stable"), len(cells.rows[cells.span(first, middle)])
                rows[:], thresholds[middle - 1] = rows[order], heights[order[below - 1 : below + 1]].mean()
                runs += [(first, middle), (middle, last)]
        return cells

    @property
    def total(self) -> int:
        """How many cells there are."""
        return len(self.thresholds) + 1

    def span(self, first: int, last: int) -> slice:
        """The part of `rows` that belongs to the cells from `first` up to, but not including, `last`."""
        return slice(len(self.rows) * first // self.total, len(self.rows) * last // self.total)

    def members(self, cell: int) -> Ints:
        """The training rows of one cell."""
        return self.rows[self.span(cell, cell + 1)]

    def locate(self, points: Points, squared: bool) -> list[tuple[int, Ints]]:
        """Each cell that any of the points fall in, and those points."""
        axes, found, runs = _axes(points, squared), [], [(0, self.total, np.arange(points.size))]
        while runs:
            first, last, which = runs.pop()
            if len(which) and last - first == 1:
                found.append((first, which))
            elif len(which):
                middle = (first + last) // 2
                below = _heights(axes[which], self.normals[middle - 1]) < self.thresholds[middle - 1]
                runs += [(first, middle, which[below]), (middle, last, which[~below])]
        return found


def _axes(points: Points, squared: bool) -> Floats:
    """The points as vectors, rows × axes. A label column is one axis, with odd and even labels on opposite sides."""
    radii = np.sqrt(points.radii / 2) if squared else points.radii
    return np.ascontiguousarray(np.vstack([points.coordinates, np.where(points.labels & 1, radii, -radii)]).T)


def _heights(axes: Floats, normal: Floats) -> Floats:
    """Each point's place along the normal. It is rounded from double precision, so no other row affects it."""
    return np.einsum("ij,j->i", axes, normal, dtype=float).astype(np.float32)


def _principal_direction(sample: Floats, random: np.random.Generator) -> Floats:
    """Roughly the direction in which the sample varies most, found by power iteration."""
    centred, direction = sample - sample.mean(axis=0, dtype=float), random.normal(size=sample.shape[1])
    for _ in range(_ITERATIONS):
        direction = (centred @ direction) @ centred
        direction /= np.linalg.norm(direction) or 1
    return direction
