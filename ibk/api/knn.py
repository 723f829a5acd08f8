"""k nearest neighbours as estimators."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

import numpy as np

from ibk.api.estimator import DistanceEstimator
from ibk.api.tasks import Classifier, Regressor
from ibk.errors import UsageError
from ibk.learners.knn import NearestNeighbours
from ibk.options import ModelOptions
from ibk.search.engine import Found


@dataclass(eq=False, repr=False)
class _Neighbours(DistanceEstimator):
    k: int | str = ModelOptions.k
    _: KW_ONLY
    max_k: int = ModelOptions.max_k
    weighting: str = ModelOptions.weighting
    bandwidth: float | str = ModelOptions.bandwidth
    success_weights: bool = ModelOptions.success_weights
    weka: bool = ModelOptions.weka
    mean_squared: bool = ModelOptions.mean_squared

    @property
    def k_(self) -> int:
        """The k in use, which `k="auto"` chose."""
        return self._learner().k

    def _learner(self) -> NearestNeighbours:
        return cast(NearestNeighbours, self._fitted().learner)

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Distances, and 0-based positions among the rows given to `fit`, nearest first.

        Each row has exactly k: a tie with the k-th goes to the earlier row here, though in `predict` all
        tied rows vote. Without X, these are each training row's nearest others.
        """
        model, learner = self._fitted(), self._learner()
        metric = learner.metric
        queries = metric.own_queries() if X is None else metric.queries(model.binned(self._queries(X)).inputs)
        available = learner.train.size - (X is None)
        k = min(learner.k, available) if n_neighbors is None else n_neighbors
        if not 1 <= k <= available:
            raise UsageError(f"n_neighbors must be from 1 to {available}, not {k}")
        rows, distances = np.empty((len(queries.values), k), np.intp), np.empty((len(queries.values), k))

        def keep(found: Found) -> None:
            nearest, distances[found.which] = found.neighbours.first(k)
            rows[found.which] = learner.train.numbers[nearest] - 1

        with self._threads():
            learner.search.run(queries, k, keep)
        return (distances, rows) if return_distance else rows


class KNNClassifier(Classifier, _Neighbours):
    """Classifies a row by the votes of its k nearest training rows, and of any tied with the k-th."""


class KNNRegressor(Regressor, _Neighbours):
    """Predicts the weighted mean of the k nearest training rows, and of any tied with the k-th."""
