"""Which views are averaged, and the averaging."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, column_medians, sum_by
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate
from ibk.distance.space import FeatureSpace
from ibk.feature_weights import weights_from
from ibk.feature_weights.nca import nca_weights
from ibk.learners.auto.views import KernelFit, LocalLine, View, Vote
from ibk.learners.copies import merged
from ibk.learners.learner import FitContext, Learner
from ibk.options import ModelOptions
from ibk.runtime.progress import tracked
from ibk.search import Search
from ibk.voting.aggregation import positive_shares
from ibk.voting.decision import DecisionRule

# They differ in scaling, in how labels compare and in the metric, so that their errors differ too.
DISTANCES = {
    "ranks": ModelOptions(normalize="rank", nominal_distance="vdm", metric="manhattan"),
    "learned": ModelOptions(
        normalize="zscore", nominal_distance="vdm", metric="manhattan", learn_weights="nca"
    ),
    "plain": ModelOptions(normalize="zscore"),
}
# How to predict, under which distance, and with what share.
_Plan = list[tuple[Callable[[FitContext], View], str, int]]
_KERNEL_FITS: _Plan = [(KernelFit, distance, 1) for distance in DISTANCES]
_FOR_CLASSES: _Plan = [*_KERNEL_FITS, (Vote, "ranks", 1), (Vote, "learned", 1)]
_FOR_NUMBERS: _Plan = [*_KERNEL_FITS, (LocalLine, "plain", 2)]
_NCA_CELLS = 1 << 20
_LARGEST = np.finfo(float).max


class BlendDetails(NamedTuple):
    rows: Ints  # largest vote first
    votes: Floats  # they sum to 1, and some may be negative
    fitted: Floats  # views × outputs


class Blend(Learner):
    def __init__(self, context: FitContext) -> None:
        super().__init__(context)
        self.train = train = context.train
        # Copies of a row become one heavier row, or leave-one-out would find each copy trivial to predict.
        distinct, kinds = merged(train)
        self._fillers = _fillers(distinct)
        # An order of their own, since a local kernel fit cuts ties by it.
        order = context.learn("order", distinct.shuffled)
        rows = self._filled(distinct).take(order)
        self._places = np.argsort(order)[kinds]
        self._parts = train.weights / distinct.weights[kinds]

        def named(prefix: str) -> FitContext:
            return context._replace(
                train=rows,
                decision=DecisionRule(rows, context.conventions),
                learn=lambda name, step: context.learn(f"{prefix}/{name}", step),
            )

        space = cache(lambda distance: _fit_space(named(distance), DISTANCES[distance]))
        self._plan = _FOR_NUMBERS if train.schema.is_regression else _FOR_CLASSES
        self._views: list[View] = [
            kind(named(f"{distance}/{kind.__name__}")._replace(search=Search(space(distance))))
            for kind, distance, _ in tracked(self._plan, "Fitting views", len(self._plan))
        ]
        self._shares = np.array([share for *_, share in self._plan]) / sum(share for *_, share in self._plan)

    def _filled(self, data: Dataset) -> Dataset:
        """A missing number becomes the median, and a missing label one more label, ahead of any new ones."""
        attributes = self.train.schema.inputs
        nominal = np.array([attribute.kind == "nominal" for attribute in attributes])
        inputs = np.where(
            np.isnan(data.inputs), self._fillers, data.inputs + (nominal & (data.inputs >= self._fillers))
        )
        widened = (a._replace(labels=(*a.labels, "?")) if a.kind == "nominal" else a for a in attributes)
        return replace(data, inputs=inputs, schema=self.train.schema._replace(inputs=tuple(widened)))

    def fitted_params(self) -> dict[str, Any]:
        views = zip(self._plan, self._views, self._shares.tolist(), strict=True)
        return {
            "views": [
                {"distance": distance, **view.fitted_params(), "share": share}
                for (_, distance, _), view, share in views
            ]
        }

    def estimate(self, data: Dataset) -> Estimate:
        data, views = self._filled(data), tracked(self._views, "Predicting", len(self._views))
        fitted: Any = sum(
            share * view.fitted(data).clip(-_LARGEST, _LARGEST)
            for view, share in zip(views, self._shares, strict=True)
        )
        return Estimate(fitted if self.train.schema.is_regression else positive_shares(fitted))

    def explain(self, query: Dataset) -> BlendDetails:
        query, votes = self._filled(query), np.zeros(self.train.size)
        for view, share in zip(self._views, self._shares, strict=True):
            rows, own_votes = view.votes(query)
            votes += share * sum_by(rows, own_votes, len(votes))[self._places] * self._parts
        rows = np.argsort(-votes, kind="stable")
        rows = rows[votes[rows] != 0]
        return BlendDetails(rows, votes[rows], np.vstack([view.fitted(query) for view in self._views]))


def _fillers(train: Dataset) -> Floats:
    pairs = zip(train.schema.inputs, column_medians(train.inputs).tolist(), strict=True)
    return np.array([len(each.labels) if each.kind == "nominal" else median for each, median in pairs], float)


def _fit_space(context: FitContext, options: ModelOptions) -> FeatureSpace:
    train, given = context.train, np.zeros(len(context.train.schema.inputs))
    given[context.space.scaler.columns] = context.space.scaler.scale.weight
    space = FeatureSpace.fit(train, options, given)
    if not options.learn_weights or train.size < 3 or not len(space.scaler.columns):
        return space
    learned = context.learn("weights", lambda: np.nan_to_num(nca_weights(train, space, _NCA_CELLS)))
    given[space.scaler.columns] *= weights_from(learned)
    return FeatureSpace.fit(train, options, given)
