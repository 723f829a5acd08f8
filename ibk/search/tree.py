"""A ready-made k-d tree over complete numeric rows with few columns, for jobs too short to load Numba for.

The tree is Euclidean. Other metrics use it too, since in m columns ‖x‖ₚ ≥ ‖x‖₂ · min(1, m^(1/p − 1/2)).
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from pykdtree.kdtree import KDTree
from threadpoolctl import ThreadpoolController

from ibk.core.arrays import Floats, Ints, stable_order
from ibk.core.parallel import for_row_blocks
from ibk.search.positions import Positions, Shortlist

_LONG_LIST = 128
_MOST_LONG_ENTRIES = 500_000  # these take about as long as loading Numba


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


class Tree:
    block = 1 << 13

    def __init__(self, positions: Positions, successor: Callable[[Positions], Shortlist | None]) -> None:
        """The successor takes over long lists, as among many ties, which cost this tree their length squared."""
        self._positions = positions
        self._successor, self._long_entries = cache(partial(successor, positions)), 0
        columns = positions.rows.shape[1]
        self._ratio = min(1.0, columns ** (1 / positions.power - 1 / 2))
        self._bits = min(8, 24 // columns)
        self._grid = (2**self._bits - 1) / np.maximum(positions.high - positions.low, 1e-30)
        cells, bits = np.arange(2**self._bits), np.arange(self._bits)[:, None]
        self._spread = (((cells >> bits) & 1) << (bits * columns)).sum(axis=0)

        points, keys = np.empty(positions.rows.shape, np.float32), np.empty(len(positions.rows), np.intp)

        def place(block: slice) -> None:
            points[block] = positions.of(positions.rows[block])
            keys[block] = self._curve_keys(points[block])

        for_row_blocks(place, points)
        self._order = stable_order(keys)
        ordered = np.empty_like(points)
        for_row_blocks(
            lambda block: points.take(self._order[block], axis=0, out=ordered[block], mode="clip"), points
        )
        self._tree = KDTree(ordered, leafsize=32)

    def _curve_keys(self, points: Floats) -> Ints:
        """Place on a Z-order curve. Rows close in space then lie close in memory."""
        keys = np.zeros(len(points), np.intp)
        for column, (low, grid) in enumerate(zip(self._positions.low, self._grid, strict=True)):
            cells = np.clip((points[:, column] - low) * grid, 0, 2**self._bits - 1).astype(np.intp)
            keys |= (self._spread << column).take(cells)
        return keys

    def places(self, values: Floats) -> Ints:
        return self._curve_keys(self._positions.of_queries(values))

    def nearest(self, values: Floats, count: int, numbers: Ints | None = None) -> tuple[Ints, Floats]:
        if count > _LONG_LIST:
            self._long_entries += len(values) * count
            if self._long_entries > _MOST_LONG_ENTRIES and (successor := self._successor()):
                return successor.nearest(values, count)
        points = self._positions.of_queries(values)
        with _openmp().limit(limits=1):  # blocks of queries already run on threads
            found, places = self._tree.query(np.ascontiguousarray(points), k=count)
        # The tree prunes on running float32 sums, whose error grows with its depth.
        distances = found * (self._ratio * (1 - 1e-4))
        sizes = np.abs(points) @ np.ones(points.shape[1], np.float32)
        return self._order.take(places), self._positions.bounds(distances, sizes)
