"""From training rows and options to a model. Whatever is learned is learned here, from those rows alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.arrays import Array, Floats, Mask
from ibk.core.conventions import conventions_for
from ibk.core.dataset import Attribute, Dataset
from ibk.core.prediction import Prediction
from ibk.errors import DataError, quoted
from ibk.learners.learner import FitContext, decision_rule, fit_learner, learned_weight_unit
from ibk.model.steps import rows_and_space
from ibk.options import ModelOptions
from ibk.options.registry import VOTING, WEKA_DISTANCES
from ibk.search import Search
from ibk.search.shared_index import SharedIndex
from ibk.voting.decision import DecisionRule, LeftOut

if TYPE_CHECKING:
    from ibk.model.decider import Decider


class Model:
    """Constructing one fits it: bins, scale, attribute weights, the rows to keep, the learner, and the decision."""

    def __init__(
        self,
        train: Dataset,
        options: ModelOptions,
        learned: Mapping[str, Array] | None = None,
        shared: SharedIndex | None = None,
        decides: bool = True,
    ) -> None:
        """Steps whose results are in `learned` are not run again, which is how a saved model comes back.

        The models of one cross-validation can search through one `shared` index. Unless it `decides`, a model serves
        only for its learner's estimates.
        """
        self.options = options
        self.learned = dict(learned or {})
        if options.score:
            from ibk.evaluation.scores import find_score

            find_score(options.score, train)  # refuses one that does not suit the target
        usable = _usable_rows(train, options)
        if options.score or options.threshold:
            usable = usable.with_fixed_positive()
        self._rows_before_window = usable.size
        # what a model file holds
        self.train = usable.take(slice(-options.window, None)) if options.window else usable
        # not a method: a cycle would keep each fold's rows in memory
        learn = partial(_fit_or_restore, self.learned)
        self._bins: dict[int, Attribute] = {}
        if any(attribute.binning for attribute in train.schema.inputs):
            from ibk.preprocessing.binning import learn_bins

            self._bins, shared = learn_bins(self.train, learned_weight_unit(self.train, options, learn)), None
        self._rearranges = train.schema.has_compounds or options.metric not in WEKA_DISTANCES
        if self._rearranges:
            from ibk.model.compounds import check_compounds

            check_compounds(train.schema, options)
        # the rows that it predicts from
        self.stored, space = rows_and_space(self.preprocess(self.train), options, learn)
        self.search = Search(space, shared, self.stored.row_numbers)
        plain = DecisionRule(self.stored, space.scaler.conventions)
        self.decision = (
            decision_rule(self.train, space.scaler.conventions, options)
            if options.is_cost_sensitive
            else plain
        )
        self.learner = fit_learner(FitContext(self.stored, self.search, options, learn, plain))
        # only where there is more to deciding than taking the most probable class
        self.decider: Decider | None = None
        if decides and (options.is_cost_sensitive or options.learns_from_left_out):
            from ibk.model import decider

            self.decider = decider.Decider(self, learn, partial(Model, options=options, decides=False))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what a model file does. An index is only a cache, and may hold compiled code."""
        return (
            Model,
            (self.train, self.options, self.learned),
            {"_rows_before_window": self._rows_before_window},
        )

    def predict(self, data: Dataset) -> Prediction:
        """The learner's estimate for each row, turned into a class or a number by the one decision rule."""
        if self.decider:
            return self.decider.predict(self.preprocess(data))
        return self.decision.decide(self.learner.estimate(self.preprocess(data)))

    def predict_left_out(self) -> Prediction:
        """Each training row, as a model fitted without it would predict it. Needs `leaves_out_cheaply`."""
        return self.decision.decide(
            self.learner.estimate_left_out(), LeftOut(self.stored.target, self.stored.weights)
        )

    def predict_variants(
        self, data: Dataset, variants: Sequence[ModelOptions]
    ) -> Iterator[tuple[Sequence[int], Prediction, list[dict[str, Any]]]]:
        """Predicts under options that equal this model's `without_query_options`, with no further fit.

        Yields some indices of the variants, a stack of their predictions, and their `fitted_params`.
        """
        own = self.fitted_params()
        if self.options.learns_from_left_out:  # then there are no options to vary
            yield [0], self.predict(data).map(lambda array: array[None]), [own]
            return
        for indices, estimate, params in self.learner.estimate_variants(self.preprocess(data), variants):
            yield indices, self.decision.decide(estimate), [{**own, **each} for each in params]

    def predict_each(
        self, batches: Iterable[Dataset], predict: Callable[["Model", Dataset], Prediction] = predict
    ) -> Iterator[tuple[Dataset, Prediction]]:
        """Each batch with its prediction: the same as predicting them all at once, in the memory of one."""
        for batch, asked in self.independent_queries(batches):
            yield batch, predict(self, asked).take(slice(asked.size - batch.size, None))

    def independent_queries(self, batches: Iterable[Dataset]) -> Iterator[tuple[Dataset, Dataset]]:
        """Each batch, and rows that end with it and can be predicted without the batches before.

        The two differ only under WEKA's running ranges, where each query widens the scale for those that follow.
        """
        extremes = np.empty((0, len(self.train.schema.inputs)))
        for batch in batches:
            inputs = batch.inputs
            if conventions_for(self.options.weka).running_ranges and batch.size:
                # Two rows stand for all that came before, since only their extremes leave a trace.
                inputs = np.vstack([extremes, inputs])
                extremes = np.vstack([np.fmin.reduce(inputs), np.fmax.reduce(inputs)])
            yield batch, Dataset.of(batch.name, batch.schema, inputs)

    def with_options(self, given: Mapping[str, Any], train: Dataset | None = None) -> "Model":
        """This model with other `ADJUSTABLE` options, and the distance and rows as they were learned.

        `train` is its own rows with another positive class or other costs.
        """
        if not given and train is None:
            return self
        # Each was chosen to suit the options that are now replaced.
        stale = {*given, "confidence", *(["threshold"] if train or set(given) != {"confidence"} else [])}
        if set(given) & set(VOTING):
            stale |= {"ridge", "calibrate", *(["bandwidth"] if "weighting" in given else [])}
        learned = {name: value for name, value in self.learned.items() if name not in stale}
        return Model(train or self.train, self.options.updated(given), learned)

    def fitted_params(self) -> dict[str, Any]:
        """The share of rows stored, and what was chosen for each option left to the model."""
        return {
            "stored": self.learner.stored_count() / self._rows_before_window,
            **({"warp": float(self.learned["band"])} if self.options.warp == "auto" else {}),
            **self.learner.fitted_params(),
            **(self.decider.fitted_params() if self.decider else {}),
        }

    @property
    def attribute_weights(self) -> Floats:
        """The weight of every input, as the distance uses it."""
        scaler, weights = self.search.space.scaler, np.zeros(len(self.stored.schema.inputs))
        weights[scaler.columns] = scaler.weights
        return weights

    def preprocess(self, data: Dataset) -> Dataset:
        """The rows as the learner sees them: cut into this model's bins, and with compound inputs as it needs them."""
        if self._bins:
            from ibk.preprocessing.binning import bin_codes

            inputs, attributes = data.inputs.copy(), list(data.schema.inputs)
            for column, attribute in self._bins.items():
                inputs[:, column], attributes[column] = bin_codes(attribute, inputs[:, column]), attribute
            data = replace(data, inputs=inputs, schema=data.schema._replace(inputs=tuple(attributes)))
        return self.arranged(data)

    def arranged(self, data: Dataset) -> Dataset:
        """The rows with the inputs that the distance has, which differ where compound ones are made or taken apart."""
        if not self._rearranges:
            return data
        from ibk.model.compounds import as_measured

        return as_measured(data, self.options)


def trainable_rows(data: Dataset, options: ModelOptions) -> Mask:
    """Which rows a model learns from: those with a label and, except in WEKA, a weight above 0."""
    if data.is_weighted and not conventions_for(options.weka).weightless_rows_train:
        return data.has_label & (data.weights > 0)
    return data.has_label


def _usable_rows(train: Dataset, options: ModelOptions) -> Dataset:
    """The rows that a model learns from. It is an error if there are none."""
    usable = trainable_rows(train, options)
    if count := np.count_nonzero(usable):
        return train if count == train.size else train.take(np.flatnonzero(usable))
    target = quoted(train.schema.target.name)
    if train.has_label.any():
        raise DataError(f"{train.name}: every training row with a value for {target} has a weight of zero")
    raise DataError(f"{train.name}: no training row has a value for {target}; is --class right?")


def _fit_or_restore(learned: dict[str, Array], name: str, step: Callable[[], Any]) -> Array:
    """The value learned under this name, for which the step is run only if there is none yet."""
    if name not in learned:
        learned[name] = np.asarray(step())
    return learned[name]
