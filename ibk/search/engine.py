"""The exact search: choose an index for the queries, put near ones together, and share them among threads."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ibk.core.arrays import Floats, Ints, distinct_rows, stable_order
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.distance.space import FeatureSpace, Queries
from ibk.runtime.blocks import CACHE_CELLS, slices
from ibk.runtime.memory import keep_freed_memory
from ibk.runtime.parallel import even_shares, run_each
from ibk.runtime.progress import in_progress
from ibk.search.back_ends import Index, IndexChooser
from ibk.search.job import Job, NeighbourBatch, first_count, is_short
from ibk.search.shared_index import SharedIndex

if TYPE_CHECKING:
    from ibk.search.compound import CompoundChooser

_WORTH_SORTING = 32  # queries
_WORTH_THREADS = 4e6  # nanoseconds


class Search:
    """Finds the k nearest stored rows of a feature space, and every row tied with the k-th."""

    def __init__(
        self, space: FeatureSpace, shared: SharedIndex | None = None, row_numbers: Ints | None = None
    ) -> None:
        """With a `shared` index, the `row_numbers` of the stored rows and of any numbered queries must all be in it."""
        self.space = space
        self._shared, self._row_numbers = shared, row_numbers
        self._chooser: IndexChooser | CompoundChooser
        if space.scaler.measures:
            from ibk.search import compound

            self._chooser = compound.CompoundChooser(space)
        else:
            # A shared index weighs loading Numba against all folds at once, unless they search each row many times.
            self._chooser = IndexChooser(space, may_load=shared is None or shared.remembers)

    def run(
        self, queries: Queries, k: int, consume: Callable[[NeighbourBatch], None], chosen: Ints | None = None
    ) -> None:
        """Hands every query's neighbours to `consume` once, in batches, from any thread and in any order.

        `chosen` picks some of the queries, in ascending order.
        """
        chosen = np.arange(len(queries.values)) if chosen is None else chosen
        k = min(k, len(self.space.rows) - (queries.own_rows is not None))
        for part in np.split(chosen, np.searchsorted(chosen, queries.breaks)) if queries.breaks else [chosen]:
            if len(part):
                self._run_part(queries, k, consume, part)

    def _run_part(
        self, queries: Queries, k: int, consume: Callable[[NeighbourBatch], None], chosen: Ints
    ) -> None:
        """Searches for queries that one index can serve."""
        # Under running ranges, the last query's scale is the widest.
        scale = self.space.scaler.scale if queries.stages is None else queries.scale_for(chosen[-1:])
        index = None
        if self.space.distance.lower_bound and self.space.rows.size and is_short(first_count(k), self.space):
            if self._shared and self._row_numbers is not None and queries.row_numbers is not None:
                index = self._shared.index_for(self.space, self._row_numbers, scale, k)
            index = index or self._chooser.index_for(queries, scale, k, len(chosen))
        if index and len(chosen) > _WORTH_SORTING:
            chosen = chosen[stable_order(_sort_keys(index, queries.values, chosen))]
        job = Job(self.space, queries, k, consume, index)
        if len(chosen) * (index.cost if index else self._chooser.exhaustive).query_cost < _WORTH_THREADS:
            job.search(chosen)
            return
        if index is None:
            keep_freed_memory()
        with in_progress("Finding neighbours", len(chosen)) as progress:

            def work(part: slice) -> None:
                job.search(chosen[part])
                progress.done += part.stop - part.start

            run_each(work, even_shares(len(chosen), 8 * job.block(job.count())))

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

        def keep(batch: NeighbourBatch) -> None:
            places = kinds[batch.query_indices]
            rows[places], distances[places] = batch.neighbours.first(k)

        self.run(queries, k, keep, leaders)
        return (rows, distances) if len(leaders) == len(kinds) else (rows[kinds], distances[kinds])

    def single(self, query: Dataset, k: int) -> NeighbourBatch:
        """The neighbours of one query."""
        batches: list[NeighbourBatch] = []
        self.run(self.space.queries(query), k, batches.append)
        return batches[0]

    def neighbours(self, queries: Queries, k: int) -> Neighbours:
        """The neighbours of all the queries at once, in their order, with every tie. It suits few queries."""
        batches: list[NeighbourBatch] = []
        self.run(queries, k, batches.append)
        parts = ((found.spread(asked), found.rows, found.distances) for asked, found, *_ in batches)
        return Neighbours.of_entries(parts, len(queries.values), self.space.scaler.conventions.tie_tolerance)


def _sort_keys(index: Index, values: Floats, chosen: Ints) -> Ints:
    """A key for each chosen query, such that those with near keys are quicker to search together."""
    parts = slices(len(chosen), CACHE_CELLS // values.shape[1])
    return np.concatenate([index.shortlist.sort_keys(values.take(chosen[part], axis=0)) for part in parts])
