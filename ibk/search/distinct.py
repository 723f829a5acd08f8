"""Searching only once for queries that are equal, since each would meet the same crowd of ties."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Array, Ints, distinct_rows
from ibk.core.prediction import Estimate
from ibk.distance.space import Queries
from ibk.search.engine import Search
from ibk.search.job import NeighbourBatch

_FEW_QUERIES = 32


class Skipped(NamedTuple):
    """The queries that were not searched."""

    queries: Ints
    stand_ins: Ints  # for each, the equal query that was searched

    def fill(self, estimate: Estimate) -> Estimate:
        """Copies to each skipped query the estimate of its equal, and returns the estimate."""
        if len(self.queries):
            estimate.put(self.queries, estimate.take(self.stand_ins))
        return estimate


def run_distinct(
    search: Search,
    queries: Queries,
    k: int,
    consume: Callable[[NeighbourBatch], None],
    extra_keys: Sequence[Array] = (),
) -> Skipped:
    """Like `Search.run`, but skips each query that equals an earlier one in its values and its `extra_keys`."""
    every = np.arange(len(queries.values))
    if len(every) <= _FEW_QUERIES:
        search.run(queries, k, consume, every)
        return Skipped(every[:0], every[:0])
    extra_keys = [*extra_keys, *([] if queries.stages is None else [queries.stages])]
    leaders, kinds = distinct_rows(queries.values)
    if extra_keys and len(leaders) < len(kinds):
        leaders, kinds = distinct_rows(np.column_stack([kinds, *extra_keys]))
    search.run(queries, k, consume, leaders)
    skipped = np.flatnonzero(leaders[kinds] != every)
    return Skipped(skipped, leaders[kinds[skipped]])
