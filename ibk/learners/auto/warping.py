"""The warped distance as a `Warp`, which plain kNN can measure with and plots can draw."""

from collections.abc import Sequence

import numpy as np

from ibk.distance.warp import LabelWarp, NumberWarp, Warp
from ibk.learners.auto.distances import Parameters, WarpedDistance
from ibk.learners.auto.encoding import EncodedRows, Encoding


def as_warp(encoding: Encoding, parameters: Sequence[Parameters]) -> Warp:
    """The `WarpedDistance` distance under the mean of these parameters.

    A missing number counts as the median. That it is missing adds nothing, although it does within `--model auto`.
    """
    distance = WarpedDistance(encoding)
    mean = {name: np.mean([each[name] for each in parameters], axis=0) for name in parameters[0]}
    return {**_curves(distance, mean), **_labels(distance, mean)}


def _curves(distance: WarpedDistance, parameters: Parameters) -> dict[int, NumberWarp]:
    """The curve of each numeric input, through the places where the distance puts its knots."""
    encoding, curves = distance.encoding, {}
    ranks = encoding.knot_ranks.astype(np.float32)
    knots = EncodedRows(ranks, ranks, np.zeros((len(encoding.labelled), ranks.shape[1]), np.int32))
    heights = distance.place(parameters, knots)[0].coordinates.astype(float)
    for column, attribute in enumerate(encoding.numeric.tolist()):
        unit = encoding.units[column]
        values, firsts = np.unique(encoding.knots[column] * unit, return_index=True)
        rising = np.maximum.accumulate(heights[column, firsts] - heights[column, 0])  # even after rounding
        curves[attribute] = NumberWarp(values, rising, float(encoding.moments[column, 0] * unit))
    return curves


def _labels(distance: WarpedDistance, parameters: Parameters) -> dict[int, LabelWarp]:
    """The positions and radii of each nominal input's labels."""
    encoding, warps = distance.encoding, {}
    positions, radii = (part.astype(float) for part in distance.label_table(parameters))
    for column in np.flatnonzero(~encoding.is_gap):
        gap, *known, new = encoding.lookup[encoding.starts[column] : encoding.starts[column + 1]]
        labels = np.array([*known, gap, new])
        warps[int(encoding.labelled[column])] = LabelWarp(positions[labels], radii[labels])
    return warps
