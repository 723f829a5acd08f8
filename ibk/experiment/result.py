"""The figures of an experiment: for each data set, and over all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Dataset
from ibk.errors import IbkError
from ibk.experiment.fold_results import FoldResults, RepeatResults
from ibk.experiment.plan import Experiment
from ibk.experiment.significance import Test, corrected_t_test, critical_difference, friedman, holm, ranks

VERDICTS = ("win", "tie", "loss")


class Difference(NamedTuple):
    """From the baseline setting."""

    t: float
    p: float
    adjusted_p: float
    verdict: str


class Comparison:
    """Every setting on one data set."""

    def __init__(self, data: Dataset, results: Sequence[FoldResults], plan: Experiment) -> None:
        self.data, self.results, self._plan = data, results, plan
        self.score = results[0].score
        self._sign = 1 if self.score.direction == "higher" else -1

    @cached_property
    def ranks(self) -> Floats:
        return ranks(np.array([-self._sign * result.value for result in self.results]))

    @property
    def best(self) -> int:
        return int(self.ranks.argmin())

    @cached_property
    def differences(self) -> dict[int, Difference]:
        """For each setting but the baseline. Holm's correction covers the tests on this data set."""
        baseline, sampling = self._plan.baseline, self._plan.sampling
        # The default scores have a value for a single row. Another `--score` may not.
        is_default = self._plan.settings[0].options.score in (None, self.results[0].summary.headline.name)
        by_jackknife = sampling.loo and sampling.group is None and not is_default
        scores = [result.jackknife_values if by_jackknife else result.fold_values for result in self.results]
        tests = {
            index: corrected_t_test(own, scores[baseline], 1 / (self.results[0].folds - 1))
            for index, own in enumerate(scores)
            if index != baseline
        }
        adjusted = holm(np.array([test.p for test in tests.values()])).tolist()
        return {
            index: Difference(t, p, held, self._verdict(t, held))
            for (index, (t, p)), held in zip(tests.items(), adjusted, strict=True)
        }

    def _verdict(self, t: float, p: float) -> str:
        if p >= self._plan.comparison.alpha:
            return "tie"
        return "win" if self._sign * t > 0 else "loss"

    @cached_property
    def choices(self) -> Ints:
        """Repeats × folds: the first setting with the least loss in that fold's inner cross-validation."""
        losses = np.array([[outcome.inner_losses for outcome in result.repeats] for result in self.results])
        return np.apply_along_axis(ranks, 0, losses).argmin(axis=0)

    @cached_property
    def nested(self) -> FoldResults | None:
        """Each fold as its own choice scored it. Only `value` and `deviation` are meaningful."""
        if not self._plan.nested:
            return None
        repeats = [
            RepeatResults.of_choices([self.results[choice].repeats[repeat] for choice in row])
            for repeat, row in enumerate(self.choices)
        ]
        return FoldResults(self.data.schema, self.score, repeats)


class Ranking(NamedTuple):
    friedman: Test
    critical_difference: float


@dataclass(frozen=True)
class Result:
    plan: Experiment
    comparisons: Sequence[Comparison]
    failures: Mapping[str, IbkError]  # the data sets that were left out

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
