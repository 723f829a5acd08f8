"""Fitting one model, and scoring all the settings that it serves."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.conventions import conventions_for
from ibk.evaluation.folds import Split
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.priors import prior
from ibk.evaluation.scores import scores_for
from ibk.evaluation.statistics import ScoredRows, Statistic, Statistics
from ibk.evaluation.summary import needed_by
from ibk.experiment.fold_plan import FoldPlan
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model, trainable_rows
from ibk.model.sharing import shared_index_for
from ibk.options import ModelOptions
from ibk.runtime.blocks import slices
from ibk.search.shared_index import SharedIndex

_MOST_PROBABILITIES = 1 << 25  # held at once


class FitResults(NamedTuple):
    """What one fit gave for all the variants, on the folds that it tested."""

    statistics: Statistics  # a stack, with an entry for each variant
    stored: Floats  # variants × folds: the share of training rows kept


class FitScorer:
    """Scores variants, which are settings that share a fitted model, on the folds of one plan."""

    def __init__(self, fold_plan: FoldPlan, variants: Sequence[ModelOptions]) -> None:
        self._fold_plan, self._variants = fold_plan, variants
        self._shared = _shared_index(fold_plan, max(variants, key=lambda options: options.k == "auto"))
        self._compared = fold_plan.score(variants[0]).statistics
        self._all = needed_by(scores_for(fold_plan.data.schema, fold_plan.costs is not None).values())

    def fold(self, split: Split) -> FitResults:
        """Every statistic, on one fold."""
        return self._test(split, None, self._all)

    def pair(self, fold_of_row: Ints, split: Split) -> FitResults | None:
        """The statistics of the compared score, on two folds whose rows come in turn; None if nothing can train."""
        if not trainable_rows(self._fold_plan.data, self._variants[0])[split.train].any():
            return None
        return self._test(split, fold_of_row[split.test], self._compared)

    def leave_one_out(self) -> FitResults:
        """Every statistic, on a fold for each row. There is only one variant."""
        (tested,) = cross_validate(self._fold_plan.data, self._variants[0], self._fold_plan.sampling).repeats
        assert tested.folds is not None
        order = np.argsort(tested.folds)
        stack = tested.prediction.take(order[None])
        tested = tested._replace(
            rows=tested.rows[order],
            prediction=stack,
            prior_of_row=tested.prior_of_row[order],
            folds=tested.folds[order],
        )
        stored = np.resize([params["stored"] for params in tested.fitted_params], (1, len(order)))
        return FitResults(self._collect(tested, self._all), stored)

    def _test(self, split: Split, folds: Ints | None, statistics: Iterable[Statistic]) -> FitResults:
        """Fits a model on the training rows of a split, and collects these statistics for every variant."""
        data, first = self._fold_plan.data, np.zeros_like(split.test)
        train, test = map(data.take, split)
        model = Model(train, self._variants[0], shared=self._shared)
        priors = prior(train, len(data.schema.classes), conventions_for(model.options.weka))[None]
        order, parts, stored = list[int](), [], list[float]()
        for some in slices(
            len(self._variants), _MOST_PROBABILITIES // (test.size * (len(data.schema.classes) + 1))
        ):
            for indices, stack, params in model.predict_variants(test, self._variants[some]):
                tested = OutOfFoldPredictions(data, split.test, stack, priors, first, params, folds)
                parts.append(self._collect(tested, statistics))
                order += [some.start + index for index in indices]
                stored += [each["stored"] for each in params]
        places = np.argsort(order)
        return FitResults(Statistics.join(parts, axis=0).of_settings(places), np.array(stored)[places, None])

    def _collect(self, tested: OutOfFoldPredictions, statistics: Iterable[Statistic]) -> Statistics:
        rows = ScoredRows(tested, self._fold_plan.target_scale, self._fold_plan.costs)
        return Statistics.collect(rows, statistics, by_fold=self._compared)


@lru_cache(1)
def _shared_index(fold_plan: FoldPlan, options: ModelOptions) -> SharedIndex | None:
    """The index that the folds can share, if any. The last is cached, since the next repeat usually wants it too."""
    if fold_plan.training_rows is not None:
        return None
    return shared_index_for(fold_plan.data, options, fold_plan.sampling.repeats + fold_plan.nested)
