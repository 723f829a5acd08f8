"""From neighbours to a prediction: votes, their tally, and ties."""

from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, magnitude
from ibk.core.conventions import Conventions
from ibk.core.dataset import Dataset
from ibk.core.kernels import refuse_negative, textbook_votes, weka_votes
from ibk.core.neighbours import Neighbours, tie_limit
from ibk.core.prediction import Prediction
from ibk.search.engine import Found


class Voters:
    """The training rows, as voters."""

    def __init__(self, train: Dataset, conventions: Conventions) -> None:
        self._train = train
        self._conventions = conventions
        self._classes = len(train.schema.classes)
        self._codes = None if train.schema.is_regression else train.codes
        self._weights = None if (train.weights == 1).all() else train.weights

    def votes(self, found: Found, weighting: str) -> Floats:
        """Each neighbour's vote, times its row's weight."""
        neighbours = found.neighbours
        weights = None if self._weights is None else self._weights[neighbours.rows]
        if self._conventions.smooth_votes:
            votes = weka_votes(weighting, neighbours, len(self._train.schema.inputs))
            return votes if weights is None else votes * weights
        votes = textbook_votes(weighting, neighbours, lambda: found.ruler.widest()[found.places])
        if weights is not None:
            votes = _or_else(_or_else(votes * weights, weights, neighbours), 1.0, neighbours)
        return _or_else(votes, 1.0, neighbours) if weighting == "similarity" else votes

    def decide(self, neighbours: Neighbours, votes: Floats, absent: Ints | None = None) -> Prediction:
        """`absent` is, for each query, a row to treat as if it had never been among the training rows."""
        if self._codes is None:
            targets = self._train.target[neighbours.rows] / self._target_unit
            means = divide(neighbours.total(votes * targets), neighbours.total(votes))
            return Prediction.of_numbers(means * self._target_unit)

        size = max(1, self._train.size - (absent is not None))
        start = (1 / size, self._classes / size) if self._conventions.smooth_votes else (0.0, 0.0)
        tally, total = np.full((len(neighbours), self._classes), start[0]), np.full(len(neighbours), start[1])
        cells = neighbours.owners * self._classes + self._codes[neighbours.rows]
        np.add.at(tally.reshape(-1), cells, votes)
        np.add.at(total, neighbours.owners, votes)
        shares = divide(tally, total[:, None])
        if self._conventions.smooth_votes:
            refuse_negative(np.minimum(tally, total[:, None]))
        winners = shares.argmax(axis=1)
        if not self._conventions.first_class_wins_ties:
            self._break_ties(winners, shares, neighbours, cells, absent)
        return Prediction(winners.astype(float), shares)

    def _break_ties(
        self, winners: Ints, shares: Floats, neighbours: Neighbours, cells: Ints, absent: Ints | None
    ) -> None:
        """The class with the nearest voter wins, then the one commoner in training, then the first by name."""
        tolerance = self._conventions.tie_tolerance
        best = shares[np.arange(len(shares)), winners]
        leading = shares.reshape(-1)[cells] >= neighbours.spread(best * (1 - tolerance))
        rivals = leading & (cells != neighbours.spread(np.arange(len(shares)) * self._classes + winners))
        if not rivals.any():
            return
        tied = np.zeros(len(shares), bool)
        tied[neighbours.owners[rivals]] = True
        entries = np.flatnonzero(leading & neighbours.spread(tied))
        owners, codes = np.divmod(cells[entries], self._classes)

        def least(values: Floats) -> Floats:
            smallest = np.full(len(shares), np.inf)
            np.minimum.at(smallest, owners, values)
            return smallest[owners]

        distances = neighbours.distances[entries]
        weights = self._class_weights[codes]
        if absent is not None:
            own = absent[owners]
            weights = weights - np.where(self._train.target[own] == codes, self._train.weights[own], 0)
        weights = np.where(distances <= tie_limit(least(distances), tolerance), weights, -np.inf)
        ranks = np.where(weights >= -least(-weights) * (1 - tolerance), self._name_ranks[codes], np.inf)
        first = ranks == least(ranks)
        winners[owners[first]] = codes[first]

    @cached_property
    def _target_unit(self) -> float:
        return magnitude(self._train.target)

    @cached_property
    def _class_weights(self) -> Floats:
        return self._train.class_weights()

    @cached_property
    def _name_ranks(self) -> Ints:
        return np.argsort(sorted(range(self._classes), key=self._train.schema.classes.__getitem__))


def _or_else(votes: Floats, fallback: Floats | float, neighbours: Neighbours) -> Floats:
    """Where all of a query's votes are 0, the fallback counts instead."""
    silent = neighbours.total(votes) == 0
    return np.where(neighbours.spread(silent), fallback, votes) if silent.any() else votes
