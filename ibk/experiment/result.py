"""The figures of an experiment: for one setting on one data set, for a data set, and over all of them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, magnitude
from ibk.core.dataset import Dataset
from ibk.errors import IbkError
from ibk.evaluation.totals import Totals
from ibk.experiment.plan import Plan
from ibk.experiment.statistics import Test, corrected_t_test, critical_difference, friedman, holm, ranks
from ibk.experiment.task import Outcome

VERDICTS = ("win", "tie", "loss")


class Cell:
    """One setting on one data set."""

    def __init__(self, repeats: Sequence[Outcome]) -> None:
        self.repeats = repeats
        self.totals = Totals.join([outcome.totals for outcome in repeats])
        self.stored = np.concatenate([outcome.stored for outcome in repeats])
        self.headline = "accuracy" if self.totals.classes.size else "rmse"

    @cached_property
    def summary(self) -> dict[str, float]:
        """As `crossval` gives it."""
        figures = {**self.totals.summary(), "stored": float(self.stored.mean())}
        if len(self.repeats) > 1:
            each = [outcome.totals.summary()[self.headline] for outcome in self.repeats]
            figures[f"{self.headline}_sd"] = _deviation(np.array(each))
        return figures

    @cached_property
    def by_fold(self) -> dict[str, Floats]:
        """The folds of the first repeat, then those of the second, and so on."""
        return {**self.totals.by_fold(), "stored": self.stored}

    @property
    def score(self) -> float:
        return self.summary[self.headline]

    @property
    def deviation(self) -> float:
        """Between repeats; or between folds, if there is only one repeat."""
        repeated = len(self.repeats) > 1
        return self.summary[f"{self.headline}_sd"] if repeated else _deviation(self.by_fold[self.headline])


def _deviation(scores: Floats) -> float:
    scores = scores[np.isfinite(scores)]
    return (
        float(np.std(scores / magnitude(scores), ddof=1) * magnitude(scores)) if len(scores) > 1 else np.nan
    )


class Difference(NamedTuple):
    """From the baseline setting."""

    t: float
    p: float
    adjusted_p: float
    verdict: str


class Comparison:
    """Every setting on one data set."""

    def __init__(self, data: Dataset, cells: Sequence[Cell], plan: Plan, nested: bool) -> None:
        self.data, self.cells, self._plan, self._nested = data, cells, plan, nested
        self.headline = cells[0].headline
        self._sign = -1 if data.schema.is_regression else 1

    @cached_property
    def ranks(self) -> Floats:
        return ranks(np.array([-self._sign * cell.score for cell in self.cells]))

    @property
    def best(self) -> int:
        return int(self.ranks.argmin())

    @cached_property
    def differences(self) -> dict[int, Difference]:
        """For each setting but the baseline. Holm's correction covers the tests on this data set."""
        plan, scores = self._plan, [cell.by_fold[self.headline] for cell in self.cells]
        tests = {
            index: corrected_t_test(own, scores[plan.baseline], 1 / (plan.sampling.folds - 1))
            for index, own in enumerate(scores)
            if index != plan.baseline
        }
        adjusted = holm(np.array([test.p for test in tests.values()])).tolist()
        return {
            index: Difference(
                t,
                p,
                held,
                "tie" if held >= plan.comparison.alpha else "win" if self._sign * t > 0 else "loss",
            )
            for (index, (t, p)), held in zip(tests.items(), adjusted, strict=True)
        }

    @cached_property
    def choices(self) -> Ints:
        """Repeats × folds: the first setting with the least loss in that fold's inner cross-validation."""
        losses = np.array([[outcome.inner_losses for outcome in cell.repeats] for cell in self.cells])
        return np.apply_along_axis(ranks, 0, losses).argmin(axis=0)

    @cached_property
    def nested(self) -> Cell | None:
        """Each fold as its own choice scored it. Only `score` and `deviation` are meaningful."""
        if not self._nested:
            return None
        repeats = []
        for repeat, choices in enumerate(self.choices):
            chosen = [self.cells[choice].repeats[repeat] for choice in choices]
            folds = np.column_stack([each.totals.folds[:, fold] for fold, each in enumerate(chosen)])
            repeats.append(chosen[0]._replace(totals=chosen[0].totals._replace(folds=folds)))
        return Cell(repeats)


class Ranking(NamedTuple):
    friedman: Test
    critical_difference: float


class Result:
    def __init__(
        self, plan: Plan, comparisons: Sequence[Comparison], failures: Mapping[str, IbkError]
    ) -> None:
        self.plan, self.comparisons, self.failures = plan, comparisons, failures

    @cached_property
    def mean_ranks(self) -> Floats:
        """For each of the plan's settings; 1 is best."""
        return np.mean([comparison.ranks for comparison in self.comparisons], axis=0)

    @cached_property
    def ranking(self) -> Ranking | None:
        """Needs two data sets and two settings."""
        table = np.array([comparison.ranks for comparison in self.comparisons])
        if min(table.shape) < 2:
            return None
        return Ranking(
            friedman(table), critical_difference(table.shape[1], len(table), self.plan.comparison.alpha)
        )

    def record(self, setting: int) -> dict[str, int] | None:
        """How often each verdict against the baseline came out."""
        if setting == self.plan.baseline:
            return None
        verdicts = [comparison.differences[setting].verdict for comparison in self.comparisons]
        return {verdict: verdicts.count(verdict) for verdict in VERDICTS}
