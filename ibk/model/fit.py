"""From training rows and options to a model. Whatever is learned is learned here, from those rows alone."""

import importlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ibk.core.arrays import Array, Floats, Mask
from ibk.core.binning import bin_codes, learn_bins
from ibk.core.conventions import conventions
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.errors import DataError, quoted
from ibk.learners.knn import NearestNeighbours
from ibk.learners.learner import Learner, Materials, learned_weight_unit
from ibk.model.steps import rows_and_metric
from ibk.options import ModelOptions
from ibk.search.pool import Pool

# Each is imported only when it is used.
_LEARNERS = {
    "knn": ("learners.knn", "NearestNeighbours"),
    "lwr": ("learners.local.regression", "LocalRegression"),
    "rbf": ("learners.rbf.network", "Network"),
    "nnge": ("learners.nnge", "Exemplars"),
    "auto": ("model.blend.blend", "Blend"),
}


class Model:
    def __init__(
        self,
        train: Dataset,
        options: ModelOptions,
        learned: Mapping[str, Array] | None = None,
        pool: Pool | None = None,
    ) -> None:
        """Steps whose results are in `learned` are not run again, which is how a saved model comes back."""
        self.options = options
        self.learned = dict(learned or {})
        usable = trains(train, options)
        if not usable.any():
            target = quoted(train.schema.target.name)
            if train.has_label.any():
                raise DataError(
                    f"{train.name}: every training row with a value for {target} has a weight of 0"
                )
            raise DataError(f"{train.name}: no training row has a value for {target}; is --class right?")
        offered = train if usable.all() else train.take(np.flatnonzero(usable))
        self.train = offered.take(slice(-options.window, None)) if options.window else offered
        self._offered = offered.size
        learn = partial(_recall, self.learned)  # not a method: a cycle would keep each fold's rows in memory
        binning = any(attribute.binning for attribute in train.schema.inputs)
        self._bins = (
            learn_bins(self.train, learned_weight_unit(self.train, options, learn)) if binning else {}
        )
        rows, metric = rows_and_metric(self.binned(self.train), options, learn)
        self._materials = Materials(rows, metric, options, learn, None if self._bins else pool)
        module, name = _LEARNERS[options.model]
        self.learner: Learner = getattr(importlib.import_module(f"ibk.{module}"), name)(self._materials)

    def predict(self, data: Dataset) -> Prediction:
        return self.learner.predict(self.binned(data))

    def predict_variants(
        self, data: Dataset, variants: Sequence[ModelOptions]
    ) -> list[tuple[Prediction, dict[str, Any]]]:
        """Predictions and facts under options that equal this model's `without_voting`. kNN searches once for all."""
        if not isinstance(self.learner, NearestNeighbours):
            return [(self.predict(data), self.facts())] * len(variants)
        data, ks = self.binned(data), defaultdict(list)
        unsaved = self._materials._replace(learn=lambda _, step: np.asarray(step()))
        learners = [self.learner.revoted(unsaved._replace(options=options)) for options in variants]
        # WEKA judges ties before the root, which a list of distances cannot redo for a smaller k.
        for learner in () if self.learner.metric.conventions.ties_before_root else learners:
            if learner.k < learner.train.size:
                ks[learner.weighting].append(learner.k)
        swept = self.learner.sweep(data, ks) if ks else {}
        return [
            (
                swept.get((learner.weighting, learner.k)) or learner.predict(data),
                {**self.facts(), **learner.facts()},
            )
            for learner in learners
        ]

    def predict_each(self, batches: Iterable[Dataset]) -> Iterator[tuple[Dataset, Prediction]]:
        """The same as predicting all the batches at once, in the memory of one."""
        extremes = np.empty((0, len(self.train.schema.inputs)))
        for batch in batches:
            inputs = batch.inputs
            if self._materials.metric.conventions.running_ranges and batch.size:
                # Two rows stand for all that came before, since only their extremes leave a trace.
                inputs = np.vstack([extremes, inputs])
                extremes = np.vstack([np.fmin.reduce(inputs), np.fmax.reduce(inputs)])
            prediction = self.predict(Dataset.of(batch.name, batch.schema, inputs))
            yield batch, prediction.take(slice(len(inputs) - batch.size, None))

    def with_options(self, given: Mapping[str, Any]) -> "Model":
        """With another k or weighting, and the distance and rows as they were learned."""
        # Each was chosen to suit the options that are now replaced.
        stale = {*given, "ridge", *(["bandwidth"] if "weighting" in given else [])}
        learned = {name: value for name, value in self.learned.items() if name not in stale}
        return Model(self.train, self.options.updated(given), learned) if given else self

    def predict_left_out(self) -> Prediction:
        """Each training row, as a model fitted without it would predict it. Needs `leaves_out_cheaply`."""
        assert isinstance(self.learner, NearestNeighbours)
        return self.learner.predict_left_out()

    def facts(self) -> dict[str, Any]:
        """The share of rows stored, and what was chosen for each option left to the model."""
        facts = self.learner.facts()
        return {"stored": facts.get("boxes", self.learner.train.size) / self._offered, **facts}

    @property
    def attribute_weights(self) -> Floats:
        """Of every input, as the distance uses them."""
        metric, weights = self._materials.metric, np.zeros(len(self.train.schema.inputs))
        weights[metric.columns] = metric.weights
        return weights

    def binned(self, data: Dataset) -> Dataset:
        """The rows as the learner sees them."""
        if not self._bins:
            return data
        inputs, attributes = data.inputs.copy(), list(data.schema.inputs)
        for column, attribute in self._bins.items():
            inputs[:, column], attributes[column] = bin_codes(attribute, inputs[:, column]), attribute
        return replace(data, inputs=inputs, schema=data.schema._replace(inputs=tuple(attributes)))


def trains(data: Dataset, options: ModelOptions) -> Mask:
    """Which rows a model learns from: those with a label and, except in WEKA, a weight above 0."""
    return data.has_label & ((data.weights > 0) | conventions(options.weka).weightless_rows_train)


def _recall(learned: dict[str, Array], name: str, step: Callable[[], Any]) -> Array:
    if name not in learned:
        learned[name] = np.asarray(step())
    return learned[name]
