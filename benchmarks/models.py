"""The models that the accuracy benchmarks compare, each as a function from training rows to a predictor.

All have their defaults and run on one thread, so that their processor times compare.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder

from ibk.core.arrays import Floats, Mask
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.model.fit import Model
from ibk.options import ModelOptions


class Peer:
    """Another library's estimator, fitted, with the two methods that ibk's evaluation calls."""

    def __init__(self, make: Callable[[Mask, bool], Any], train: Dataset) -> None:
        """`make` builds the estimator, given which inputs are nominal and whether the target is a number."""
        nominal = np.array([attribute.kind == "nominal" for attribute in train.schema.inputs])
        train, self._classes = train.labelled(), len(train.schema.classes)
        target = train.codes if self._classes else train.target
        self._estimator = make(nominal, not self._classes).fit(train.inputs, target)

    def predict(self, data: Dataset) -> Prediction:
        if not self._classes:
            return Prediction.of_numbers(self._estimator.predict(data.inputs))
        shares = np.zeros((data.size, self._classes))
        shares[:, self._estimator.classes_] = self._estimator.predict_proba(data.inputs)
        return Prediction(shares.argmax(axis=1) * 1.0, shares)

    def fitted_params(self) -> dict[str, float]:
        return {"stored": 1}


def _catboost(nominal: Mask, regression: bool) -> Any:
    """Labels are its categorical features, with a gap as one more label."""

    def with_codes(inputs: Floats) -> pd.DataFrame:
        frame = pd.DataFrame(np.where(nominal & np.isnan(inputs), -1, inputs))
        return frame.astype(dict.fromkeys(labels, int))

    labels = np.flatnonzero(nominal).tolist()
    kind = CatBoostRegressor if regression else CatBoostClassifier
    model = kind(cat_features=labels, thread_count=1, verbose=0, allow_writing_files=False)
    return make_pipeline(FunctionTransformer(with_codes), model)


def _lightgbm(nominal: Mask, regression: bool) -> Any:
    """Labels are its categorical features."""
    kind = LGBMRegressor if regression else LGBMClassifier
    return kind(categorical_column=np.flatnonzero(nominal).tolist(), n_jobs=1, verbose=-1)


def _one_hot(nominal: Mask, model: Any) -> Any:
    """Labels are one-hot and gaps are filled, as scikit-learn's own examples do."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler())
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50)
    return make_pipeline(
        ColumnTransformer([("numbers", numbers, ~nominal), ("labels", labels, nominal)]), model
    )


def _forest(nominal: Mask, regression: bool) -> Any:
    return _one_hot(
        nominal, (RandomForestRegressor if regression else RandomForestClassifier)(random_state=0)
    )


def _tuned_knn(nominal: Mask, regression: bool) -> Any:
    grid = {"n_neighbors": [1, 3, 5, 9, 15, 25], "weights": ["uniform", "distance"]}
    knn = (KNeighborsRegressor if regression else KNeighborsClassifier)()
    return _one_hot(nominal, GridSearchCV(knn, grid, cv=KFold(3, shuffle=True, random_state=0)))


MODELS: dict[str, Callable[[Dataset], Any]] = {
    "auto": partial(Model, options=ModelOptions.parse({"model": "auto"})),
    "CatBoost": partial(Peer, _catboost),
    "LightGBM": partial(Peer, _lightgbm),
    "forest": partial(Peer, _forest),
    "kNN": partial(Peer, _tuned_knn),
}
