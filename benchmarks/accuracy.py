"""`--model auto` beside boosted trees, forests and tuned kNN, on identical folds, for a folder of ARFF files.

Scores are accuracy, or RMSE relative to predicting the mean, both in percent. Seconds are processor time.
"""

import argparse
import re
import subprocess
import sys
import time
import warnings
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

import ibk
from benchmarks.models import MODELS
from benchmarks.race import java_command
from ibk.core.conventions import TEXTBOOK
from ibk.core.dataset import Dataset
from ibk.evaluation.folds import Folds
from ibk.evaluation.predictions import predict_splits
from ibk.model.evaluate import Evaluation
from ibk.options import ModelOptions
from ibk.runtime.parallel import using_jobs

_WEKA = {"WEKA forest": ["trees.RandomForest"], "WEKA IBk": ["lazy.IBk", "-K", "20", "-X", "-I"]}


def scores(
    path: Path, data: Dataset, seed: int, weka: Path | None, models: list[str], seconds: Counter[str]
) -> dict[str, float]:
    """Each model's score in 10-fold cross-validation. The time that it took is added to `seconds`."""
    figure, found = "rrse" if data.schema.is_regression else "accuracy", {}
    for name in models:
        start = time.process_time()
        with using_jobs(1):
            tested = predict_splits(data, MODELS[name], Folds(data, 10, seed).splits(False), 10, TEXTBOOK)
        seconds[name] += time.process_time() - start
        found[name] = 100 * Evaluation(data, ModelOptions(), "", [tested]).summary[figure]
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
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    tables: dict[str, dict[str, dict[str, float]]] = {"Accuracy": {}, "Relative RMSE": {}}
    seconds: Counter[str] = Counter()
    folders = (sorted(path.glob("*.arff")) if path.is_dir() else [path] for path in given.paths)
    for path in chain.from_iterable(folders):
        data = ibk.load(path)
        row = scores(path, data, given.seed, given.weka, given.models, seconds)
        tables["Relative RMSE" if data.schema.is_regression else "Accuracy"][path.stem] = row
        print(path.stem, *(f"{value:.1f}" for value in row.values()), file=sys.stderr, flush=True)
    for title, rows in tables.items():
        if rows:
            names = list(next(iter(rows.values())))
            rows["**Mean**"] = {name: float(np.mean([row[name] for row in rows.values()])) for name in names}
            print(f"\n| {title} | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
            for name, row in rows.items():
                print(f"| {name} | {' | '.join(f'{value:.1f}' for value in row.values())} |")
    print("\nProcessor seconds:", ", ".join(f"{name} {total:.1f}" for name, total in seconds.items()))


if __name__ == "__main__":
    main()
