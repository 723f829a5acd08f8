"""`--model auto` as estimators."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ibk.api.tasks import Classifier, Regressor


class AutoClassifier(Classifier):
    """Averages votes and kernel fits under three distances. Everything is chosen from the training rows."""

    fixed: ClassVar[Mapping[str, Any]] = {"model": "auto"}


class AutoRegressor(Regressor):
    """Averages local regression and kernel fits under three distances, with nothing to tune."""

    fixed: ClassVar[Mapping[str, Any]] = {"model": "auto"}
