"""A shortlist of sparse vectors, from an inverted index in float32.

Most of the work is for a few components that many rows have, such as the commonest words. Those are held dense, where
adding them vectorises. Rows are taken a tile at a time, which stays in the cache for a whole block of queries.
"""

import numpy as np

from ibk.core.arrays import Floats, Ints, magnitude
from ibk.core.vectors import Vectors
from ibk.distance.compound.measure import Measure
from ibk.distance.compound.sparse import SparseMeasure
from ibk.runtime.blocks import slices
from ibk.runtime.compiled import compiled, inlined
from ibk.runtime.parallel import run_each
from ibk.search.embedding import ROUNDING
from ibk.search.scan.top_k import FAR, empty_top_k, keep, rows_and_distances

_TILE, _RUN = 4096, 64  # rows; a run of them is passed over at once if none is near enough
_DENSE_SHARE = 1 / 8  # of the rows, that a component needs to be held dense
_FARTHEST = 2.0**14  # stored values lie within ±2, so pulling a query in to here only shortens distances


class InvertedIndex:
    """It serves the powers 1 and 2. A row without a value, which only a text can be, counts as one without words."""

    block = 64

    def __init__(self, measure: SparseMeasure, codes: Ints) -> None:
        self._measure, self._unit = measure, 1.0 if measure.is_cosine else magnitude(_ends(measure))
        stored, width, tiles = measure.stored, len(measure.factors), list(slices(len(codes), _TILE))
        # Only the components that both vectors have are added up, and each of those rounds a few times.
        self._kept = 1 - 4 * (stored.lengths.max() + 8) * ROUNDING
        is_dense = stored.counts(width) > _DENSE_SHARE * len(stored)
        self._slots = np.where(is_dense, np.cumsum(is_dense) - 1, -1)
        self._dense = np.zeros((len(tiles), np.count_nonzero(is_dense), _TILE), np.float32)
        self._norms = np.full(len(tiles) * _TILE, FAR)

        def fill(tile: slice) -> Vectors:
            """Writes a tile's norms and its dense components, and returns the others."""
            rows = self._rounded(stored.take(codes[tile].clip(min=0)))
            rows = rows.where(rows.spread(codes[tile] >= 0))
            self._norms[tile], slots = measure.norms(rows) * self._kept, self._slots[rows.components()]
            dense = slots >= 0
            self._dense[tile.start // _TILE, slots[dense], rows.owners()[dense]] = rows.values[dense]
            return rows.where(~dense)

        self._postings = Vectors.join(run_each(fill, tiles)).transposed(width)

    @classmethod
    def of(cls, measure: Measure, codes: Ints) -> "InvertedIndex | None":
        """The index of the rows with these codes, if it serves the measure."""
        assert isinstance(measure, SparseMeasure)
        if measure.power not in (1, 2) or not np.isfinite(_ends(measure)).all():
            return None
        index = cls(measure, codes)
        index.nearest(measure.stored.take(np.arange(1)), 1)  # compiles
        return index

    @np.errstate(over="ignore", under="ignore")
    def _rounded(self, vectors: Vectors) -> Vectors:
        values = vectors.values if self._unit == 1 else vectors.values / self._unit
        return vectors.with_values(values.astype(np.float32).clip(-_FARTHEST, _FARTHEST))

    def nearest(self, queries: Vectors, count: int) -> tuple[Ints, Floats]:
        measure, queries, top_k = self._measure, self._rounded(queries), empty_top_k(len(queries), count)
        _scan(
            (queries.starts, queries.components(), queries.values),
            (measure.norms(queries) * self._kept).astype(np.float32),
            (self._postings.starts, self._postings.components().view(np.uint32), self._postings.values),
            self._norms,
            self._slots,
            self._dense,
            measure.power == 2,
            top_k.keys,
        )
        rows, sums = rows_and_distances(top_k, len(queries))
        return rows, measure.from_sums(np.maximum(sums.astype(float) - 1e-30, 0)) * self._unit


def _ends(measure: SparseMeasure) -> Floats:
    """The least and the largest stored value."""
    return np.array([measure.stored.values.min(initial=0), measure.stored.values.max(initial=0)])


@inlined
def _correction(one: np.float32, other: np.float32, is_square: bool) -> np.float32:
    """|x − y|^p − |x|^p − |y|^p."""
    return np.float32(-2) * one * other if is_square else abs(one - other) - abs(one) - abs(other)


@compiled
def _scan(
    queries: tuple[Ints, Ints, Floats],
    query_norms: Floats,
    postings: tuple[Ints, Ints, Floats],
    norms: Floats,
    slots: Ints,
    dense: Floats,
    is_square: bool,
    keys: Ints,
) -> None:
    """Offers every row to each query's list of `keys`. The two tuples are the arrays of `Vectors`."""
    (starts, components, values), (posting_starts, posting_rows, posting_values) = queries, postings
    cursors, sums = np.empty(len(components), np.uint64), np.empty(_TILE, np.float32)
    for entry in range(len(components)):
        cursors[entry] = posting_starts[components[entry]]
    for tile in range(len(dense)):
        first, tile_norms = np.uint32(tile * _TILE), norms[tile * _TILE :]
        for query in range(len(query_norms)):
            for row in range(_TILE):
                sums[row] = tile_norms[row] + query_norms[query]
            for entry in range(starts[query], starts[query + 1]):
                value, component = values[entry], components[entry]
                if slots[component] >= 0:
                    column = dense[tile, slots[component]]
                    for row in range(_TILE):
                        sums[row] += _correction(value, column[row], is_square)
                    continue
                place, end = cursors[entry], np.uint64(posting_starts[component + 1])
                while place < end and posting_rows[place] < first + np.uint32(_TILE):
                    sums[posting_rows[place] - first] += _correction(value, posting_values[place], is_square)
                    place += np.uint64(1)
                cursors[entry] = place
            _offer(keys[query], sums, tile * _TILE)


@inlined
def _offer(keys: Ints, sums: Floats, first: int) -> None:
    """Adds to a list the rows of a tile that beat its first key."""
    limit = np.int32(keys[0] >> 32).view(np.float32)
    for start in range(0, _TILE, _RUN):
        run, nearer = sums[start : start + _RUN], np.int32(0)
        for row in range(_RUN):
            nearer += np.int32(run[row] < limit)
        for row in range(_RUN if nearer else 0):
            if run[row] < limit:
                bits = max(np.float32(run[row]).view(np.int32), np.int32(0))
                keep(keys, np.int64(bits) << 32 | first + start + row)
                limit = np.int32(keys[0] >> 32).view(np.float32)
