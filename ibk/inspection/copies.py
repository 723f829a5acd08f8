"""Which rows repeat an earlier one, exactly or nearly."""

import math
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, divide
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.inspection.copy_effect import GAP, near_copies
from ibk.search.graph import NeighbourGraph

NEIGHBOURS = 20  # that the graph should have
_FALSE_COPIES = 0.1  # that chance may add to a table


class Copies(NamedTuple):
    """Rows whose inputs repeat an earlier row's. Any whose targets contradict it come first, then the nearest."""

    rows: Dataset
    originals: Dataset  # the earlier row of each
    distances: Floats  # 0 for an exact copy

    @property
    def agreement(self) -> list[bool | None]:
        """For each row, whether its target is that of its original; None if either has none."""
        is_known = (self.rows.has_label & self.originals.has_label).tolist()
        is_same = (self.rows.target == self.originals.target).tolist()
        return [same if known else None for same, known in zip(is_same, is_known, strict=True)]


def find_copies(data: Dataset, graph: NeighbourGraph) -> Copies:
    """The copies among the rows. Their graph is under the default distance, with `--gaps expected`."""
    every = np.arange(data.size)
    originals, distances = graph.leaders[graph.kinds], np.zeros(data.size)
    later, earlier, apart = _near_pairs(graph)
    originals[graph.leaders[later]], distances[graph.leaders[later]] = graph.leaders[earlier], apart
    rows = every[originals != every]
    own, other = data.target[rows], data.target[originals[rows]]
    rows = rows[np.lexsort([distances[rows].round(12), ~((own < other) | (own > other))])]
    return Copies(data.take(rows), data.take(originals[rows]), distances[rows])


def _near_pairs(graph: NeighbourGraph) -> tuple[Ints, Ints, Floats]:
    """Each distinct row that nearly repeats an earlier one, the first such row, and their distance."""
    space, gap = graph.search.space, _gap_beyond_chance(graph)
    parts = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]

    def keep(rows: Ints, neighbours: Neighbours) -> None:
        near = near_copies(neighbours, space, gap)
        first, second = neighbours.spread(rows)[near], neighbours.rows[near]
        # A query's gaps add nothing to its distances, so a row of few values would pass for a copy of many.
        same_gaps = (np.isnan(space.rows[first]) == np.isnan(space.rows[second])).all(axis=1)
        pairs = np.maximum(first, second), np.minimum(first, second), neighbours.distances[near]
        parts.append((pairs[0][same_gaps], pairs[1][same_gaps], pairs[2][same_gaps]))

    graph.visit(keep, NEIGHBOURS)
    later, earlier, distances = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort([distances, earlier, later])
    firsts = order[np.diff(later[order], prepend=-1) > 0]
    return later[firsts], earlier[firsts], distances[firsts]


def _gap_beyond_chance(graph: NeighbourGraph) -> float:
    """How much nearer than the next row a copy must be, for chance to bring hardly any two rows so close.

    Among rows that fill D dimensions, the nearest is r times as far as the next for a share r^D of them, and the
    2k-th neighbour is 2^(1/D) times as far as the k-th.
    """
    k, growth = min(graph.k, NEIGHBOURS) // 2, np.full(len(graph.leaders), np.nan)

    def measure(rows: Ints, neighbours: Neighbours) -> None:
        growth[rows] = divide(neighbours.kth_distance(2 * k), neighbours.kth_distance(k))

    if k:
        graph.visit(measure)
    if not len(growth := growth[np.isfinite(growth)]):
        return GAP
    return min(GAP, (_FALSE_COPIES / len(graph.leaders)) ** math.log2(np.median(growth)))
