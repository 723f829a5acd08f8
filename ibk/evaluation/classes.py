"""Figures for one class against the rest."""

from collections.abc import Callable

import numpy as np

from ibk.core.arrays import Floats, Mask, divide, sum_by


def class_figures(
    confusion: Floats, unanswered: Floats, steps: Callable[[int], tuple[Floats, Floats]]
) -> dict[str, Floats]:
    """Each figure, with a value for each class. `unanswered` is the weight of its misses outside the matrix."""
    hits, support, called = confusion.diagonal(), confusion.sum(axis=1) + unanswered, confusion.sum(axis=0)
    misses, false_alarms = support - hits, called - hits
    others = support.sum() - support
    rejections = others - false_alarms
    precision, recall = divide(hits, called), divide(hits, support)
    spread = np.sqrt(np.maximum(called * support * others * (called.sum() + unanswered.sum() - called), 0))
    areas = np.array([_areas(*steps(code)) for code in range(len(confusion))])
    return {
        "instances": support,
        "precision": precision,
        "recall": recall,
        "f_measure": np.where(precision + recall == 0, 0, divide(2 * precision * recall, precision + recall)),
        "fp_rate": divide(false_alarms, others),
        "mcc": np.where(spread > 0, divide(hits * rejections - false_alarms * misses, spread), np.nan),
        "roc_area": areas[:, 0],
        "prc_area": areas[:, 1],
    }


def threshold_steps(scores: Floats, positive: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of the positive and of the negative rows at each distinct score, highest first."""
    # Most rows share the lowest score when there are many classes, and those need no sorting.
    above = scores > scores.min(initial=np.inf)
    levels, level_of_row = np.unique(-scores[above], return_inverse=True)
    steps = np.full(len(scores), 2 * len(levels))
    steps[above] = 2 * level_of_row
    totals = sum_by(steps + positive, weights, 2 * len(levels) + 2)
    return totals[1::2], totals[::2]


def _areas(gains: Floats, losses: Floats) -> tuple[float, float]:
    """The areas under the ROC curve, where ties count half, and under the precision-recall steps."""
    found, mistaken = np.cumsum(gains), np.cumsum(losses)
    roc = divide((losses * (found - gains / 2)).sum(), found[-1] * mistaken[-1])
    prc = divide((divide(found, found + mistaken) * gains)[gains > 0].sum(), found[-1])
    return roc, prc
