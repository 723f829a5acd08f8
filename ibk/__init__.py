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
        LocalRegressor,
        NNgeClassifier,
        RBFClassifier,
        RBFRegressor,
    )
    from ibk.api.functions import crossval, load

__version__ = "0.2.0.dev0"
__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "IbkError",
    "KNNClassifier",
    "KNNRegressor",
    "LocalRegressor",
    "NNgeClassifier",
    "RBFClassifier",
    "RBFRegressor",
    "crossval",
    "load",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line does not pay for the API."""
    if name not in __all__:
        raise AttributeError(f"module 'ibk' has no attribute {name!r}")
    module = "functions" if name in ("crossval", "load") else "estimators"
    return getattr(importlib.import_module(f"ibk.api.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
