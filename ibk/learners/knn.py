"""k nearest neighbours (Cover and Hart 1967; Aha, Kibler and Albert 1991)."""

from collections.abc import Callable

import numpy as np

from ibk.core.arrays import Array, Floats, Ints, distinct_rows, magnitude
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.distance.metric import Metric, Queries
from ibk.learners.voting import Voters
from ibk.search.engine import Found, Search


class NearestNeighbours:
    def __init__(self, train: Dataset, metric: Metric) -> None:
        self.train = train
        self.metric = metric
        self.search = Search(metric)
        self.voters = Voters(train, metric.conventions)

    def predict(self, inputs: Floats, k: int, weighting: str) -> Prediction:
        return self._predict(self.metric.queries(inputs), k, weighting)

    def predict_left_out(self, k: int, weighting: str) -> Prediction:
        """What a model trained on all the other rows would say of each training row, from one search."""
        return self._predict(self.metric.own_queries(refit=True), k, weighting)

    def _predict(self, queries: Queries, k: int, weighting: str) -> Prediction:
        prediction = Prediction.empty(len(queries.values), self.train.schema)

        def decide(found: Found) -> None:
            absent = None if queries.own_rows is None else queries.own_rows[found.which]
            prediction.put(
                found.which, self.voters.decide(found.neighbours, self.voters.votes(found, weighting), absent)
            )

        leaders, kinds = self._run(queries, k, decide)
        if len(leaders) < len(kinds):
            followers = np.flatnonzero(leaders[kinds] != np.arange(len(kinds)))
            prediction.put(followers, prediction.take(leaders[kinds[followers]]))
        return prediction

    def best_k(self, most: int, weighting: str, error_power: int) -> int:
        """The smallest k with the least leave-one-out error. One search at the largest k serves them all."""
        most = min(most, self.train.size - 1)
        if most <= 1:
            return 1
        target, regression = self.train.target, self.train.schema.is_regression
        unit = magnitude(target)
        losses = np.zeros((most, self.train.size), np.float64 if regression else bool)

        def score(found: Found) -> None:
            actual = target[found.which]
            for k in range(most, 0, -1):
                found = found._replace(neighbours=found.neighbours.truncate(k))
                predicted = self.voters.decide(found.neighbours, self.voters.votes(found, weighting)).values
                loss = (
                    np.abs(predicted / unit - actual / unit) ** error_power
                    if regression
                    else predicted != actual
                )
                losses[k - 1, found.which] = loss

        leaders, kinds = self._run(self.metric.own_queries(), most, score)
        totals = np.array([np.nansum(loss[leaders[kinds]]) for loss in losses])
        return int(np.argmax(totals <= totals.min() * (1 + self.metric.conventions.tie_tolerance))) + 1

    def _run(self, queries: Queries, k: int, consume: Callable[[Found], None]) -> tuple[Ints, Ints]:
        """Searches once for each kind of query, since equal rows would each meet the same crowd of ties."""
        leaders = kinds = np.arange(len(queries.values))
        if len(kinds) > 32:
            marks: list[Array] = [] if queries.stages is None else [queries.stages]
            if queries.own_rows is not None:
                marks += [self.train.target, self.train.weights]
            leaders, kinds = distinct_rows(queries.values)
            if marks and len(leaders) < len(kinds):
                leaders, kinds = distinct_rows(np.column_stack([kinds, *marks]))
        self.search.run(queries, k, consume, leaders)
        return leaders, kinds
