"""The neighbours of a block of queries. Ties give each query a list of its own length."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, sorted_within_runs, stable_order, sum_by
from ibk.core.ties import tie_limit


class Neighbours:
    """Lists of neighbours, laid end to end. Each place in `rows` and `distances` is an entry.

    Query i has the entries from offsets[i] up to offsets[i + 1], nearest first, and at equal distance in row order.
    """

    def __init__(self, rows: Ints, distances: Floats, counts: Ints, tie_tolerance: float) -> None:
        self.rows = rows
        self.distances = distances
        self.counts = counts
        self.offsets = np.zeros(len(counts) + 1, np.intp)
        np.add.accumulate(counts, out=self.offsets[1:])
        self.tie_tolerance = tie_tolerance
        self._added: dict[tuple[int, ...], list[Ints]] = {}

    @classmethod
    def of_entries(
        cls, parts: Iterable[tuple[Ints, Ints, Floats]], size: int, tolerance: float
    ) -> "Neighbours":
        """The lists of so many queries, from parts in any order that give each entry's query, row and distance."""
        queries, rows, distances = map(np.concatenate, zip(*parts, strict=True))
        order = stable_order(queries)
        return cls(rows[order], distances[order], np.bincount(queries, minlength=size), tolerance)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def query_indices(self) -> Ints:
        """For each entry, the query that it belongs to."""
        return self.spread(np.arange(len(self)))

    def spread(self, per_query: np.ndarray) -> np.ndarray:
        """One value for each query, repeated for each of its neighbours."""
        return per_query.repeat(self.counts, axis=0)

    def total(self, per_entry: Floats) -> Floats:
        """For each query, the sum over its neighbours, added nearest first."""
        return sum_by(self.query_indices, per_entry, len(self))

    def kth_distance(self, k: int) -> Floats:
        """For each query, the distance to its k-th neighbour, or to its last if it has fewer."""
        return self.distances[self.offsets[:-1] + np.minimum(self.counts, k) - 1]

    def nearest_distance(self) -> Floats:
        """For each query, the distance to its nearest neighbour."""
        return self.distances[self.offsets[:-1]]

    def of_voters(self, votes: Floats) -> Floats:
        """The votes of the entries that may vote, which here is all."""
        return votes

    def last_distance(self) -> Floats:
        """For each query, the distance to its farthest neighbour."""
        return self.distances[self.offsets[1:] - 1]

    def first(self, k: int) -> tuple[Ints, Floats]:
        """Each query's first k rows and their distances, queries × k, with ties cut in row order. All must have k."""
        entries = self.offsets[:-1, None] + np.arange(k)
        rows, before, after = self.rows, self.distances[:-1], self.distances[1:]
        tied = (after >= before) & (after <= tie_limit(before, self.tie_tolerance))
        if (tied & (after != before)).any():  # rounding has put some tied rows out of order
            tied[self.offsets[1:-1] - 1] = False
            rows = sorted_within_runs(rows, ~tied)
        return rows[entries], self.distances[entries]

    def take(self, queries: Ints) -> "Neighbours":
        """Only the lists of these queries, in this order."""
        counts = self.counts[queries]
        entries = np.arange(counts.sum()) + (self.offsets[queries] - counts.cumsum() + counts).repeat(counts)
        return Neighbours(self.rows[entries], self.distances[entries], counts, self.tie_tolerance)

    def where(self, keep: Mask) -> "Neighbours":
        """Only the entries that the mask keeps."""
        counts = np.add.reduceat(keep, self.offsets[:-1], dtype=np.intp)
        return Neighbours(self.rows[keep], self.distances[keep], counts, self.tie_tolerance)

    def renumbered(self, positions: Ints) -> "Neighbours":
        """The same lists, in which row i has become row positions[i]."""
        return Neighbours(positions[self.rows], self.distances, self.counts, self.tie_tolerance)

    def truncate(self, k: int) -> "Neighbours":
        """Only each query's k nearest, and every row tied with the k-th."""
        return self.where(self.distances <= self.spread(tie_limit(self.kth_distance(k), self.tie_tolerance)))

    def added_by(self, ks: Iterable[int]) -> list[Ints]:
        """For each k, ascending, the entries that `truncate` keeps at that k and not at the one before.

        It is cached, because a sweep asks once for each weighting.
        """
        if (ks := tuple(ks)) not in self._added:
            steps = np.searchsorted(ks, self._least_k)
            order, ends = stable_order(steps), np.bincount(steps, minlength=len(ks)).cumsum().tolist()
            self._added[ks] = [
                order[start:end] for start, end in zip([0, *ends], ends[: len(ks)], strict=False)
            ]
        return self._added[ks]

    @cached_property
    def _least_k(self) -> Ints:
        """For each entry, the smallest k at which it is a neighbour: the place of the first entry that it ties with."""
        distances, starts = self.distances, self.spread(self.offsets[:-1])
        run_starts = np.arange(len(distances))  # of each entry's run of equal distances
        run_starts[1:] *= distances[1:] != distances[:-1]
        first = run_starts = np.maximum(np.maximum.accumulate(run_starts), starts)
        limits = tie_limit(distances, self.tie_tolerance)
        while (earlier := (first > starts) & (limits[first - 1] >= distances)).any():
            first = np.where(earlier, run_starts[first - 1], first)
        return first - starts + 1
