"""An order in which near rows share a tile: a k-d partition that cuts several slabs at a time.

The order only decides how many tiles a search can skip, so rough sorting is good enough.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from ibk.core.arrays import Array, Floats, Ints
from ibk.runtime.compiled import compiled
from ibk.runtime.parallel import even_shares, run_each
from ibk.search.scan.simd import TILE

_SLABS = (4, TILE // 4)  # in turn from the bottom, so that two cuts make one node of the tree of boxes
_SAMPLE = 16
_MOST_BUCKETS = 2048
_WORTH_THREADS = 200_000  # rows


class Partition:
    """Holds the `order` of the rows, and the cuts that made it."""

    def __init__(self, points: Floats) -> None:
        self.order: Array = np.arange(len(points), dtype=np.uint32)
        sizes = [TILE]
        while sizes[0] < len(points):
            sizes.insert(0, sizes[0] * _SLABS[(len(sizes) - 1) % 2])
        self._levels: list[tuple[Array, Floats]] = []
        for size, slab in pairwise(sizes):
            count = -(-len(points) // size)
            level = np.zeros(count, np.uint32), np.full((count, size // slab - 1), 3e38, np.float32)
            cut = partial(self._cut, points, size, *level)
            run_each(cut, even_shares(count, count), threaded=len(points) > _WORTH_THREADS)
            self._levels.append(level)

    def _cut(self, points: Floats, size: int, columns: Array, cuts: Floats, cells: slice) -> None:
        """Cuts some of the cells of one level."""
        _cut(points, self.order[cells.start * size : cells.stop * size], size, columns[cells], cuts[cells])

    def tiles_of(self, points: Floats) -> Ints:
        """The tile in whose cell each point lies."""
        cells = np.zeros(len(points), np.intp)
        for columns, cuts in self._levels:
            _descend(points, columns, cuts, cells)
        return cells


@compiled
def _cut(points: Floats, order: Ints, size: int, columns: Ints, cuts: Floats) -> None:
    """Sorts each cell of `size` rows along its widest column, by counting."""
    longest = min(size, len(order))
    buckets, moved = np.empty(longest, np.uint32), np.empty(longest, np.uint32)
    starts = np.empty(min(_MOST_BUCKETS, longest // 4 + 8) + 1, np.uint32)
    low, high = np.empty(points.shape[1], np.float32), np.empty(points.shape[1], np.float32)
    for cell in range(len(columns)):
        rows, widest = order[cell * size : (cell + 1) * size], 0
        low[:], high[:] = 3e38, -3e38
        for row in rows[:: max(1, len(rows) // _SAMPLE)]:
            for column in range(len(low)):
                low[column] = min(low[column], points[row, column])
                high[column] = max(high[column], points[row, column])
        for column in range(len(low)):
            if high[column] - low[column] > high[widest] - low[widest]:
                widest = column
        last, zero, least = np.float32(len(starts) - 2), np.float32(0), low[widest]
        factor = np.float32((last - 1) / max(high[widest] - least, 1e-20))
        for place in range(len(rows)):
            buckets[place] = min(
                max((points[rows[place], widest] - least) * factor + np.float32(1), zero), last
            )
        starts[:] = 0
        for place in range(len(rows)):
            starts[buckets[place] + 1] += 1
        for bucket in range(1, len(starts)):
            starts[bucket] += starts[bucket - 1]
        for place in range(len(rows)):
            moved[starts[buckets[place]]] = rows[place]
            starts[buckets[place]] += 1
        for place in range(len(rows)):
            rows[place] = moved[place]
        columns[cell], slab = widest, size // (cuts.shape[1] + 1)
        for cut in range((len(rows) - 1) // slab):
            cuts[cell, cut] = points[rows[(cut + 1) * slab], widest]


@compiled
def _descend(points: Floats, columns: Ints, cuts: Floats, cells: Ints) -> None:
    """Moves each point from its cell to the slab of that cell in which it lies."""
    for point in range(len(points)):
        cell, slab = cells[point], 0
        for cut in range(cuts.shape[1]):
            slab += points[point, columns[cell]] >= cuts[cell, cut]
        cells[point] = cell * (cuts.shape[1] + 1) + slab
