"""The ways to test a model: cross-validation, leave-one-out, a split, a test file."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.conventions import conventions
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.core.progress import tracked
from ibk.errors import DataError, counted
from ibk.evaluation.folds import Folds, percentage_split
from ibk.evaluation.scores import Scores
from ibk.evaluation.totals import beats_baseline, score_deviation
from ibk.evaluation.trial import Trial, priors_without_each, run_splits, trial_on
from ibk.evaluation.units import error_unit
from ibk.model.fit import Model, trains
from ibk.model.sharing import fits_side_by_side, leaves_out_cheaply, pool_for
from ibk.options import FoldOptions, ModelOptions


class Evaluation:
    """A model's trials, one for each repeat, and how they came about."""

    def __init__(
        self, data: Dataset, options: ModelOptions, method: str, trials: list[Trial], folds: int | None = None
    ) -> None:
        self.data = data
        self.options = options
        self.method = method
        self.trials = trials
        self.folds = folds  # None for a split, a test file or leave-one-out
        self.costs: Floats | None = None  # may be set until the scores are first asked for

    @cached_property
    def scores(self) -> Scores:
        return self._scores_of(self.trials)

    def _scores_of(self, trials: list[Trial]) -> Scores:
        return Scores(trials, conventions(self.options.weka), self.costs, error_unit(self.data.schema))

    @property
    def facts(self) -> list[Mapping[str, Any]]:
        """Of every model that was fitted."""
        return [facts for trial in self.trials for facts in trial.facts]

    @property
    def headline(self) -> str:
        return "rmse" if self.data.schema.is_regression else "accuracy"

    @cached_property
    def summary(self) -> dict[str, float]:
        figures = {**self.scores.summary, "stored": float(np.mean([facts["stored"] for facts in self.facts]))}
        if len(self.trials) > 1:
            each = [self._scores_of([trial]).summary[self.headline] for trial in self.trials]
            figures[f"{self.headline}_sd"] = score_deviation(np.array(each))
        return figures

    @property
    def gains(self) -> bool:
        """Whether the model beats the baseline."""
        return beats_baseline(self.summary)


def cross_validate(data: Dataset, options: ModelOptions, sampling: FoldOptions) -> Evaluation:
    method = sampling.phrase(grouped=data.groups is not None)
    # WEKA adds unequal votes in each fold's shuffled order, and the last bit can decide its ties.
    order_matters = options.weka and (data.weights != data.weights[0]).any()
    if (
        sampling.loo
        and data.groups is None
        and leaves_out_cheaply(data.schema, options)
        and not order_matters
    ):
        return Evaluation(data, options, method, [_leave_one_out(data, options, sampling.seed)])

    trials, fit = [], partial(Model, options=options, pool=pool_for(data, options, sampling.repeats))
    for repeat in tracked(range(sampling.repeats), "Repeating", sampling.repeats):
        folds = Folds(data, None if sampling.loo else sampling.folds, sampling.seed + repeat)
        trials.append(
            run_splits(data, fit, folds.splits(options.weka), folds.count, fits_side_by_side(data, options))
        )
    return Evaluation(data, options, method, trials, None if sampling.loo else sampling.folds)


def classify(data: Dataset, options: ModelOptions, seed: int) -> Evaluation:
    """Each labelled row by all the others, or by 10 folds where that would take a fit for each row."""
    labelled = np.flatnonzero(data.has_label)
    if leaves_out_cheaply(data.schema, options) or len(labelled) <= FoldOptions.folds:
        return cross_validate(data, options, FoldOptions(seed=seed, loo=True))
    evaluation = cross_validate(data, options, FoldOptions(seed=seed))
    unlabelled = np.flatnonzero(~data.has_label)
    if len(unlabelled):  # these deserve the model of all labelled rows, not of nine tenths
        trial = evaluation.trials[0]
        trial.prediction.put(
            np.argsort(trial.rows)[unlabelled], Model(data, options).predict(data.take(unlabelled))
        )
    return evaluation


def hold_out(data: Dataset, options: ModelOptions, percentage: float, seed: int | None) -> Evaluation:
    split = percentage_split(data, percentage, seed, options.weka)
    method = (
        f"trained on {percentage:g}% and tested on the other {counted(len(split.test), 'row')}, seed {seed}"
    )
    return Evaluation(data, options, method, [run_splits(data, partial(Model, options=options), [split], 1)])


def try_on(data: Dataset, options: ModelOptions, test: Dataset) -> Evaluation:
    method = f"tested on the {counted(test.size, 'row')} of {test.name}"
    return Evaluation(data, options, method, [trial_on(test, Model(data, options), data)])


def _leave_one_out(data: Dataset, options: ModelOptions, seed: int) -> Trial:
    model = Model(data, options)
    if model.train.size < 2:
        raise DataError(f"{data.name}: only 1 row has a label, and testing it needs another; try --test FILE")
    prediction = Prediction.empty(data.size, data.schema)
    prediction.put(np.flatnonzero(trains(data, options)), model.predict_left_out())
    unlabelled = np.flatnonzero(~trains(data, options))
    if len(unlabelled):
        # Under WEKA's running ranges a row would affect the next, and here each is a fold of its own.
        for rows in unlabelled[:, None] if options.weka else [unlabelled]:
            prediction.put(rows, model.predict(data.take(rows)))
    priors, prior_of_row = priors_without_each(data)
    folds = Folds(data, None, seed).of_row + 1
    return Trial(data, np.arange(data.size), prediction, priors, prior_of_row, [model.facts()], folds)
