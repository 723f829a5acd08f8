"""Rows and queries laid out for the compiled loop, and its results as bounds."""

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.runtime.parallel import for_row_blocks
from ibk.search.embedding import Embedding
from ibk.search.scan.distances import LARGEST, POWERS, SQUARES, SUM, Formula
from ibk.search.scan.partition import Partition
from ibk.search.scan.quantized_filter import LEAST_COLUMNS, QuantizedFilter, rounded
from ibk.search.scan.simd import GROUP, TILE
from ibk.search.scan.tiles import tiled
from ibk.search.scan.top_k import FAR, empty_top_k, rows_and_distances
from ibk.search.scan.walk import Walk, find_top_k

_MOST_POWER = 6  # higher powers overflow float32, and the largest term bounds them well
_SUBNORMAL = 1e-39  # what rounding among subnormal terms can add to their sum
_MOST_WORK = 1e10  # differences in one call, which nothing can interrupt


class ScanIndex:
    """A `Shortlist` from the compiled loop.

    Numeric columns without gaps hold points. The others hold intervals with a capped gap, as in the exact rule.
    Under the other rules of `--gaps`, a gap is an interval turned inside out, which is at 0 from any value within it.
    """

    def __init__(self, embedding: Embedding) -> None:
        self._embedding = embedding
        has_intervals = embedding.nominal | embedding.missing
        self._points, self._intervals = np.flatnonzero(~has_intervals), np.flatnonzero(has_intervals)
        columns = np.concatenate([self._points, self._intervals])
        self._is_number = (~embedding.nominal[np.concatenate([columns, self._intervals])]).astype(np.float32)
        self._stand_ins = embedding.stand_ins()[self._intervals]
        self._power = embedding.power if embedding.power <= _MOST_POWER else np.inf
        self._formula = Formula(
            {1: SUM, 2: SQUARES, np.inf: LARGEST}.get(self._power, POWERS),
            np.float32(min(self._power, _MOST_POWER)),
            np.where(embedding.nominal, embedding.mismatch, FAR)[columns].astype(np.float32),
        )
        reached = len(embedding.rows) if len(columns) > 6 else 1  # among few columns, boxes skip most rows
        self.block = int(np.clip(_MOST_WORK / (reached * len(self._is_number)), 32, 1 << 13))
        # Where most rows are reached, a longer run of home tiles pays, by a tighter limit from the start.
        self._home_bits = min(3, max(0, (reached // TILE).bit_length() - 9))

        rows = np.empty((len(embedding.rows), len(self._is_number)), np.float32)
        for_row_blocks(
            lambda block: np.copyto(rows[block], self._slots(embedding.rows[block], is_query=False)), rows
        )
        self._partition = Partition(rows)
        self._tiles = tiled(rows, self._partition.order, len(columns))
        filters = self._power in (1, 2) and len(self._points) >= LEAST_COLUMNS
        self._quantized_rows = rounded(self._tiles.rows, len(self._points) // 2 if filters else 0)

    def _slots(self, values: Floats, is_query: bool) -> Floats:
        """Encoded rows as the loop reads them: the points, then the intervals' low ends, then their high ends."""
        columns, embedding = self._intervals, self._embedding
        place = embedding.of_queries if is_query else embedding.of
        points = place(values, self._points)
        if not len(columns):
            return points
        nominal = embedding.nominal[columns]
        placed = np.where(nominal, values.take(columns, axis=1), place(values, columns))
        low = np.where(nominal, -1, embedding.low[columns])
        high = np.where(nominal, embedding.levels[columns], embedding.high[columns])
        if embedding.gaps != "farthest":
            placed = (
                placed.clip(low, high) if is_query else np.where(np.isnan(placed), self._stand_ins, placed)
            )
            low, high = high, low
        ends = [np.where(np.isnan(placed), end, placed) for end in (low, high)]
        return np.concatenate([points, *ends], axis=1, dtype=np.float32)

    def _query_slots(self, values: Floats) -> Floats:
        return np.ascontiguousarray(self._slots(values, is_query=True))

    def sort_keys(self, values: Floats) -> Ints:
        return self._partition.tiles_of(self._query_slots(values))

    def nearest(self, values: Floats, count: int, row_numbers: Ints | None = None) -> tuple[Ints, Floats]:
        slots = self._query_slots(values)
        padded = np.concatenate([slots, slots[-1:].repeat(-len(slots) % GROUP, axis=0)])
        queries, top_k = self._in_groups(padded), empty_top_k(len(padded), count)
        pairs, run_bits = self._quantized_rows.shape[1], (2 * count // TILE).bit_length() + self._home_bits
        quantized = QuantizedFilter(
            self._power == 2, self._quantized_rows, rounded(queries, pairs), np.empty_like(top_k.limits)
        )
        homes = self._partition.tiles_of(padded) >> run_bits
        find_top_k(Walk(self._formula, self._tiles, queries, quantized, top_k, homes, run_bits))

        places, reduced_distances = rows_and_distances(top_k, len(slots))
        distances = reduced_distances
        if self._power not in (1, np.inf):
            distances = (reduced_distances.astype(float) - _SUBNORMAL).clip(0) ** (1 / self._power)
        bounds = self._embedding.bounds(distances, np.abs(slots) @ self._is_number)
        if (shares := self._embedding.shares) is not None:  # no pair shares more than its query has
            bounds /= (~np.isnan(values) @ shares + 1e-9)[:, None] ** (1 / self._embedding.power)
        return self._partition.order.take(places).astype(np.intp), bounds

    def _in_groups(self, slots: Floats) -> Floats:
        """The queries as groups × slots × GROUP, with a high end for every column, since boxes have one."""
        columns = len(self._formula.caps)
        ends: Ints = np.r_[:columns, : len(self._points), columns : slots.shape[1]]
        return slots.reshape(-1, GROUP, slots.shape[1]).transpose(0, 2, 1).take(ends, axis=1)
