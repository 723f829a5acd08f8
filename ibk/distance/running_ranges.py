"""WEKA's running ranges: query i is scaled by the training rows together with queries 1 to i."""

from collections.abc import Callable

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.distance.extents import Extent, missing_columns
from ibk.distance.scaling import Scale, Scaler


def running_scales(scaler: Scaler, queries: Floats) -> tuple[Callable[[Ints], Scale], Ints, list[int]]:
    """The `scale_for`, `stages` and `breaks` of `Queries`, for encoded queries that are taken in order.

    A query's stage is how often the ranges have widened so far.
    """
    trained = scaler.extent
    outside = np.flatnonzero(((queries < trained.low) | (queries > trained.high)).any(axis=1))
    low = np.fmin.accumulate(np.vstack([trained.low, queries[outside]]))
    high = np.fmax.accumulate(np.vstack([trained.high, queries[outside]]))
    widens = np.concatenate([[True], ((low[1:] < low[:-1]) | (high[1:] > high[:-1])).any(axis=1)])
    low, high = low[widens], high[widens]  # stages × columns
    stages = np.searchsorted(outside[widens[1:]], np.arange(len(queries)), side="right")

    def scale(query_indices: Ints) -> Scale:
        stage = stages[query_indices]
        if not stage.any():
            return scaler.scale
        stage = stage[0] if (stage == stage[0]).all() else stage
        return scaler.scale_of(Extent(low[stage], high[stage]))

    # Wider ranges only shrink the differences between present values, but they move missing ones.
    missing = scaler.has_missing | missing_columns(queries)
    moves = (low[1:] != low[:-1]) | (high[1:] != high[:-1])
    breaks = np.searchsorted(stages, np.flatnonzero(moves[:, missing].any(axis=1)) + 1)
    return scale, stages, breaks.tolist()
