"""What the summary figures need from each fold, so that folds can be scored apart and pooled later."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, divide, magnitude, sum_by
from ibk.core.prediction import Prediction
from ibk.evaluation.trial import Trial

_SUMS = ("instances", "scored", "absolute", "squared", "prior_absolute", "prior_squared")
_ORDER = (
    "instances",
    "correct",
    "accuracy",
    "kappa",
    "correlation",
    "mae",
    "rmse",
    "rae",
    "rrse",
    "baseline",
)
_ROUNDING = 1e-12
_quietly = np.errstate(over="ignore")  # an error too large for a float is infinite


class Totals(NamedTuple):
    # A column for each fold. The rows are _SUMS, then the weight of the correct rows or else the _moments.
    folds: Floats
    # A column for each class: the weight of its labelled, scored and predicted rows, and its summed priors.
    classes: Floats
    unit: float  # of the errors

    @classmethod
    def join(cls, parts: Sequence["Totals"]) -> "Totals":
        folds = np.ascontiguousarray(np.hstack([part.folds for part in parts]))
        return cls(folds, np.sum([part.classes for part in parts], axis=0), parts[0].unit)

    def in_units_of(self, size: float) -> "Totals":
        """The same totals, whose errors come out as multiples of `size`."""
        return self._replace(unit=self.unit / size)

    @property
    def majority(self) -> int:
        """The commonest class in training, over all folds, since leaving a row out can tip a single fold."""
        return int(np.argmax(np.round(self.classes[3], 6)))

    @_quietly
    def summary(self) -> dict[str, float]:
        sums = self.folds[: len(_SUMS) + 1].sum(axis=1)
        figures: dict[str, Any] = self._figures(sums)
        if self.classes.size:
            labelled, actual, predicted, _ = self.classes
            scored, correct = sums[1], figures["correct"]
            chance = divide((actual * predicted).sum(), actual.sum() ** 2)
            figures["kappa"] = 1.0 if chance >= 1 else divide(divide(correct, scored) - chance, 1 - chance)
            figures["baseline"] = divide(labelled[self.majority], labelled.sum())
        else:
            figures["correlation"] = _correlation(self.folds[1], self.folds[len(_SUMS) :])
            figures["baseline"] = np.sqrt(divide(sums[5], sums[0])) * self.unit
        return {name: float(figures[name]) for name in _ORDER if name in figures}

    @_quietly
    def by_fold(self) -> dict[str, Floats]:
        return self._figures(self.folds)

    def _figures(self, sums: Floats) -> dict[str, Floats]:
        instances, scored, absolute, squared, prior_absolute, prior_squared, correct, *_ = sums
        mae, rmse = divide(absolute, scored), np.sqrt(divide(squared, scored))
        return {
            "instances": instances,
            **({"correct": correct, "accuracy": divide(correct, instances)} if self.classes.size else {}),
            "mae": mae * self.unit,
            "rmse": rmse * self.unit,
            "rae": divide(mae, divide(prior_absolute, instances)),
            "rrse": divide(rmse, np.sqrt(divide(prior_squared, instances))),
        }


def beats_baseline(summary: Mapping[str, float]) -> bool:
    """Whether the accuracy, or else the RMSE, is better than the baseline's by more than rounding."""
    if "accuracy" in summary:
        return summary["accuracy"] > summary["baseline"] * (1 + _ROUNDING)
    return summary["rmse"] < summary["baseline"] * (1 - _ROUNDING)


def score_deviation(scores: Floats) -> float:
    """Between folds or repeats, among those that have a score."""
    scores = scores[np.isfinite(scores)]
    unit = magnitude(scores)
    return float(np.std(scores / unit, ddof=1)) * unit if len(scores) > 1 else np.nan


class Scorer:
    """Scores any number of predictions for the rows of a trial."""

    def __init__(self, trial: Trial, unit: float) -> None:
        self._trial, self._unit, self._classes = trial, unit, len(trial.data.schema.classes)
        self._actual = trial.data.target[trial.rows]
        self._labelled = ~np.isnan(self._actual)
        self._weights = trial.data.weights[trial.rows] * self._labelled
        self._rows = np.arange(len(trial.rows))
        folds = np.zeros_like(self._rows) if trial.folds is None else trial.folds
        self._starts = np.flatnonzero(np.diff(folds, prepend=-1))
        self._instances = self._by_fold(self._weights)
        self._codes = self._as_codes(self._actual) if self._classes else self._rows[:0]
        self._prior_errors = self._errors(trial.priors, trial.prior_of_row, self._labelled)
        if self._classes:
            self._class_weights = sum_by(self._codes, self._weights, self._classes)
            self._priors = np.bincount(trial.prior_of_row, minlength=len(trial.priors)) @ trial.priors

    def totals(self, prediction: Prediction) -> Totals:
        predicted = prediction.values
        answered = ~np.isnan(predicted)
        table = np.ascontiguousarray(prediction.probabilities) if self._classes else predicted[:, None]
        scored = answered
        if self._trial.scores_unanswered:
            table = np.where(answered[:, None], table, self._trial.priors[self._trial.prior_of_row])
            scored = np.ones_like(answered)
        weights = self._weights * scored
        errors = self._errors(table, self._rows, self._labelled & scored)
        sums = [self._instances, self._by_fold(weights), *errors, *self._prior_errors]
        if not self._classes:
            moments = self._moments(table[:, 0], weights)
            return Totals(np.array([*sums, *moments]), np.empty((4, 0)), self._unit)
        sums.append(self._by_fold(weights * (predicted == self._actual)))
        margins = (
            sum_by(self._codes, weights, self._classes),
            sum_by(self._as_codes(predicted), weights * answered, self._classes),
        )
        return Totals(np.array(sums), np.array([self._class_weights, *margins, self._priors]), self._unit)

    @staticmethod
    def _as_codes(values: Floats) -> Ints:
        return np.fmax(values, 0).astype(np.intp)

    def _by_fold(self, values: Floats, operation: np.ufunc = np.add) -> Floats:
        return operation.reduceat(values, self._starts, axis=-1)

    def _errors(self, table: Floats, rows: Ints, counted: Mask) -> Floats:
        """Absolute and squared error of guessing table[rows]; for classes, against one-hot truth, per class."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self._classes:
                # The wrong classes' probabilities sum to 1 − p, so the absolute errors sum to twice that.
                right = table.take(rows * self._classes + self._codes)
                others = np.maximum(np.einsum("ij,ij->i", table, table)[rows] - right**2, 0)
                errors = np.array([2 * (1 - right), others + (1 - right) ** 2]) / self._classes
            else:
                absolute = np.abs(table[rows, 0] / self._unit - self._actual / self._unit)
                errors = np.array([absolute, absolute**2])
            return self._by_fold(np.where(counted, errors * self._weights, 0))

    def _moments(self, predicted: Floats, weights: Floats) -> list[Floats]:
        """Of the actual and the predicted values: means, squared deviations, lows and highs. Then their products."""
        sizes = np.diff(self._starts, append=len(weights))
        with np.errstate(over="ignore", invalid="ignore"):
            sides = np.where(weights > 0, np.array([self._actual, predicted]) / self._unit, np.nan)
            means = np.nan_to_num(
                divide(self._by_fold(np.nan_to_num(sides) * weights), self._by_fold(weights))
            )
            offsets = np.nan_to_num(sides - means.repeat(sizes, axis=1))
            squares, products = (
                self._by_fold(weights * offsets**2),
                self._by_fold(weights * offsets.prod(axis=0)),
            )
        return [*means, *squares, *self._by_fold(sides, np.fmin), *self._by_fold(sides, np.fmax), products]


def _correlation(weights: Floats, moments: Floats) -> float:
    """Deviations within the folds, plus those of the folds' means (Chan, Golub and LeVeque 1979)."""
    if not weights.sum():
        return np.nan
    means, squares, lows, highs = moments[:8].reshape(4, 2, -1)
    if (np.fmin.reduce(lows, axis=1) == np.fmax.reduce(highs, axis=1)).any():
        return 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = means - np.average(means, axis=1, weights=weights)[:, None]
        spread = np.sqrt((squares + weights * offsets**2).sum(axis=1).prod())
        products = (moments[8] + weights * offsets.prod(axis=0)).sum()
    return float(np.clip(products / spread, -1, 1)) if 0 < spread < np.inf else 0.0
