"""The ways to test a model: cross-validation, leave-one-out, a split, a test file."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.conventions import conventions_for
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.errors import DataError, counted
from ibk.evaluation.folds import Folds, percentage_split
from ibk.evaluation.performance import Performance
from ibk.evaluation.predictions import OutOfFoldPredictions, predict_splits, predict_test_set
from ibk.evaluation.priors import priors_without_each
from ibk.evaluation.summary import Summary
from ibk.evaluation.units import error_unit
from ibk.model.fit import Model, trainable_rows
from ibk.model.sharing import leaves_out_cheaply, runs_folds_in_parallel, shared_index_for
from ibk.options import FoldOptions, ModelOptions
from ibk.runtime.progress import tracked


class Evaluation:
    """A model's predictions for rows that it was not trained on, how they came about, and their scores."""

    def __init__(
        self,
        data: Dataset,
        options: ModelOptions,
        method: str,
        repeats: list[OutOfFoldPredictions],
        folds: int | None = None,
    ) -> None:
        self.data = data
        self.options = options
        self.method = method  # in words, for a report's first line
        self.repeats = repeats
        self.folds = folds  # None for a split, a test file or leave-one-out
        self.costs: Floats | None = None  # may be set until the scores are first asked for

    @cached_property
    def performance(self) -> Performance:
        return Performance(
            self.repeats, conventions_for(self.options.weka), self.costs, error_unit(self.data.schema)
        )

    @property
    def summary(self) -> Summary:
        return self.performance.summary

    @property
    def fitted_params(self) -> list[Mapping[str, Any]]:
        """Those of every model that was fitted."""
        return [params for tested in self.repeats for params in tested.fitted_params]


def cross_validate(data: Dataset, options: ModelOptions, sampling: FoldOptions) -> Evaluation:
    """Predicts each fold by a model fitted on the others, once for each repeat."""
    method, conventions = sampling.phrase(grouped=data.groups is not None), conventions_for(options.weka)
    # Unequal votes that are added in each fold's own order can differ in the last bit, which decides WEKA's ties.
    order_matters = conventions.shuffles_training_rows and (data.weights != data.weights[0]).any()
    if (
        sampling.loo
        and data.groups is None
        and leaves_out_cheaply(data.schema, options)
        and not order_matters
    ):
        return Evaluation(data, options, method, [_leave_one_out(data, options, sampling.seed)])
    fit = partial(Model, options=options, shared=shared_index_for(data, options, sampling.repeats))
    repeats, threaded = [], runs_folds_in_parallel(data, options)
    for repeat in tracked(range(sampling.repeats), "Repeating", sampling.repeats):
        folds = Folds(data, None if sampling.loo else sampling.folds, sampling.seed + repeat)
        splits = folds.splits(conventions.shuffles_training_rows)
        repeats.append(predict_splits(data, fit, splits, folds.count, conventions, threaded))
    return Evaluation(data, options, method, repeats, None if sampling.loo else sampling.folds)


def classify(data: Dataset, options: ModelOptions, seed: int) -> Evaluation:
    """Predicts each labelled row by all the others, or by 10 folds where that would take a fit for each row."""
    if leaves_out_cheaply(data.schema, options) or np.count_nonzero(data.has_label) <= FoldOptions.folds:
        return cross_validate(data, options, FoldOptions(seed=seed, loo=True))
    evaluation = cross_validate(data, options, FoldOptions(seed=seed))
    unlabelled = np.flatnonzero(~data.has_label)
    if len(unlabelled):  # these deserve the model of all labelled rows, not of nine tenths
        tested = evaluation.repeats[0]
        prediction = Model(data, options).predict(data.take(unlabelled))
        tested.prediction.put(np.argsort(tested.rows)[unlabelled], prediction)
    return evaluation


def hold_out(data: Dataset, options: ModelOptions, percentage: float, seed: int | None) -> Evaluation:
    """Trains on a percentage of the rows, and predicts the rest. With no seed, the first rows train."""
    conventions = conventions_for(options.weka)
    split = percentage_split(data, percentage, seed, conventions.shuffles_training_rows)
    method = (
        f"trained on {percentage:g}% and tested on the other {counted(len(split.test), 'row')}, seed {seed}"
    )
    return Evaluation(
        data,
        options,
        method,
        [predict_splits(data, partial(Model, options=options), [split], 1, conventions)],
    )


def evaluate_on(data: Dataset, options: ModelOptions, test: Dataset) -> Evaluation:
    """Trains on `data`, and predicts `test`."""
    method = f"tested on the {counted(test.size, 'row')} of {test.name}"
    tested = predict_test_set(test, Model(data, options), data, conventions_for(options.weka))
    return Evaluation(data, options, method, [tested])


def _leave_one_out(data: Dataset, options: ModelOptions, seed: int) -> OutOfFoldPredictions:
    """What a fold for each row would give, from a single model."""
    model, conventions = Model(data, options), conventions_for(options.weka)
    if model.train.size < 2:
        raise DataError(f"{data.name}: only 1 row has a label, and testing it needs another; try --test FILE")
    prediction = Prediction.empty(data.size, data.schema)
    prediction.put(np.flatnonzero(trainable_rows(data, options)), model.predict_left_out())
    others = np.flatnonzero(~trainable_rows(data, options))
    if len(others):
        # Under running ranges a row would affect the next, and here each is a fold of its own.
        for rows in others[:, None] if conventions.running_ranges else [others]:
            prediction.put(rows, model.predict(data.take(rows)))
    priors, prior_of_row = priors_without_each(data, conventions)
    folds = Folds(data, None, seed).of_row + 1
    return OutOfFoldPredictions(
        data, np.arange(data.size), prediction, priors, prior_of_row, [model.fitted_params()], folds
    )
