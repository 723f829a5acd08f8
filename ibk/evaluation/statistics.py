"""The sums that scores are computed from. They are kept for each fold, so folds can be scored apart or pooled.

A statistic is a function from `ScoredRows` to such sums: an array whose last axis is the folds.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, magnitude, sum_by
from ibk.core.dataset import Dataset
from ibk.evaluation.predictions import OutOfFoldPredictions

_FIRST = np.zeros(1, np.intp)


class TargetScale(NamedTuple):
    """Numbers are summed as (value − centre) / unit, which keeps squares finite and precise."""

    unit: float = 1.0
    centre: float = 0.0
    is_constant: bool = False

    @classmethod
    def of(cls, data: Dataset) -> "TargetScale":
        """A power of two near the largest target, and the median. For classes, 1 and 0."""
        known = data.target[data.has_label] if data.schema.is_regression else data.target[:0]
        if not len(known):
            return cls()
        unit = magnitude(known)
        return cls(
            unit,
            float(np.partition(known, len(known) // 2)[len(known) // 2]),
            bool(known.min() == known.max()),
        )


class ScoredRows:
    """Tested rows and their predictions, as a statistic sees them. The predictions may be a stack.

    A statistic works out a value for each row, along the last axis, and hands those to `sum` or `sum_by_class`.
    Classes are codes, and numbers are divided by `unit`.
    """

    def __init__(self, tested: OutOfFoldPredictions, scale: TargetScale, costs: Floats | None = None) -> None:
        self.tested, self.costs, self.classes = tested, costs, len(tested.data.schema.classes)
        self.unit, self.centre, self._is_constant = scale.unit, scale.centre / scale.unit, scale.is_constant
        self.actual, self.predicted = tested.data.target[tested.rows], tested.prediction.values
        self._stack = self.predicted.shape[:-1]
        self.labelled, self.answered = ~np.isnan(self.actual), ~np.isnan(self.predicted)
        # The rows that count in the errors. A missing answer is a miss, with the errors of the prior, or is left out.
        self.scored = self.labelled
        if np.count_nonzero(self.answered) == self.answered.size:
            self.answered = self.answered.reshape(-1, len(self.actual))[0]  # one row stands for a whole stack
        elif not tested.scores_unanswered:
            self.scored = self.labelled & self.answered
        if not self.classes:
            self.actual, self.predicted = self.actual / self.unit, self._in_unit(self.predicted)
            if tested.scores_unanswered:
                self.predicted = np.where(self.answered, self.predicted, self.prior_numbers)
        self._weights = tested.data.weights[tested.rows]
        self._all_labelled = np.count_nonzero(self.labelled) == len(self.labelled)
        self._starts = _FIRST if tested.folds is None else np.flatnonzero(np.diff(tested.folds, prepend=-1))
        self.splits_classes_by_fold = False  # `Statistics.collect` sets this for each statistic in turn

    def sum(self, values: Floats | Mask, among: Mask | None = None) -> Floats:
        """For each fold, Σ row weight · value, among the given rows or else the scored ones."""
        among, weighted = self.scored if among is None else among, values * self._weights
        if not (among is self.labelled and self._all_labelled):
            weighted = np.where(among, weighted, 0)
        return self.stacked(np.add.reduceat(weighted, self._starts, axis=-1))

    def count(self, among: Mask) -> Floats:
        """For each fold, the weight of these rows."""
        return self.stacked(np.add.reduceat(among * self._weights, self._starts, axis=-1))

    def sum_by_class(self, codes: Floats, among: Mask) -> Floats:
        """Classes × folds: the weight of the given rows that have each code.

        With a fold for each row that would be large, so the folds are pooled unless a chosen score needs them apart.
        """
        cells, weights, folds = np.fmax(codes, 0).astype(np.intp), self._weights * among, 1
        if self.splits_classes_by_fold:
            folds = len(self._starts)
            cells = (
                cells * folds + np.searchsorted(self._starts, np.arange(len(self.actual)), side="right") - 1
            )
        size = self.classes * folds
        if cells.ndim == weights.ndim == 1:
            return self.stacked(sum_by(cells, weights, size).reshape(self.classes, folds), axes=2)
        (settings,) = self._stack
        cells = cells + size * np.arange(settings)[:, None]
        weights = weights if weights.ndim > 1 else weights[None].repeat(settings, axis=0)
        return sum_by(cells.ravel(), weights.ravel(), size * settings).reshape(settings, self.classes, folds)

    def stacked(self, sums: Floats, axes: int = 1) -> Floats:
        """The sums, which have so many axes of their own, repeated for each prediction of a stack if they lack that."""
        return sums if sums.ndim == len(self._stack) + axes else sums[None].repeat(self._stack[0], axis=0)

    @property
    def probability_of_actual(self) -> Floats:
        """The probability that each row's own class was given."""
        return self._probability_sums[0]

    @cached_property
    def _probability_sums(self) -> Floats:
        """Along the first axis: each row's `probability_of_actual`, and the sum of the squares of its probabilities."""
        sums, tested = np.empty((2, *self.predicted.shape)), self.tested
        for block, table in tested.probability_blocks():
            if tested.scores_unanswered:
                table = np.where(
                    self.answered[..., block, None], table, tested.priors[tested.prior_of_row[block]]
                )
            by_class = table.transpose(-1, *range(table.ndim - 1))
            sums[0, ..., block] = table[..., np.arange(table.shape[-2]), self.codes[block]]
            sums[1, ..., block] = np.einsum("j...,j...->...", by_class, by_class)
        return sums

    @cached_property
    def absolute_errors(self) -> Floats:
        """Each row's absolute error; for classes, of the probabilities against 0 and 1, per class."""
        if not self.classes:
            return np.abs(self.predicted - self.actual)
        return self._absolute_class_errors(self.probability_of_actual)

    @cached_property
    def squared_errors(self) -> Floats:
        """Each row's squared error, in the same sense."""
        if not self.classes:
            return self.absolute_errors**2
        return self._squared_class_errors(*self._probability_sums)

    @cached_property
    def prior_errors(self) -> tuple[Floats, Floats]:
        """The absolute and the squared error of predicting the mean or the class shares of each row's training set."""
        if not self.classes:
            absolute = np.abs(self.prior_numbers - self.actual)
            return absolute, absolute**2
        priors, of_row = self.tested.priors, self.tested.prior_of_row
        right, squares = priors[of_row, self.codes], np.einsum("ij,ij->i", priors, priors)[of_row]
        return self._absolute_class_errors(right), self._squared_class_errors(right, squares)

    @property
    def prior_numbers(self) -> Floats:
        """For each row, the mean of its training set."""
        return self._in_unit(self.tested.priors[self.tested.prior_of_row, 0])

    def _in_unit(self, predicted: Floats) -> Floats:
        """The predictions divided by `unit`, and exact for a constant target, lest relative errors magnify rounding."""
        predicted = predicted / self.unit
        return (
            np.where(np.isclose(predicted, self.centre, 1e-12, 0), self.centre, predicted)
            if self._is_constant
            else predicted
        )

    @cached_property
    def codes(self) -> Ints:
        """Each row's class, or 0 if it has none."""
        return np.fmax(self.actual, 0).astype(np.intp)

    def _absolute_class_errors(self, right: Floats) -> Floats:
        """Each row's absolute error per class. The wrong classes' probabilities sum to 1 − right, as does the miss."""
        return 2 * (1 - right) / self.classes

    def _squared_class_errors(self, right: Floats, squares: Floats) -> Floats:
        """Each row's squared error per class, from its own class's probability and the sum of all their squares."""
        return (np.maximum(squares - right**2, 0) + (1 - right) ** 2) / self.classes


Statistic = Callable[[ScoredRows], Floats]


class Statistics(NamedTuple):
    """The sums of some statistics, by the name of each one's function."""

    sums: dict[str, Floats]
    unit: float  # what an error in the sums is multiplied by, to be in the unit that reports use

    # An error that is too large for a float becomes infinite.
    @classmethod
    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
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
        """The sums over all folds, as one fold."""
        return self._map(lambda sums: np.add.reduce(np.ascontiguousarray(sums), axis=-1, keepdims=True))

    @np.errstate(over="ignore", invalid="ignore")
    def plus(self, other: "Statistics") -> "Statistics":
        """The sums of both, added fold by fold."""
        return Statistics({name: sums + other.sums[name] for name, sums in self.sums.items()}, self.unit)

    def with_sums(self, more: Mapping[str, Floats]) -> "Statistics":
        """These statistics with further sums, by name."""
        return Statistics({**self.sums, **more}, self.unit)

    def of_folds(self, folds: Ints | slice, count: int) -> "Statistics":
        """Some of the `count` folds. A statistic that has them pooled is left out."""
        apart = {name: sums[..., folds] for name, sums in self.sums.items() if sums.shape[-1] == count}
        return Statistics(apart, self.unit)

    def of_settings(self, index: int | Ints) -> "Statistics":
        """One entry of a stack, or a stack of several."""
        return self._map(lambda sums: sums[index])

    def _map(self, change: Callable[[Floats], Floats]) -> "Statistics":
        return Statistics({name: change(sums) for name, sums in self.sums.items()}, self.unit)
