"""k nearest neighbours as estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ibk.api.estimator import Estimator
from ibk.api.tasks import Classifier, Regressor
from ibk.errors import UsageError
from ibk.options import ModelOptions
from ibk.search.engine import Found


@dataclass(eq=False, repr=False)
class _Neighbours(Estimator):
    k: int | str = ModelOptions.k
    _: KW_ONLY
    max_k: int = ModelOptions.max_k
    weighting: str = ModelOptions.weighting
    metric: str = ModelOptions.metric
    p: float = ModelOptions.p
    normalize: str = ModelOptions.normalize
    weights: Mapping[Any, float] | str | Sequence[Any] = ModelOptions.weights
    window: int | None = ModelOptions.window
    weka: bool = ModelOptions.weka
    mean_squared: bool = ModelOptions.mean_squared

    @property
    def k_(self) -> int:
        """The k in use, which `k="auto"` chose."""
        return self._fitted().k

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Distances, and 0-based positions among the rows given to `fit`, nearest first.

        Each row has exactly k: a tie with the k-th goes to the earlier row here, though in `predict` all
        tied rows vote. Without X, these are each training row's nearest others.
        """
        model = self._fitted()
        learner, metric = model.learner, model.learner.metric
        queries = metric.own_queries() if X is None else metric.queries(model.binned(self._queries(X)).inputs)
        available = learner.train.size - (X is None)
        k = min(model.k, available) if n_neighbors is None else n_neighbors
        if not 1 <= k <= available:
            raise UsageError(f"n_neighbors must be from 1 to {available}, not {k}")
        rows, distances = np.empty((len(queries.values), k), np.intp), np.empty((len(queries.values), k))

        def keep(found: Found) -> None:
            first = found.neighbours.offsets[:-1, None] + np.arange(k)
            rows[found.which] = learner.train.numbers[found.neighbours.rows[first]] - 1
            distances[found.which] = found.neighbours.distances[first]

        with self._threads():
            learner.search.run(queries, k, keep)
        return (distances, rows) if return_distance else rows


class KNNClassifier(Classifier, _Neighbours):
    """Classifies a row by the votes of its k nearest training rows, and of any tied with the k-th."""


class KNNRegressor(Regressor, _Neighbours):
    """Predicts the weighted mean of the k nearest training rows, and of any tied with the k-th."""
