"""The statistics that scores are made of. Each is a sum over the tested rows of every fold.

Results files keep a sum under the name of its function, so these names must not change.
"""

import numpy as np

from ibk.core.arrays import Floats, label_codes
from ibk.evaluation.statistics import ScoredRows

_EPSILON = np.finfo(float).eps


def labelled(rows: ScoredRows) -> Floats:
    """The weight of the rows whose target is known."""
    return rows.count(rows.labelled)


def scored(rows: ScoredRows) -> Floats:
    """The weight of the rows that count in the errors."""
    return rows.count(rows.scored)


def correct(rows: ScoredRows) -> Floats:
    """The weight of the rows whose class was predicted."""
    return rows.count(rows.predicted == rows.actual)


def absolute_error(rows: ScoredRows) -> Floats:
    return rows.sum(rows.absolute_errors)


def squared_error(rows: ScoredRows) -> Floats:
    return rows.sum(rows.squared_errors)


def prior_absolute_error(rows: ScoredRows) -> Floats:
    """The absolute error of always predicting the training set's mean or class shares."""
    return rows.sum(rows.prior_errors[0], rows.labelled)


def prior_squared_error(rows: ScoredRows) -> Floats:
    """The squared error of the same."""
    return rows.sum(rows.prior_errors[1], rows.labelled)


def labelled_by_class(rows: ScoredRows) -> Floats:
    return rows.sum_by_class(rows.actual, rows.labelled)


def scored_by_class(rows: ScoredRows) -> Floats:
    return rows.sum_by_class(rows.actual, rows.scored)


def predicted_by_class(rows: ScoredRows) -> Floats:
    """The weight of the labelled rows that were given each class."""
    return rows.sum_by_class(rows.predicted, rows.labelled & rows.answered)


def correct_by_class(rows: ScoredRows) -> Floats:
    return rows.sum_by_class(rows.actual, rows.predicted == rows.actual)


def priors_by_class(rows: ScoredRows) -> Floats:
    """Each class's share of the training rows, summed over the tested rows."""
    uses = np.bincount(rows.tested.prior_of_row, minlength=len(rows.tested.priors))
    return rows.stacked((uses @ rows.tested.priors)[:, None], axes=2)


def moments(rows: ScoredRows) -> Floats:
    """Σx, Σy, Σx², Σy² and Σxy along the second last axis, for x actual and y predicted, less a typical target."""
    x, y = rows.actual - rows.centre, rows.predicted - rows.centre
    return np.stack([rows.sum(each) for each in (x, y, x * x, y * y, x * y)], axis=-2)


def cost(rows: ScoredRows) -> Floats:
    """The total cost. No answer costs as much as the worst one."""
    assert rows.costs is not None
    costs = 1 - np.eye(rows.classes, rows.classes + 1)  # the test rows may have further classes
    costs[: len(rows.costs), : len(rows.costs)] = rows.costs
    costs[:, -1] = costs[:, :-1].max(axis=1)
    return rows.sum(costs[label_codes(rows.actual), label_codes(rows.predicted)])


def log_error(rows: ScoredRows) -> Floats:
    """Σ −ln p of the actual class."""
    return rows.sum(_log_losses(rows.probability_of_actual))


def prior_log_error(rows: ScoredRows) -> Floats:
    return rows.sum(_log_losses(rows.tested.priors[rows.tested.prior_of_row, rows.codes]), rows.labelled)


def _log_losses(probabilities: Floats) -> Floats:
    """−ln p. As in scikit-learn, a probability of 0 counts as 2⁻⁵², which costs 36."""
    return -np.log(probabilities.clip(_EPSILON, 1 - _EPSILON))


def brier_error(rows: ScoredRows) -> Floats:
    """Σ (p − 0 or 1)² over the classes; or for two classes that of one, which is half."""
    return squared_error(rows) * _brier_classes(rows)


def prior_brier_error(rows: ScoredRows) -> Floats:
    return prior_squared_error(rows) * _brier_classes(rows)


def _brier_classes(rows: ScoredRows) -> int:
    return 1 if rows.classes == 2 else rows.classes


def relative_error(rows: ScoredRows) -> Floats:
    """Σ |error / actual|, which is infinite once an actual 0 is missed."""
    return rows.sum(_over_actual(rows.absolute_errors, rows))


def prior_relative_error(rows: ScoredRows) -> Floats:
    return rows.sum(_over_actual(rows.prior_errors[0], rows), rows.labelled)


def _over_actual(errors: Floats, rows: ScoredRows) -> Floats:
    return np.where(errors == 0, 0, errors / np.abs(rows.actual))


def covered(rows: ScoredRows) -> Floats:
    """The weight of the rows whose interval or set holds their actual value."""
    region = rows.tested.prediction.region
    assert region is not None
    if rows.classes:
        return rows.sum(region[..., np.arange(len(rows.codes)), rows.codes])
    lower, upper = np.moveaxis(region / rows.unit, -1, 0)
    return rows.sum((lower <= rows.actual) & (rows.actual <= upper))


def region_size(rows: ScoredRows) -> Floats:
    """The total length of the intervals, or the total number of classes in the sets."""
    region = rows.tested.prediction.region
    assert region is not None
    return rows.sum(region.sum(axis=-1) if rows.classes else np.diff(region / rows.unit)[..., 0])
