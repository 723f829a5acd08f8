"""The vote when all rows vote. It needs no order of the neighbours, so it works on a plain table of distances."""

from dataclasses import dataclass

import numpy as np

from ibk.core.arrays import Floats, Ints, distinct_rows, divide, stable_order
from ibk.core.content_order import row_order
from ibk.core.dataset import Dataset, target_unit
from ibk.core.prediction import Estimate
from ibk.core.ties import TOLERANCE
from ibk.distance.pairwise import PairwiseDistances
from ibk.distance.space import FeatureSpace, Queries
from ibk.runtime.blocks import slices
from ibk.runtime.memory import keep_freed_memory
from ibk.runtime.parallel import even_shares, run_each, stop_if_abandoned
from ibk.runtime.progress import in_progress
from ibk.voting.decision import leading_classes
from ibk.voting.weightings import NeighbourWeights

_BLOCK_PAIRS = 1 << 18
_LEAST_QUERIES = 8  # which share each pass over rows that no longer fit the cache
_WORTH_THREADS = 1 << 20  # pairs


@dataclass
class DistanceTable:
    """Queries × rows, with as much of the interface of `Neighbours` and its batch as weighing votes takes."""

    distances: Floats
    rows: Ints
    measurer: PairwiseDistances
    # the entries of the queries themselves, which hold some other entry's distance
    own: tuple[Ints, Ints] | None

    def __len__(self) -> int:
        return len(self.distances)

    @property
    def neighbours(self) -> "DistanceTable":
        return self

    def largest_distances(self) -> Floats:
        return self.measurer.largest()

    def spread(self, per_query: np.ndarray) -> np.ndarray:
        return per_query[:, None]

    def total(self, per_entry: Floats) -> Floats:
        return per_entry.sum(axis=1)

    def nearest_distance(self) -> Floats:
        return self.distances.min(axis=1)

    def last_distance(self) -> Floats:
        return self.distances.max(axis=1)

    def of_voters(self, votes: Floats) -> Floats:
        """The votes, with none for a query itself."""
        if self.own is not None:
            votes[self.own] = 0
        return votes


class AllRowsVote:
    """Rows lie class by class, in an order that comes from their content, so their sums round alike in any file."""

    def __init__(self, train: Dataset, space: FeatureSpace) -> None:
        self._schema, order = train.schema, row_order(train)
        self._unit = target_unit(train.schema, train.target)
        if train.schema.classes:
            order = order[stable_order(train.codes[order])]
            self._classes, self._starts = np.unique(train.codes[order], return_index=True)
        self._order, self._places, self._targets = order, np.argsort(order), train.target[order] / self._unit
        factors = None if space.row_factors is None else space.row_factors[order]
        self._space = space._replace(rows=np.asfortranarray(space.rows[order]), row_factors=factors)

    def estimate(self, queries: Queries, weights: NeighbourWeights) -> Estimate:
        """The estimate for each query. Equal ones are worked out once."""
        size, own = len(queries.values), queries.own_rows
        leaders, kinds = distinct_rows(queries.values) if own is None else (np.arange(size),) * 2
        estimate = Estimate.empty(size, self._schema)
        step = max(_LEAST_QUERIES, _BLOCK_PAIRS // len(self._order))

        def work(share: slice) -> None:
            for part in slices(share.stop - share.start, step):
                stop_if_abandoned()
                table = self._table(queries, block := leaders[share][part])
                estimate.put(block, self._tally(table, weights.votes(table)))
                progress.done += len(block)

        keep_freed_memory()
        with in_progress("Counting votes", len(leaders)) as progress:
            run_each(
                work, even_shares(len(leaders), 64 * step), len(leaders) * len(self._order) > _WORTH_THREADS
            )
        return estimate if len(leaders) == size else estimate.take(leaders[kinds])

    def _table(self, queries: Queries, block: Ints) -> DistanceTable:
        measurer, own = PairwiseDistances(self._space, queries, block), None
        distances = measurer.distances()
        if queries.own_rows is not None:
            own = np.arange(len(block)), self._places[queries.own_rows[block]]
            distances[own] = distances[own[0], own[1] - 1]
        return DistanceTable(distances, self._order, measurer, own)

    def _tally(self, table: DistanceTable, votes: Floats) -> Estimate:
        if not self._schema.classes:
            return Estimate(
                divide(np.einsum("ij,j->i", votes, self._targets), votes.sum(axis=1))[:, None] * self._unit
            )
        sums, nearest = np.zeros((len(votes), len(self._schema.classes))), None
        sums[:, self._classes] = np.add.reduceat(votes, self._starts, axis=1)
        shares = divide(sums, sums.sum(axis=1, keepdims=True))
        if np.count_nonzero(leading_classes(shares, TOLERANCE)) > len(shares):
            distances, nearest = table.distances.copy(), np.full(sums.shape, np.inf)
            if table.own is not None:
                distances[table.own] = np.inf
            nearest[:, self._classes] = np.minimum.reduceat(distances, self._starts, axis=1)
        return Estimate(shares, nearest)
