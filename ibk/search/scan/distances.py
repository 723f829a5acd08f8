"""Reduced distances, which are sums before the root, from a group of queries to a tile of rows or boxes."""

from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.runtime.compiled import inlined
from ibk.search.scan.simd import (
    GROUP,
    TILE,
    absolute,
    bits_as_number,
    filled,
    larger,
    number_as_bits,
    per_query,
    per_row,
    smaller,
)

SUM, SQUARES, LARGEST, POWERS = range(4)

# Read as an integer, a float is 2²³·(log₂ x + 127), or up to 0.087·2²³ less. So a fraction f of that, read back
# as a float after taking off the same margin, never exceeds x^f.
_ONE = 127 << 23
_MARGIN = int(0.087 * 2**23)


class Formula(NamedTuple):
    """How differences add up: SUM, SQUARES, LARGEST, or POWERS of the given power."""

    kind: int
    power: np.float32
    caps: Floats  # the largest gap in each column


@inlined
def _add(kind: int, power: Any, total: Any, gap: Any) -> Any:
    """The total with the term of one more gap. Under POWERS, a fraction of a power is a quick lower bound."""
    if kind == SQUARES:
        return total + gap * gap
    if kind == SUM:
        return total + power * absolute(gap)  # times 1, which gives the multipliers a share of the work
    if kind == LARGEST:
        return larger(total, absolute(gap))
    size, whole = absolute(gap), int(power)
    fraction, term = np.float32(power - whole), size
    if fraction:
        rough = number_as_bits(fraction * (bits_as_number(size) - _ONE) + (_ONE - _MARGIN))
        term = size * larger(rough, smaller(size, 1))  # the second is exact at 1, where labels differ
    for _ in range(1, whole):
        term = term * size
    return total + term


@inlined
def _reduced_by(kind: int, formula: Formula, tiles: Floats, tile: int, queries: Floats, group: int) -> Any:
    """A grid of reduced distances: first the columns of points, then those of intervals."""
    columns = len(formula.caps)
    intervals = tiles.shape[1] - columns
    row, query, total = tile * tiles.shape[1] * TILE, group * 2 * columns * GROUP, filled(0)
    for _ in range(columns - intervals):
        total = _add(kind, formula.power, total, per_row(tiles, row) - per_query(queries, query))
        row, query = row + TILE, query + GROUP
    for cap in formula.caps[columns - intervals :]:
        up = per_query(queries, query + columns * GROUP) - per_row(tiles, row)
        down = per_row(tiles, row + intervals * TILE) - per_query(queries, query)
        total = _add(kind, formula.power, total, smaller(larger(larger(up, down), 0), cap))
        row, query = row + TILE, query + GROUP
    return total


@inlined
def reduced_distances(formula: Formula, tiles: Floats, tile: int, queries: Floats, group: int) -> Any:
    """The grid for one tile and one group. Passing the kind as a constant gives each a loop of its own."""
    if formula.kind == SQUARES:
        return _reduced_by(np.intp(SQUARES), formula, tiles, tile, queries, group)
    if formula.kind == SUM:
        return _reduced_by(np.intp(SUM), formula, tiles, tile, queries, group)
    if formula.kind == LARGEST:
        return _reduced_by(np.intp(LARGEST), formula, tiles, tile, queries, group)
    return _reduced_by(np.intp(POWERS), formula, tiles, tile, queries, group)
