"""What each neighbour's vote is worth."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.kernels import KERNELS, textbook_votes, weka_votes
from ibk.core.neighbours import Neighbours
from ibk.core.prediction import Prediction
from ibk.core.tally import Electorate, Tally
from ibk.search import Found


class Voters(Electorate):
    @cached_property
    def _weights(self) -> Floats | None:
        return None if (self.train.weights == 1).all() else self.train.weights

    def reach(self, found: Found, weighting: str, bandwidth: float | None = None) -> Floats:
        """For each query, the distance at which a similarity or kernel vote runs out."""
        if weighting not in KERNELS:
            return found.ruler.widest()[found.places]
        neighbours = found.neighbours
        return (
            np.full(len(neighbours), bandwidth)
            if bandwidth
            else neighbours.distances[neighbours.offsets[1:] - 1]
        )

    def votes(self, found: Found, weighting: str, bandwidth: float | None = None) -> Floats:
        """Each neighbour's vote, times its row's weight."""
        neighbours = found.neighbours
        weights = None if self._weights is None else self._weights[neighbours.rows]
        if self.conventions.smooth_votes:
            votes = weka_votes(weighting, neighbours, len(self.train.schema.inputs))
            return votes if weights is None else votes * weights
        votes = textbook_votes(weighting, neighbours, lambda: self.reach(found, weighting, bandwidth))
        if weights is not None:
            return _or_else(votes * weights, weights, neighbours)
        return _or_else(votes, 1.0, neighbours) if weighting in ("similarity", *KERNELS) else votes

    def sweep(self, found: Found, weighting: str, ks: Iterable[int]) -> Iterator[Prediction]:
        """The prediction at each k, ascending. A larger k only adds votes, so one running tally serves all."""
        neighbours = found.neighbours
        if weighting in KERNELS:  # the votes depend on k
            for k in ks:
                fewer = found._replace(neighbours=neighbours.truncate(k))
                yield self.decide(fewer.neighbours, self.votes(fewer, weighting))
            return
        tally = Tally(self, neighbours, self.votes(found, weighting), None)
        for entries in neighbours.arrivals(ks):
            yield tally.after(entries)


def _or_else(votes: Floats, fallback: Floats | float, neighbours: Neighbours) -> Floats:
    """Where all of a query's votes are 0, the fallback counts instead."""
    silent = neighbours.total(votes) == 0
    return np.where(neighbours.spread(silent), fallback, votes) if silent.any() else votes
