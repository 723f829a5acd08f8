"""The neighbours that a training row would have if it and its copies were absent."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ibk.core.arrays import Ints, distinct_rows, sum_by
from ibk.learners.copies import copy_kinds
from ibk.learners.learner import FitContext
from ibk.search import NeighbourBatch
from ibk.voting.decision import LeftOut


class LeftOutSearch:
    """Searches among the context's training rows for those rows themselves. WEKA's conventions leave copies in."""

    def __init__(self, context: FitContext) -> None:
        self._context = context
        self._equal_inputs = distinct_rows(context.train.inputs)

    def run(self, rows: Ints, k: int, consume: Callable[[NeighbourBatch], None]) -> None:
        """Hands the k nearest others of the given rows, which are ascending, to `consume`, as `Search.run` does."""
        search, kinds = self._context.search, self._copy_kinds
        queries = search.space.own_queries()._replace(row_numbers=self._context.train.row_numbers)
        if kinds is None:
            search.run(queries, k, consume, rows)
            return

        def without_copies(batch: NeighbourBatch) -> None:
            others = kinds[batch.neighbours.rows] != batch.neighbours.spread(kinds[batch.query_indices])
            consume(batch._replace(neighbours=batch.neighbours.where(others).truncate(k)))

        search.run(queries, k + int(np.bincount(kinds).max()) - 1, without_copies, rows)

    def distinct(self, rows: Ints) -> tuple[Ints, Ints]:
        """`distinct_rows` of these rows, by inputs, target and weight. One of a kind can be tested for all."""
        train, (leaders, kinds) = self._context.train, self._equal_inputs
        if len(leaders) == train.size:
            return np.arange(len(rows)), np.arange(len(rows))
        return distinct_rows(np.column_stack([kinds[rows], train.target[rows], train.weights[rows]]))

    def left_out(self, rows: Ints) -> LeftOut:
        """Each of these rows, with the weight of its copies added."""
        train, kinds = self._context.train, self._copy_kinds
        weights = train.weights[rows] if kinds is None else sum_by(kinds, train.weights)[kinds[rows]]
        return LeftOut(train.target[rows], weights)

    @cached_property
    def _copy_kinds(self) -> Ints | None:
        """A number for each row that it shares with its copies; None if there are none to leave out."""
        leaders, kinds = copy_kinds(self._context.train, self._equal_inputs)
        return None if self._context.conventions.plain_tuning or len(leaders) in (1, len(kinds)) else kinds
