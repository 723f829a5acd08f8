"""The exact distance from queries to training rows.

A missing value is as far away as possible. So it is treated as the whole interval from low to high, a
present value as an interval of one point, and a difference as the gap between their farthest ends.
"""

from functools import cached_property

import numpy as np

from ibk.core.arrays import CACHE_CELLS, Floats, Ints, slices
from ibk.core.parallel import stop_if_abandoned
from ibk.distance.metric import Metric, Queries
from ibk.distance.scale import Scale

_SMALLEST_SAFE_SUM = 1e-290

# A distance too large for a float is infinite, which ranks it correctly.
_quietly = np.errstate(over="ignore", invalid="ignore", under="ignore")


def distances_between(metric: Metric, rows: Ints, others: Ints) -> Floats:
    """From some training rows to others."""
    ruler = Ruler(metric.restricted(others), metric.encoded_queries(metric.rows), rows)
    return ruler.distances(ruler.all_keys())


class Ruler:
    """Measures from a block of queries. Arrays have columns first, so that NumPy loops over pairs.

    A pair is an owner, which is a place in the block, and a training row.
    """

    @_quietly
    def __init__(self, metric: Metric, queries: Queries, which: Ints) -> None:
        self.metric = metric
        self.values = queries.values.take(which, axis=0)
        self.scale = queries.scale(which)
        self._scale = Scale._make([field.T if field.ndim > 1 else field[:, None] for field in self.scale])
        self._scale_first = metric.conventions.scale_before_subtracting and metric.normalize != "none"
        self._any_constant = np.count_nonzero(self.scale.constant)
        self._weighted = np.count_nonzero(self.scale.weight != 1)
        self._cap = np.where(metric.nominal, 1, np.inf)[:, None] if np.count_nonzero(metric.nominal) else None

        self._ends = self._place(self._scale.low, None, True), self._place(self._scale.high, None, True)
        placed = self._place(np.ascontiguousarray(self.values.T), None)
        missing = np.isnan(placed)
        self._any_missing = np.count_nonzero(missing) or np.count_nonzero(metric.has_missing)
        self._lowest = np.where(missing, self._ends[0], placed) if self._any_missing else placed
        self._highest = np.where(missing, self._ends[1], placed) if self._any_missing else placed

    def _of(self, field: np.ndarray, owners: Ints | None) -> np.ndarray:
        if owners is None:
            return field
        return (
            field.take(owners, axis=1)
            if field.shape[1] > 1
            else field.reshape(len(field), *[1] * owners.ndim)
        )

    def _place(self, values: Floats, owners: Ints | None, is_end: bool = False) -> Floats:
        if self._any_constant and not is_end:
            values = values * self._of(~self._scale.constant, owners)  # keeps NaN
        if self._scale_first:
            values = values - self._of(self._scale.low, owners)
            values = values / self._of(self._scale.span, owners)
        return values

    def _gather(self, rows: Ints) -> Floats:
        return np.ascontiguousarray(self.metric.rows.take(rows, axis=0).T)

    @_quietly
    def differences(self, owners: Ints, rows: Ints) -> Floats:
        """Columns × pairs, before weighting."""
        return self._differences(owners, self._gather(rows))

    def _differences(self, owners: Ints, others: Floats) -> Floats:
        others, profiles = self._place(others, owners), self.metric.profiles
        if not profiles:
            return self._gaps(owners, others, slice(None))
        gaps = np.empty((len(others), *np.broadcast_shapes(owners.shape, others.shape[1:])))
        gaps[self._unprofiled] = self._gaps(owners, others[self._unprofiled], self._unprofiled)
        first = self._of(self._lowest[profiles.columns], owners)
        gaps[profiles.columns] = profiles.differences(first, others[profiles.columns])
        return gaps

    def _gaps(self, owners: Ints, others: Floats, columns: Ints | slice) -> Floats:
        lowest = self._of(self._lowest[columns], owners)
        if self._any_missing:
            low, high = (self._of(end[columns], owners) for end in self._ends)
            gaps = self._of(self._highest[columns], owners) - np.fmax(others, low)
            np.maximum(gaps, np.fmin(others, high) - lowest, out=gaps)
        else:
            gaps = lowest - others
            np.abs(gaps, out=gaps)
        if not self._scale_first:
            gaps /= self._of(self._scale.span[columns], owners)
        if self._cap is not None:
            gaps.clip(0, self._of(self._cap[columns], owners), out=gaps)  # thrice as fast as np.minimum
        return gaps

    @cached_property
    def _unprofiled(self) -> Ints:
        assert self.metric.profiles
        return np.delete(np.arange(len(self._lowest)), self.metric.profiles.columns)

    @_quietly
    def terms(self, differences: Floats, owners: Ints) -> Floats:
        """weight · difference^p"""
        return self._terms(differences, owners)

    def _terms(self, differences: Floats, owners: Ints) -> Floats:
        power = self.metric.power
        if power == 2:
            powers: Floats = differences * differences
        else:
            powers = differences if power in (1, np.inf) else differences**power
        return powers * self._of(self._scale.weight, owners) if self._weighted else powers

    def _keys(self, differences: Floats, owners: Ints) -> Floats:
        totals = self._add(self._terms(differences, owners))
        if self.metric.conventions.ties_before_root:
            return np.fmin(totals, np.inf)
        distances = self._root(totals)
        unsafe = ~((totals > _SMALLEST_SAFE_SUM) & (totals < np.inf))
        if self.metric.power == np.inf or not np.count_nonzero(unsafe):
            return distances
        doubtful = differences.reshape(len(differences), totals.size).compress(unsafe.ravel(), axis=1)
        if np.count_nonzero(doubtful):
            # A power may have left the range of floats. Factor out the largest difference, as hypot does.
            stretch = self._of(
                self.metric.stretch(self._scale), np.broadcast_to(owners, unsafe.shape)[unsafe]
            )
            stretched = doubtful * stretch
            largest = stretched.max(axis=0, initial=0)
            shares = np.fmin(stretched / largest, 1)
            distances[unsafe] = largest * self._root(self._add(shares**self.metric.power))
        return distances

    def _add(self, terms: Floats) -> Floats:
        if self.metric.power == np.inf:
            return terms.max(axis=0, initial=0)
        if terms.size == len(terms) > 0:  # NumPy would add a lone pair's terms pairwise, and round otherwise
            return np.add.accumulate(terms)[-1]
        return np.add.reduce(np.ascontiguousarray(terms), axis=0)

    def _root(self, totals: Floats) -> Floats:
        return totals if self.metric.power in (1, np.inf) else totals ** (1 / self.metric.power)

    def distances(self, keys: Floats) -> Floats:
        return self._root(keys) if self.metric.conventions.ties_before_root else keys

    @_quietly
    def reach(self, keys: Floats) -> Floats:
        """The largest true distance that rounding could have turned into these keys."""
        distances = self.distances(keys) * (1 + 1e-11)
        if self.metric.conventions.ties_before_root:
            distances += self._root(np.array(_SMALLEST_SAFE_SUM))
        if self._scale_first:  # each scaled value is rounded, however small their difference
            distances += 1e-15 * self.metric.stretch(self.metric.scale).sum()
        return distances

    @_quietly
    def keys(self, owners: Ints, rows: Ints) -> Floats:
        """What pairs are ranked by: distances, or sums of terms where ties are judged before the root."""
        keys = np.empty(len(rows))
        for part in slices(len(rows), CACHE_CELLS // max(1, len(self._lowest))):
            keys[part] = self._keys(self._differences(owners[part], self._gather(rows[part])), owners[part])
        return keys if self.metric.row_factors is None else keys * self.metric.row_factors[rows]

    @_quietly
    def all_keys(self) -> Floats:
        """Queries × training rows."""
        queries, (rows, columns) = len(self.values), self.metric.rows.shape
        keys, owners = np.empty((queries, rows)), np.arange(queries)[:, None]
        if queries > 1:
            np.setbufsize(128)  # until errstate restores it; NumPy would copy short rows into a buffer
        width = min(rows, max(64, CACHE_CELLS // max(1, columns)))
        for part in slices(rows, width):
            others = np.ascontiguousarray(self.metric.rows[part].T)[:, None, :]
            # Larger than the cache likes, since every NumPy call hands the GIL to another thread.
            for block in slices(queries, 4 * CACHE_CELLS // max(1, others.size)):
                stop_if_abandoned()
                keys[block, part] = self._keys(self._differences(owners[block], others), owners[block])
        return keys if self.metric.row_factors is None else keys * self.metric.row_factors

    @_quietly
    def crossed_keys(self, owners: Ints, rows: Ints) -> Floats:
        """Sets × owners × rows: within each set, from every owner to every row."""
        keys = np.empty((*owners.shape, rows.shape[1]))
        for part in slices(len(keys), 2 * CACHE_CELLS // max(1, keys[0].size * len(self._lowest))):
            others = self._gather(rows[part].ravel()).reshape(
                len(self._lowest), len(rows[part]), 1, rows.shape[1]
            )
            keys[part] = self._keys(self._differences(owners[part, :, None], others), owners[part, :, None])
        return keys

    @_quietly
    def widest(self) -> Floats:
        """For each query, the distance across the whole range of every column."""
        owners = np.arange(len(self.values))
        gaps = np.broadcast_to((self._scale.high - self._scale.low) / self._scale.span, self._lowest.shape)
        gaps = np.array(gaps if self._cap is None else np.minimum(gaps, self._cap), order="C")
        return self.distances(self._keys(gaps, owners))
