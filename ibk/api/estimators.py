"""An estimator for each model and task. Its fields are the options that the model takes."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, cast

from ibk.api.base import Estimator
from ibk.api.inputs import threads
from ibk.api.keywords import naming_keywords
from ibk.api.parameters import RENAMED, DistanceParameters
from ibk.api.tasks import Classifier, Regressor
from ibk.core.arrays import Array, Floats
from ibk.learners.knn.learner import KNearestNeighbours
from ibk.options import ModelOptions
from ibk.search.neighbours import NeighbourIndex

if TYPE_CHECKING:
    import pandas as pd

    from ibk.learners.lwr.learner import LocalRegression
    from ibk.learners.rbf.learner import RBFNetwork

_LOCAL = ModelOptions.parse({"model": "lwr"})


@dataclass(eq=False, repr=False, kw_only=True)
class _DistanceEstimator(Estimator, DistanceParameters):
    """What the models that measure a distance between rows share."""

    keep: str | None = ModelOptions.keep

    @property
    def weights_(self) -> Floats:
        """The weight of each input, given or learned."""
        return self._fitted().attribute_weights

    @property
    def kept_(self) -> Array:
        """0-based positions of the rows that the model stores."""
        return self._fitted().stored.row_numbers - 1


@dataclass(eq=False, repr=False)
class _KNNEstimator(_DistanceEstimator):
    """What the kNN classifier and regressor share."""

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

    def _learner(self) -> KNearestNeighbours:
        return cast(KNearestNeighbours, self._fitted().learner)

    @naming_keywords(RENAMED)
    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Distances, and 0-based positions among the rows given to `fit`, nearest first.

        Each row has exactly k: a tie with the k-th goes to the earlier row here, though in `predict` all
        tied rows vote. Without X, these are each training row's nearest others.
        """
        model = self._fitted()
        k = min(self.k_, model.stored.size - (X is None)) if n_neighbors is None else n_neighbors
        queries = None if X is None else model.preprocess(self._queries(X))
        with threads(self.jobs):
            distances, row_numbers = NeighbourIndex(model.stored, model.search).kneighbors(k, queries)
        return (distances, row_numbers - 1) if return_distance else row_numbers - 1


@dataclass(eq=False, repr=False)
class KNNClassifier(Classifier, _KNNEstimator):
    """Classifies a row by the votes of its k nearest training rows, and of any tied with the k-th."""


class KNNRegressor(Regressor, _KNNEstimator):
    """Predicts the weighted mean of the k nearest training rows, and of any tied with the k-th."""


@dataclass(eq=False, repr=False)
class _LocalEstimator(_DistanceEstimator):
    """What the classifier and the regressor of local regression share."""

    _model_name = "lwr"

    k: int | str = _LOCAL.k
    _: KW_ONLY
    max_k: int = _LOCAL.max_k
    weighting: str = _LOCAL.weighting
    bandwidth: float | str = _LOCAL.bandwidth
    degree: int = _LOCAL.degree
    ridge: float | str = _LOCAL.ridge
    solver: str = _LOCAL.solver
    weka: bool = _LOCAL.weka

    @property
    def k_(self) -> int:
        """The k in use, which `k="auto"` chose."""
        return self._learner().k

    @property
    def bandwidth_(self) -> float | None:
        """The kernel's bandwidth, or None where the k-th distance scales the kernel."""
        return self._learner().bandwidth

    @property
    def ridge_(self) -> float:
        """The ridge penalty in use, whether given or chosen."""
        return self._learner().ridge

    def _learner(self) -> "LocalRegression":
        return cast("LocalRegression", self._fitted().learner)


@dataclass(eq=False, repr=False)
class LocalClassifier(Classifier, _LocalEstimator):
    """Fits a line for each class's indicator to the neighbours of each row that it classifies."""


class LocalRegressor(Regressor, _LocalEstimator):
    """Fits a line, or with `degree=2` a quadratic, to the neighbours of each row that it predicts."""


@dataclass(eq=False, repr=False)
class _RBFEstimator(_DistanceEstimator):
    """What the RBF classifier and regressor share."""

    _model_name = "rbf"

    units: int | str = ModelOptions.units
    _: KW_ONLY
    centres: str = ModelOptions.centres
    width: float | str = ModelOptions.width
    ridge: float | str = ModelOptions.ridge

    @property
    def settings_(self) -> dict[str, Any]:
        """The units, centres, width and ridge in use, whether given or chosen."""
        return dict(cast("RBFNetwork", self._fitted().learner).settings)


@dataclass(eq=False, repr=False)
class RBFClassifier(Classifier, _RBFEstimator):
    """Fits each class's indicator as a weighted sum of Gaussian units."""


class RBFRegressor(Regressor, _RBFEstimator):
    """Fits a number as a weighted sum of Gaussian units."""


@dataclass(eq=False, repr=False, kw_only=True)
class NNgeClassifier(Classifier):
    """Merges rows of one class into boxes, and classifies a row by the nearest box."""

    _model_name = "nnge"

    weights: Mapping[Any, float] | str | Sequence[Any] = ModelOptions.weights
    learn_weights: str = ModelOptions.defaults({"model": _model_name})["learn_weights"]
    keep: str | None = ModelOptions.keep

    @property
    def rules_(self) -> list[str]:
        """The boxes as rules, largest first."""
        from ibk.report.learners.nnge_rules import rule_text, rules

        return [f"{rule['class']} if {rule_text(rule)} ({rule['rows']:g})" for rule in rules(self._fitted())]


class _AutoEstimator(Estimator):
    """What the classifier and the regressor of `--model auto` share."""

    _model_name = "auto"

    @property
    def feature_importances_(self) -> Floats:
        """For each input, the mean squared change in predictions when it takes another row's value, as a share."""
        with threads(self.jobs):
            return self._fitted().learner.importances()

    @property
    def curves_(self) -> "dict[str, pd.Series[float]]":
        """What `ibk plot curves` draws: for each input, the learned height of its values, widest input first."""
        from ibk.api.results import curve_series
        from ibk.inspection.plots.curves import learned_curves

        return {curve.attribute.name: curve_series(curve) for curve in learned_curves(self._fitted())}


@dataclass(eq=False, repr=False)
class AutoClassifier(Classifier, _AutoEstimator):
    """Learns a distance from the training rows, and gives calibrated probabilities. There is nothing to tune."""


class AutoRegressor(Regressor, _AutoEstimator):
    """Learns a distance from the training rows, and predicts a sum over the similar ones. There is nothing to tune."""
