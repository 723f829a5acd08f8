"""Each query's nearest rows so far. A key holds a reduced distance's bits above its row, and so sorts by distance.

A query's first key is always the one to beat. A short list is kept in descending order, and ends in −1. A long one is a
buffer with room to spare, which is cut back when it is full; its second place says how many places are in use.
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.runtime.compiled import inlined
from ibk.search.scan.simd import GROUP, TILE, aligned_empty, bit_count, per_row, rows_below, trailing_zeros

FAR = np.float32(3e38)
_FAR_KEY = int(FAR.view(np.int32)) << 32
_MOST_SORTED = 40  # up to here, a pass over the whole list is quicker than a buffer


class TopK(NamedTuple):
    keys: Ints  # queries × places
    limits: Floats  # the score of each query's first key
    offered: Floats  # the scores of the group and tile at hand


def empty_top_k(queries: int, count: int) -> TopK:
    """Lists with room for `count` rows each."""
    is_long = count > _MOST_SORTED
    keys = np.full((queries, 2 * count + 2 if is_long else count + 1), _FAR_KEY)
    keys[:, 1 if is_long else -1] = 2 if is_long else -1
    return TopK(keys, np.full(queries, FAR), aligned_empty(GROUP, TILE))


def rows_and_distances(top_k: TopK, queries: int) -> tuple[Ints, Floats]:
    """The rows and reduced distances in the lists of the first so many queries, nearest first."""
    keys, places = top_k.keys[:queries], top_k.keys.shape[1]
    keys = (
        keys[:, -2::-1] if places - 1 <= _MOST_SORTED else np.sort(keys[:, 2:], axis=1)[:, : places // 2 - 1]
    )
    return keys & (1 << 32) - 1, (keys >> 32).astype(np.int32).view(np.float32)


@inlined
def offer(top_k: TopK, query: int, tile: int, size: int) -> None:
    """Adds to a query's list the rows of a tile that beat its limit. Their distances are in `top_k.offered`."""
    line, keys = query % GROUP, top_k.keys[query]
    nearer = rows_below(per_row(top_k.offered, line * TILE), top_k.limits[query])
    nearer &= (1 << min(TILE, size - tile * TILE)) - 1
    if nearer == (1 << TILE) - 1:
        nearer = _best_rows(top_k.offered, line, len(keys) - 1)
    while nearer:
        row, nearer = trailing_zeros(nearer), nearer & (nearer - 1)
        keep(keys, np.int64(np.float32(top_k.offered[line, row]).view(np.int32)) << 32 | tile * TILE + row)
    top_k.limits[query] = np.int32(keys[0] >> 32).view(np.float32)


@inlined
def _best_rows(offered: Floats, line: int, count: int) -> int:
    """A bit for each row that fewer than `count` others beat. Counting is cheaper than offering the rest in vain."""
    reduced_distances, best = per_row(offered, line * TILE), 0
    for row in range(TILE):
        best |= (bit_count(rows_below(reduced_distances, offered[line, row])) < count) << row
    return best


@inlined
def keep(keys: Ints, key: int) -> None:
    """Adds the key to a query's list, if it beats the first."""
    if len(keys) - 1 <= _MOST_SORTED:
        for place in range(len(keys) - 1):
            keys[place] = max(keys[place + 1], min(keys[place], key))
    elif key < keys[0]:
        keys[keys[1]] = key
        keys[1] += 1
        if keys[1] == len(keys):
            keys[1] = len(keys) // 2 + 1
            keys[0] = _quickselect(keys, 2, keys[1] - 1)
            for place in range(keys[1], len(keys)):
                keys[place] = _FAR_KEY


@inlined
def _quickselect(keys: Ints, start: int, wanted: int) -> int:
    """The key that sorting from `start` on would put at `wanted`. It is moved there, after all smaller ones."""
    stop = len(keys)
    while stop - start > 1:
        one, two, three = keys[start], keys[(start + stop) // 2], keys[stop - 1]
        # A branch on the comparison would be mispredicted half the time, so every key is swapped.
        pivot, below = max(min(one, two), min(max(one, two), three)), start
        pivot = max(one, two) if stop - start == 2 else pivot
        for place in range(np.uint64(start), np.uint64(stop)):
            key = keys[place]
            keys[place], keys[np.uint64(below)] = keys[np.uint64(below)], key
            below += key < pivot
        start, stop = (below, stop) if wanted >= below else (start, below)
    return keys[wanted]
