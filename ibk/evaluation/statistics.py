"""The sums that scores are computed from. They are kept for each fold, so folds can be scored apart or pooled.

A statistic is a function from `ScoredRows` to such sums: an array whose last axis is the folds.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, magnitude, sum_by
from ibk.core.dataset import Dataset
from ibk.evaluation.predictions import OutOfFoldPredictions


class TargetScale(NamedTuple):
    """Numbers are summed as (value − centre) / unit, which keeps squares finite and precise."""

    unit: float = 1.0
    centre: float = 0.0

    @classmethod
    def of(cls, data: Dataset) -> "TargetScale":
        known = data.target[data.has_label] if data.schema.is_regression else data.target[:0]
        if not len(known):
            return cls()
        unit = magnitude(known)
        return cls(unit, float(np.partition(known, len(known) // 2)[len(known) // 2]))


class ScoredRows:
    """Tested rows and their predictions, as a statistic sees them. The predictions may be a stack.

    A statistic works out a value for each row, along the last axis, and hands those to `sum` or `sum_by_class`.
    Classes are codes, and numbers are divided by `unit`.
    """

    def __init__(self, tested: OutOfFoldPredictions, scale: TargetScale, costs: Floats | None = None) -> None:
        self.tested, self.costs, self.classes = tested, costs, len(tested.data.schema.classes)
        self.unit, self.centre = scale.unit, scale.centre / scale.unit
        self.actual, self.predicted = tested.data.target[tested.rows], tested.prediction.values
        self.labelled, self.answered = self.actual == self.actual, self.predicted == self.predicted
        # The rows that count in the errors. A missing answer is a miss, with the errors of the prior, or is left out.
        self.scored = self.labelled & (self.answered | tested.scores_unanswered)
        if not self.classes:
            self.actual, self.predicted = self.actual / self.unit, self.predicted / self.unit
            if tested.scores_unanswered:
                self.predicted = np.where(self.answered, self.predicted, self.prior_numbers)
        self._weights = tested.data.weights[tested.rows]
        self._starts = [0] if tested.folds is None else np.flatnonzero(np.diff(tested.folds, prepend=-1))
        self.folds = len(self._starts)
        self._stack = self.predicted.shape[:-1]
        self.splits_classes_by_fold = False

    def sum(self, values: Floats | Mask | float, among: Mask | None = None) -> Floats:
        """For each fold, Σ row weight · value, among the given rows or else the scored ones."""
        weighted = np.where(self.scored if among is None else among, values * self._weights, 0)
        return self.stacked(np.add.reduceat(weighted, self._starts, axis=-1))

    def sum_by_class(self, codes: Floats, among: Mask) -> Floats:
        """Classes × folds: the weight of the given rows that have each code.

        With a fold for each row that would be large, so the folds are pooled unless a chosen score needs them apart.
        """
        folds = self.folds if self.splits_classes_by_fold else 1
        cells, weights = np.broadcast_arrays(np.fmax(codes, 0).astype(np.intp) * folds, self._weights * among)
        if folds > 1:
            cells = cells + np.searchsorted(self._starts, np.arange(cells.shape[-1]), side="right") - 1
        size, settings = self.classes * folds, cells.size // cells.shape[-1]
        offsets = size * np.arange(settings).reshape(*cells.shape[:-1], 1)
        sums = sum_by((cells + offsets).ravel(), weights.ravel(), size * settings)
        return self.stacked(sums.reshape(*cells.shape[:-1], self.classes, folds), axes=2)

    def stacked(self, sums: Floats, axes: int = 1) -> Floats:
        """The sums with the stack's axis in front, even if they are the same for all of its predictions."""
        return (
            sums if sums.ndim == len(self._stack) + axes else np.broadcast_to(sums, self._stack + sums.shape)
        )

    @cached_property
    def probabilities(self) -> Floats:
        """Rows × classes."""
        table = np.ascontiguousarray(self.tested.prediction.probabilities)
        if self.tested.scores_unanswered:
            return np.where(self.answered[..., None], table, self.tested.priors[self.tested.prior_of_row])
        return table

    @cached_property
    def probability_of_actual(self) -> Floats:
        """The probability that each row's own class was given."""
        flat = self.probabilities.reshape(*self._stack, -1)
        return flat.take(np.arange(len(self.actual)) * self.classes + self._codes, axis=-1)

    @cached_property
    def errors(self) -> tuple[Floats, Floats]:
        """Each row's absolute and squared error; for classes, of the probabilities against 0 and 1, per class."""
        if not self.classes:
            return _number_errors(self.predicted, self.actual)
        squares = np.einsum("...j,...j->...", self.probabilities, self.probabilities)
        return self._class_errors(self.probability_of_actual, squares)

    @cached_property
    def prior_errors(self) -> tuple[Floats, Floats]:
        """The same, of predicting the mean or the class shares of each row's training set."""
        if not self.classes:
            return _number_errors(self.prior_numbers, self.actual)
        priors, of_row = self.tested.priors, self.tested.prior_of_row
        return self._class_errors(priors[of_row, self._codes], np.einsum("ij,ij->i", priors, priors)[of_row])

    @property
    def prior_numbers(self) -> Floats:
        return self.tested.priors[self.tested.prior_of_row, 0] / self.unit

    @cached_property
    def _codes(self) -> Ints:
        return np.fmax(self.actual, 0).astype(np.intp)

    def _class_errors(self, right: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """The wrong classes' probabilities sum to 1 − right, so the absolute errors sum to twice that."""
        return 2 * (1 - right) / self.classes, (
            np.maximum(squares - right**2, 0) + (1 - right) ** 2
        ) / self.classes


def _number_errors(predicted: Floats, actual: Floats) -> tuple[Floats, Floats]:
    absolute = np.abs(predicted - actual)
    return absolute, absolute**2


Statistic = Callable[[ScoredRows], Floats]


class Statistics(NamedTuple):
    """The sums of some statistics, by the name of each one's function."""

    sums: dict[str, Floats]
    unit: float  # what an error in the sums is multiplied by, to be in the unit that reports use

    @classmethod
    @np.errstate(
        over="ignore", invalid="ignore", divide="ignore"
    )  # an error too large for a float is infinite
    def collect(
        cls, rows: ScoredRows, statistics: Iterable[Statistic], by_fold: Collection[Statistic] = ()
    ) -> "Statistics":
        """Works out the statistics. Those `by_fold` keep the folds apart even where they are summed by class."""
        sums = {}
        for statistic in dict.fromkeys(statistics):
            rows.splits_classes_by_fold = statistic in by_fold
            sums[statistic.__name__] = statistic(rows)
        return cls(sums, rows.unit)

    @classmethod
    def join(cls, parts: Sequence["Statistics"], axis: int = -1) -> "Statistics":
        """The folds of all parts in turn, or with axis 0 their stacks, for the statistics that all of them have."""
        if len(parts) == 1:
            return parts[0]
        names = [name for name in parts[0].sums if all(name in part.sums for part in parts)]
        return cls(
            {name: np.concatenate([part.sums[name] for part in parts], axis) for name in names}, parts[0].unit
        )

    @np.errstate(over="ignore", invalid="ignore")
    def pooled(self) -> "Statistics":
        """As one fold."""
        return self._map(lambda sums: np.add.reduce(np.ascontiguousarray(sums), axis=-1, keepdims=True))

    @np.errstate(over="ignore", invalid="ignore")
    def plus(self, other: "Statistics") -> "Statistics":
        """Fold by fold, as if each fold also held the other's rows."""
        return Statistics({name: sums + other.sums[name] for name, sums in self.sums.items()}, self.unit)

    def of_folds(self, folds: Ints | slice, count: int) -> "Statistics":
        """Some of the `count` folds. A statistic that has them pooled is left out."""
        apart = {name: sums[..., folds] for name, sums in self.sums.items() if sums.shape[-1] == count}
        return Statistics(apart, self.unit)

    def of_settings(self, index: int | Ints) -> "Statistics":
        """One entry of a stack, or a stack of several."""
        return self._map(lambda sums: sums[index])

    def _map(self, change: Callable[[Floats], Floats]) -> "Statistics":
        return Statistics({name: change(sums) for name, sums in self.sums.items()}, self.unit)
