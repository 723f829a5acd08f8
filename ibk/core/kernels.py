"""How much a neighbour's vote counts, by its distance."""

from collections.abc import Callable

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.core.neighbours import Neighbours
from ibk.errors import DataError

_INVERSE_POWERS = {"inverse": 1, "inverse-square": 2, "inverse-fourth": 4}
KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda u: np.maximum(1 - u, 0),
    "epanechnikov": lambda u: np.maximum(1 - u * u, 0),
    "tricube": lambda u: np.maximum(1 - u * u * u, 0) ** 3,
    "gaussian": lambda u: np.exp(-u * u),
}
KERNEL_FORMULAS = {
    "linear": "1 − u",
    "epanechnikov": "1 − u²",
    "tricube": "(1 − u³)³",
    "gaussian": "exp(−u²)",
}


def kernel_votes(kernel: str, distances: Floats, scales: Floats | float) -> Floats:
    """The kernel of u = distance / scale. Rows tied with the scale all get u = 1, however they were rounded."""
    u = np.fmin(divide(distances, scales), 1e30)
    return KERNELS[kernel](np.where(distances == 0, 0, np.where(np.abs(u - 1) < 2e-9, 1, u)))


def textbook_votes(weighting: str, neighbours: Neighbours, widest: Callable[[], Floats]) -> Floats:
    """1, 1/d, 1/d², 1 − d/D or a kernel of d/D. `widest` gives each query's D."""
    distances = neighbours.distances
    if weighting in KERNELS:
        return kernel_votes(weighting, distances, neighbours.spread(widest()))
    if weighting == "none":
        return np.ones(len(distances))
    if weighting == "similarity":
        return np.fmax(1 - divide(distances, neighbours.spread(widest())), 0)
    # Only shares matter, so count in units of the nearest row's vote, which cannot overflow. Rows at
    # distance 0 then get 1 each, and all others 0.
    nearest = neighbours.spread(neighbours.kth_distance(1))
    return np.fmin(divide(nearest, distances), 1) ** _INVERSE_POWERS[weighting]


def vote_unit(weighting: str, nearest: float) -> float:
    """What turns one query's textbook votes back into 1/d or 1/d²."""
    return float(divide(1, nearest ** _INVERSE_POWERS.get(weighting, 0))) if nearest > 1e-150 else 1.0


def weka_votes(weighting: str, neighbours: Neighbours, attribute_count: int) -> Floats:
    """The same on WEKA's distance per attribute, with 0.001 added before inverting."""
    if weighting == "none":
        return np.ones(len(neighbours.rows))
    with np.errstate(over="ignore"):
        distances = np.sqrt(neighbours.distances * neighbours.distances / max(1, attribute_count))
    if weighting != "similarity":
        return (1 / (distances + 0.001)) ** _INVERSE_POWERS[weighting]
    return 1 - distances


def refuse_negative(shares: Floats) -> None:
    if (shares < 0).any():
        raise DataError(
            "WEKA's similarity weighting, 1 − distance, gives a negative probability on this data; "
            "use inverse weighting, or the normalised Euclidean distance"
        )
