"""DROP3 (Wilson and Martinez 2000): drop a row if the rows that list it as a neighbour do as well without it."""

import numpy as np

from ibk.core.arrays import Floats, Ints, distinct_rows, places_in_groups
from ibk.core.dataset import Dataset
from ibk.core.ties import ascending, tie_limit
from ibk.distance.pairwise import distances_between
from ibk.distance.space import FeatureSpace
from ibk.reduction.editing import NEIGHBOURS, enn
from ibk.runtime.blocks import slices
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import tracked
from ibk.search import Search
from ibk.search.job import BLOCK_PAIRS

_RESERVE = 48  # neighbours found ahead for each row, since most will be dropped


def drop3(train: Dataset, space: FeatureSpace) -> Ints:
    """The positions of the rows that are left after ENN, and then after dropping each that others can do without."""
    edited = enn(train, space)
    edited = edited[_first_few_copies(np.column_stack([space.rows[edited], train.target[edited]]))]
    if len(edited) <= NEIGHBOURS + 1:
        return edited
    space, codes = space.take(edited), train.codes[edited]
    lists = _NeighbourLists(space)
    classes = codes.tolist()
    # Rows far from any other class go first, so that those on the borders are judged last.
    order = ascending(_enemy_distances(space, codes))[::-1]
    for row in tracked(order.tolist(), "Choosing rows", len(order)):
        stop_if_abandoned()
        gain = 0
        for lister in lists.listers[row]:
            near = lists.nearest[lister]
            gain += _verdict([classes[other] for other in near if other != row]) == classes[lister]
            gain -= _verdict([classes[other] for other in near]) == classes[lister]
        if gain >= 0 and lists.remaining > NEIGHBOURS + 2:
            lists.drop(row)
    return edited[lists.alive]


def _first_few_copies(rows: Floats) -> Ints:
    """The positions of the rows, less any copy beyond those that fill a list of neighbours, which decides nothing."""
    return np.flatnonzero(places_in_groups(distinct_rows(rows)[1]) < NEIGHBOURS + 2)


def _verdict(classes: list[int]) -> int:
    """The winner of three votes, nearest first: two alike win, and otherwise the nearest."""
    return classes[1] if classes[1] == classes[2] else classes[0]


def _enemy_distances(space: FeatureSpace, codes: Ints) -> Floats:
    """The distance from each row to the nearest of another class.

    Two classes differ in some bit of their codes, so one search for each bit and side covers any number of classes.
    """
    distances = np.full(len(codes), np.inf)
    for bit in range(int(codes.max()).bit_length()):
        side = (codes >> bit) % 2 == 1
        for asking in (side, ~side) if 0 < side.sum() < len(side) else ():
            queries = space.encoded_queries(space.rows[asking])
            _, nearest = Search(space.take(np.flatnonzero(~asking))).first(queries, 1)
            distances[asking] = np.minimum(distances[asking], nearest[:, 0])
    return distances


class _NeighbourLists:
    """For every row, dropped or not, its nearest rows among those that remain, with one to spare."""

    def __init__(self, space: FeatureSpace) -> None:
        self._space = space
        self.remaining = len(space.rows)
        self.alive = np.ones(self.remaining, bool)
        count = min(_RESERVE, self.remaining - 1)
        found, _ = Search(space).first(space.own_queries(), count)
        self.nearest: list[list[int]] = found[:, : NEIGHBOURS + 1].tolist()
        self._reserves: list[list[int]] = found[:, :NEIGHBOURS:-1].tolist()  # nearest last
        self.listers: list[set[int]] = [set() for _ in self.nearest]
        for lister, rows in enumerate(self.nearest):
            for row in rows:
                self.listers[row].add(lister)

    def drop(self, row: int) -> None:
        """Removes a row, and gives each row that listed it its next nearest instead."""
        self.alive[row] = False
        self.remaining -= 1
        for lister in self.listers[row]:
            self.nearest[lister].remove(row)
            reserve = self._reserves[lister]
            while reserve and not self.alive[reserve[-1]]:
                reserve.pop()
        spent = np.array([lister for lister in self.listers[row] if not self._reserves[lister]], np.intp)
        for part in slices(len(spent), BLOCK_PAIRS // self.remaining):
            self._refill(spent[part])
        for lister in self.listers[row]:
            self.nearest[lister].append(replacement := self._reserves[lister].pop())
            self.listers[replacement].add(lister)

    def _refill(self, listers: Ints) -> None:
        """Finds further neighbours for rows whose reserves have run out."""
        rows, count = np.flatnonzero(self.alive), min(4 * _RESERVE, self.remaining)
        for lister, distances in zip(
            listers.tolist(), distances_between(self._space, listers, rows), strict=True
        ):
            near = np.flatnonzero(distances <= tie_limit(np.partition(distances, count - 1)[count - 1]))
            ordered = rows[near[ascending(distances[near])[:count]]].tolist()
            known = {lister, *self.nearest[lister]}
            self._reserves[lister] = [row for row in reversed(ordered) if row not in known]
