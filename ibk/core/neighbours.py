"""The neighbours of a block of queries. Ties give each query a list of its own length."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, sum_by
from ibk.core.ties import tie_limit


class Neighbours:
    """Query i has rows[offsets[i]:offsets[i + 1]], nearest first, and at equal distance in row order."""

    def __init__(self, rows: Ints, distances: Floats, counts: Ints, tie_tolerance: float) -> None:
        self.rows = rows
        self.distances = distances
        self.counts = counts
        self.offsets = np.zeros(len(counts) + 1, np.intp)
        np.add.accumulate(counts, out=self.offsets[1:])
        self.tie_tolerance = tie_tolerance
        self._added: dict[tuple[int, ...], list[Ints]] = {}

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def query_indices(self) -> Ints:
        """The query that each entry belongs to."""
        return self.spread(np.arange(len(self)))

    def spread(self, per_query: np.ndarray) -> np.ndarray:
        """One value for each query, repeated for each of its neighbours."""
        return per_query.repeat(self.counts, axis=0)

    def total(self, per_entry: Floats) -> Floats:
        """For each query, the sum over its neighbours, added nearest first."""
        return sum_by(self.query_indices, per_entry, len(self))

    def kth_distance(self, k: int) -> Floats:
        return self.distances[self.offsets[:-1] + np.minimum(self.counts, k) - 1]

    def last_distance(self) -> Floats:
        """For each query, the distance to its farthest neighbour."""
        return self.distances[self.offsets[1:] - 1]

    def first(self, k: int) -> tuple[Ints, Floats]:
        """Queries × k: rows and distances, with ties cut in row order. Every query must have k."""
        entries = self.offsets[:-1, None] + np.arange(k)
        rows, before, after = self.rows, self.distances[:-1], self.distances[1:]
        tied = (after >= before) & (after <= tie_limit(before, self.tie_tolerance))
        if (tied & (after != before)).any():  # rounding has put some tied rows out of order
            tied[self.offsets[1:-1] - 1] = False
            rows = rows[np.lexsort([rows, np.append(0, np.cumsum(~tied))])]
        return rows[entries], self.distances[entries]

    def where(self, keep: Mask) -> "Neighbours":
        counts = np.add.reduceat(keep, self.offsets[:-1], dtype=np.intp)
        return Neighbours(self.rows[keep], self.distances[keep], counts, self.tie_tolerance)

    def truncate(self, k: int) -> "Neighbours":
        """The k nearest, and every row tied with the k-th."""
        return self.where(self.distances <= self.spread(tie_limit(self.kth_distance(k), self.tie_tolerance)))

    def added_by(self, ks: Iterable[int]) -> list[Ints]:
        """Kept, since every weighting of a sweep asks for the same."""
        if (ks := tuple(ks)) not in self._added:
            self._added[ks] = list(self._added_by(ks))
        return self._added[ks]

    def _added_by(self, ks: Iterable[int]) -> Iterator[Ints]:
        """For each k, ascending, the entries that `truncate` keeps at that k and not at the one before."""
        ends, following = self.offsets[1:], self.offsets[:-1].copy()
        padded = np.append(self.distances, np.inf)
        for k in ks:
            limits = tie_limit(self.kth_distance(k), self.tie_tolerance)
            starts, following = following, np.maximum(following, np.minimum(self.offsets[:-1] + k, ends))
            tied = np.arange(len(self))
            while len(
                tied := tied[(following[tied] < ends[tied]) & (padded[following[tied]] <= limits[tied])]
            ):
                # Equal distances come in runs, and a step takes a whole run.
                following[tied] = self._run_ends[following[tied]]
            counts = following - starts
            yield np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())

    @cached_property
    def _run_ends(self) -> Ints:
        last = np.append(
            (self.distances[1:] != self.distances[:-1]) | (self.query_indices[1:] != self.query_indices[:-1]),
            True,
        )
        return (np.flatnonzero(last) + 1)[np.cumsum(last) - last]
