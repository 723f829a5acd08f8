"""Any metric, by a compiled float32 loop over every row.

Rows are stored in tiles, column by column, so that the compiler turns each inner loop into vector
instructions. A tile stays in the first-level cache while every query of a block passes over it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ibk.core.arrays import CACHE_CELLS, Floats, Ints, slices
from ibk.core.compiled import compiled
from ibk.core.parallel import run_each, stop_if_abandoned
from ibk.search.positions import Positions

_TILE = 256
_LANES = 64
_QUERIES = 32  # in one call
_PLAIN_STEP = 8  # columns in one pass over a tile
_GENERAL_STEP = 4
_MOST_POWER = 6  # higher powers overflow float32, and the largest term bounds them well
_SUM, _SQUARES, _LARGEST, _POWERS = range(4)

# Read as an integer, a float is 2²³·(log₂ x + 127), or up to 0.087·2²³ less. So p times that, read back
# as a float after taking off the same margin, never exceeds xᵖ.
_ONE = 127 << 23
_MARGIN = int(0.087 * 2**23)


@compiled
def _replace_worst(rows: Ints, scores: Floats, row: int, score: float) -> None:
    """The scores are a max-heap."""
    place = 0
    while 2 * place + 1 < len(scores):
        child = 2 * place + 1
        if child + 1 < len(scores) and scores[child + 1] > scores[child]:
            child += 1
        if scores[child] <= score:
            break
        scores[place], rows[place] = scores[child], rows[child]
        place = child
    scores[place], rows[place] = score, row


@cache
def _kernel(rule: int) -> Callable[..., None]:
    def scan(
        plain: Any,
        ends: Any,
        row_starts: Any,
        caps: Any,
        size: int,
        power: Any,
        queries: Any,
        query_ends: Any,
        query_starts: Any,
        rows: Any,
        scores: Any,
    ) -> None:
        def add(total: Any, gap: Any) -> Any:
            if rule == _SUM:
                return total + abs(gap)
            if rule == _SQUARES:
                return total + gap * gap
            if rule == _LARGEST:
                return max(total, abs(gap))
            logarithm = np.float32(np.int32(np.float32(abs(gap)).view(np.int32) - _ONE))
            bits = np.int32(max(power * logarithm + np.float32(_ONE - _MARGIN), np.float32(0)))
            return total + np.int32(bits).view(np.float32)

        def add_plain(total: Any, x: Any, q: Any) -> Any:
            return total + max(x, q) if rule == _SUM else add(total, x - q)

        # Made here, so that the compiler knows that nothing else points at it, and aligned like the rows.
        spare = np.zeros((_QUERIES + 1) * _TILE, np.float32)
        start = (64 - np.int64(spare.ctypes.data) % 64) // 4
        totals = spare[start : start + _QUERIES * _TILE].reshape(_QUERIES, _TILE)
        minima = np.empty(_LANES, np.float32)  # a nearer row is rare, so look for one in few places first
        for tile in range(len(plain)):
            for query in range(len(queries)):
                for i in range(_TILE):
                    totals[query, i] = row_starts[tile, i] + query_starts[query]
            for step in range(plain.shape[1]):
                for query in range(len(queries)):
                    for i in range(_TILE):
                        total = totals[query, i]
                        for j in range(_PLAIN_STEP):
                            total = add_plain(total, plain[tile, step, j, i], queries[query, step, j])
                        totals[query, i] = total
            for step in range(ends.shape[1]):
                for query in range(len(queries)):
                    for i in range(_TILE):
                        total = totals[query, i]
                        for j in range(_GENERAL_STEP):
                            up = query_ends[query, step, j, 1] - ends[tile, step, j, 0, i]
                            down = ends[tile, step, j, 1, i] - query_ends[query, step, j, 0]
                            total = add(total, min(max(up, down), caps[step, j]))
                        totals[query, i] = total
            for query in range(len(queries)):
                limit, any_nearer = scores[query, 0], False
                for lane in range(_LANES):
                    least = totals[query, lane]
                    for j in range(1, _TILE // _LANES):
                        least = min(least, totals[query, j * _LANES + lane])
                    minima[lane] = least
                    any_nearer |= least < limit
                for lane in range(_LANES if any_nearer else 0):
                    if minima[lane] < limit:
                        for i in range(lane, min(_TILE, size - tile * _TILE), _LANES):
                            if totals[query, i] < scores[query, 0]:
                                _replace_worst(rows[query], scores[query], tile * _TILE + i, totals[query, i])

    return compiled(scan)


def _aligned_zeros(shape: tuple[int, ...]) -> Floats:
    """Vector loads that straddle cache lines run at half speed."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


def _in_steps(columns: Floats, step: int) -> Floats:
    """Splits the second axis into steps, padded with zeros."""
    padded = np.zeros((len(columns), -(-columns.shape[1] // step) * step, *columns.shape[2:]), np.float32)
    padded[:, : columns.shape[1]] = columns
    return padded.reshape(len(columns), padded.shape[1] // step, step, *columns.shape[2:])


class Scan:
    """Complete numeric columns are plain. The others are intervals with a capped gap, as in the exact rule."""

    block = 256

    def __init__(self, positions: Positions) -> None:
        self._positions = positions
        self._power = positions.power if positions.power <= _MOST_POWER else np.inf
        self._scan = _kernel({1: _SUM, 2: _SQUARES, np.inf: _LARGEST}.get(self._power, _POWERS))
        general = positions.nominal | positions.missing
        self._plain_columns, self._general_columns = np.flatnonzero(~general), np.flatnonzero(general)
        self._nominal = positions.nominal[general]
        self._caps = _in_steps(
            np.where(positions.nominal, positions.mismatch, 1e30)[None, general], _GENERAL_STEP
        )[0]

        tiles = -(-len(positions.rows) // _TILE)
        plain, ends = self._lay_out(positions.rows[:1], positions.of)
        self._plain = _aligned_zeros((tiles, *plain.shape[1:], _TILE))
        self._ends = _aligned_zeros((tiles, *ends.shape[1:], _TILE))

        def store(tiles: slice) -> None:
            laid_out = self._lay_out(positions.rows[tiles.start * _TILE : tiles.stop * _TILE], positions.of)
            for kept, part in zip((self._plain, self._ends), laid_out, strict=True):
                padded = np.zeros((len(kept[tiles]), _TILE, *part.shape[1:]), np.float32)
                padded.reshape(len(padded) * _TILE, *part.shape[1:])[: len(part)] = part
                kept[tiles] = np.moveaxis(padded, 1, -1)

        run_each(store, list(slices(tiles, CACHE_CELLS // _TILE // len(general))))
        self._starts = _aligned_zeros((tiles, _TILE))
        self._starts[:] = self._start(self._plain)

    def _start(self, plain: Floats) -> Floats:
        """|x − q| = max(2x, 2q) − x − q saves a third of the loop's work; a total starts with the rest."""
        return plain.sum(axis=(1, 2)) * np.float32(-0.5 if self._power == 1 else 0)

    def _lay_out(self, values: Floats, place: Callable[[Floats, Ints], Floats]) -> tuple[Floats, Floats]:
        columns, positions = self._general_columns, self._positions
        placed = np.where(self._nominal, values.take(columns, axis=1), place(values, columns))
        low = np.where(self._nominal, -1, positions.low[columns])
        high = np.where(self._nominal, positions.levels[columns], positions.high[columns])
        ends = np.where(np.isnan(placed)[:, :, None], np.stack([low, high], axis=1), placed[:, :, None])
        return _in_steps(
            place(values, self._plain_columns) * (2 if self._power == 1 else 1), _PLAIN_STEP
        ), _in_steps(ends, _GENERAL_STEP)

    def nearest(self, values: Floats, count: int, numbers: Ints | None = None) -> tuple[Ints, Floats]:
        plain, ends = self._lay_out(values, self._positions.of_queries)
        rows, scores = (
            np.zeros((len(values), count), np.intp),
            np.full((len(values), count), 3e38, np.float32),
        )
        size, power = len(self._positions.rows), np.float32(min(self._power, _MOST_POWER))
        starts = self._start(plain)
        for part in slices(len(values), _QUERIES):
            stop_if_abandoned()
            asked = plain[part], ends[part], starts[part], rows[part], scores[part]
            self._scan(self._plain, self._ends, self._starts, self._caps, size, power, *asked)
        order = np.argsort(scores, axis=1)
        scores = np.take_along_axis(scores, order, axis=1)
        if self._power not in (1, np.inf):
            scores = scores.astype(float) ** (1 / self._power)
        numeric_ends = np.abs(ends).max(axis=3).reshape(len(values), -1)[:, np.flatnonzero(~self._nominal)]
        sizes = np.abs(plain).sum(axis=(1, 2)) + numeric_ends.sum(axis=1)
        # That shortcut adds and subtracts whole coordinates, so each term rounds in proportion to their size.
        roundings = 4 * (plain[0].size + ends[0].size) if self._power == 1 else 1
        return np.take_along_axis(rows, order, axis=1), self._positions.bounds(scores, sizes, roundings)
