"""k nearest neighbours (Cover and Hart 1967; Aha, Kibler and Albert 1991)."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ibk.core.arrays import Array, Floats, Ints, distinct_rows
from ibk.core.dataset import Dataset
from ibk.core.kernels import KERNELS
from ibk.core.prediction import Prediction
from ibk.distance.metric import Queries
from ibk.errors import note
from ibk.learners.learner import Learn, Materials
from ibk.learners.voting import Voters
from ibk.options import ModelOptions
from ibk.search.engine import Found, Search

_FEW_QUERIES = 32


class NearestNeighbours:
    def __init__(self, materials: Materials) -> None:
        self.train, self.metric = materials.train, materials.metric
        self.search = Search(self.metric, materials.pool, self.train.numbers)
        self.voters = Voters(self.train, self.metric.conventions)
        self._settle_voting(materials.options, materials.learn)

    def revoted(self, materials: Materials) -> "NearestNeighbours":
        """The same rows and search, under another k or weighting."""
        other = copy.copy(self)
        other._settle_voting(materials.options, materials.learn)
        return other

    def _settle_voting(self, options: ModelOptions, learn: Learn) -> None:
        self._options = options
        self.weighting = options.weighting
        self.bandwidth: float | None = None
        if options.k == "auto":
            self.k = int(learn("k", self._best_k))
        else:
            self.k = self.train.size if options.k == "all" else int(options.k)
        if options.k == "all" and options.weighting in KERNELS:
            given = options.bandwidth
            self.bandwidth = float(learn("bandwidth", self._best_bandwidth) if given == "auto" else given)

    def facts(self) -> dict[str, float]:
        if self.bandwidth and self._options.bandwidth == "auto":
            return {"bandwidth": self.bandwidth}
        return {"k": self.k} if self._options.k == "auto" else {}

    def account(self, query: Dataset) -> Any:
        from ibk.learners.account import account

        return account(self.search, self.voters, query.inputs, self.k, self.weighting, self.bandwidth)

    def predict(self, data: Dataset) -> Prediction:
        return self._predict(self.metric.queries(data.inputs, data.numbers))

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

    def predict_left_out(self) -> Prediction:
        """What a model trained on all the other rows would say of each training row, from one search."""
        return self._predict(self.metric.own_queries(refit=True))

    def _predict(self, queries: Queries) -> Prediction:
        note_large_k(self._options.k, self.train.size - (queries.own_rows is not None))
        prediction = Prediction.empty(len(queries.values), self.train.schema)

        def decide(found: Found) -> None:
            absent = None if queries.own_rows is None else queries.own_rows[found.which]
            prediction.put(
                found.which,
                self.voters.decide(
                    found.neighbours, self.voters.votes(found, self.weighting, self.bandwidth), absent
                ),
            )

        followers, leaders = self._run(queries, self.k, decide)
        if len(followers):
            prediction.put(followers, prediction.take(leaders))
        return prediction

    def _best_k(self) -> int:
        """The smallest k with the least leave-one-out error. One search at the largest k serves them all."""
        ks = range(1, min(self._options.max_k, self.train.size - 1) + 1)
        if len(ks) <= 1:
            return 1
        return ks[
            self._least_error(len(ks), ks[-1], lambda found: self.voters.sweep(found, self.weighting, ks))
        ]

    def _best_bandwidth(self) -> float:
        """The same among distances from the usual gap between rows up to the whole spread, on a sample of rows."""
        if self.train.size < 2:
            return 1.0
        sample = self.train.sample(max(100, 4_000_000 // self.train.size))
        queries = self.metric.own_queries()
        ends: list[Floats] = []
        self.search.run(queries, self.train.size, lambda found: ends.append(_positive_ends(found)), sample)
        low, high = np.median(np.vstack(ends), axis=0)
        widths = np.geomspace(low / 2, high, 16) if 0 < high < np.inf else np.ones(1)

        def predictions(found: Found) -> Iterator[Prediction]:
            return (
                self.voters.decide(found.neighbours, self.voters.votes(found, self.weighting, w))
                for w in widths
            )

        return float(widths[self._least_error(len(widths), self.train.size, predictions, sample)])

    def _least_error(
        self,
        count: int,
        k: int,
        predictions: Callable[[Found], Iterator[Prediction]],
        sample: Ints | None = None,
    ) -> int:
        """The first of `count` ways to vote with the fewest errors, or the least squared error."""
        target, regression, unit = self.train.target, self.train.schema.is_regression, self.voters.target_unit
        power = 1 if self._options.weka and not self._options.mean_squared else 2
        losses = np.zeros((count, self.train.size), np.float64 if regression else bool)

        def score(found: Found) -> None:
            actual = target[found.which]
            for loss, (predicted, _) in zip(losses, predictions(found), strict=True):
                loss[found.which] = (
                    np.abs(predicted / unit - actual / unit) ** power if regression else predicted != actual
                )

        queries = self.metric.own_queries()._replace(numbers=self.train.numbers)
        if sample is None:
            followers, leaders = self._run(queries, k, score)
            losses[:, followers] = losses[:, leaders]
        else:
            self.search.run(queries, k, score, sample)
        totals = np.nansum(losses, axis=1)
        return int(np.argmax(totals <= totals.min() * (1 + self.metric.conventions.tie_tolerance)))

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


def _positive_ends(found: Found) -> Floats:
    """For each query, its least distance above 0 and its greatest."""
    neighbours = found.neighbours
    greatest = neighbours.distances[neighbours.offsets[1:] - 1]
    apart = np.where(neighbours.distances > 0, neighbours.distances, neighbours.spread(greatest))
    return np.column_stack([np.minimum.reduceat(apart, neighbours.offsets[:-1]), greatest])


def note_large_k(k: int | str, rows: int) -> None:
    if isinstance(k, int) and k > rows:
        note(f"k = {k} is more than the number of training rows, so all of them vote")
