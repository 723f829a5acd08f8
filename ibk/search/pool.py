"""One index over all the rows of a data set, shared by the folds of its cross-validation.

A fold's shortlist is the pool's with the fold's test rows struck out. The fold's ranges differ a little from
the pool's, which the search allows for, as it does for any query on a scale of its own.
"""

import math
import threading
from collections.abc import Callable

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, divide
from ibk.distance.metric import Metric
from ibk.distance.scale import Scale
from ibk.search.choice import Chooser, Index

_MOST_REMEMBERED = 1 << 23  # pairs of rows
_MOST_STRETCH = 1.25  # beyond this difference in scale, a fold is better off with an index of its own


class Pool:
    def __init__(self, numbers: Ints, fit_metric: Callable[[], Metric], remember: bool) -> None:
        """`numbers` name the rows, ascending. With `remember`, shortlists are kept for when a row is asked again."""
        self.numbers = numbers
        self._fit_metric = fit_metric
        self.remembers = remember
        self._lock = threading.Lock()
        self._built: tuple[Metric, Index | None] | None = None
        self._lists: dict[int, tuple[Ints, Floats, Mask]] = {}  # by length: rows, bounds, and which are known

    def index_for(self, metric: Metric, numbers: Ints, scale: Scale, k: int) -> Index | None:
        """For a fold that trains on the numbered rows, if its distance is close enough to the pool's."""
        with self._lock:
            if self._built is None:
                whole = self._fit_metric()
                self._built = whole, Chooser(whole).index_for(whole.rows, whole.scale, k, len(whole.rows))
        whole, index = self._built
        if index is None or not _resembles(metric, scale, whole):
            return None
        return index._replace(shortlist=_FoldShortlist(self, index, np.searchsorted(self.numbers, numbers)))

    def nearest(self, index: Index, values: Floats, numbers: Ints, count: int) -> tuple[Ints, Floats]:
        size = len(self.numbers)
        with self._lock:
            length = min((length for length in self._lists if count <= length <= 2 * count), default=count)
            if (
                length not in self._lists
                and self.remembers
                and size * sum({*self._lists, length}) <= _MOST_REMEMBERED
            ):
                self._lists[length] = (
                    np.empty((size, length), np.int32),
                    np.empty((size, length)),
                    np.zeros(size, bool),
                )
        if length not in self._lists:
            return index.shortlist.nearest(values, count)
        rows, bounds, known = self._lists[length]
        places = np.searchsorted(self.numbers, numbers)
        if len(lacking := np.flatnonzero(~known[places])):
            found = index.shortlist.nearest(values[lacking], length)
            with self._lock:
                new = ~known[places[lacking]]  # what another thread may be reading stays as it is
                filled = places[lacking[new]]
                rows[filled], bounds[filled], known[filled] = found[0][new], found[1][new], True
        return rows[places, :count], bounds[places, :count]


def _resembles(metric: Metric, scale: Scale, whole: Metric) -> bool:
    if metric.transforms or whole.transforms or not np.array_equal(metric.columns, whole.columns):
        return False
    stretch = divide(metric.stretch(scale) * whole.scale.span, whole.stretch(whole.scale) * scale.span)
    same_ends = (scale.low == whole.scale.low) & (scale.high == whole.scale.high)
    return bool(
        np.fmax.reduce(stretch) <= _MOST_STRETCH * np.fmin.reduce(stretch)
        and (scale.constant == whole.scale.constant).all()
        and same_ends[whole.has_missing].all()
    )


class _FoldShortlist:
    def __init__(self, pool: Pool, index: Index, training_places: Ints) -> None:
        self._pool, self._index = pool, index
        self._in_fold = np.full(len(pool.numbers), -1)
        self._in_fold[training_places] = np.arange(len(training_places))
        self._share = len(training_places) / len(pool.numbers)
        self.block, self.places = index.shortlist.block, index.shortlist.places

    def nearest(self, values: Floats, count: int, numbers: Ints | None = None) -> tuple[Ints, Floats]:
        """A list that runs short is filled with row −1."""
        assert numbers is not None
        length = min(len(self._in_fold), math.ceil(count / round(self._share + 0.005, 2)) + 1)
        rows, bounds = self._pool.nearest(self._index, values, numbers, max(count, length))
        rows = self._in_fold.take(rows)
        bounds = np.where(rows < 0, bounds[:, -1:], bounds)
        order = (
            np.argsort(rows < 0, axis=1, kind="stable")[:, :count]
            + np.arange(0, rows.size, rows.shape[1])[:, None]
        )
        return rows.take(order), bounds.take(order)
