"""`LocalOutlierFactor`."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ibk.api import inputs
from ibk.api.keywords import naming_keywords
from ibk.api.neighbours import NeighbourEstimator
from ibk.api.parameters import RENAMED
from ibk.core.arrays import Floats, Ints
from ibk.errors import UsageError, quoted
from ibk.inspection.outlier_factor import OUTLYING, LocalDensities
from ibk.options.neighbours import OUTLIER_K, TOLERANT_GAPS, AuditOptions
from ibk.search import Search
from ibk.search.graph import NeighbourGraph


def _only_if_novelty_is(wanted: bool) -> Callable[[Callable[..., Any]], Any]:
    """Hides a method from `hasattr` under the other setting, which is how scikit-learn tells the two uses apart."""

    def decorate(method: Callable[..., Any]) -> property:
        def bound(self: "LocalOutlierFactor") -> Any:
            if bool(self.novelty) != wanted:
                other = "fit_predict judges the training rows" if wanted else "predict judges new rows"
                raise AttributeError(f"{method.__name__} needs novelty={wanted}; as it is, {other}")
            return method.__get__(self)

        return property(bound, doc=method.__doc__)

    return decorate


@dataclasses.dataclass(eq=False, repr=False)
class LocalOutlierFactor(NeighbourEstimator):
    """Finds the rows that lie less densely than their neighbours: among the training rows, or with `novelty`, new ones.

    `contamination` is the share of training rows to call outliers. With "auto", they are those with a factor over 1.5.
    """

    k: int = OUTLIER_K
    _: dataclasses.KW_ONLY
    contamination: float | str = "auto"
    novelty: bool = False
    gaps: str = TOLERANT_GAPS

    @naming_keywords(RENAMED)
    def fit(self, X: Any, y: Any = None) -> Self:
        """Sets `negative_outlier_factor_` for the rows of X, and returns the estimator."""
        k, share = AuditOptions.parse({"k": self.k}).k or OUTLIER_K, self.contamination
        if share != "auto" and (isinstance(share, str) or not 0 < share <= 0.5):
            raise UsageError(
                f"contamination takes a share above 0 and up to 0.5, or auto, not {quoted(str(share))}"
            )
        self._fit_model(X, y)
        with inputs.threads(self.jobs):
            graph = NeighbourGraph(self.model_.space, k)
            self._densities, self._search = LocalDensities.of(graph, k), graph.search
            self.negative_outlier_factor_ = scores = -self._densities.own_factors(graph)
        self.n_neighbors_ = self._densities.k
        self.offset_ = -OUTLYING if isinstance(share, str) else float(np.quantile(scores, share))
        return self

    @_only_if_novelty_is(False)
    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """Fits to X, and gives −1 for each of its rows that is an outlier, and 1 for the others."""
        return np.where(self.fit(X, y).negative_outlier_factor_ < self.offset_, -1, 1)

    @_only_if_novelty_is(True)
    def score_samples(self, X: Any) -> Floats:
        """The negative of each new row's factor. It is about −1 for a usual row, and lower for an outlier."""
        queries = self._queries(X)
        with inputs.threads(self.jobs):
            return -self._densities.factors_of(self.model_.preprocess(queries), self._search)

    @_only_if_novelty_is(True)
    def decision_function(self, X: Any) -> Floats:
        """Each new row's score less `offset_`, which is below 0 for an outlier."""
        return self.score_samples(X) - self.offset_

    @_only_if_novelty_is(True)
    def predict(self, X: Any) -> Ints:
        """−1 for each new row that is an outlier, and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no index, which is only a cache, and may hold compiled code."""
        return vars(self) | ({"_search": Search(self._search.space)} if "_search" in vars(self) else {})

    def __sklearn_tags__(self) -> Any:
        return dataclasses.replace(super().__sklearn_tags__(), estimator_type="outlier_detector")
