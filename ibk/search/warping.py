"""A shortlist for time warping: every row is warped, but in float32 and many at a time."""

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.vectors import Vectors
from ibk.distance.compound.measure import Measure
from ibk.distance.compound.series import WarpingMeasure
from ibk.distance.compound.warping_loops import BOUND_LANES, bound_sums
from ibk.runtime.blocks import slices
from ibk.runtime.parallel import stop_if_abandoned
from ibk.search.embedding import ROUNDING
from ibk.search.minima import smallest

_CELLS_AT_A_TIME = 1 << 29  # between looks for Ctrl-C
# stored values lie within ±4 of their centre, so pulling a query in only shortens distances
_FARTHEST = 2.0**14


class WarpingIndex:
    """The rows lie in tiles in order of length, so that the series of a tile can share a band."""

    block = 64

    def __init__(self, measure: WarpingMeasure, codes: Ints) -> None:
        self._measure, self._gaps = measure, np.flatnonzero(codes < 0)
        present = np.flatnonzero(codes >= 0)
        self._rows = present[np.argsort(measure.stored.lengths[codes[present]], kind="stable")]
        padded = self._rows.take(np.arange(-(-len(present) // BOUND_LANES) * BOUND_LANES), mode="clip")
        series = measure.stored.take(codes[padded])
        # small values round least
        self._centre = float(np.median(series.values[:: 1 + len(series.values) // 1000]))
        series = self._centred(series)
        self._size, self._lengths = (
            float(np.abs(series.values).max()),
            series.lengths.reshape(-1, BOUND_LANES),
        )
        tiles = (series.take(lanes) for lanes in np.arange(len(series)).reshape(-1, BOUND_LANES))
        steps = [np.nan_to_num(tile.matrix(tile.lengths[-1])).T.ravel() for tile in tiles]
        self._tiles = np.concatenate(steps, dtype=np.float32)

    @classmethod
    def of(cls, measure: Measure, codes: Ints) -> "WarpingIndex | None":
        """The index of the rows with these codes, unless none has a series."""
        assert isinstance(measure, WarpingMeasure)
        return cls(measure, codes) if (codes >= 0).any() else None

    def _centred(self, series: Vectors) -> Vectors:
        return series.with_values(
            (series.values - self._centre).clip(-_FARTHEST, _FARTHEST).astype(np.float32)
        )

    def nearest(self, queries: Vectors, count: int) -> tuple[Ints, Floats]:
        queries, measure = self._centred(queries), self._measure
        sums = np.empty((len(queries), self._lengths.size), np.float32)
        for part in slices(len(queries), _CELLS_AT_A_TIME // (self._tiles.size * int(queries.lengths.max()))):
            stop_if_abandoned()
            starts = queries.starts[part.start : part.stop + 1]
            bound_sums(queries.values, starts, self._tiles, self._lengths, measure.share, sums[part])
        to_gaps = np.full((len(queries), len(self._gaps)), (measure.largest / measure.unit) ** 2, np.float32)
        places, least = smallest(np.hstack([sums[:, : len(self._rows)], to_gaps]), count)
        # A path has fewer cells than both series have steps. Each rounds its two values, and then the sum.
        cells = (queries.lengths + self._lengths[-1, -1])[:, None]
        sizes = np.maximum.reduceat(np.abs(queries.values), queries.starts[:-1])[:, None] + self._size
        bounds = np.sqrt(least.astype(float)) * (1 - (cells + 8) * ROUNDING) - np.sqrt(cells) * (
            2 * ROUNDING * sizes + 1e-18
        )
        return np.append(self._rows, self._gaps)[places], bounds * measure.unit
