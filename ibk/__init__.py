"""Instance-based learning: exact, fast nearest neighbours on real data."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ibk.api.auto import AutoClassifier, AutoRegressor
    from ibk.api.functions import crossval, load
    from ibk.api.knn import KNNClassifier, KNNRegressor
    from ibk.api.local import LocalRegressor
    from ibk.api.nnge import NNgeClassifier
    from ibk.api.rbf import RBFClassifier, RBFRegressor
    from ibk.errors import IbkError

__version__ = "0.1.0"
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

# Imported on first use, so that the command line does not pay for them.
_MODULES = {
    "AutoClassifier": "api.auto",
    "AutoRegressor": "api.auto",
    "IbkError": "errors",
    "KNNClassifier": "api.knn",
    "KNNRegressor": "api.knn",
    "LocalRegressor": "api.local",
    "NNgeClassifier": "api.nnge",
    "RBFClassifier": "api.rbf",
    "RBFRegressor": "api.rbf",
    "crossval": "api.functions",
    "load": "api.functions",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ibk' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ibk.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
