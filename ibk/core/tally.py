"""From votes to a prediction: the tally, and how ties are settled."""

from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, magnitude
from ibk.core.conventions import Conventions
from ibk.core.dataset import Dataset, target_unit
from ibk.core.kernels import refuse_negative
from ibk.core.neighbours import Neighbours
from ibk.core.prediction import Prediction
from ibk.core.ties import tie_limit


class Electorate:
    """The rows that can vote. `absent` is, for each query, a row to treat as if it had never been among them."""

    def __init__(self, train: Dataset, conventions: Conventions) -> None:
        self.train = train
        self.conventions = conventions
        self.classes = len(train.schema.classes)

    def decide(self, neighbours: Neighbours, votes: Floats, absent: Ints | None = None) -> Prediction:
        return Tally(self, neighbours, votes, absent).after(slice(None))

    def decide_by_fit(self, fitted: Floats) -> Prediction:
        """From a fitted indicator for each class, of which those below 0 count as 0."""
        shares = fitted.clip(0)
        shares /= shares.sum(axis=1, keepdims=True)
        leading = shares >= shares.max(axis=1, keepdims=True) * (1 - self.conventions.tie_tolerance)
        return Prediction(
            np.where(leading, self.standings(None).T, np.inf).argmin(axis=1).astype(float), shares
        )

    @cached_property
    def target_unit(self) -> float:
        return target_unit(self.train.schema, self.train.target)

    def standings(self, absent: Ints | None) -> Ints:
        """Classes × queries, or × 1: lower for a class that is commoner in training, then earlier by name."""
        weights, names, ordered = self._ranking
        standings = 2 * np.searchsorted(ordered, _standing_keys(weights, names, weights.sum()))[:, None] + 1
        if absent is not None:
            own = self.train.target[absent].astype(np.intp)
            keys = _standing_keys(weights[own] - self.train.weights[absent], names[own], weights.sum())
            standings = np.repeat(standings, len(absent), axis=1)
            standings[own, np.arange(len(absent))] = 2 * np.searchsorted(ordered, keys)
        return standings

    @cached_property
    def _ranking(self) -> tuple[Floats, Ints, Floats]:
        weights = self.train.class_weights()
        names = np.argsort(sorted(range(self.classes), key=self.train.schema.classes.__getitem__))
        return weights, names, np.sort(_standing_keys(weights, names, weights.sum()))


def _standing_keys(weights: Floats, name_ranks: Ints, total: float) -> Floats:
    """Complex numbers sort by their real part first. Rounding hides the order in which weights were added."""
    return -np.round(weights / magnitude(np.array(total)), 11) + 1j * name_ranks


class Tally:
    """Classes × queries, so that NumPy's loops run along the queries. Votes are added nearest first."""

    def __init__(
        self, voters: Electorate, neighbours: Neighbours, votes: Floats, absent: Ints | None
    ) -> None:
        self._voters, self._neighbours, self._votes, self._absent = voters, neighbours, votes, absent
        size, classes, targets = len(neighbours), voters.classes, voters.train.target[neighbours.rows]
        self._sums, self._total = np.zeros((max(1, classes), size)), np.zeros(size)
        if classes:
            self._cells, self._amounts = targets.astype(np.intp) * size + neighbours.owners, votes
        else:
            self._cells, self._amounts = neighbours.owners, votes * (targets / voters.target_unit)
        if classes and voters.conventions.smooth_votes:
            rows = max(1, voters.train.size - (absent is not None))
            self._sums[:], self._total[:] = 1 / rows, classes / rows

    def after(self, entries: Ints | slice) -> Prediction:
        """Adds these neighbours' votes."""
        np.add.at(self._sums.reshape(-1), self._cells[entries], self._amounts[entries])
        np.add.at(self._total, self._neighbours.owners[entries], self._votes[entries])
        shares, conventions = divide(self._sums, self._total), self._voters.conventions
        if not self._voters.classes:
            return Prediction.of_numbers(shares[0] * self._voters.target_unit)
        if conventions.smooth_votes:
            refuse_negative(np.minimum(self._sums, self._total))
        leading = shares >= np.maximum.reduce(shares) * (1 - conventions.tie_tolerance)
        if conventions.first_class_wins_ties or np.count_nonzero(leading) == len(self._total):
            winners = leading.argmax(axis=0)
        else:
            winners = np.minimum.reduce(self._precedence * leading) % len(shares)
        return Prediction(winners.astype(float), shares.T)

    @cached_property
    def _precedence(self) -> Ints:
        """Negative. The lowest wins a tie: by nearest voter, then standing. The last digit is the class."""
        distances, classes = self._neighbours.distances, self._voters.classes
        farther = distances[1:] > tie_limit(distances[:-1], self._voters.conventions.tie_tolerance)
        ranks = np.concatenate([[0], np.cumsum(farther)]) - len(distances) - 1
        nearest = np.full(self._sums.shape, -1)
        np.minimum.at(nearest.reshape(-1), self._cells, ranks)
        nearest *= (2 * classes + 1) * classes
        nearest += self._voters.standings(self._absent) * classes + np.arange(classes)[:, None]
        return nearest
