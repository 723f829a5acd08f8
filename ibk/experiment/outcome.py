"""How one setting did on one data set."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.evaluation.totals import Totals, score_deviation


class Outcome(NamedTuple):
    """Of some folds, usually those of one repeat. Each array has a value for each fold, or is empty."""

    totals: Totals
    stored: Floats  # the share of training rows kept
    costs: Floats  # the total, under a cost matrix
    inner_losses: Floats  # in a cross-validation of the fold's training rows alone

    @classmethod
    def join(cls, parts: Sequence["Outcome"]) -> "Outcome":
        totals, *arrays = zip(*parts, strict=True)
        return cls(Totals.join(totals), *map(np.concatenate, arrays))

    def fold(self, number: int) -> "Outcome":
        """Figures that need the classes' totals, such as kappa, mean nothing for the result."""
        one = slice(number, number + 1)
        totals = self.totals._replace(folds=self.totals.folds[:, one])
        return Outcome(totals, self.stored[one], self.costs[one], self.inner_losses[one])

    def summary(self) -> dict[str, float]:
        figures = {**self.totals.summary(), "stored": float(self.stored.mean())}
        return figures | self._cost_figures(self.costs.sum(), figures["instances"])

    def by_fold(self) -> dict[str, Floats]:
        figures = {**self.totals.by_fold(), "stored": self.stored}
        return figures | self._cost_figures(self.costs, figures["instances"])

    def _cost_figures(self, total: Floats, instances: Floats | float) -> dict[str, Any]:
        return {"total_cost": total, "average_cost": divide(total, instances)} if self.costs.size else {}


class Cell:
    """All the repeats. `figure` names the score that settings are compared by."""

    def __init__(self, repeats: Sequence[Outcome]) -> None:
        self.repeats, self._pooled = repeats, Outcome.join(repeats)
        self.folds = len(repeats[0].stored)
        self._headline = "accuracy" if self._pooled.totals.classes.size else "rmse"
        self.figure = "average_cost" if self._pooled.costs.size else self._headline

    @cached_property
    def summary(self) -> dict[str, float]:
        """As `crossval` gives it."""
        spread = {f"{self._headline}_sd": self._between_repeats(self._headline)} if self.repeats[1:] else {}
        return self._pooled.summary() | spread

    @cached_property
    def by_fold(self) -> dict[str, Floats]:
        """The folds of the first repeat, then those of the second, and so on."""
        return self._pooled.by_fold()

    @property
    def majority(self) -> int:
        """The class that the baseline always predicts."""
        return self._pooled.totals.majority

    @property
    def score(self) -> float:
        return self.summary[self.figure]

    @property
    def fold_deviation(self) -> float:
        return score_deviation(self.by_fold[self.figure])

    @property
    def deviation(self) -> float:
        """Between repeats; or between folds, if there is only one repeat."""
        return self._between_repeats(self.figure) if self.repeats[1:] else self.fold_deviation

    def _between_repeats(self, figure: str) -> float:
        return score_deviation(np.array([outcome.summary()[figure] for outcome in self.repeats]))
