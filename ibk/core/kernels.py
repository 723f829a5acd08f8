"""How much a neighbour's vote counts, by its distance."""

from collections.abc import Callable

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.core.neighbours import Neighbours
from ibk.errors import DataError

_INVERSE_POWERS = {"inverse": 1, "inverse-square": 2}


def textbook_votes(weighting: str, neighbours: Neighbours, widest: Callable[[], Floats]) -> Floats:
    """1, 1/d, 1/d² or 1 − d/D. `widest` gives D, the distance across every attribute's whole range."""
    distances = neighbours.distances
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
