"""Locally weighted regression as an estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import cast

from ibk.api.estimator import DistanceEstimator
from ibk.api.tasks import Regressor
from ibk.learners.local.regression import LocalRegression
from ibk.options import ModelOptions

_DEFAULTS = ModelOptions.parse({"model": "lwr"})


@dataclass(eq=False, repr=False)
class LocalRegressor(Regressor, DistanceEstimator):
    """Fits a line, or with `degree=2` a quadratic, to the neighbours of each row that it predicts."""

    fixed = {"model": "lwr"}  # noqa: RUF012

    k: int | str = _DEFAULTS.k
    _: KW_ONLY
    max_k: int = _DEFAULTS.max_k
    weighting: str = _DEFAULTS.weighting
    bandwidth: float | str = _DEFAULTS.bandwidth
    degree: int = _DEFAULTS.degree
    ridge: float | str = _DEFAULTS.ridge
    solver: str = _DEFAULTS.solver
    weka: bool = _DEFAULTS.weka

    @property
    def k_(self) -> int:
        """The k in use, which `k="auto"` chose."""
        return self._learner().k

    @property
    def bandwidth_(self) -> float | None:
        """None where the k-th distance scales the kernel."""
        return self._learner().bandwidth

    @property
    def ridge_(self) -> float:
        return self._learner().ridge

    def _learner(self) -> LocalRegression:
        return cast(LocalRegression, self._fitted().learner)
