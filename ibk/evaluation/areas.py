"""The areas under ROC and precision-recall curves as scores.

An area is no sum over rows. So the folds or blocks of a test each give a `Ranking`, and the areas are worked out once
all are in. They then go into `Statistics` in a form that pools.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.evaluation.formulas import class_mean, mean_area
from ibk.evaluation.ranking import Ranking
from ibk.evaluation.statistics import Statistics
from ibk.runtime.parallel import run_each

AREAS = ("roc_area", "prc_area")
_WORTH_THREADS = 20_000  # entries of one setting


def ranked_codes(data: Dataset) -> Sequence[int]:
    """The classes whose areas count: the positive ones, or else all."""
    return sorted(data.positive_codes) or range(len(data.schema.classes))


def stack_rankings(tested: Dataset, probabilities: Iterable[Floats]) -> list[Ranking]:
    """A ranking for each of some settings, from its probabilities for the rows of `tested`."""
    codes, weights = np.array(ranked_codes(tested)), tested.weights * tested.has_label
    return [Ranking.of(each, tested.target, weights, codes, rounded=True) for each in probabilities]


def pooled_areas(parts: Sequence[Sequence[Ranking]]) -> Floats:
    """The `mean_areas` of each setting, from the `stack_rankings` of every part of the rows."""
    is_large = sum(len(part[0].levels) for part in parts) > _WORTH_THREADS
    areas = run_each(
        lambda rankings: Ranking.join(rankings).areas(), list(zip(*parts, strict=True)), is_large
    )
    return mean_areas(np.hstack(areas), len(areas))


@np.errstate(invalid="ignore")
def mean_areas(areas: Floats, settings: int) -> Floats:
    """2 × settings × 1 fold: the ROC and the PRC area of each, as means over its curves in `Ranking.areas`."""
    return class_mean(areas.reshape(2, settings, -1, 1))


def area_sums(areas: Floats) -> dict[str, Floats]:
    """Areas of shape 2 × settings × folds as sums for `Statistics`: for each fold its area, and 1 if it has one."""
    return dict(zip(AREAS, np.stack([np.nan_to_num(areas), ~np.isnan(areas)], axis=-2), strict=True))


@np.errstate(invalid="ignore")
def with_pooled_areas(statistics: Statistics, pooled: Floats) -> Statistics:
    """A stack of statistics with the `mean_areas` of all its folds together.

    If it has the folds' own areas, those are all moved by the same amount, so that their mean is the pooled one.
    """
    if AREAS[0] in statistics.sums:
        own = np.array([mean_area(statistics.sums[name]) for name in AREAS])
        pooled = own + (pooled - class_mean(own[..., None]))
    return statistics.with_sums(area_sums(pooled))
