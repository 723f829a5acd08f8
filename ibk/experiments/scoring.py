"""Fitting one model, and scoring all the settings that it serves."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.conventions import conventions_for
from ibk.evaluation.areas import area_sums, pooled_areas, stack_rankings
from ibk.evaluation.baseline import PRIOR_ERRORS
from ibk.evaluation.folds import Split
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.priors import prior
from ibk.evaluation.ranking import Ranking
from ibk.evaluation.scores import scores_for
from ibk.evaluation.statistics import ScoredRows, Statistic, Statistics
from ibk.evaluation.summary import needed_by
from ibk.experiments.fold_plan import FoldPlan
from ibk.model.evaluate import cross_validate, options_for_folds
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
    rankings: list[Ranking]  # for each variant, of all those folds; none unless areas are wanted


class FitScorer:
    """Scores variants, which are settings that share a fitted model, on the folds of one plan."""

    def __init__(self, fold_plan: FoldPlan, variants: Sequence[ModelOptions]) -> None:
        data, self._fold_plan = fold_plan.data, fold_plan
        self._variants = [options_for_folds(each, data, fold_plan.sampling) for each in variants]
        self._shared = _shared_index(fold_plan, max(variants, key=lambda options: options.k == "auto"))
        self._score = fold_plan.score(variants[0])
        self._with_areas = bool(data.schema.classes) and (fold_plan.with_areas or self._score.is_area)
        self._statistics = needed_by(
            scores_for(data, data.costs is not None, bool(variants[0].confidence)).values()
        )
        self._statistics += [PRIOR_ERRORS[each] for each in self._score.statistics if each in PRIOR_ERRORS]

    def fold(self, split: Split) -> FitResults:
        """Every statistic, on one fold."""
        return self._test(split, None, self._statistics, self._with_areas)

    def pair(self, fold_of_row: Ints, split: Split) -> FitResults | None:
        """The statistics of the compared score, on two folds whose rows come in turn; None if nothing can train."""
        if not trainable_rows(self._fold_plan.data, self._variants[0])[split.train].any():
            return None
        return self._test(split, fold_of_row[split.test], self._score.statistics, False)

    def test_file(self, train: Ints) -> FitResults:
        """Every statistic on each part of the plan's test rows, which are dealt out in order of their targets."""
        test, parts = self._fold_plan.tested, np.empty(self._fold_plan.tested.size, np.intp)
        parts[np.argsort(test.target, kind="stable")] = np.arange(test.size) % self._fold_plan.folds
        order = np.argsort(parts, kind="stable")
        return self._test(Split(train, order), parts[order], self._statistics, self._with_areas)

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
        rankings = (
            stack_rankings(tested.data.take(tested.rows), stack.probabilities) if self._with_areas else []
        )
        return FitResults(self._collect(tested, self._statistics), stored, rankings)

    def _test(
        self, split: Split, folds: Ints | None, statistics: Iterable[Statistic], with_areas: bool
    ) -> FitResults:
        """Fits a model on the training rows of a split, and collects these statistics for every variant."""
        data, first = self._fold_plan.tested, np.zeros_like(split.test)
        train = self._fold_plan.data.take(split.train)
        test = data.take(split.test)
        classes = len(data.schema.classes)
        model = Model(train, self._variants[0], shared=self._shared)
        priors = prior(train, classes, conventions_for(model.options.weka))[None]
        order, parts, rankings, stored = list[int](), [], list[Ranking](), list[float]()
        # A test file is predicted in its own order, which WEKA's running ranges depend on.
        is_file = self._fold_plan.test is not None
        for some in slices(len(self._variants), _MOST_PROBABILITIES // (test.size * (classes + 1))):
            for indices, stack, params in model.predict_variants(
                data if is_file else test, self._variants[some]
            ):
                if is_file:
                    stack = stack.for_classes(classes).map(lambda array: array[:, split.test])
                tested = OutOfFoldPredictions(data, split.test, stack, priors, first, params, folds)
                parts.append(self._collect(tested, statistics))
                order += [some.start + index for index in indices]
                stored += [each["stored"] for each in params]
                if with_areas:
                    rankings += stack_rankings(test, stack.probabilities)
        places = np.argsort(order)
        return FitResults(
            Statistics.join(parts, axis=0).of_settings(places),
            np.array(stored)[places, None].repeat(self._fold_plan.folds if is_file else 1, axis=1),
            [rankings[place] for place in places] if with_areas else [],
        )

    def _collect(self, tested: OutOfFoldPredictions, statistics: Iterable[Statistic]) -> Statistics:
        rows = ScoredRows(tested, self._fold_plan.target_scale, self._fold_plan.data.cost_matrix)
        collected = Statistics.collect(rows, statistics, by_fold=self._score.statistics)
        return collected.with_sums(_areas_by_fold(tested)) if self._score.is_area else collected


def _areas_by_fold(tested: OutOfFoldPredictions) -> dict[str, Floats]:
    """The sums that hold each fold's own areas, for a stack of predictions."""
    starts = np.flatnonzero([] if tested.folds is None else np.diff(tested.folds)) + 1
    stacks, areas = np.split(tested.prediction.probabilities, starts, axis=1), []
    for rows, stack in zip(np.split(tested.rows, starts), stacks, strict=True):
        areas.append(pooled_areas([stack_rankings(tested.data.take(rows), stack)]))
    return area_sums(np.concatenate(areas, axis=-1))


@lru_cache(1)
def _shared_index(fold_plan: FoldPlan, options: ModelOptions) -> SharedIndex | None:
    """The index that the folds can share, if any. The last is cached, since the next repeat usually wants it too."""
    if fold_plan.training_rows is not None or fold_plan.test is not None:
        return None
    return shared_index_for(fold_plan.data, options, fold_plan.sampling.repeats + fold_plan.nested)
