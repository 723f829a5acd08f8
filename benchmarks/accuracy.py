"""`--model auto` beside random forests and tuned kNN, on identical folds, for a folder of ARFF files.

Scores are accuracy, or RMSE relative to predicting the mean, both in percent.
"""

import argparse
import re
import subprocess
import sys
import warnings
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

import ibk
from benchmarks.race import java_command
from ibk.core.conventions import TEXTBOOK
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.evaluation.folds import Folds
from ibk.evaluation.predictions import predict_splits
from ibk.model.evaluate import Evaluation
from ibk.options import ModelOptions

_WEKA = {"WEKA forest": ["trees.RandomForest"], "WEKA IBk": ["lazy.IBk", "-K", "20", "-X", "-I"]}


class ScikitLearn:
    """Labels are one-hot and gaps are filled, as its own examples do."""

    def __init__(self, name: str, train: Dataset) -> None:
        self._schema = train.schema
        regression, nominal = (
            train.schema.is_regression,
            np.array([a.kind == "nominal" for a in train.schema.inputs]),
        )
        numbers = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler())
        labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50)
        if name == "forest":
            model: Any = (RandomForestRegressor if regression else RandomForestClassifier)(random_state=0)
        else:
            grid = {"n_neighbors": [1, 3, 5, 9, 15, 25], "weights": ["uniform", "distance"]}
            knn = (KNeighborsRegressor if regression else KNeighborsClassifier)()
            model = GridSearchCV(knn, grid, cv=KFold(3, shuffle=True, random_state=0))
        train = train.labelled()
        prepare = ColumnTransformer([("numbers", numbers, ~nominal), ("labels", labels, nominal)])
        self._pipeline = make_pipeline(prepare, model).fit(train.inputs, train.target)

    def predict(self, data: Dataset) -> Prediction:
        values = self._pipeline.predict(data.inputs)
        return Prediction(values, (values[:, None] == np.arange(len(self._schema.classes))) * 1.0)

    def fitted_params(self) -> dict[str, float]:
        return {"stored": 1}


def scores(path: Path, data: Dataset, seed: int, weka: Path | None, alone: bool) -> dict[str, float]:
    figure = "rrse" if data.schema.is_regression else "accuracy"
    found = {"auto": 100 * ibk.crossval(data, model="auto", seed=seed).summary[figure]}
    for name in () if alone else ("forest", "kNN"):
        fit, splits = partial(ScikitLearn, name), Folds(data, 10, seed).splits(False)
        tested = predict_splits(data, fit, splits, 10, TEXTBOOK)
        found[f"scikit-learn {name}"] = 100 * Evaluation(data, ModelOptions(), "", [tested]).summary[figure]
    for name, (classifier, *flags) in _WEKA.items() if weka else ():
        words = [
            f"weka.classifiers.{classifier}",
            "-t",
            path,
            "-c",
            data.schema.target.position,
            "-s",
            seed,
            "-v",
            "-o",
            *flags,
        ]
        text = subprocess.run(
            list(map(str, [*java_command(weka), *words])), capture_output=True, text=True, check=False
        ).stdout
        line = "Root relative squared error" if data.schema.is_regression else "Correctly Classified"
        found[name] = float((re.findall(line + r".*?([\d.]+) *%", text) or ["nan"])[-1])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="ARFF files, or folders of them")
    parser.add_argument("--weka", type=Path, help="a folder with WEKA 3.9.7's jars")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--alone", action="store_true", help="leave scikit-learn out")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    tables: dict[str, dict[str, dict[str, float]]] = {"Accuracy": {}, "Relative RMSE": {}}
    folders = (sorted(path.glob("*.arff")) if path.is_dir() else [path] for path in given.paths)
    for path in chain.from_iterable(folders):
        data = ibk.load(path)
        row = scores(path, data, given.seed, given.weka, given.alone)
        tables["Relative RMSE" if data.schema.is_regression else "Accuracy"][path.stem] = row
        print(path.stem, *(f"{value:.1f}" for value in row.values()), file=sys.stderr, flush=True)
    for title, rows in tables.items():
        if rows:
            names = list(next(iter(rows.values())))
            rows["**Mean**"] = {name: float(np.mean([row[name] for row in rows.values()])) for name in names}
            print(f"\n| {title} | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
            for name, row in rows.items():
                print(f"| {name} | {' | '.join(f'{value:.1f}' for value in row.values())} |")


if __name__ == "__main__":
    main()
