"""The model: a line or a quadratic, fitted afresh to the neighbours of each query."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ibk.core.blas import single_threaded_blas
from ibk.core.dataset import Dataset
from ibk.core.kernels import KERNELS
from ibk.core.prediction import Prediction
from ibk.learners.knn import note_large_k
from ibk.learners.learner import Materials, learned_weight_unit
from ibk.learners.local.choice import Setting, choose, k_choices, least_k, ridge_choices
from ibk.learners.local.fit import LocalFit
from ibk.learners.tuning import bandwidth_choices
from ibk.search import Found, Search
from ibk.search.distinct import run_distinct

_WEKA_RIDGE = 1e-8


class LocalRegression:
    def __init__(self, materials: Materials) -> None:
        self.train, self.metric, options = materials.train, materials.metric, materials.options
        self.search = Search(self.metric, materials.pool, self.train.numbers)
        unit = learned_weight_unit(self.train, options, materials.learn)
        self.fit = LocalFit(
            replace(self.train, weights=self.train.weights / unit),
            self.metric,
            options.degree,
            options.solver,
        )
        self.weighting = options.weighting
        self._options = options

        # WEKA's bandwidth is always the distance of the farthest neighbour, and its ridge is fixed.
        scaled = options.k == "all" and options.weighting in KERNELS
        left = {"k": True, "bandwidth": scaled and not options.weka, "ridge": not options.weka}
        self._open = [name for name in left if left[name] and getattr(options, name) == "auto"]
        best = cache(self._best)
        with single_threaded_blas():  # its threads would change the rounding
            self._chosen = {
                name: materials.learn(name, partial(_part, best, name)).item() for name in self._open
            }
        self.k, self.bandwidth, self.ridge = self._given()._replace(**self._chosen)

    def _given(self) -> Setting:
        options = self._options
        return Setting(
            self.train.size if isinstance(options.k, str) else options.k,
            None if options.bandwidth == "auto" else float(options.bandwidth),
            _WEKA_RIDGE if options.ridge == "auto" else float(options.ridge),
        )

    def _best(self) -> Setting:
        k, bandwidth, ridge = self._given()
        most = min(self._options.max_k, self.train.size)
        return choose(
            self.fit,
            self.search,
            self.weighting,
            k_choices(self.fit.coefficients, most) if "k" in self._open else [k],
            bandwidth_choices(self.train, self.search, self.weighting, least_k(self.fit.coefficients))
            if "bandwidth" in self._open
            else [bandwidth],
            ridge_choices(self.fit.train) if "ridge" in self._open else np.array([ridge]),
        )

    def facts(self) -> dict[str, float]:
        return self._chosen

    def account(self, query: Dataset) -> Any:
        from ibk.learners.local.account import account

        return account(self, query.inputs)

    def predict(self, data: Dataset) -> Prediction:
        note_large_k(self._options.k, self.train.size)
        prediction = Prediction.empty(data.size, self.train.schema)
        queries = self.metric.queries(data.inputs, data.numbers)

        def decide(found: Found) -> None:
            fitted = self.fit.predict(
                found, data.inputs[found.which], self.weighting, self.ridge, self.bandwidth
            )
            prediction.put(found.which, fitted)

        with single_threaded_blas():
            # The raw inputs are marks, since values that the distance cannot tell apart may differ on the line.
            return run_distinct(self.search, queries, self.k, decide, [data.inputs]).fill(prediction)


def _part(best: Callable[[], Setting], name: str) -> float:
    return getattr(best(), name)
