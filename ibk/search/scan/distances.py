"""Distances before the root, from a group of queries to a tile of rows or boxes."""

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

# Read as an integer, a float is 2²³·(log₂ x + 127), or up to 0.087·2²³ less. So p times that, read back
# as a float after taking off the same margin, never exceeds xᵖ.
_ONE = 127 << 23
_MARGIN = int(0.087 * 2**23)


class Rule(NamedTuple):
    kind: int
    power: np.float32
    caps: Floats  # the largest gap in each column


@inlined
def _add(kind: int, power: Any, total: Any, gap: Any) -> Any:
    if kind == SQUARES:
        return total + gap * gap
    if kind == SUM:
        return total + power * absolute(gap)  # times 1, which gives the multipliers a share of the work
    if kind == LARGEST:
        return larger(total, absolute(gap))
    return total + number_as_bits(
        larger(power * (bits_as_number(absolute(gap)) - _ONE) + (_ONE - _MARGIN), 0)
    )


@inlined
def _scores_by(kind: int, rule: Rule, tiles: Floats, tile: int, queries: Floats, group: int) -> Any:
    columns = len(rule.caps)
    intervals = tiles.shape[1] - columns
    row, query, total = tile * tiles.shape[1] * TILE, group * 2 * columns * GROUP, filled(0)
    for _ in range(columns - intervals):
        total = _add(kind, rule.power, total, per_row(tiles, row) - per_query(queries, query))
        row, query = row + TILE, query + GROUP
    for cap in rule.caps[columns - intervals :]:
        up = per_query(queries, query + columns * GROUP) - per_row(tiles, row)
        down = per_row(tiles, row + intervals * TILE) - per_query(queries, query)
        total = _add(kind, rule.power, total, smaller(larger(larger(up, down), 0), cap))
        row, query = row + TILE, query + GROUP
    return total


@inlined
def scores(rule: Rule, tiles: Floats, tile: int, queries: Floats, group: int) -> Any:
    """A constant kind gives each metric a loop of its own."""
    if rule.kind == SQUARES:
        return _scores_by(np.intp(SQUARES), rule, tiles, tile, queries, group)
    if rule.kind == SUM:
        return _scores_by(np.intp(SUM), rule, tiles, tile, queries, group)
    if rule.kind == LARGEST:
        return _scores_by(np.intp(LARGEST), rule, tiles, tile, queries, group)
    return _scores_by(np.intp(POWERS), rule, tiles, tile, queries, group)
