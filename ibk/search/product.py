"""Squared Euclidean distance as one matrix product, for mixed rows with missing values too.

Each column adds a few features to the row and to the query, whose products sum to its term:

    number     x² − 2xq + q²
    missing    a missing number sits at 0, and an indicator on its side picks up, from the other side, what
               that leaves out of the true term
    label      the row's label, one-hot, picks from the query's list of costs. Many labels share a few
               buckets, which can only hide mismatches

The nearest rows are then found by descending a small tree of minima, so that the full table of products
never has to leave the cache.
"""

import math

import numpy as np

from ibk.core.arrays import Floats, Ints, row_blocks, slices
from ibk.search.positions import ROUNDING, Positions

BUCKETS = 32
_TILE = 1024  # rows in one product
_NEVER = 1e30  # the score of the padding that fills the last tile


def feature_count(nominal: np.ndarray, levels: Ints, missing: np.ndarray) -> int:
    labels = np.minimum(levels, BUCKETS) - 1 + missing
    return int(np.where(nominal, labels, 1 + 2 * missing).sum()) + 2


class _Features:
    def __init__(self, positions: Positions) -> None:
        self._positions = positions
        self._numeric = np.flatnonzero(~positions.nominal)
        self._holes = np.flatnonzero(positions.missing[self._numeric])
        self._low, self._high = (end[self._numeric[self._holes]] for end in (positions.low, positions.high))
        self._nominal = np.flatnonzero(positions.nominal)
        self._costs = positions.mismatch[self._nominal] ** positions.power

        # A column's first bucket needs no feature: its cost is the base that the others add to.
        seen = np.zeros((len(self._nominal), BUCKETS + 1), bool)
        for block in row_blocks(positions.rows):
            seen.reshape(-1)[self._slots(positions.rows[block])] = True
        self._first_bucket = seen.argmax(axis=1)
        seen[np.arange(len(seen)), self._first_bucket] = False
        self._column_of_feature = np.nonzero(seen)[0]
        self._labels_start = len(self._numeric) + 2 * len(self._holes)
        self.count = self._labels_start + len(self._column_of_feature) + 2
        # Slots without a feature point at the last one, which is filled in afterwards.
        self._feature_of_slot = np.where(
            seen.ravel(), self._labels_start + np.cumsum(seen) - 1, self.count - 1
        )

        # The sum of the products' sizes bounds the rounding, and zeros add none. Taking the allowance out
        # of each row's own norm keeps an outlier from loosening the bounds of other rows.
        self._allowance = 2 * ROUNDING * (len(positions.nominal) + 2 * len(self._holes) + 12)

    def _slots(self, values: Floats) -> Ints:
        codes = np.fmax(values.take(self._nominal, axis=1), -1).astype(np.intp)
        return np.where(codes < 0, BUCKETS, codes % BUCKETS) + (BUCKETS + 1) * np.arange(len(self._nominal))

    def _numbers(self, placed: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Coordinates, their squared norm, and for columns with holes the indicators and the shortfalls."""
        values = placed[:, self._holes].astype(float)
        absent = np.isnan(values)
        farthest = np.maximum(self._high - values, values - self._low)
        # values² is known to float32 precision only, and the subtraction must not magnify that.
        present_shortfall = np.maximum(farthest**2 - values**2 * (1 + 8 * ROUNDING), 0)
        shortfall = np.where(absent, (self._high - self._low) ** 2 / 2, present_shortfall)
        placed[:, self._holes] = np.where(absent, 0, values)
        keep = 1 - self._allowance
        return placed, np.einsum("ij,ij->i", placed, placed) * keep * keep, absent, shortfall * keep

    def write_rows(self, values: Floats, out: Floats) -> None:
        placed, norms, absent, shortfall = self._numbers(self._positions.of(values, self._numeric))
        np.concatenate([placed, absent, shortfall], axis=1, out=out[:, : self._labels_start])
        if len(self._nominal):
            np.put_along_axis(out, self._feature_of_slot[self._slots(values)], 1, axis=1)
        out[:, -2], out[:, -1] = norms, 1

    def of_queries(self, values: Floats) -> Floats:
        out = np.zeros((len(values), self.count), np.float32)
        placed, norms, absent, shortfall = self._numbers(self._positions.of_queries(values, self._numeric))
        np.concatenate([-2 * placed, shortfall, absent], axis=1, out=out[:, : self._labels_start])
        if len(self._nominal):
            slots = self._slots(values)
            buckets = slots % (BUCKETS + 1)
            savings = np.where(buckets == BUCKETS, 0, self._costs)  # a missing label matches nothing
            first_savings = np.where(buckets == self._first_bucket, savings, 0)
            out[:, self._labels_start : -2] = first_savings.take(self._column_of_feature, axis=1)
            np.put_along_axis(out, self._feature_of_slot[slots], -savings, axis=1)
            norms = norms + self._costs.sum() * (1 - self._allowance) - first_savings.sum(axis=1)
        out[:, -2], out[:, -1] = 1, norms
        return out


class Product:
    def __init__(self, positions: Positions) -> None:
        self._positions = positions
        self._features = _Features(positions)
        self._size = len(positions.rows)
        self._rows = np.zeros((-(-self._size // 64) * 64, self._features.count), np.float32)
        self._rows[self._size :, -2] = _NEVER
        for block in row_blocks(positions.rows):
            self._features.write_rows(positions.rows[block], self._rows[block])
        self.block = 256

    def nearest(self, values: Floats, count: int) -> tuple[Ints, Floats]:
        rows, scores = smallest_products(self._rows, self._features.of_queries(values), count)
        return rows, self._positions.bounds(scores ** (1 / self._positions.power))


def smallest_products(rows: Floats, queries: Floats, count: int) -> tuple[Ints, Floats]:
    """The `count` smallest products of each query, ascending. The number of rows is a multiple of 64."""
    # Larger groups leave fewer minima to store, and more rows to multiply again.
    group = _power_of_two(math.sqrt(3 * len(rows) / (count * rows.shape[1])), 64)
    group = group if group > 2 else 1
    most_queries = max(16, (1 << 23) * group // len(rows))
    parts = [_descend(rows, queries[part], count, group) for part in slices(len(queries), most_queries)]
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _descend(rows: Floats, queries: Floats, count: int, group: int) -> tuple[Ints, Floats]:
    groups, owners = len(rows) // group, np.arange(len(queries))[:, None]
    branch = _power_of_two(math.sqrt(groups / count), 64)
    tops = -(-groups // branch)
    minima = np.empty((tops * branch, len(queries)), np.float32)
    minima[groups:] = _NEVER
    _group_minima(rows, np.ascontiguousarray(queries.T), group, minima[:groups])

    top_minima = np.minimum.reduce(minima.reshape(branch, -1)).reshape(tops, -1)
    chosen, top_scores = _smallest(np.ascontiguousarray(top_minima.T), count)
    members = (chosen[:, :, None] + tops * np.arange(branch)).reshape(len(queries), -1)
    places, scores = _smallest(minima.reshape(-1).take(members * len(queries) + owners), count)
    chosen = members[owners, places]
    floor = np.minimum(scores[:, -1:], top_scores[:, -1:])
    if group > 1:
        tile, place = np.divmod(chosen, _TILE // group)
        stride = np.minimum(_TILE, len(rows) - tile * _TILE) // group
        members = ((tile * _TILE + place)[:, :, None] + stride[:, :, None] * np.arange(group)).reshape(
            len(queries), -1
        )
        places, scores = _smallest(products_with(rows, members, queries), count)
        chosen = members[owners, places]
    return chosen, np.minimum(scores, floor)


def _group_minima(rows: Floats, queries: Floats, group: int, out: Floats) -> None:
    """A group is evenly spaced rows of one tile, so that its minimum is element-wise over long runs."""
    if group == 1:
        np.matmul(rows, queries, out=out)
        return
    products = np.empty((_TILE, queries.shape[1]), np.float32)
    for tile in slices(len(rows), _TILE):
        scores = np.matmul(rows[tile], queries, out=products[: tile.stop - tile.start])
        np.minimum.reduce(
            scores.reshape(group, -1), out=out[tile.start // group : tile.stop // group].reshape(-1)
        )


def products_with(rows: Floats, chosen: Ints, queries: Floats) -> Floats:
    """Each query's products with its own chosen rows."""
    scores = np.empty(chosen.shape, np.float32)
    for part in slices(len(queries), (1 << 17) // (chosen.shape[1] * rows.shape[1])):
        np.matmul(rows.take(chosen[part], axis=0), queries[part, :, None], out=scores[part, :, None])
    return scores


def _smallest(scores: Floats, count: int) -> tuple[Ints, Floats]:
    """Places and values of the smallest scores in each row, ascending. Overwrites the scores.

    Floats from 0 up sort as their bits do. Writing each place over the lowest bits rounds a score down,
    and lets a plain sort do the work of argpartition ten times faster.
    """
    low_bits = np.int32((1 << (scores.shape[1] - 1).bit_length()) - 1)
    packed = scores.view(np.int32)
    np.maximum(packed, 0, out=packed)
    packed &= ~low_bits
    packed |= np.arange(scores.shape[1], dtype=np.int32)
    packed.partition(count - 1, axis=1)
    packed = np.sort(packed[:, :count], axis=1)
    return (packed & low_bits).astype(np.intp), (packed & ~low_bits).view(np.float32)


def _power_of_two(near: float, most: int) -> int:
    return min(most, 1 << int(math.log2(max(near, 1))))
