"""Indexes for spaces with compound inputs: one for a text, sparse vector or series, and one for places."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes
from ibk.core.dataset import Attribute
from ibk.core.vectors import Vectors
from ibk.distance.scaling import Scale
from ibk.distance.space import FeatureSpace, Queries
from ibk.runtime.numba_loading import is_worth_loading, with_numba
from ibk.search.back_ends import Cost, Index
from ibk.search.embedding import lower_bound


class VectorIndex(Protocol):
    """An index of some encoded values."""

    block: int

    def nearest(self, queries: Vectors, count: int) -> tuple[Ints, Floats]:
        """As `Shortlist.nearest`, with bounds on the measure's difference."""


class CompoundChooser:
    """Builds and keeps the index of one search, in place of an `IndexChooser`."""

    def __init__(self, space: FeatureSpace) -> None:
        self._space, self._lock = space, threading.Lock()
        scaler, rows = space.scaler, len(space.rows)
        self._kinds = {scaler.attributes[column].kind for column in scaler.measures}
        self.exhaustive = Cost(
            0, rows * (1.5 * space.rows.shape[1] + sum(each.cost for each in scaler.measures.values()))
        )
        self._index: VectorIndex | None = None
        self._places: Callable[[Queries, int, int], Index | None] | None = None
        self._counts: dict[int, int] = {}
        self._spent = 0.0

    def index_for(self, queries: Queries, scale: Scale, k: int, size: int) -> Index | None:
        """The index to search `size` of the queries with; None if measuring all rows is quickest, or must be."""
        space = self._space
        self._spent += self.exhaustive.of_call(size)
        if self._kinds == {"place"} and self._spent > 2e6:
            from ibk.search.places import PlaceIndexes

            if not PlaceIndexes.can_serve(space, queries):
                return None
            self._places = self._places or PlaceIndexes(space).index_for
            return self._places(queries, k, size)
        if self._kinds == {"place"} or len(space.scaler.measures) > 1:
            return None
        # Warping is too dear to do twice for a loose bound, and a skipped gap is nearer than the index says.
        if space.rows.shape[1] > 1 and (self._kinds == {"series"} or space.scaler.gaps == "skip"):
            return None
        with self._lock:
            self._index = self._index or self._built(size)
        if self._index is None:
            return None
        shortlist = _CompoundShortlist(space, self._index, queries.attributes or space.scaler.attributes)
        cost = Cost(0, self.exhaustive.query_cost / 8)
        return Index(shortlist, cost, scale, space.scaler.has_missing, self._counts)

    def _built(self, size: int) -> VectorIndex | None:
        ((column, measure),) = self._space.scaler.measures.items()
        codes = label_codes(self._space.rows[:, column])
        if self._kinds == {"series"}:
            from ibk.search.warping import WarpingIndex

            return WarpingIndex.of(measure, codes)
        if self._spent < 1e7 or not is_worth_loading(
            "ibk.search.scan.inverted", self.exhaustive.of_call(size)
        ):
            return None

        def build() -> VectorIndex | None:
            from ibk.search.scan.inverted import InvertedIndex

            return InvertedIndex.of(measure, codes)

        return with_numba(build)


class _CompoundShortlist(NamedTuple):
    """A `Shortlist` by a space's one compound column, to whose difference any other columns can only add.

    The queries are values of the given attributes.
    """

    space: FeatureSpace
    values_index: VectorIndex
    attributes: Sequence[Attribute]

    @property
    def block(self) -> int:
        return self.values_index.block

    def sort_keys(self, values: Floats) -> Ints:
        return np.zeros(len(values), np.intp)

    def nearest(self, values: Floats, count: int, row_numbers: Ints | None = None) -> tuple[Ints, Floats]:
        """A query without a value gets bounds of 0, and so in the end has every row measured."""
        ((column, measure),) = self.space.scaler.measures.items()
        codes = label_codes(values[:, column])
        rows, bounds = np.tile(np.arange(count), (len(codes), 1)), np.zeros((len(codes), count))
        if (present := codes >= 0).any():
            queries = measure.encode(self.attributes[column], codes[present])
            rows[present], bounds[present] = self.values_index.nearest(queries, count)
        return rows, bounds * lower_bound(self.space).stretch(self.space.scaler.scale.weight)[column]
