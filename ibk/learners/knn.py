"""k nearest neighbours (Cover and Hart 1967; Aha, Kibler and Albert 1991)."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ibk.core.arrays import Array, Ints, distinct_rows, magnitude
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.distance.metric import Metric, Queries
from ibk.learners.voting import Voters
from ibk.search.engine import Found, Search
from ibk.search.pool import Pool

_FEW_QUERIES = 32


class NearestNeighbours:
    def __init__(self, train: Dataset, metric: Metric, pool: Pool | None = None) -> None:
        self.train = train
        self.metric = metric
        self.search = Search(metric, pool, train.numbers)
        self.voters = Voters(train, metric.conventions)

    def predict(self, data: Dataset, k: int, weighting: str) -> Prediction:
        return self._predict(self.metric.queries(data.inputs, data.numbers), k, weighting)

    def sweep(
        self, data: Dataset, variants: Mapping[str, Sequence[int]]
    ) -> dict[tuple[str, int], Prediction]:
        """For each weighting and each of its ks, from one search."""
        keys = [(weighting, k) for weighting, ks in variants.items() for k in sorted(set(ks))]
        predictions = {key: Prediction.empty(data.size, self.train.schema) for key in keys}

        def decide(found: Found) -> None:
            swept = (
                part
                for weighting, ks in variants.items()
                for part in self.voters.sweep(found, weighting, sorted(set(ks)))
            )
            for key, part in zip(keys, swept, strict=True):
                predictions[key].put(found.which, part)

        followers, leaders = self._run(
            self.metric.queries(data.inputs, data.numbers), max(k for _, k in keys), decide
        )
        for prediction in predictions.values():
            prediction.put(followers, prediction.take(leaders))
        return predictions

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

        followers, leaders = self._run(queries, k, decide)
        if len(followers):
            prediction.put(followers, prediction.take(leaders))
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
            for loss, (predicted, _) in zip(
                losses, self.voters.sweep(found, weighting, range(1, most + 1)), strict=True
            ):
                loss[found.which] = (
                    np.abs(predicted / unit - actual / unit) ** error_power
                    if regression
                    else predicted != actual
                )

        followers, leaders = self._run(
            self.metric.own_queries()._replace(numbers=self.train.numbers), most, score
        )
        losses[:, followers] = losses[:, leaders]
        totals = np.nansum(losses, axis=1)
        return int(np.argmax(totals <= totals.min() * (1 + self.metric.conventions.tie_tolerance))) + 1

    def _run(self, queries: Queries, k: int, consume: Callable[[Found], None]) -> tuple[Ints, Ints]:
        """Equal queries would each meet the same crowd of ties, so only the first of a kind is searched.

        Returns the queries that were skipped, and for each the one that stood for it.
        """
        every = np.arange(len(queries.values))
        if len(every) <= _FEW_QUERIES:
            self.search.run(queries, k, consume, every)
            return every[:0], every[:0]
        marks: list[Array] = [] if queries.stages is None else [queries.stages]
        if queries.own_rows is not None:
            marks += [self.train.target, self.train.weights]
        leaders, kinds = distinct_rows(queries.values)
        if marks and len(leaders) < len(kinds):
            leaders, kinds = distinct_rows(np.column_stack([kinds, *marks]))
        self.search.run(queries, k, consume, leaders)
        followers = np.flatnonzero(leaders[kinds] != every)
        return followers, leaders[kinds[followers]]
