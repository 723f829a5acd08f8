"""WEKA's summary figures. Predictions are pooled, never averaged by fold, and every sum uses row weights."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, magnitude, sum_by
from ibk.core.conventions import Conventions
from ibk.evaluation.classes import class_figures
from ibk.evaluation.trial import Trial


class Scores:
    """Shares are fractions, and an undefined figure is NaN."""

    def __init__(
        self, trials: Sequence[Trial], conventions: Conventions, costs: Floats | None = None
    ) -> None:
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
    def summary(self) -> dict[str, float]:
        if self.schema.is_regression:
            figures = {"correlation": self._correlation(), **self._errors()}
        else:
            figures = {**self._agreement(), **self._errors()}
        return {name: float(value) for name, value in {"instances": self.instances, **figures}.items()}

    @cached_property
    def classes(self) -> dict[str, Floats]:
        """Each figure for each class against the rest."""
        counted = np.flatnonzero(self._labelled | self._conventions.unlabelled_rows_are_negatives)

        def probabilities(code: int) -> Floats:
            column = np.concatenate([trial.prediction.probabilities[:, code] for trial in self._trials])[
                counted
            ]
            # Rounding differences must not rank one row above another.
            return column.round(12) if self._conventions.tie_tolerance else column

        return class_figures(self.confusion, probabilities, self._actual[counted], self._weights[counted])

    def weighted_average(self, figure: str) -> float:
        support = self.classes["instances"]
        return float(divide((self.classes[figure] * support)[support > 0].sum(), support.sum()))

    def _agreement(self) -> dict[str, float]:
        confusion = self.confusion
        correct, total = confusion.trace(), confusion.sum()
        chance = divide(confusion.sum(axis=0) @ confusion.sum(axis=1), total * total)
        figures = {
            "correct": correct,
            "accuracy": divide(correct, self.instances),
            "kappa": 1.0 if chance >= 1 else divide(divide(correct, total) - chance, 1 - chance),
        }
        if self._costs is not None:
            costs = 1 - np.eye(len(confusion))  # for any class that only the test rows have
            costs[: len(self._costs), : len(self._costs)] = self._costs
            cost = (confusion * costs).sum()
            figures |= {"total_cost": cost, "average_cost": divide(cost, self.instances)}
        return figures

    def _errors(self) -> dict[str, float]:
        unit = magnitude(self._actual) if self.schema.is_regression else 1.0
        scored, weights = self._scored, self._weights[self._scored]

        def mean_errors(guesses: list[tuple[Floats, Ints]], total: float) -> tuple[float, float]:
            parts = [
                _row_errors(table, rows, trial.data.target[trial.rows], unit, self.schema.is_regression)
                for trial, (table, rows) in zip(self._trials, guesses, strict=True)
            ]
            absolute, squared = (divide((weights * each[scored]).sum(), total) for each in np.hstack(parts))
            return absolute, np.sqrt(squared)

        tables = [
            t.prediction.values[:, None] if self.schema.is_regression else t.prediction.probabilities
            for t in self._trials
        ]
        mae, rmse = mean_errors([(table, np.arange(len(table))) for table in tables], weights.sum())
        prior_mae, prior_rmse = mean_errors(
            [(t.priors, t.prior_of_row) for t in self._trials], self.instances
        )
        figures = {
            "mae": mae * unit,
            "rmse": rmse * unit,
            "rae": divide(mae, prior_mae),
            "rrse": divide(rmse, prior_rmse),
        }
        return figures | {
            "baseline": prior_rmse * unit if self.schema.is_regression else self._majority_accuracy()
        }

    @cached_property
    def majority(self) -> int:
        """The commonest class in training, over all folds, since leaving a row out can tip a single fold."""
        shares = sum(np.bincount(t.prior_of_row, minlength=len(t.priors)) @ t.priors for t in self._trials)
        return int(np.argmax(np.round(shares, 6)))

    def _majority_accuracy(self) -> float:
        return divide(self._weights[self._actual == self.majority].sum(), self.instances)

    def _correlation(self) -> float:
        weights = self._weights[self._scored]
        if not weights.sum():
            return np.nan
        sides = [side[self._scored] for side in (self._actual, self._predicted)]
        if any(side.min() == side.max() for side in sides):
            return 0.0
        actual, predicted = (
            side - np.average(side, weights=weights) for side in (s / magnitude(s) for s in sides)
        )
        spread = np.sqrt((weights * actual**2).sum() * (weights * predicted**2).sum())
        return float(np.clip((weights * actual * predicted).sum() / spread, -1, 1)) if spread > 0 else 0.0


def _row_errors(table: Floats, rows: Ints, actual: Floats, unit: float, regression: bool) -> Floats:
    """Absolute and squared error of guessing table[rows]; for classes, against one-hot truth, per class."""
    if regression:
        with np.errstate(over="ignore"):
            errors = np.abs(table[rows, 0] / unit - actual / unit)
            return np.stack([errors, errors**2])
    # The wrong classes' probabilities sum to 1 − p, so the absolute errors sum to twice that.
    right = table[rows, np.fmax(actual, 0).astype(np.intp)]
    squares = np.einsum("ij,ij->i", table, table)[rows]
    return np.stack([2 * (1 - right), np.maximum(squares - right**2, 0) + (1 - right) ** 2]) / table.shape[1]
