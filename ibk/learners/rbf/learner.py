"""The learner: Gaussian units, then a linear output layer."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, product_by_row
from ibk.core.dataset import Dataset, target_unit, weight_unit
from ibk.core.prediction import Estimate
from ibk.distance.breakdown import DistanceBreakdown
from ibk.learners.copies import merged
from ibk.learners.learner import FitContext, Learner
from ibk.learners.rbf.limits import Limits
from ibk.learners.rbf.output import BLOCK_CELLS, fit_output
from ibk.learners.rbf.tuning import best_design
from ibk.learners.rbf.units import Centres, Units, activations
from ibk.runtime.blas import single_threaded_blas
from ibk.runtime.blocks import slices
from ibk.runtime.memory import keep_freed_memory
from ibk.runtime.parallel import run_each
from ibk.runtime.progress import in_progress
from ibk.voting.aggregation import positive_shares

_SETTINGS = ("units", "centres", "width", "ridge")


class Activations(NamedTuple):
    """One query's pass through the network."""

    query: Dataset  # held to the training range
    units: Units
    breakdown: DistanceBreakdown  # from the query to the centres, the unit that fires most first
    activations: Floats
    weights: Floats  # w₀, then one for each unit, of the target or of the predicted class
    fitted: Floats  # for each output, before it is limited


class RBFNetwork(Learner):
    """Fitting places the units and solves for their weights. A prediction measures only to the centres."""

    def __init__(self, context: FitContext) -> None:
        super().__init__(context)
        trained = cache(self._train)

        def learned(name: str) -> Any:
            return context.learn(name, lambda: trained()[name])

        with single_threaded_blas():  # its threads would change the rounding
            self.settings = {name: learned(name).item() for name in _SETTINGS}
        self.units = Units(*(learned(f"unit_{field}") for field in Units._fields))
        self.weights, self._unit = learned("output_weights"), learned("output_unit").item()
        self._limits = Limits(*learned("input_limits"))
        self._ends = self.context.train.target.min(), self.context.train.target.max()
        self._centres = Centres(self.context.space, self.units.centres)

    def _train(self) -> dict[str, Any]:
        """Fits both stages, and returns everything that is saved, by name."""
        keep_freed_memory()
        rows = _prepared(self.context.train)
        unit = target_unit(rows.schema, rows.target)
        centres, units, width, ridge, _ = best_design(self.context._replace(train=rows), unit)
        units = units.widened(width)
        return {
            **dict(zip(_SETTINGS, (len(units.widths), centres, width, ridge), strict=True)),
            **{f"unit_{field}": values for field, values in units._asdict().items()},
            "output_weights": fit_output(rows, self.context.space, units, ridge, unit),
            "output_unit": unit,
            "input_limits": Limits.of(rows),
        }

    def fitted_params(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.settings.items()
            if getattr(self.context.options, name) == "auto"
        }

    def estimate(self, data: Dataset) -> Estimate:
        estimate = Estimate.empty(data.size, self.context.train.schema)

        def work(block: slice) -> None:
            estimate.put(block, self._limited(self._fitted(self._fired(data.inputs[block]))))
            progress.done += 1

        blocks = list(slices(data.size, BLOCK_CELLS // max(*self.weights.shape, data.inputs.shape[1])))
        with in_progress("Predicting", len(blocks)) as progress, single_threaded_blas():
            run_each(work, blocks)
        return estimate

    @np.errstate(over="ignore")
    def explain(self, query: Dataset) -> Activations:
        fired = self._fired(query.inputs)
        fitted = self._fitted(fired)
        output = (
            int(self.context.decision.decide(self._limited(fitted)).values[0])
            if self.context.train.schema.classes
            else 0
        )
        seen = replace(query, inputs=self._limits.applied(query.inputs))
        breakdown = DistanceBreakdown.of(
            self._centres.measurer(seen.inputs), np.argsort(-fired[0], kind="stable")
        )
        return Activations(
            seen,
            self.units,
            breakdown,
            fired[0],
            self.weights[:, output] * self._unit,
            fitted[0] * self._unit,
        )

    def _fired(self, inputs: Floats) -> Floats:
        """Each unit's activation, rows × units."""
        return activations(self._centres.distances(self._limits.applied(inputs)), self.units.widths)

    def _fitted(self, fired: Floats) -> Floats:
        """The output layer's sums, rows × outputs."""
        return self.weights[0] + product_by_row(fired, self.weights[1:])

    @np.errstate(over="ignore")
    def _limited(self, fitted: Floats) -> Estimate:
        """The estimate from the fitted values: a number within the training range, or probabilities."""
        if self.context.train.schema.is_regression:
            return Estimate((fitted * self._unit).clip(*self._ends))
        return Estimate(positive_shares(fitted))


def _prepared(train: Dataset) -> Dataset:
    """The rows with weights as counts and copies merged, in a random order that does not depend on the file's."""
    rows, _ = merged(replace(train, weights=train.weights / weight_unit(train.weights)))
    return rows.take(rows.shuffled())
