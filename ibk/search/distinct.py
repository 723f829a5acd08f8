"""Equal queries would each meet the same crowd of ties, so only the first of a kind is searched."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Array, Ints, distinct_rows
from ibk.core.prediction import Prediction
from ibk.distance.metric import Queries
from ibk.search.engine import Search
from ibk.search.job import Found

_FEW_QUERIES = 32


class Skipped(NamedTuple):
    queries: Ints
    stand_ins: Ints  # for each, the equal query that was searched

    def fill(self, prediction: Prediction) -> Prediction:
        if len(self.queries):
            prediction.put(self.queries, prediction.take(self.stand_ins))
        return prediction


def run_distinct(
    search: Search, queries: Queries, k: int, consume: Callable[[Found], None], marks: Sequence[Array] = ()
) -> Skipped:
    """Queries count as equal only if they agree in their `marks` too."""
    every = np.arange(len(queries.values))
    if len(every) <= _FEW_QUERIES:
        search.run(queries, k, consume, every)
        return Skipped(every[:0], every[:0])
    marks = [*marks, *([] if queries.stages is None else [queries.stages])]
    leaders, kinds = distinct_rows(queries.values)
    if marks and len(leaders) < len(kinds):
        leaders, kinds = distinct_rows(np.column_stack([kinds, *marks]))
    search.run(queries, k, consume, leaders)
    skipped = np.flatnonzero(leaders[kinds] != every)
    return Skipped(skipped, leaders[kinds[skipped]])
