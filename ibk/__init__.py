"""Instance-based learning: exact, fast nearest neighbours on real data."""

import importlib
from typing import TYPE_CHECKING, Any

from ibk.errors import IbkError

if TYPE_CHECKING:
    from ibk.api.estimators import (
        AutoClassifier,
        AutoRegressor,
        KNNClassifier,
        KNNRegressor,
        LocalClassifier,
        LocalRegressor,
        NNgeClassifier,
        RBFClassifier,
        RBFRegressor,
    )
    from ibk.api.experiments import experiment
    from ibk.api.functions import audit, crossval, load
    from ibk.api.imputer import KNNImputer
    from ibk.api.neighbours import NearestNeighbors
    from ibk.api.outliers import LocalOutlierFactor
    from ibk.api.saved import load_model

__version__ = "0.2.0"
__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "IbkError",
    "KNNClassifier",
    "KNNImputer",
    "KNNRegressor",
    "LocalClassifier",
    "LocalOutlierFactor",
    "LocalRegressor",
    "NNgeClassifier",
    "NearestNeighbors",
    "RBFClassifier",
    "RBFRegressor",
    "audit",
    "crossval",
    "experiment",
    "load",
    "load_model",
]
_MODULES = {
    **dict.fromkeys(["audit", "crossval", "load"], "functions"),
    "experiment": "experiments",
    "KNNImputer": "imputer",
    "load_model": "saved",
    "LocalOutlierFactor": "outliers",
    "NearestNeighbors": "neighbours",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line does not pay for the API."""
    if name not in __all__:
        raise AttributeError(f"module 'ibk' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ibk.api.{_MODULES.get(name, 'estimators')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
