"""Rows in tiles, column by column, and a tree of boxes in which each node holds a tile of its children's boxes.

As in the exact rule, a value may be an interval, and a gap runs between the farthest ends. A row has a
slot for each column's low end, and then one for the high end of each column that has intervals; those
columns come last. A box is a row of intervals from the highest low end to the lowest high end. Its gap
is then never above that of a row inside it, so one formula measures rows and boxes.
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.runtime.blocks import CACHE_CELLS
from ibk.runtime.compiled import compiled
from ibk.runtime.parallel import even_shares, run_each
from ibk.search.scan.simd import TILE, aligned_empty


class Tiles(NamedTuple):
    rows: Floats  # tiles × slots × TILE
    size: int  # rows before the padding
    boxes: Floats  # nodes × slots × TILE, level by level from the root
    # Node i has children[i] up to children[i + 1], where tiles of rows count on from the nodes.
    children: Ints


def tiled(rows: Floats, order: Ints, columns: int) -> Tiles:
    """The rows in the given order as tiles, with the tree of their boxes."""
    tiles, boxes = _level(rows, order, columns)
    levels: list[Floats] = []
    while len(boxes) > 1 or not levels:
        level, boxes = _level(boxes, np.arange(len(boxes), dtype=order.dtype), columns)
        levels.insert(0, level)
    ends = np.cumsum([len(level) for level in (*levels, tiles)])
    firsts = [end + TILE * np.arange(len(level)) for end, level in zip(ends, levels, strict=False)]
    nodes = np.concatenate(levels, out=aligned_empty(ends[-2], 2 * columns, TILE))
    return Tiles(tiles, len(order), nodes, np.concatenate([*firsts, ends[-1:]]))


def _level(items: Floats, order: Ints, columns: int) -> tuple[Floats, Floats]:
    """The items, which are rows or boxes, packed into tiles; and the box around each tile."""
    tiles = aligned_empty(-(-len(order) // TILE), items.shape[1], TILE)
    boxes = np.empty((len(tiles), 2 * columns), np.float32)
    run_each(
        lambda part: _fill(items, order[part.start * TILE :], tiles[part], boxes[part]),
        even_shares(len(tiles), 64 * CACHE_CELLS // tiles[0].size + 1),
        threaded=tiles.size > 8 * CACHE_CELLS,
    )
    return tiles, boxes


@compiled
def _fill(items: Floats, order: Ints, tiles: Floats, boxes: Floats) -> None:
    """Packs the items in order, repeating the last to fill the last tile, and works out the boxes."""
    slots, columns = items.shape[1], boxes.shape[1] // 2
    for tile in range(len(tiles)):
        for place in range(TILE):
            item = order[min(tile * TILE + place, len(order) - 1)]
            for slot in range(slots):
                tiles[tile, slot, place] = items[item, slot]
        for column in range(columns):
            upper = column if column < 2 * columns - slots else column + slots - columns
            low, high = tiles[tile, column, 0], tiles[tile, upper, 0]
            for place in range(TILE):
                low, high = max(low, tiles[tile, column, place]), min(high, tiles[tile, upper, place])
            boxes[tile, column], boxes[tile, columns + column] = low, high
