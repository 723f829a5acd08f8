"""From training rows and options to a model. Whatever is learned is learned here, from those rows alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ibk.core.arrays import Array, Floats
from ibk.core.binning import bin_codes, learn_bins
from ibk.core.columns import find_columns
from ibk.core.dataset import Dataset, Schema
from ibk.core.prediction import Prediction
from ibk.distance.metric import Metric
from ibk.errors import DataError, UsageError, note, quoted
from ibk.learners.knn import NearestNeighbours
from ibk.options import ModelOptions
from ibk.search.pool import Pool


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
        labelled = train.labelled()
        if not labelled.size:
            target = quoted(train.schema.target.name)
            raise DataError(f"{train.name}: no training row has a value for {target}; is --class right?")
        self.train = labelled.take(slice(-options.window, None)) if options.window else labelled
        self._offered = labelled.size

        self._bins = learn_bins(self.train)
        rows = self.binned(self.train)
        self.learner = NearestNeighbours(rows, _plain_metric(rows, options), None if self._bins else pool)
        if options.k == "auto":
            error_power = 1 if options.weka and not options.mean_squared else 2
            self.k = int(
                self._learn("k", lambda: self.learner.best_k(options.max_k, options.weighting, error_power))
            )
        else:
            self.k = rows.size if options.k == "all" else int(options.k)

    def predict(self, data: Dataset) -> Prediction:
        self._note_large_k(self.train.size)
        return self.learner.predict(self.binned(data), self.k, self.options.weighting)

    def predict_each(self, batches: Iterable[Dataset]) -> Iterator[tuple[Dataset, Prediction]]:
        """The same as predicting all the batches at once, in the memory of one."""
        extremes = np.empty((0, len(self.train.schema.inputs)))
        for batch in batches:
            inputs = batch.inputs
            if self.learner.metric.conventions.running_ranges and batch.size:
                # Two rows stand for all that came before, since only their extremes leave a trace.
                inputs = np.vstack([extremes, inputs])
                extremes = np.vstack([np.fmin.reduce(inputs), np.fmax.reduce(inputs)])
            prediction = self.predict(Dataset.of(batch.name, batch.schema, inputs))
            yield batch, prediction.take(slice(len(inputs) - batch.size, None))

    def with_options(self, given: Mapping[str, Any]) -> "Model":
        """With another k or weighting, and all else as it was learned."""
        learned = {name: value for name, value in self.learned.items() if name not in given}
        return Model(self.train, self.options.updated(given), learned) if given else self

    def predict_left_out(self) -> Prediction:
        """Each training row, as a model fitted without it would predict it. Needs `leaves_out_cheaply`."""
        self._note_large_k(self.train.size - 1)
        return self.learner.predict_left_out(self.k, self.options.weighting)

    def facts(self) -> dict[str, float]:
        chosen = {"k": self.k} if self.options.k == "auto" else {}
        return {"stored": self.learner.train.size / self._offered, **chosen}

    def _learn(self, name: str, step: Callable[[], Any]) -> Array:
        if name not in self.learned:
            self.learned[name] = np.asarray(step())
        return self.learned[name]

    def _note_large_k(self, rows: int) -> None:
        if isinstance(self.options.k, int) and self.k > rows:
            note(f"k = {self.k} is more than the number of training rows, so all of them vote")

    def binned(self, data: Dataset) -> Dataset:
        """The rows as the learner sees them."""
        if not self._bins:
            return data
        inputs, attributes = data.inputs.copy(), list(data.schema.inputs)
        for column, attribute in self._bins.items():
            inputs[:, column], attributes[column] = bin_codes(attribute, inputs[:, column]), attribute
        return replace(data, inputs=inputs, schema=data.schema._replace(inputs=tuple(attributes)))


def leaves_out_cheaply(schema: Schema, options: ModelOptions) -> bool:
    """Whether one fit can stand for the fits that each lack one row."""
    binned = any(attribute.binning for attribute in schema.inputs)
    return not (binned or options.k == "auto" or options.window or options.normalize == "rank")


def pool_for(data: Dataset, options: ModelOptions, repeats: int) -> Pool | None:
    """A search for the models of all folds to share."""
    alike = not options.window and options.normalize != "rank" and 2 * data.has_label.sum() >= data.size
    if not alike or (np.diff(data.numbers) <= 0).any():
        return None
    return Pool(
        data.numbers, lambda: _plain_metric(data, options), remember=repeats > 1 or options.k == "auto"
    )


def _plain_metric(data: Dataset, options: ModelOptions) -> Metric:
    return Metric(data, options, _given_weights(data.schema, options))


def _given_weights(schema: Schema, options: ModelOptions) -> Floats:
    weights = np.array([attribute.weight for attribute in schema.inputs])
    if not options.weights:
        return weights
    input_at = {attribute.position - 1: index for index, attribute in enumerate(schema.inputs)}
    for names, weight in options.weights:
        for column in find_columns([names], schema.columns, "--weights"):
            if column not in input_at:
                raise UsageError(f"--weights: {quoted(schema.columns[column])} is not an input")
            weights[input_at[column]] = weight
    if not weights.any():
        raise UsageError("--weights: at least one input needs a weight above 0")
    return weights
