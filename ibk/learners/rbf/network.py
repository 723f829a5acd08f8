"""The model: Gaussian units, then a linear output layer."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, slices
from ibk.core.blas import single_threaded_blas
from ibk.core.dataset import Dataset, weight_unit
from ibk.core.parallel import run_each
from ibk.core.prediction import Prediction
from ibk.core.progress import task
from ibk.core.tally import Electorate
from ibk.distance.exact import Ruler
from ibk.learners.copies import merged
from ibk.learners.learner import Materials
from ibk.learners.rbf.choice import choose
from ibk.learners.rbf.limits import Limits
from ibk.learners.rbf.output import BLOCK_CELLS, fit_output
from ibk.learners.rbf.units import Centres, Units, activations
from ibk.search import Search

_SETTINGS = ("units", "centres", "width", "ridge")


class Firing(NamedTuple):
    """One query's pass through the network."""

    query: Dataset  # held to the training range
    units: Units
    ruler: Ruler  # from the query to the centres
    activations: Floats
    weights: Floats  # w₀, then one for each unit, of the target or of the predicted class
    fitted: Floats  # for each output, before it is limited


class Network:
    def __init__(self, materials: Materials) -> None:
        self.train, self.metric, self._options = materials.train, materials.metric, materials.options
        self.search = Search(self.metric)
        self._electorate = Electorate(self.train, self.metric.conventions)
        trained = cache(self._train)

        def learned(name: str) -> Any:
            return materials.learn(name, lambda: trained()[name])

        with single_threaded_blas():  # its threads would change the rounding
            self.settings = {name: learned(name).item() for name in _SETTINGS}
        self.units = Units(*(learned(f"unit_{field}") for field in Units._fields))
        self.weights, self._unit = learned("output_weights"), learned("output_unit").item()
        self._limits = Limits(*learned("input_limits"))
        self._ends = self.train.target.min(), self.train.target.max()
        self._centres = Centres(self.metric, self.units.centres)

    def _train(self) -> dict[str, Any]:
        rows = _prepared(self.train)
        unit = self._electorate.target_unit
        centres, units, width, (_, ridge) = choose(rows, self.metric, self._options, unit)
        units = units.widened(width)
        return {
            **dict(zip(_SETTINGS, (len(units.widths), centres, width, ridge), strict=True)),
            **{f"unit_{field}": values for field, values in units._asdict().items()},
            "output_weights": fit_output(rows, self.metric, units, ridge, unit),
            "output_unit": unit,
            "input_limits": Limits.of(rows),
        }

    def facts(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.settings.items() if getattr(self._options, name) == "auto"
        }

    def predict(self, data: Dataset) -> Prediction:
        prediction = Prediction.empty(data.size, self.train.schema)

        def work(block: slice) -> None:
            prediction.put(block, self._decide(self._fitted(self._fired(data.inputs[block]))))
            progress.done += 1

        blocks = list(slices(data.size, BLOCK_CELLS // max(*self.weights.shape, data.inputs.shape[1])))
        with task("Predicting", len(blocks)) as progress, single_threaded_blas():
            run_each(work, blocks)
        return prediction

    @np.errstate(over="ignore")
    def account(self, query: Dataset) -> Firing:
        fired = self._fired(query.inputs)
        fitted = self._fitted(fired)
        output = int(self._decide(fitted).values[0]) if self.train.schema.classes else 0
        seen = replace(query, inputs=self._limits.applied(query.inputs))
        ruler = self._centres.ruler(seen.inputs)
        return Firing(
            seen, self.units, ruler, fired[0], self.weights[:, output] * self._unit, fitted[0] * self._unit
        )

    def _fired(self, inputs: Floats) -> Floats:
        return activations(self._centres.distances(self._limits.applied(inputs)), self.units.widths)

    def _fitted(self, fired: Floats) -> Floats:
        """A product for each row, since one for the whole block would round by a row's place in it."""
        return self.weights[0] + (fired[:, None] @ self.weights[1:])[:, 0]

    @np.errstate(over="ignore")
    def _decide(self, fitted: Floats) -> Prediction:
        if self.train.schema.is_regression:
            return Prediction.of_numbers((fitted[:, 0] * self._unit).clip(*self._ends))
        return self._electorate.decide_by_fit(fitted)


def _prepared(train: Dataset) -> Dataset:
    """With weights as counts and copies merged, in a random order that does not depend on the file's."""
    rows, _ = merged(replace(train, weights=train.weights / weight_unit(train.weights)))
    return rows.take(rows.shuffled())
