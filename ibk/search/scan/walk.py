"""The walk down the tree of boxes.

Queries that lie close together are measured in groups, and groups walk together, so that a tile is fetched
once for all that need it. A set of groups, or of a tile's rows, is the bits of an integer.
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.runtime.compiled import compiled, inlined
from ibk.search.scan.distances import Formula, reduced_distances
from ibk.search.scan.quantized_filter import QuantizedFilter, passes, tighten
from ibk.search.scan.simd import GROUP, TILE, per_query, rows_below, store, trailing_zeros
from ibk.search.scan.tiles import Tiles
from ibk.search.scan.top_k import TopK, offer

_GROUPS_TOGETHER = 63


class Walk(NamedTuple):
    """All that the compiled loop reads and writes."""

    formula: Formula
    tiles: Tiles
    queries: Floats  # groups × (low ends, then high ends) × GROUP
    quantized: QuantizedFilter
    top_k: TopK
    homes: Ints  # for each query, a run of tiles near it, which gives it a first limit
    run_bits: int  # log₂ of the tiles in a run


@compiled
def find_top_k(walk: Walk) -> None:
    """Fills every query's list with its nearest rows."""
    nodes, children = len(walk.tiles.boxes), walk.tiles.children
    visitors, askers = np.zeros(nodes, np.int64), np.zeros(TILE, np.int64)
    for start in range(0, len(walk.queries), _GROUPS_TOGETHER):
        stop = min(start + _GROUPS_TOGETHER, len(walk.queries))
        for query in range(start * GROUP, stop * GROUP):
            _start_at_home(walk, query)
        visitors[0] = (1 << stop - start) - 1
        for node in range(nodes):
            if visitors[node]:
                _find_askers(walk, node, start, visitors[node], askers)
                visitors[node] = 0
                for child in range(children[node], children[node + 1]):
                    if child < nodes:
                        visitors[child] = askers[child - children[node]]
                    else:
                        _visit(walk, child - nodes, start, askers[child - children[node]])


@inlined
def _start_at_home(walk: Walk, query: int) -> None:
    """Measures the tiles in which the query itself lies, so that it has a tight limit before the walk."""
    first = walk.homes[query] << walk.run_bits
    for tile in range(first, min(len(walk.tiles.rows), first + (1 << walk.run_bits))):
        store(
            walk.top_k.offered,
            0,
            reduced_distances(walk.formula, walk.tiles.rows, tile, walk.queries, query // GROUP),
        )
        offer(walk.top_k, query, tile, walk.tiles.size)
    tighten(walk.quantized, query, walk.top_k.limits[query])


@inlined
def _find_askers(walk: Walk, node: int, start: int, groups: int, askers: Ints) -> None:
    """For each child of the node, which of the groups reach its box."""
    for child in range(TILE):
        askers[child] = 0
    while groups:
        group, asking = start + trailing_zeros(groups), groups & -groups
        bounds = reduced_distances(walk.formula, walk.tiles.boxes, node, walk.queries, group)
        near = rows_below(bounds, per_query(walk.top_k.limits, group * GROUP))
        if near == (1 << TILE) - 1:
            # Among many columns boxes rule out nothing, so the next seven groups follow untested.
            asking = groups & asking * 255
        groups ^= asking
        for child in range(TILE):
            askers[child] |= asking & -(near >> child & 1)


@inlined
def _visit(walk: Walk, tile: int, start: int, groups: int) -> None:
    """Measures one tile for each of the groups, and offers its rows to their queries' lists."""
    while groups:
        group, groups = start + trailing_zeros(groups), groups & (groups - 1)
        if not passes(walk.quantized, tile, group):
            continue
        found = reduced_distances(walk.formula, walk.tiles.rows, tile, walk.queries, group)
        if rows_below(found, per_query(walk.top_k.limits, group * GROUP)):
            store(walk.top_k.offered, 0, found)
            for query in range(group * GROUP, (group + 1) * GROUP):
                if walk.homes[query] != tile >> walk.run_bits:
                    offer(walk.top_k, query, tile, walk.tiles.size)
                    tighten(walk.quantized, query, walk.top_k.limits[query])
