"""A first look at distances on coordinates rounded to int16, at twice the speed of float32.

Rounding changes a gap by at most one step, and so a distance over m columns by at most √m steps, or m for
Manhattan. A tile is skipped only if it is too far even so, and coarse steps cost no more than this one look.
Integers are kept in the bits of floats, which sort alike.
"""

import math
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.runtime.compiled import compiled, inlined
from ibk.search.scan.simd import (
    GROUP,
    TILE,
    add_half_sizes_thrice,
    add_half_squares,
    aligned_empty,
    filled,
    per_query,
    per_row,
    rows_below,
)

LEAST_COLUMNS = 8
_MOST_TOTAL = 2e9  # below the bits of infinity
_START = np.finfo(np.float32).smallest_normal  # some processes treat all smaller floats as equal
_START_BITS = int(_START.view(np.int32))


class QuantizedFilter(NamedTuple):
    """Rows and queries in int16, and for each query the total that a row must stay below to be worth measuring."""

    squares: bool
    rows: Floats  # tiles × pairs of columns × TILE
    queries: Floats  # groups × pairs × GROUP
    limits: Floats


@inlined
def _steps(pairs: int) -> float:
    """How many integer steps make one unit. Coordinates lie within ±1, and no gap or total may overflow."""
    return np.floor(math.sqrt(_MOST_TOTAL / (8 * pairs))) - 1


@compiled
def _round_pairs(tiles: Floats, out: Floats) -> None:
    """Rounds the tiles into `out`. A query is pulled in to the range of the rows, which only shortens distances."""
    halves, steps = out.view(np.int16), np.float32(_steps(max(1, out.shape[1])))
    for tile in range(len(out)):
        for pair in range(out.shape[1]):
            for place in range(out.shape[2]):
                for half in range(2):
                    value = min(max(tiles[tile, 2 * pair + half, place], np.float32(-1)), np.float32(1))
                    halves[tile, pair, 2 * place + half] = np.rint(value * steps)


def rounded(tiles: Floats, pairs: int) -> Floats:
    """The first so many pairs of columns of the tiles, as int16 values, two in each float32."""
    out = aligned_empty(len(tiles), pairs, tiles.shape[2])
    _round_pairs(tiles, out)
    return out


@inlined
def tighten(quantized: QuantizedFilter, query: int, score: float) -> None:
    """Sets a query's limit from the reduced distance that a row must now beat, allowing for the rounding."""
    pairs = quantized.rows.shape[1]
    if pairs:
        if quantized.squares:
            limit = (math.sqrt(score) * _steps(pairs) + 1.01 * math.sqrt(2 * pairs)) ** 2
        else:
            limit = 3 * (score * _steps(pairs) + 1.01 * 2 * pairs)
        quantized.limits[query] = np.int32(min(limit + 1, _MOST_TOTAL) + _START_BITS).view(np.float32)


@inlined
def passes(quantized: QuantizedFilter, tile: int, group: int) -> bool:
    """Whether any row of the tile may be near enough to any query of the group."""
    pairs, total = quantized.rows.shape[1], filled(_START)
    rows, queries = tile * pairs * TILE, group * pairs * GROUP
    for pair in range(pairs if quantized.squares else 0):
        total = add_half_squares(
            total,
            per_row(quantized.rows, rows + pair * TILE),
            per_query(quantized.queries, queries + pair * GROUP),
        )
    for pair in range(0 if quantized.squares else pairs):
        total = add_half_sizes_thrice(
            total,
            per_row(quantized.rows, rows + pair * TILE),
            per_query(quantized.queries, queries + pair * GROUP),
        )
    return not pairs or rows_below(total, per_query(quantized.limits, group * GROUP)) != 0
