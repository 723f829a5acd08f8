"""All the scores of one setting under one cross-validation, as `crossval` and `experiment` both report them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, magnitude
from ibk.core.dataset import Dataset
from ibk.evaluation import sums
from ibk.evaluation.baseline import Baseline, baseline_of
from ibk.evaluation.scores import COST_SCORES, REGION_SCORES, SCORES, Score, find_score, scores_for
from ibk.evaluation.statistics import Statistic, Statistics

# Every figure that a summary can hold, in the order of the CSV columns. Further scores join at the end.
_FIRST_FIGURES = (
    *("instances", "correct", "accuracy", "kappa", "mae", "rmse", "rae", "rrse", "correlation", "baseline"),
    *("stored", "total_cost", "average_cost", "accuracy_sd", "rmse_sd"),
)
FIGURES = tuple(
    dict.fromkeys([*_FIRST_FIGURES, *(score.name for score in SCORES + COST_SCORES + REGION_SCORES)])
)
_ROUNDING = 1e-12
_UNEVEN = 2  # the ratio of the largest class to the smallest


def needed_by(scores: Iterable[Score]) -> list[Statistic]:
    """The statistics that these scores are computed from."""
    return [statistic for score in scores for statistic in score.statistics]


class Summary(Mapping[str, float]):
    """Each figure by its name. Shares are fractions, and an undefined figure is NaN."""

    def __init__(self, data: Dataset, repeats: Sequence[Statistics], stored: Floats) -> None:
        """`stored` has, for each model that was fitted, the share of its training rows that it keeps."""
        self._data, self._repeats, self._stored = data, repeats, stored
        self.statistics = Statistics.join(repeats)  # the folds of the first repeat, then those of the second…
        every = scores_for(data).values()
        self.scores = {score.name: score for score in every if score.is_in(self.statistics)}
        self.headline = find_score(None, data)

    def __getitem__(self, name: str) -> float:
        return self._figures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    @cached_property
    def _figures(self) -> dict[str, float]:
        pooled = self.statistics.pooled()
        figures = {name: float(score.by_fold(pooled).item()) for name, score in self.scores.items()}
        figures["stored"] = float(self._stored.mean())
        if len(self._repeats) > 1:
            figures[f"{self.headline.name}_sd"] = self.deviation_between_repeats(self.headline)
        return figures

    def deviation_between_repeats(self, score: Score) -> float:
        """The standard deviation of the repeats' own scores."""
        return score_deviation(np.array([score.overall(repeat) for repeat in self._repeats]))

    @property
    def has_uneven_classes(self) -> bool:
        """Whether one tested class is at least twice as large as another, so that accuracy can mislead."""
        sizes = self.statistics.sums.get(sums.labelled_by_class.__name__, np.zeros((0, 1))).sum(axis=-1)
        return bool(sizes.max(initial=0) >= _UNEVEN * sizes.min(where=sizes > 0, initial=np.inf))

    def main_score(self, is_cost_sensitive: bool) -> Score:
        """The headline; or balanced accuracy for a cost-sensitive model, which gives up accuracy on purpose."""
        return self.scores.get("balanced_accuracy", self.headline) if is_cost_sensitive else self.headline

    def baseline(self, score: Score) -> Baseline:
        """The same score for a model that ignores the inputs."""
        return baseline_of(score, self.statistics, self._data)

    def beats_baseline(self, score: Score) -> bool:
        """Whether the score is better than its baseline by more than rounding."""
        own, baseline = self[score.name], self.baseline(score).value
        if score.direction == "higher":
            return own > baseline + _ROUNDING
        return own < baseline - _ROUNDING * abs(baseline)


def score_deviation(values: Floats) -> float:
    """The sample standard deviation of a score between folds or repeats, among those that have one."""
    values = values[np.isfinite(values)]
    unit = magnitude(values)
    return float(np.std(values / unit, ddof=1)) * unit if len(values) > 1 else np.nan
