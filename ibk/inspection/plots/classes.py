"""How a cross-validated classifier does on each class: its confusion matrix, and its ROC curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.errors import DataError, UsageError, note, quoted, suggestion
from ibk.model.evaluate import Evaluation, cross_validate
from ibk.options import FoldOptions, ModelOptions

_MOST_CLASSES = 100
_MOST_CURVES = 6


class RocCurve(NamedTuple):
    """The ROC curve of one class against the rest."""

    label: str
    points: Floats  # thresholds × 2: the false and the true positive rate
    area: float


class RocCurves(NamedTuple):
    """The curves of one cross-validation."""

    evaluation: Evaluation
    curves: list[RocCurve]
    omitted: int  # how many easier classes have no curve for lack of room


def confusion_evaluation(data: Dataset, options: ModelOptions, sampling: FoldOptions) -> Evaluation:
    """The cross-validation behind a confusion matrix. Too many classes to draw are refused before the work."""
    if len(data.schema.classes) > _MOST_CLASSES:
        raise DataError(
            f"{data.name} has {len(data.schema.classes):,} classes, and a plot holds {_MOST_CLASSES}; "
            "`ibk crossval` lists the commonest confusions"
        )
    return cross_validate(data, options, sampling)


def roc_curves(
    data: Dataset, options: ModelOptions, sampling: FoldOptions, positive: Sequence[str]
) -> RocCurves:
    """The curves of the `positive` classes; or else of the rarer of two classes, or the hardest of many."""
    codes, sizes, omitted = _named_classes(data, positive), data.class_weights(), 0
    evaluation = cross_validate(data, options, sampling)
    areas, present = evaluation.performance.class_figures["roc_area"], np.flatnonzero(sizes)
    if not codes and len(present) == 2:
        codes = [present[sizes[present].argmin()]]
    elif not codes:
        codes = sorted(present[np.argsort(areas[present], kind="stable")[:_MOST_CURVES]])
        omitted = len(present) - len(codes)
    if options.takes("k") and options.k == 1:
        note("one neighbour votes all or nothing, so a curve has few corners; try -k 15")
    curves = [
        RocCurve(data.schema.classes[code], _roc_points(evaluation, code), areas[code]) for code in codes
    ]
    return RocCurves(evaluation, curves, omitted)


def _named_classes(data: Dataset, positive: Sequence[str]) -> list[int]:
    weights = zip(data.schema.classes, data.class_weights(), strict=True)
    present = [label for label, weight in weights if weight]
    if len(present) < 2:
        raise DataError(f"{data.name}: a ROC curve needs rows of two classes")
    for label in positive:
        if label not in present:
            raise UsageError(
                f"--positive: no row has the class {quoted(label)}; {suggestion(label, present)}"
            )
    if len(set(positive)) > _MOST_CURVES:
        raise UsageError(f"--positive takes at most {_MOST_CURVES} classes")
    return [data.schema.classes.index(label) for label in dict.fromkeys(positive)]


def _roc_points(evaluation: Evaluation, code: int) -> Floats:
    true_positives, false_positives = evaluation.performance.threshold_steps(code)
    totals = np.vstack([[0, 0], np.column_stack([false_positives, true_positives])]).cumsum(axis=0)
    return totals / totals[-1]
