"""k nearest neighbours (Cover and Hart 1967; Aha, Kibler and Albert 1991)."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ibk.core.dataset import Dataset
from ibk.core.kernels import KERNELS
from ibk.core.prediction import Prediction
from ibk.distance.metric import Queries
from ibk.errors import note
from ibk.learners.learner import Learn, Materials
from ibk.learners.tuning import best_bandwidth, best_k
from ibk.learners.voting import Voters
from ibk.options import ModelOptions
from ibk.search import Found, Search
from ibk.search.distinct import run_distinct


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
            self.k = int(learn("k", partial(best_k, self.search, self.voters, options)))
        else:
            self.k = self.train.size if options.k == "all" else int(options.k)
        if options.k == "all" and options.weighting in KERNELS:
            given, best = options.bandwidth, partial(best_bandwidth, self.search, self.voters, options)
            self.bandwidth = float(learn("bandwidth", best) if given == "auto" else given)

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

        queries = self.metric.queries(data.inputs, data.numbers)
        skipped = run_distinct(self.search, queries, max(k for _, k in keys), decide)
        return {key: skipped.fill(prediction) for key, prediction in predictions.items()}

    def predict_left_out(self) -> Prediction:
        """What a model trained on all the other rows would say of each training row, from one search."""
        return self._predict(self.metric.own_queries(refit=True))

    def _predict(self, queries: Queries) -> Prediction:
        note_large_k(self._options.k, self.train.size - (queries.own_rows is not None))
        prediction = Prediction.empty(len(queries.values), self.train.schema)

        def decide(found: Found) -> None:
            absent = None if queries.own_rows is None else queries.own_rows[found.which]
            votes = self.voters.votes(found, self.weighting, self.bandwidth)
            prediction.put(found.which, self.voters.decide(found.neighbours, votes, absent))

        marks = [] if queries.own_rows is None else [self.train.target, self.train.weights]
        return run_distinct(self.search, queries, self.k, decide, marks).fill(prediction)


def note_large_k(k: int | str, rows: int) -> None:
    if isinstance(k, int) and k > rows:
        note(f"k = {k} is more than the number of training rows, so all of them vote")
