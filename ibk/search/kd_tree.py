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
from ibk.runtime.parallel import for_row_blocks
from ibk.search.embedding import Embedding, Shortlist

_LONG_LIST = 128
_MOST_LONG_ENTRIES = 500_000  # these take about as long as loading Numba


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


class KDTreeIndex:
    """A `Shortlist` from pykdtree's tree."""

    block = 1 << 13

    def __init__(self, embedding: Embedding, successor: Callable[[Embedding], Shortlist | None]) -> None:
        """`successor` builds the index that takes over long lists, as among many ties, which cost this tree dearly."""
        self._embedding = embedding
        self._successor, self._long_entries = cache(partial(successor, embedding)), 0
        columns = embedding.rows.shape[1]
        self._ratio = min(1.0, columns ** (1 / embedding.power - 1 / 2))
        self._bits = min(8, 24 // columns)
        self._grid = (2**self._bits - 1) / np.maximum(embedding.high - embedding.low, 1e-30)
        cells, bits = np.arange(2**self._bits), np.arange(self._bits)[:, None]
        self._spread = (((cells >> bits) & 1) << (bits * columns)).sum(axis=0)

        points, keys = np.empty(embedding.rows.shape, np.float32), np.empty(len(embedding.rows), np.intp)

        def place(block: slice) -> None:
            points[block] = embedding.of(embedding.rows[block])
            keys[block] = self._curve_keys(points[block])

        for_row_blocks(place, points)
        self._order = stable_order(keys)
        ordered = np.empty_like(points)
        for_row_blocks(
            lambda block: points.take(self._order[block], axis=0, out=ordered[block], mode="clip"), points
        )
        self._tree = KDTree(ordered, leafsize=32)

    def _curve_keys(self, points: Floats) -> Ints:
        """Each point's place on a Z-order curve. Sorted by it, rows that are close in space lie close in memory."""
        keys = np.zeros(len(points), np.intp)
        for column, (low, grid) in enumerate(zip(self._embedding.low, self._grid, strict=True)):
            cells = np.clip((points[:, column] - low) * grid, 0, 2**self._bits - 1).astype(np.intp)
            keys |= (self._spread << column).take(cells)
        return keys

    def sort_keys(self, values: Floats) -> Ints:
        return self._curve_keys(self._embedding.of_queries(values))

    def nearest(self, values: Floats, count: int, row_numbers: Ints | None = None) -> tuple[Ints, Floats]:
        if count > _LONG_LIST:
            self._long_entries += len(values) * count
            if self._long_entries > _MOST_LONG_ENTRIES and (successor := self._successor()):
                return successor.nearest(values, count)
        points = self._embedding.of_queries(values)
        with _openmp().limit(limits=1):  # blocks of queries already run on threads
            found, places = self._tree.query(np.ascontiguousarray(points), k=count)
        # The tree prunes on running float32 sums, whose error grows with its depth.
        distances = found * (self._ratio * (1 - 1e-4))
        sizes = np.abs(points) @ np.ones(points.shape[1], np.float32)
        return self._order.take(places), self._embedding.bounds(distances, sizes)
