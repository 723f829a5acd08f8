"""Settling blocks of queries: measure a shortlist, check that it was long enough, and hand on the neighbours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, slices
from ibk.core.neighbours import Neighbours
from ibk.core.parallel import stop_if_abandoned
from ibk.core.ties import tie_limit
from ibk.distance.exact import Ruler
from ibk.distance.metric import Metric, Queries
from ibk.search.choice import Index

BLOCK_PAIRS = 1 << 18  # pairs of query and row that a thread holds at a time
_TRIAL = 48  # queries


class Found(NamedTuple):
    """The neighbours of some of the queries."""

    which: Ints
    neighbours: Neighbours
    ruler: Ruler
    places: Ints  # of those queries in the ruler's block


def first_count(k: int) -> int:
    return k + 2 + k // 8


def is_short(count: int, metric: Metric) -> bool:
    """Whether a list of this length saves anything over measuring every row."""
    return 8 * count <= len(metric.rows)


class Job:
    def __init__(
        self,
        metric: Metric,
        queries: Queries,
        k: int,
        consume: Callable[[Found], None],
        index: Index | None,
    ) -> None:
        self._metric, self._queries, self._k, self._consume = metric, queries, k, consume
        self._index = index
        self._needed = k + (queries.own_rows is not None)  # a query may find itself
        self._counts = index.counts if index else {}

    def count(self) -> int:
        """How long a list to ask for at first."""
        return self._counts.get(self._needed) or first_count(self._needed)

    def block(self, count: int) -> int:
        if self._index and is_short(count, self._metric):
            return max(1, min(self._index.shortlist.block, BLOCK_PAIRS // count))
        return max(1, BLOCK_PAIRS // max(self._metric.rows.shape))

    def settle(self, which: Ints) -> None:
        count, left = self.count(), []
        while len(which):
            # Until a length has proved enough, try it on a few queries, since all may need asking again.
            untried = self._index and self._needed not in self._counts and len(which) > 8 * _TRIAL
            size = min(_TRIAL, self.block(count)) if untried else self.block(count)
            block, which = which[:size], which[size:]
            short, ample = self._attempt(block, count)
            left.append(short)
            if len(short) > 4 + len(block) / 8:  # ties or loose bounds are common here
                count += count if 2 * len(short) > len(block) else count // 2
            elif len(block) >= min(_TRIAL, size):
                count = max(first_count(self._needed), count // 2 if ample > 0.9 * len(block) else count)
                self._counts[self._needed] = count
        which = np.concatenate(left)
        while len(which):
            count *= 4
            parts = slices(len(which), self.block(count))
            which = np.concatenate([self._attempt(which[part], count)[0] for part in parts])

    def _attempt(self, which: Ints, count: int) -> tuple[Ints, int]:
        """Returns the queries whose list was too short, and for how many a third of it would have done."""
        stop_if_abandoned()
        ruler = Ruler(self._metric, self._queries, which)
        own = None if self._queries.own_rows is None else self._queries.own_rows[which, None]
        if not (self._index and is_short(count, self._metric)):
            neighbours = self._nearest_first(ruler, *self._measure_all(ruler, own), own)
            self._consume(Found(which, neighbours, ruler, np.arange(len(which))))
            return which[:0], int(np.count_nonzero(neighbours.counts < count // 3))

        numbers = None if self._queries.numbers is None else self._queries.numbers[which]
        rows, bounds = self._index.shortlist.nearest(ruler.values, count, numbers)
        if ruler.scale is not self._index.scale:
            bounds *= self._metric.least_ratio(ruler.values, ruler.scale, self._index.scale)[:, None]
        rows, keys, reach = self._measure_shortlist(ruler, own, rows, bounds)
        settled = bounds[:, -1] > reach
        places = np.flatnonzero(settled)
        if len(places) < len(which):
            rows, keys, own = rows[places], keys[places], None if own is None else own[places]
        if len(places):
            self._consume(Found(which[places], self._nearest_first(ruler, rows, keys, own), ruler, places))
        return which[~settled], int(np.count_nonzero(bounds[:, count // 3] > reach))

    def _limit(self, keys: Floats) -> Floats:
        kth = np.partition(keys, self._k - 1, axis=1)[:, self._k - 1 : self._k]
        return tie_limit(kth, self._metric.conventions.tie_tolerance)

    def _measure_all(self, ruler: Ruler, own: Ints | None) -> tuple[Ints, Floats]:
        keys = ruler.all_keys()
        if own is not None:
            np.put_along_axis(keys, own, np.inf, axis=1)
        if 2 * self._k < keys.shape[1]:
            width = (keys <= self._limit(keys)).sum(axis=1).max()
            rows = keys.argpartition(width - 1, axis=1)[:, :width]
            return rows, keys[np.arange(len(keys))[:, None], rows]
        return np.broadcast_to(np.arange(keys.shape[1]), keys.shape), keys

    def _measure_shortlist(
        self, ruler: Ruler, own: Ints | None, rows: Ints, bounds: Floats
    ) -> tuple[Ints, Floats, Floats]:
        """Measures in growing stages, skipping rows whose bound is past the k-th distance, which it also returns."""
        keys, reach = np.full(rows.shape, np.inf), np.full((len(rows), 1), np.inf)
        start, stop = 0, self._needed
        while start < rows.shape[1]:
            wanted = (bounds[:, start:stop] <= reach) & (rows[:, start:stop] >= 0)
            if own is not None:
                wanted &= rows[:, start:stop] != own
            owners, places = np.nonzero(wanted)
            if not len(owners):
                break
            pairs = owners * rows.shape[1] + places + start
            keys.reshape(-1)[pairs] = ruler.keys(owners, rows.take(pairs))
            reach = ruler.reach(self._limit(keys[:, :stop]))
            start, stop = stop, 4 * stop + 4
        return rows[:, :start], keys[:, :start], reach[:, 0]

    def _nearest_first(self, ruler: Ruler, rows: Ints, keys: Floats, own: Ints | None) -> Neighbours:
        order = np.argsort(keys, axis=1) + np.arange(0, keys.size, keys.shape[1])[:, None]
        rows, keys = rows.take(order), keys.take(order)
        # Equal keys go in row order, so that no trace remains of how the rows were listed.
        changes = keys[:, 1:] != keys[:, :-1]
        if np.count_nonzero(changes) < changes.size:
            rows[:, 1:] += np.cumsum(changes, axis=1) << 32
            rows.sort(axis=1)
            rows &= (1 << 32) - 1
        tolerance = self._metric.conventions.tie_tolerance
        keep = keys <= tie_limit(keys[:, self._k - 1 : self._k], tolerance)
        if own is not None:
            keep &= rows != own
        kept = slice(None) if np.count_nonzero(keep) == keep.size else np.flatnonzero(keep)
        distances = ruler.distances(keys.reshape(-1)[kept])
        return Neighbours(rows.reshape(-1)[kept], distances, keep.sum(axis=1), tolerance)
