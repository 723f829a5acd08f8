"""The exact search: choose an index for the queries, put near ones together, and share them among threads."""

from collections.abc import Callable

import numpy as np

from ibk.core.arrays import CACHE_CELLS, Floats, Ints, distinct_rows, slices, stable_order
from ibk.core.memory import keep_freed_memory
from ibk.core.neighbours import Neighbours
from ibk.core.parallel import even_shares, run_each
from ibk.core.progress import task
from ibk.distance.metric import Metric, Queries
from ibk.search.choice import Chooser, Index
from ibk.search.job import Found, Job, first_count, is_short
from ibk.search.pool import Pool

_WORTH_SORTING = 32  # queries
_WORTH_THREADS = 4e6  # nanoseconds


class Search:
    def __init__(self, metric: Metric, pool: Pool | None = None, numbers: Ints | None = None) -> None:
        """With a pool, the training rows' `numbers` and those of any numbered queries must all be in it."""
        self.metric = metric
        self._pool, self._numbers = pool, numbers
        # A pool weighs loading Numba against all the folds at once, unless they search each row many times.
        self._chooser = Chooser(metric, may_load=pool is None or pool.remembers)

    def __reduce__(self) -> tuple[type, tuple[Metric]]:
        """An index is only a cache, and may hold compiled code."""
        return Search, (self.metric,)

    def run(
        self, queries: Queries, k: int, consume: Callable[[Found], None], which: Ints | None = None
    ) -> None:
        """Hands every query's neighbours to `consume` once, in blocks, from any thread and in any order.

        `which` picks some of the queries, in ascending order.
        """
        which = np.arange(len(queries.values)) if which is None else which
        k = min(k, len(self.metric.rows) - (queries.own_rows is not None))
        for part in np.split(which, np.searchsorted(which, queries.breaks)) if queries.breaks else [which]:
            if len(part):
                self._run_part(queries, k, consume, part)

    def _run_part(self, queries: Queries, k: int, consume: Callable[[Found], None], which: Ints) -> None:
        scale = self.metric.scale if queries.stages is None else queries.scale(which[-1:])  # the widest
        index = None
        if self.metric.rows.size and is_short(first_count(k), self.metric):
            if self._pool and self._numbers is not None and queries.numbers is not None:
                index = self._pool.index_for(self.metric, self._numbers, scale, k)
            index = index or self._chooser.index_for(queries.values, scale, k, len(which))
        if index and len(which) > _WORTH_SORTING:
            which = which[stable_order(_places(index, queries.values, which))]
        job = Job(self.metric, queries, k, consume, index)
        if len(which) * (index.cost if index else self._chooser.exhaustive).query_cost < _WORTH_THREADS:
            job.settle(which)
            return
        if index is None:
            keep_freed_memory()
        with task("Finding neighbours", len(which)) as progress:

            def work(part: slice) -> None:
                job.settle(which[part])
                progress.done += part.stop - part.start

            run_each(work, even_shares(len(which), 8 * job.block(job.count())))

    def first(self, queries: Queries, k: int) -> tuple[Ints, Floats]:
        """Queries × k: the nearest rows and their distances, with ties cut in row order.

        Equal queries are searched once, so many copies of a row cost no more time or memory than other rows.
        """
        own, every = queries.own_rows, np.arange(len(queries.values))
        leaders, kinds = distinct_rows(queries.values) if queries.stages is None else (every, every)
        if own is not None and len(leaders) < len(kinds):
            # Copies differ only in the row that they must not find, so look for one more and strike that out.
            rows, distances = self.first(queries._replace(own_rows=None), k + 1)
            others = np.argsort(rows == own[:, None], axis=1, kind="stable")[:, :k]
            return np.take_along_axis(rows, others, axis=1), np.take_along_axis(distances, others, axis=1)
        rows, distances = np.empty((len(leaders), k), np.intp), np.empty((len(leaders), k))

        def keep(found: Found) -> None:
            rows[kinds[found.which]], distances[kinds[found.which]] = found.neighbours.first(k)

        self.run(queries, k, keep, leaders)
        return (rows, distances) if len(leaders) == len(kinds) else (rows[kinds], distances[kinds])

    def neighbours(self, queries: Queries, k: int) -> Neighbours:
        """All the neighbours at once, in query order."""
        found: list[tuple[Ints, Neighbours]] = []
        self.run(queries, k, lambda part: found.append((part.which, part.neighbours)))
        owners = np.concatenate([block.spread(which) for which, block in found])
        order = stable_order(owners)
        rows = np.concatenate([block.rows for _, block in found])[order]
        distances = np.concatenate([block.distances for _, block in found])[order]
        return Neighbours(rows, distances, np.bincount(owners), self.metric.conventions.tie_tolerance)


def _places(index: Index, values: Floats, which: Ints) -> Ints:
    parts = slices(len(which), CACHE_CELLS // values.shape[1])
    return np.concatenate([index.shortlist.places(values.take(which[part], axis=0)) for part in parts])
