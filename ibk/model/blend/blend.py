"""Which views are averaged, and the averaging."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, column_medians, sum_by
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.core.progress import tracked
from ibk.core.tally import Electorate
from ibk.distance.metric import Metric
from ibk.learners.copies import merged
from ibk.learners.learner import Materials
from ibk.model.blend.views import KernelFit, LocalLine, View, Vote
from ibk.options import ModelOptions
from ibk.search import Search
from ibk.weighting import weights_from
from ibk.weighting.nca import nca_weights

# They differ in scaling, in how labels compare and in the metric, so that their errors differ too.
DISTANCES = {
    "ranks": ModelOptions(normalize="rank", nominal_distance="vdm", metric="manhattan"),
    "learned": ModelOptions(
        normalize="zscore", nominal_distance="vdm", metric="manhattan", learn_weights="nca"
    ),
    "plain": ModelOptions(normalize="zscore"),
}
# How to predict, under which distance, and with what share.
_Plan = list[tuple[Callable[[Materials], View], str, int]]
_KERNEL_FITS: _Plan = [(KernelFit, distance, 1) for distance in DISTANCES]
_FOR_CLASSES: _Plan = [*_KERNEL_FITS, (Vote, "ranks", 1), (Vote, "learned", 1)]
_FOR_NUMBERS: _Plan = [*_KERNEL_FITS, (LocalLine, "plain", 2)]
_NCA_CELLS = 1 << 20
_LARGEST = np.finfo(float).max


class BlendAccount(NamedTuple):
    rows: Ints  # largest vote first
    votes: Floats  # they sum to 1, and some may be negative
    fitted: Floats  # views × outputs


class Blend:
    def __init__(self, materials: Materials) -> None:
        self.train = train = materials.train
        # Copies of a row become one heavier row, or leave-one-out would find each copy trivial to predict.
        distinct, kinds = merged(train)
        self._fillers = _fillers(distinct)
        # An order of their own, since a local kernel fit cuts ties by it.
        order = materials.learn("order", distinct.shuffled)
        rows = self._filled(distinct).take(order)
        self._places = np.argsort(order)[kinds]
        self._parts = train.weights / distinct.weights[kinds]

        def named(prefix: str) -> Materials:
            return materials._replace(
                train=rows, pool=None, learn=lambda name, step: materials.learn(f"{prefix}/{name}", step)
            )

        metric = cache(lambda distance: _metric(named(distance), DISTANCES[distance]))
        self._plan = _FOR_NUMBERS if train.schema.is_regression else _FOR_CLASSES
        self._views: list[View] = [
            kind(named(f"{distance}/{kind.__name__}")._replace(metric=metric(distance)))
            for kind, distance, _ in tracked(self._plan, "Fitting views", len(self._plan))
        ]
        self._shares = np.array([share for *_, share in self._plan]) / sum(share for *_, share in self._plan)
        self._electorate = Electorate(train, materials.metric.conventions)
        self.search = Search(materials.metric)

    def _filled(self, data: Dataset) -> Dataset:
        """A missing number becomes the median, and a missing label one more label, ahead of any new ones."""
        attributes = self.train.schema.inputs
        nominal = np.array([attribute.kind == "nominal" for attribute in attributes])
        inputs = np.where(
            np.isnan(data.inputs), self._fillers, data.inputs + (nominal & (data.inputs >= self._fillers))
        )
        widened = (a._replace(labels=(*a.labels, "?")) if a.kind == "nominal" else a for a in attributes)
        return replace(data, inputs=inputs, schema=self.train.schema._replace(inputs=tuple(widened)))

    def facts(self) -> dict[str, Any]:
        views = zip(self._plan, self._views, self._shares.tolist(), strict=True)
        return {
            "views": [
                {"distance": distance, **view.facts(), "share": share}
                for (_, distance, _), view, share in views
            ]
        }

    def predict(self, data: Dataset) -> Prediction:
        data, views = self._filled(data), tracked(self._views, "Predicting", len(self._views))
        fitted: Any = sum(
            share * view.fitted(data).clip(-_LARGEST, _LARGEST)
            for view, share in zip(views, self._shares, strict=True)
        )
        if self.train.schema.is_regression:
            return Prediction.of_numbers(fitted[:, 0])
        return self._electorate.decide_by_fit(fitted)

    def account(self, query: Dataset) -> BlendAccount:
        query, votes = self._filled(query), np.zeros(self.train.size)
        for view, share in zip(self._views, self._shares, strict=True):
            rows, own_votes = view.votes(query)
            votes += share * sum_by(rows, own_votes, len(votes))[self._places] * self._parts
        rows = np.argsort(-votes, kind="stable")
        rows = rows[votes[rows] != 0]
        return BlendAccount(rows, votes[rows], np.vstack([view.fitted(query) for view in self._views]))


def _fillers(train: Dataset) -> Floats:
    pairs = zip(train.schema.inputs, column_medians(train.inputs).tolist(), strict=True)
    return np.array([len(each.labels) if each.kind == "nominal" else median for each, median in pairs], float)


def _metric(materials: Materials, options: ModelOptions) -> Metric:
    train, given = materials.train, np.zeros(len(materials.train.schema.inputs))
    given[materials.metric.columns] = materials.metric.scale.weight
    metric = Metric(train, options, given)
    if not options.learn_weights or train.size < 3 or not len(metric.columns):
        return metric
    learned = materials.learn("weights", lambda: np.nan_to_num(nca_weights(train, metric, _NCA_CELLS)))
    given[metric.columns] *= weights_from(learned)
    return Metric(train, options, given)
