"""WEKA's summary figures. Predictions are pooled, never averaged by fold, and every sum uses row weights."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, divide, sum_by
from ibk.core.conventions import Conventions
from ibk.core.dataset import target_unit
from ibk.evaluation.classes import class_figures, threshold_steps
from ibk.evaluation.totals import Scorer, Totals
from ibk.evaluation.trial import Trial
from ibk.evaluation.units import OWN_UNIT, ErrorUnit


class Scores:
    """Shares are fractions, and an undefined figure is NaN."""

    def __init__(
        self,
        trials: Sequence[Trial],
        conventions: Conventions,
        costs: Floats | None = None,
        unit: ErrorUnit = OWN_UNIT,
    ) -> None:
        self._unit = unit
        self._trials = trials
        self._conventions = conventions
        self._costs = costs
        self.schema = trials[0].data.schema
        self._actual = np.concatenate([trial.data.target[trial.rows] for trial in trials])
        self._weights = np.concatenate([trial.data.weights[trial.rows] for trial in trials])
        self._predicted = np.concatenate([trial.prediction.values for trial in trials])
        self._labelled = ~np.isnan(self._actual)
        self._scored = self._labelled & ~np.isnan(self._predicted)

        self.instances = float(self._weights[self._labelled].sum())
        self.unlabelled = float(self._weights[~self._labelled].sum())
        self.unclassified = float(self._weights[self._labelled & ~self._scored].sum())

    @cached_property
    def confusion(self) -> Floats:
        """Rows are actual classes, columns predicted ones."""
        classes, scored = len(self.schema.classes), self._scored
        cells = (self._actual[scored] * classes + self._predicted[scored]).astype(np.intp)
        return sum_by(cells, self._weights[scored], classes * classes).reshape(classes, classes)

    @cached_property
    def unanswered(self) -> Floats:
        """For each class, the weight of the rows that have no answer and count as misses."""
        rows = self._labelled & ~self._scored & self._trials[0].scores_unanswered
        return sum_by(self._actual[rows].astype(np.intp), self._weights[rows], len(self.schema.classes))

    @cached_property
    def _totals(self) -> Totals:
        unit = target_unit(self.schema, self._actual)
        parts = [Scorer(trial, unit).totals(trial.prediction) for trial in self._trials]
        return Totals.join(parts).in_units_of(self._unit.size)

    @cached_property
    def summary(self) -> dict[str, float]:
        figures = self._totals.summary()
        if self._costs is not None and not self.schema.is_regression:
            costs = 1 - np.eye(len(self.confusion))  # for any class that only the test rows have
            costs[: len(self._costs), : len(self._costs)] = self._costs
            cost = float((self.confusion * costs).sum() + self.unanswered @ costs.max(axis=1))
            figures |= {"total_cost": cost, "average_cost": float(divide(cost, self.instances))}
        return figures

    @property
    def majority(self) -> int:
        return self._totals.majority

    @cached_property
    def classes(self) -> dict[str, Floats]:
        """Each figure for each class against the rest."""
        return class_figures(self.confusion, self.unanswered, self.threshold_steps)

    def threshold_steps(self, code: int) -> tuple[Floats, Floats]:
        """The weight of this class's rows, and of the others, at each probability given to it, highest first."""
        shares = np.concatenate([trial.prediction.probabilities[:, code] for trial in self._trials])
        # Rounding differences must not rank one row above another.
        shares = shares.round(12) if self._conventions.tie_tolerance else shares
        return threshold_steps(shares, self._actual == code, self._ranked_weights)

    @cached_property
    def _ranked_weights(self) -> Floats:
        return self._weights * (self._labelled | self._conventions.unlabelled_rows_are_negatives)

    def weighted_average(self, figure: str) -> float:
        support = self.classes["instances"]
        return float(divide((self.classes[figure] * support)[support > 0].sum(), support.sum()))
