"""`NearestNeighbors`, and what it shares with the other estimators that need no target."""

import dataclasses
from typing import Any, Self

import numpy as np

from ibk.api import inputs
from ibk.api.keywords import naming_keywords
from ibk.api.parameters import RENAMED, DistanceParameters
from ibk.core.arrays import Array, Floats, Ints
from ibk.core.dataset import Dataset
from ibk.errors import UsageError, quoted
from ibk.model.neighbour_model import NeighbourModel
from ibk.model.sharing import learns_from_labels
from ibk.options import DataOptions, ModelOptions
from ibk.options.neighbours import LISTED_K, TOLERANT_GAPS, QueryOptions, parse_tolerating_gaps


class NeighbourEstimator(DistanceParameters):
    """The base of the estimators whose answer comes from the neighbours alone."""

    def _fit_model(self, X: Any, y: Any) -> Dataset:
        """Sets `model_` and the usual attributes, and returns the rows. y counts if the distance learns from it."""
        vars(self).pop("model_", None)  # frees its memory for the new one
        changed = self._changed_params()
        shared = [field.name for field in dataclasses.fields(DistanceParameters)]
        given, reading = (
            {name: changed[name] for name in shared if name in changed and name in group.specs()}
            for group in (ModelOptions, DataOptions)
        )
        tolerates_gaps = type(self).gaps == TOLERANT_GAPS
        options = parse_tolerating_gaps(given) if tolerates_gaps else ModelOptions.parse(given)
        rows, names = self._training_inputs(X, DataOptions.parse(reading))
        if y is not None and learns_from_labels(rows.schema, options):
            from ibk.formats.load import read_training

            rows = read_training(*inputs.source_with_target(X, y, DataOptions.parse(reading)))
        with inputs.threads(self.jobs):
            self.model_ = NeighbourModel.fit(rows, options)
        self.n_samples_fit_, self.effective_metric_ = rows.size, options.metric
        self._record_features(names)
        return rows

    def _queries(self, X: Any) -> Dataset:
        """X as rows that are matched to the training columns."""
        self._check_fitted()
        return inputs.query_inputs(inputs.as_table(X), self.model_.rows.schema, type(self).__name__)


@dataclasses.dataclass(eq=False, repr=False)
class NearestNeighbors(NeighbourEstimator):
    """Finds the rows that are most like others. Rows are given by their 0-based positions among those of `fit`.

    Without X, each method answers for the training rows, which are then not their own neighbours.
    """

    k: int = LISTED_K
    _: dataclasses.KW_ONLY
    radius: float = 1.0

    @naming_keywords(RENAMED)
    def fit(self, X: Any, y: Any = None) -> Self:
        """Stores the rows of X, which is not copied, and returns the estimator."""
        QueryOptions.restore({"k": self.k, "radius": self.radius})  # refuses a bad value
        self._fit_model(X, y)
        return self

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Distances and positions, each of shape (queries, k), nearest first. Of tied rows, the earlier win."""
        self._check_fitted()
        queries = None if X is None else self.model_.preprocess(self._queries(X))
        with inputs.threads(self.jobs):
            distances, numbers = self.model_.index.kneighbors(
                self.k if n_neighbors is None else n_neighbors, queries
            )
        return (distances, numbers - 1) if return_distance else numbers - 1

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = True,
    ) -> Any:
        """Distances and positions of all rows within the radius, each an array of arrays. They are always sorted."""
        distances, rows, offsets = self._within(X, radius)
        lists = _split(rows, offsets)
        return (_split(distances, offsets), lists) if return_distance else lists

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """A sparse matrix of shape (queries, rows), with 1 for each neighbour, or by `mode` its distance."""
        distances, rows = self.kneighbors(X, n_neighbors)
        return self._graph(distances.ravel(), rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1], mode)

    def radius_neighbors_graph(
        self, X: Any = None, radius: float | None = None, mode: str = "connectivity"
    ) -> Any:
        """A sparse matrix like that of `kneighbors_graph`, of the rows within the radius."""
        return self._graph(*self._within(X, radius), mode)

    @naming_keywords()
    def _within(self, X: Any, radius: float | None) -> tuple[Floats, Ints, Ints]:
        """The distances and positions of all the queries' neighbours, end to end, and where each list starts."""
        self._check_fitted()
        radius = QueryOptions.restore({"radius": self.radius if radius is None else radius}).radius
        index = self.model_.index
        queries = index.rows if X is None else self.model_.preprocess(self._queries(X))
        own_rows = np.arange(queries.size) if X is None else None
        with inputs.threads(self.jobs):
            parts = [
                (each.distances, each.rows, each.counts)
                for _, each in index.blocks(queries, None, radius, own_rows)
            ]
        distances, rows, counts = map(np.concatenate, zip(*parts, strict=True))
        return distances, rows, np.append(0, counts.cumsum())

    def _graph(self, distances: Floats, rows: Ints, offsets: Ints, mode: str) -> Any:
        from scipy.sparse import csr_matrix

        if mode not in ("connectivity", "distance"):
            raise UsageError(f"mode takes connectivity or distance, not {quoted(str(mode))}")
        values = distances if mode == "distance" else np.ones(len(rows))
        return csr_matrix((values, rows, offsets), shape=(len(offsets) - 1, self.n_samples_fit_))


def _split(entries: Array, offsets: Ints) -> Array:
    """An array of objects, with each query's entries as an array."""
    return np.fromiter(np.split(entries, offsets[1:-1]), object, len(offsets) - 1)
