"""How one setting did on one data set, fold by fold."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.evaluation.baseline import Baseline
from ibk.evaluation.scores import Score
from ibk.evaluation.statistics import Statistics
from ibk.evaluation.summary import Summary, score_deviation


class RepeatResults(NamedTuple):
    """The results of the folds of one repeat."""

    statistics: Statistics
    stored: Floats  # for each fold, the share of its training rows that the model keeps
    inner_losses: Floats  # for each fold, the loss in a cross-validation of its training rows alone; or empty

    @classmethod
    def of_choices(cls, choices: Sequence["RepeatResults"]) -> "RepeatResults":
        """Each fold's results from its own choice: the first fold's from the first, and so on."""
        folds = len(choices)
        parts = [
            choice.statistics.of_folds(slice(fold, fold + 1), folds) for fold, choice in enumerate(choices)
        ]
        stored = [choice.stored[fold] for fold, choice in enumerate(choices)]
        return cls(Statistics.join(parts), np.array(stored), np.empty(0))


class FoldResults:
    """The results of all the repeats, and the `score` that settings are compared by."""

    def __init__(self, data: Dataset, score: Score, repeats: Sequence[RepeatResults]) -> None:
        self.score, self.repeats = score, repeats
        self.folds = len(repeats[0].stored)
        self._stored = np.concatenate([repeat.stored for repeat in repeats])
        self.summary = Summary(data, [repeat.statistics for repeat in repeats], self._stored)

    @property
    def value(self) -> float:
        """The score over all folds and repeats."""
        return self.summary[self.score.name]

    @property
    def baseline(self) -> Baseline:
        """The same score for a model that ignores the inputs."""
        return self.summary.baseline(self.score)

    @cached_property
    def fold_values(self) -> Floats:
        """The score in the folds of the first repeat, then in those of the second, and so on."""
        return self.score.by_fold(self.summary.statistics)

    @property
    def jackknife_values(self) -> Floats:
        """Each fold's pseudo-value: n × the score of all n folds − (n − 1) × the score without that fold.

        These stand in for `fold_values` where a fold is one row, which has no kappa or correlation of its own.
        """
        statistics, count = self.summary.statistics, len(self._stored)
        others = {name: sums.sum(axis=-1, keepdims=True) - sums for name, sums in statistics.sums.items()}
        return count * self.value - (count - 1) * self.score.by_fold(statistics._replace(sums=others))

    def figures_by_fold(self) -> dict[str, Floats]:
        """Each figure in every fold, ordered as in `fold_values`. Those that are only kept pooled are left out."""
        apart = self.summary.statistics.of_folds(slice(None), len(self._stored))
        figures = {
            name: score.by_fold(apart) for name, score in self.summary.scores.items() if score.is_in(apart)
        }
        return {**figures, "stored": self._stored}

    @property
    def fold_deviation(self) -> float:
        """The standard deviation of the score between folds."""
        return score_deviation(self.fold_values)

    @property
    def standard_error(self) -> float:
        """The standard error of the score. Repeats reuse the same rows, so only the folds of one count as evidence."""
        return float(np.nan_to_num(self.fold_deviation)) / self.folds**0.5

    @property
    def deviation(self) -> float:
        """The standard deviation of the score between repeats; or between folds, if there is only one repeat."""
        return self.summary.deviation_between_repeats(self.score) if self.repeats[1:] else self.fold_deviation
