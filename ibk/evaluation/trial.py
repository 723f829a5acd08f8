"""Fitting on some rows and predicting others. Any model will do: all that is needed is its fit function."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, magnitude, sum_by
from ibk.core.dataset import Dataset
from ibk.core.parallel import run_lazily
from ibk.core.prediction import Prediction
from ibk.core.progress import task
from ibk.evaluation.folds import Split


class Predictor(Protocol):
    def predict(self, data: Dataset) -> Prediction: ...

    def facts(self) -> Mapping[str, Any]:
        """What fitting decided, such as k and the share of rows stored."""


Fit = Callable[[Dataset], Predictor]


class Trial(NamedTuple):
    """Predictions for some rows of `data`, in the order in which they were made."""

    data: Dataset
    rows: Ints
    prediction: Prediction
    priors: Floats  # for each training set, what to predict without looking at the inputs
    prior_of_row: Ints
    facts: Sequence[Mapping[str, Any]]
    folds: Ints | None = None  # 1-based
    # Whether a row without an answer counts in every figure, as a miss that has the errors of its prior.
    # Otherwise it lowers only the accuracy, as in WEKA.
    scores_unanswered: bool = False


def _prior_totals(train: Dataset, classes: int) -> Floats:
    """Class weights, each starting from 1; or the mean of a numeric target."""
    if classes:
        return 1 + sum_by(train.codes + 1, train.weights, classes + 1)[1:]
    known, unit = train.has_label, magnitude(train.target)
    weights = train.weights[known]
    return np.array([divide((weights * (train.target[known] / unit)).sum(), weights.sum()) * unit])


def prior(train: Dataset, classes: int) -> Floats:
    totals = _prior_totals(train, classes)
    return totals / totals.sum() if classes else totals


def priors_without_each(data: Dataset) -> tuple[Floats, Ints]:
    """The priors of leave-one-out, and which of them belongs to each row."""
    classes = len(data.schema.classes)
    totals, weights = _prior_totals(data, classes), data.weights * data.has_label
    if not classes:
        offsets = np.nan_to_num(totals / 2 - data.target / 2)
        means = totals + offsets * divide(2 * weights, weights.sum() - weights)
        return means[:, None], np.arange(data.size)
    kinds, of_row = np.unique(np.maximum(data.codes, 0) + 1j * weights, return_inverse=True)
    rest = np.tile(totals, (len(kinds), 1))
    rest[np.arange(len(kinds)), kinds.real.astype(np.intp)] -= kinds.imag
    return rest / rest.sum(axis=1, keepdims=True), of_row


def trial_on(test: Dataset, model: Predictor, train: Dataset) -> Trial:
    prediction = model.predict(test)
    if prediction.probabilities.shape[1] < len(test.schema.classes):
        known, prediction = prediction, Prediction.empty(test.size, test.schema)
        prediction.put(slice(None), known)
    priors = prior(train, len(test.schema.classes))[None]
    return Trial(
        test, np.arange(test.size), prediction, priors, np.zeros(test.size, np.intp), [model.facts()]
    )


def run_splits(data: Dataset, fit: Fit, splits: Iterable[Split], count: int, threaded: bool = False) -> Trial:
    """One trial over `count` splits that share no test row. They are numbered as folds if there are several."""
    prediction = Prediction.empty(data.size, data.schema)

    def placed() -> Iterator[tuple[Split, slice]]:
        start = 0
        for split in splits:
            yield split, slice(start, start := start + len(split.test))

    def run(item: tuple[Split, slice]) -> tuple[Ints, Floats, Mapping[str, Any]]:
        split, places = item
        train = data.take(split.train)
        model = fit(train)
        prediction.put(places, model.predict(data.take(split.test)))
        progress.done += 1
        return split.test, prior(train, len(data.schema.classes)), model.facts()

    with task("Testing", count) as progress:
        tests, priors, facts = zip(*run_lazily(run, placed(), threaded), strict=True)
    rows, of_row = np.concatenate(tests), np.repeat(np.arange(count), [len(test) for test in tests])
    folds = of_row + 1 if count > 1 else None
    return Trial(data, rows, prediction.take(slice(len(rows))), np.array(priors), of_row, facts, folds)
