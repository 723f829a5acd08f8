"""Radial basis function networks as estimators."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

from ibk.api.estimator import DistanceEstimator
from ibk.api.tasks import Classifier, Regressor
from ibk.learners.rbf.network import Network
from ibk.options import ModelOptions


@dataclass(eq=False, repr=False)
class _Network(DistanceEstimator):
    units: int | str = ModelOptions.units
    _: KW_ONLY
    centres: str = ModelOptions.centres
    width: float | str = ModelOptions.width
    ridge: float | str = ModelOptions.ridge

    @property
    def settings_(self) -> dict[str, Any]:
        """The units, centres, width and ridge in use, whether given or chosen."""
        return dict(cast(Network, self._fitted().learner).settings)


class RBFClassifier(Classifier, _Network):
    """Fits each class's indicator as a weighted sum of Gaussian units."""

    fixed = {"model": "rbf"}  # noqa: RUF012


class RBFRegressor(Regressor, _Network):
    """Fits a number as a weighted sum of Gaussian units."""

    fixed = {"model": "rbf"}  # noqa: RUF012
