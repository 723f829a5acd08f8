"""The nearest rows of a data set to any rows, by number or within a radius. No target is needed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.core.ties import TOLERANCE, tie_limit
from ibk.distance.space import Queries
from ibk.errors import UsageError
from ibk.runtime.blocks import slices
from ibk.runtime.progress import in_progress, tracked
from ibk.search.engine import Search
from ibk.search.job import NeighbourBatch

BLOCK_ENTRIES = 1 << 21  # pairs of a query and a neighbour
_FIRST_K = 16  # that is tried for a radius


class _BlockTooLarge(Exception):
    """The rows within a radius of a block of queries are too many to hold at once."""


class NeighbourIndex(NamedTuple):
    """Some rows, and a search among them. A fitted model's are its `stored` and its `search`.

    Neighbours come nearest first, and a tie with the k-th goes to the earlier row.
    """

    rows: Dataset
    search: Search

    def kneighbors(self, k: int, queries: Dataset | None = None) -> tuple[Floats, Ints]:
        """The distances and row numbers of each query's k nearest rows, queries × k.

        Without queries, these are each row's nearest others.
        """
        space, available = self.search.space, self.rows.size - (queries is None)
        if not 1 <= k <= available:
            raise UsageError(f"the number of neighbours must be from 1 to {available}, not {k}")
        nearest, distances = self.search.first(
            space.own_queries() if queries is None else space.queries(queries), k
        )
        return distances, self.rows.row_numbers[nearest]

    def blocks(
        self, queries: Dataset, k: int | None, radius: float | None = None, own_rows: Ints | None = None
    ) -> Iterator[tuple[slice, Neighbours]]:
        """Successive blocks of the queries, each with its neighbours: at most k, and none beyond the radius.

        A list may be empty. `own_rows` has the position of the row that each query must not find.
        """
        available = self.rows.size - (own_rows is not None)
        if k is None and available:
            assert radius is not None
            yield from self._blocks_within(queries, radius, own_rows)
            return
        k = min(k or 0, available)
        parts = list(slices(queries.size, BLOCK_ENTRIES // max(k, 1)))
        for block in tracked(parts, "Finding neighbours", len(parts)):
            asked = self._queries(queries, block, own_rows)
            shape = (block.stop - block.start, k)
            rows, distances = (
                self.search.first(asked, k) if k else (np.empty(shape, np.intp), np.empty(shape))
            )
            near = distances <= (np.inf if radius is None else tie_limit(np.array(radius)))
            yield block, Neighbours(rows[near], distances[near], near.sum(axis=1), TOLERANCE)

    def _queries(self, data: Dataset, block: slice, own_rows: Ints | None) -> Queries:
        """A block of the rows of `data` as queries, each of which does not find its row among `own_rows`."""
        queries = self.search.space.queries(data.take(block))
        return queries._replace(own_rows=None if own_rows is None else own_rows[block])

    def _blocks_within(
        self, queries: Dataset, radius: float, own_rows: Ints | None
    ) -> Iterator[tuple[slice, Neighbours]]:
        """Blocks with all the rows within the radius. Those could be all rows, so a block's size follows its lists."""
        start, size = 0, BLOCK_ENTRIES // (4 * _FIRST_K)
        with in_progress("Finding neighbours", queries.size) as progress:
            while start < queries.size:
                block = slice(start, min(start + size, queries.size))
                try:
                    found = self._within(self._queries(queries, block, own_rows), radius)
                except _BlockTooLarge:
                    size = max(1, (block.stop - start) // 8)
                    continue
                yield block, found
                progress.done = start = block.stop
                size *= 2 if 8 * len(found.rows) < BLOCK_ENTRIES else 1

    def _within(self, queries: Queries, radius: float) -> Neighbours:
        """Searches for ever more neighbours, until the last of each query's lies beyond the radius."""
        size, limit = len(queries.values), tie_limit(np.array(radius))
        available = self.rows.size - (queries.own_rows is not None)
        is_open, k = np.ones(size, bool), _FIRST_K
        parts: list[tuple[Ints, Ints, Floats]] = []  # each entry's query, row and distance

        def keep(batch: NeighbourBatch) -> None:
            found = batch.neighbours
            is_whole = (found.last_distance() > limit) | (found.counts == available)
            is_open[batch.query_indices] = ~is_whole
            near = (found.distances <= limit) & found.spread(is_whole)
            parts.append((found.spread(batch.query_indices)[near], found.rows[near], found.distances[near]))
            if size > 1 and sum(len(part[0]) for part in parts) > 2 * BLOCK_ENTRIES:
                raise _BlockTooLarge

        while len(chosen := np.flatnonzero(is_open)):
            if size > 1 and len(chosen) * min(k // 4, available) > BLOCK_ENTRIES:
                raise _BlockTooLarge
            self.search.run(queries, k, keep, chosen)
            k *= 4
        return Neighbours.of_entries(parts, size, TOLERANCE)
