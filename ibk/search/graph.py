"""The neighbours of every distinct row among the others, for work that goes over them several times."""

from collections.abc import Callable

import numpy as np

from ibk.core.arrays import Ints, distinct_rows
from ibk.core.neighbours import Neighbours
from ibk.distance.pairwise import PairwiseDistances
from ibk.distance.space import FeatureSpace, Queries
from ibk.runtime.parallel import run_each
from ibk.search.engine import Search
from ibk.search.job import NeighbourBatch

_MOST_KEPT = 3  # times k, for the average list of a batch

Visit = Callable[[Ints, Neighbours], None]


class NeighbourGraph:
    """Each distinct row's k nearest others, and all tied with the k-th. Rows count among the distinct ones.

    The lists are kept, except where ties make them long. Those are searched for again on each visit, so memory
    grows only with the rows.
    """

    def __init__(self, space: FeatureSpace, k: int) -> None:
        # The first of each set of equal rows of the space, and for each of its rows the number of its set.
        self.leaders, self.kinds = distinct_rows(space.rows)
        self.copies = np.bincount(self.kinds)
        self.search = Search(space.take(self.leaders))
        self.k = min(k, len(self.leaders) - 1)
        self._kept: list[tuple[Ints, Neighbours]] = []
        self._is_kept = np.zeros(len(self.leaders), bool)

    def visit(self, consume: Visit, k: int | None = None) -> None:
        """Hands on every row with its neighbours, in batches, from any thread. `k` may be less than the graph's."""

        def hand_on(rows: Ints, neighbours: Neighbours) -> None:
            consume(rows, neighbours if k is None or k >= self.k else neighbours.truncate(k))

        def keep(batch: NeighbourBatch) -> None:
            rows, neighbours = batch.query_indices, batch.neighbours
            if len(neighbours.rows) <= _MOST_KEPT * self.k * len(rows):
                self._kept.append((rows, neighbours))
                self._is_kept[rows] = True
            hand_on(rows, neighbours)

        self.visit_kept(hand_on)
        if self.k:
            self.search.run(self.search.space.own_queries(), self.k, keep, np.flatnonzero(~self._is_kept))

    def visit_kept(self, consume: Visit) -> None:
        """Hands on only the lists that are in memory."""
        run_each(lambda batch: consume(*batch), self._kept, threaded=len(self._kept) > 8)


class GraphSearch(Search):
    """A search among some of the rows that a graph was made from. It reads their own neighbours off the graph.

    Only the rows that have copies, or meet some, are searched for again.
    """

    def __init__(self, graph: NeighbourGraph, space: FeatureSpace, rows: Ints) -> None:
        """The graph is of the space, and `rows` are the ascending positions of those to search."""
        super().__init__(space.take(rows))
        self._graph, self._kinds = graph, graph.kinds[rows]
        self._places = np.full(len(graph.leaders), -1)  # of each distinct row among those to search
        self._places[self._kinds] = np.arange(len(rows))

    def run(
        self, queries: Queries, k: int, consume: Callable[[NeighbourBatch], None], chosen: Ints | None = None
    ) -> None:
        """A query that has one of the `own_rows` must be that row."""
        chosen = np.arange(len(queries.values)) if chosen is None else chosen
        is_done, has_copies = np.zeros(len(queries.values), bool), self._graph.copies > 1
        askers = np.full(len(self._places), -1)  # the query that each distinct row is

        def answer(kinds: Ints, lists: Neighbours) -> None:
            lists = lists.where(self._places[lists.rows] >= 0)
            usable = np.flatnonzero((askers[kinds] >= 0) & ~has_copies[kinds] & (lists.counts >= k))
            if not len(usable):
                return
            kinds, lists = kinds[usable], lists.take(usable).truncate(k)
            if len(usable := np.flatnonzero(lists.total(has_copies[lists.rows] * 1.0) == 0)):
                asked, found = askers[kinds[usable]], lists.take(usable).renumbered(self._places)
                measurer = PairwiseDistances(self.space, queries, asked)
                consume(NeighbourBatch(asked, found, measurer, np.arange(len(asked))))
                is_done[asked] = True

        if queries.own_rows is not None:
            askers[self._kinds[queries.own_rows[chosen]]] = chosen
            self._graph.visit_kept(answer)
        super().run(queries, k, consume, chosen[~is_done[chosen]])
