"""The figures of an experiment: for each data set, and over all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.errors import IbkError
from ibk.evaluation.folds import leaves_rows_out
from ibk.experiments.definition import Experiment
from ibk.experiments.fold_results import FoldResults, RepeatResults
from ibk.experiments.significance import (
    Significance,
    corrected_t_test,
    critical_difference,
    friedman,
    holm,
    ranks,
)

if TYPE_CHECKING:
    from ibk.experiments.fold_plan import FoldPlan

VERDICTS = ("win", "tie", "loss")


class Difference(NamedTuple):
    """The t-test of one setting against the baseline setting, and its verdict: win, tie or loss."""

    t: float
    p: float
    adjusted_p: float
    verdict: str


class Comparison:
    """The results of every setting on one data set, and how they compare."""

    def __init__(self, fold_plan: "FoldPlan", results: Sequence[FoldResults], experiment: Experiment) -> None:
        self.data = fold_plan.data
        self.test = fold_plan.test
        self.results = results
        self._experiment = experiment
        self.score = results[0].score
        self._sign = 1 if self.score.direction == "higher" else -1

    @cached_property
    def ranks(self) -> Floats:
        """The rank of each setting; 1 is best, and ties share the mean of their places."""
        return ranks(np.array([-self._sign * result.value for result in self.results]))

    @property
    def best(self) -> int:
        """The index of the first setting with the best score."""
        return int(self.ranks.argmin())

    @cached_property
    def differences(self) -> dict[int, Difference]:
        """The test of each setting but the baseline, by its index. Holm's correction covers this data set's tests."""
        baseline, sampling = self._experiment.baseline, self._experiment.sampling
        # The default scores have a value for a single row. Another `--score` may not.
        is_default = self._experiment.settings[0].options.score in (
            None,
            self.results[0].summary.headline.name,
        )
        by_jackknife = leaves_rows_out(self.data, sampling) and not is_default
        scores = [result.jackknife_values if by_jackknife else result.fold_values for result in self.results]
        tests = {
            index: corrected_t_test(own, scores[baseline], self._test_to_train)
            for index, own in enumerate(scores)
            if index != baseline
        }
        adjusted = holm(np.array([test.p for test in tests.values()])).tolist()
        return {
            index: Difference(t, p, adjusted_p, self._verdict(t, adjusted_p))
            for (index, (t, p)), adjusted_p in zip(tests.items(), adjusted, strict=True)
        }

    @property
    def _test_to_train(self) -> float:
        """A fold's test rows over its training rows, by which the test allows for training sets that overlap.

        A test file has a single training set, so its differences are those of the models as they were trained.
        """
        folds = self.results[0].folds
        if self.test is not None:
            return 0
        return 1 / (folds - 1) if self.data.times is None else 2 / (folds + 1)

    def _verdict(self, t: float, p: float) -> str:
        if p >= self._experiment.comparison.alpha:
            return "tie"
        return "win" if self._sign * t > 0 else "loss"

    @cached_property
    def choices(self) -> Ints:
        """Repeats × folds: the first setting with the least loss in that fold's inner cross-validation."""
        losses = np.array([[repeat.inner_losses for repeat in result.repeats] for result in self.results])
        return np.apply_along_axis(ranks, 0, losses).argmin(axis=0)

    @cached_property
    def nested(self) -> FoldResults | None:
        """The nested estimate, if one was asked for: each fold scored under the setting that it chose.

        Only its `value` and `deviation` are meaningful.
        """
        if not self._experiment.nested:
            return None
        repeats = [
            RepeatResults.of_choices([self.results[choice].repeats[repeat] for choice in row])
            for repeat, row in enumerate(self.choices)
        ]
        return FoldResults(self.data, self.score, repeats)


class RankTests(NamedTuple):
    """Friedman's test of the settings over all data sets, and Nemenyi's critical difference in mean rank."""

    friedman: Significance
    critical_difference: float


@dataclass(frozen=True)
class ExperimentResult:
    """A comparison for each data set that could be tested, and figures over all of them."""

    experiment: Experiment
    comparisons: Sequence[Comparison]
    failures: Mapping[str, IbkError]  # the data sets that were left out

    @property
    def names(self) -> list[str]:
        """The name in the experiment of each data set that has a comparison."""
        return [source.name for source in self.experiment.data if source.name not in self.failures]

    @cached_property
    def mean_ranks(self) -> Floats:
        """Each setting's mean rank over the data sets; 1 is best."""
        return np.mean([comparison.ranks for comparison in self.comparisons], axis=0)

    @cached_property
    def ranking(self) -> RankTests | None:
        """The tests of the ranks; or None with fewer than two data sets or two settings."""
        table = np.array([comparison.ranks for comparison in self.comparisons])
        if min(table.shape) < 2:
            return None
        return RankTests(
            friedman(table), critical_difference(table.shape[1], len(table), self.experiment.comparison.alpha)
        )

    def verdict_counts(self, setting: int) -> dict[str, int] | None:
        """A setting's numbers of wins, ties and losses against the baseline; None for the baseline itself."""
        if setting == self.experiment.baseline:
            return None
        verdicts = [comparison.differences[setting].verdict for comparison in self.comparisons]
        return {verdict: verdicts.count(verdict) for verdict in VERDICTS}
