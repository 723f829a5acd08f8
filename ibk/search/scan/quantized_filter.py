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
    squares: bool
    rows: Floats  # tiles × pairs of columns × TILE
    queries: Floats  # groups × pairs × GROUP
    limits: Floats


@inlined
def _steps(pairs: int) -> float:
    """In one unit. Coordinates lie within ±1, and neither a gap nor a total may overflow."""
    return np.floor(math.sqrt(_MOST_TOTAL / (8 * pairs))) - 1


@compiled
def _round_pairs(tiles: Floats, out: Floats) -> None:
    """Pulling a query in to the range of the rows only shortens its distances."""
    halves, steps = out.view(np.int16), np.float32(_steps(max(1, out.shape[1])))
    for tile in range(len(out)):
        for pair in range(out.shape[1]):
            for place in range(out.shape[2]):
                for half in range(2):
                    value = min(max(tiles[tile, 2 * pair + half, place], np.float32(-1)), np.float32(1))
                    halves[tile, pair, 2 * place + half] = np.rint(value * steps)


def rounded(tiles: Floats, pairs: int) -> Floats:
    out = aligned_empty(len(tiles), pairs, tiles.shape[2])
    _round_pairs(tiles, out)
    return out


@inlined
def tighten(sieve: QuantizedFilter, query: int, score: float) -> None:
    pairs = sieve.rows.shape[1]
    if pairs:
        if sieve.squares:
            limit = (math.sqrt(score) * _steps(pairs) + 1.01 * math.sqrt(2 * pairs)) ** 2
        else:
            limit = 3 * (score * _steps(pairs) + 1.01 * 2 * pairs)
        sieve.limits[query] = np.int32(min(limit + 1, _MOST_TOTAL) + _START_BITS).view(np.float32)


@inlined
def passes(sieve: QuantizedFilter, tile: int, group: int) -> bool:
    pairs, total = sieve.rows.shape[1], filled(_START)
    rows, queries = tile * pairs * TILE, group * pairs * GROUP
    for pair in range(pairs if sieve.squares else 0):
        total = add_half_squares(
            total, per_row(sieve.rows, rows + pair * TILE), per_query(sieve.queries, queries + pair * GROUP)
        )
    for pair in range(0 if sieve.squares else pairs):
        total = add_half_sizes_thrice(
            total, per_row(sieve.rows, rows + pair * TILE), per_query(sieve.queries, queries + pair * GROUP)
        )
    return not pairs or rows_below(total, per_query(sieve.limits, group * GROUP)) != 0
