"""Searching for blocks of queries: measure a shortlist, check that it was long enough, and hand on the neighbours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, sorted_within_runs
from ibk.core.neighbours import Neighbours
from ibk.core.ties import tie_limit
from ibk.distance.pairwise import PairwiseDistances
from ibk.distance.space import FeatureSpace, Queries
from ibk.runtime.blocks import slices
from ibk.runtime.parallel import stop_if_abandoned
from ibk.search.back_ends import Index
from ibk.search.embedding import least_ratio

BLOCK_PAIRS = 1 << 18  # pairs of query and row that a thread holds at a time
_PROBE_QUERIES = 48


class NeighbourBatch(NamedTuple):
    """The neighbours of some of the queries."""

    query_indices: Ints  # among all the queries of the search
    neighbours: Neighbours
    measurer: PairwiseDistances
    places: Ints  # of those queries in the measurer's block

    def largest_distances(self) -> Floats:
        """For each query, the distance across the whole range of every attribute."""
        return self.measurer.largest()[self.places]

    def truncate(self, k: int) -> "NeighbourBatch":
        """With only each query's k nearest, and the rows tied with the k-th."""
        return self._replace(neighbours=self.neighbours.truncate(k))


def first_count(k: int) -> int:
    """How long a shortlist to try for k neighbours, before anything is known of the data."""
    return k + 2 + k // 8


def is_short(count: int, space: FeatureSpace) -> bool:
    """Whether a list of this length saves anything over measuring every row."""
    return 8 * count <= len(space.rows)


class Job:
    """One search for k neighbours, through an index or without one. Several threads may call `search` at once."""

    def __init__(
        self,
        space: FeatureSpace,
        queries: Queries,
        k: int,
        consume: Callable[[NeighbourBatch], None],
        index: Index | None,
    ) -> None:
        self._space, self._queries, self._k, self._consume = space, queries, k, consume
        self._index = index
        self._needed = k + (queries.own_rows is not None)  # a query may find itself
        self._counts = index.counts if index else {}

    def count(self) -> int:
        """How long a shortlist to ask for at first."""
        return self._counts.get(self._needed) or first_count(self._needed)

    def block(self, count: int) -> int:
        """How many queries to take at a time, with shortlists of this length."""
        if self._index and is_short(count, self._space):
            return max(1, min(self._index.shortlist.block, BLOCK_PAIRS // count))
        return max(1, BLOCK_PAIRS // max(self._space.rows.shape))

    def search(self, query_indices: Ints) -> None:
        """Finds and hands on the neighbours of these queries, with ever longer shortlists for those that need them."""
        count, left = self.count(), []
        while len(query_indices):
            # Until a length has proved enough, try it on a few queries, since all may need asking again.
            untried = (
                self._index and self._needed not in self._counts and len(query_indices) > 8 * _PROBE_QUERIES
            )
            size = min(_PROBE_QUERIES, self.block(count)) if untried else self.block(count)
            block, query_indices = query_indices[:size], query_indices[size:]
            unfinished, oversized = self._attempt(block, count)
            left.append(unfinished)
            if len(unfinished) > 4 + len(block) / 8:  # ties or loose bounds are common here
                count += count if 2 * len(unfinished) > len(block) else count // 2
            elif len(block) >= min(_PROBE_QUERIES, size):
                count = max(first_count(self._needed), count // 2 if oversized > 0.9 * len(block) else count)
                self._counts[self._needed] = count
        query_indices = np.concatenate(left)
        while len(query_indices):
            count *= 4
            parts = slices(len(query_indices), self.block(count))
            query_indices = np.concatenate([self._attempt(query_indices[part], count)[0] for part in parts])

    def _attempt(self, query_indices: Ints, count: int) -> tuple[Ints, int]:
        """Hands on the neighbours of the queries for which a shortlist of this length is enough.

        Returns the other queries, and for how many a third of the length would have done.
        """
        stop_if_abandoned()
        measurer = PairwiseDistances(self._space, self._queries, query_indices)
        own = None if self._queries.own_rows is None else self._queries.own_rows[query_indices, None]
        if not (self._index and is_short(count, self._space)):
            neighbours = self._nearest_first(measurer, *self._measure_all(measurer, own), own)
            self._consume(NeighbourBatch(query_indices, neighbours, measurer, np.arange(len(query_indices))))
            return query_indices[:0], int(np.count_nonzero(neighbours.counts < count // 3))

        row_numbers = None if self._queries.row_numbers is None else self._queries.row_numbers[query_indices]
        rows, bounds = self._index.shortlist.nearest(measurer.block.values, count, row_numbers)
        if measurer.block.scale is not self._index.scale:
            bounds *= least_ratio(self._space, measurer.block, self._index.scale)[:, None]
        rows, reduced, reach = self._measure_shortlist(measurer, own, rows, bounds)
        finished = bounds[:, -1] > reach
        places = np.flatnonzero(finished)
        if len(places) < len(query_indices):
            rows, reduced, own = rows[places], reduced[places], None if own is None else own[places]
        if len(places):
            self._consume(
                NeighbourBatch(
                    query_indices[places], self._nearest_first(measurer, rows, reduced, own), measurer, places
                )
            )
        return query_indices[~finished], int(np.count_nonzero(bounds[:, count // 3] > reach))

    def _kth_limit(self, reduced: Floats) -> Floats:
        """For each query, as a column, the largest reduced distance that ties with its k-th smallest."""
        kth = np.partition(reduced, self._k - 1, axis=1)[:, self._k - 1 : self._k]
        return tie_limit(kth, self._space.scaler.conventions.tie_tolerance)

    def _measure_all(self, measurer: PairwiseDistances, own: Ints | None) -> tuple[Ints, Floats]:
        """Measures every stored row. Returns rows and their reduced distances, queries × enough to hold all ties."""
        reduced = measurer.pairwise()
        if own is not None:
            np.put_along_axis(reduced, own, np.inf, axis=1)
        if 2 * self._k < reduced.shape[1]:
            width = (reduced <= self._kth_limit(reduced)).sum(axis=1).max()
            rows = reduced.argpartition(width - 1, axis=1)[:, :width]
            return rows, reduced[np.arange(len(reduced))[:, None], rows]
        return np.broadcast_to(np.arange(reduced.shape[1]), reduced.shape), reduced

    def _measure_shortlist(
        self, measurer: PairwiseDistances, own: Ints | None, rows: Ints, bounds: Floats
    ) -> tuple[Ints, Floats, Floats]:
        """Measures the listed rows in growing stages, and skips those whose bound is past the k-th distance so far.

        Returns the rows reached and their reduced distances, queries × rows, and that k-th distance for each query.
        """
        reduced, reach = np.full(rows.shape, np.inf), np.full((len(rows), 1), np.inf)
        start, stop = 0, self._needed
        while start < rows.shape[1]:
            wanted = (bounds[:, start:stop] <= reach) & (rows[:, start:stop] >= 0)
            if own is not None:
                wanted &= rows[:, start:stop] != own
            query_indices, places = np.nonzero(wanted)
            if not len(query_indices):
                break
            pairs = query_indices * rows.shape[1] + places + start
            reduced.reshape(-1)[pairs] = measurer.paired(query_indices, rows.take(pairs))
            reach = measurer.upper_bounds(self._kth_limit(reduced[:, :stop]))
            start, stop = stop, 4 * stop + 4
        return rows[:, :start], reduced[:, :start], reach[:, 0]

    def _nearest_first(
        self, measurer: PairwiseDistances, rows: Ints, reduced: Floats, own: Ints | None
    ) -> Neighbours:
        """The measured rows as `Neighbours`: sorted, and cut after the last that ties with the k-th."""
        order = np.argsort(reduced, axis=1) + np.arange(0, reduced.size, reduced.shape[1])[:, None]
        rows, reduced = rows.take(order), reduced.take(order)
        # Equal distances go in row order, so that no trace remains of how the rows were listed.
        changes = reduced[:, 1:] != reduced[:, :-1]
        if np.count_nonzero(changes) < changes.size:
            rows = sorted_within_runs(rows, changes)
        tolerance = self._space.scaler.conventions.tie_tolerance
        keep = reduced <= tie_limit(reduced[:, self._k - 1 : self._k], tolerance)
        if own is not None:
            keep &= rows != own
        kept = slice(None) if np.count_nonzero(keep) == keep.size else np.flatnonzero(keep)
        distances = self._space.distance.from_reduced(reduced.reshape(-1)[kept])
        return Neighbours(rows.reshape(-1)[kept], distances, keep.sum(axis=1), tolerance)
