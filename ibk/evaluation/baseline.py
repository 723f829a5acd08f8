"""The baseline of any score: what a model earns that ignores the inputs.

It is worked out from the sums of a test, so it needs no further fit, and saved results have one too.
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.errors import caution
from ibk.evaluation import sums
from ibk.evaluation.areas import area_sums, ranked_codes
from ibk.evaluation.formulas import majority
from ibk.evaluation.scores import COST_SCORES, Score
from ibk.evaluation.statistics import Statistic, Statistics

# For each sum of a model's errors, the same sum for the training set's mean or class shares.
PRIOR_ERRORS: dict[Statistic, Statistic] = {
    sums.absolute_error: sums.prior_absolute_error,
    sums.squared_error: sums.prior_squared_error,
    sums.brier_error: sums.prior_brier_error,
    sums.log_error: sums.prior_log_error,
    sums.relative_error: sums.prior_relative_error,
}


class Baseline(NamedTuple):
    """The score of always predicting the same, and what that prediction is."""

    value: float
    rule: str  # such as 'the commonest class'
    prediction: str  # the label of that class; or the rule again, if it names no class

    def warn_of_no_gain(self, subject: str) -> None:
        """Warns that it was not beaten. `subject` names what was tested, with its verb: 'the model does'."""
        caution(f"{subject} no better than the baseline, which always predicts {self.rule}")


def baseline_of(score: Score, statistics: Statistics, data: Dataset) -> Baseline:
    """The baseline of a score on the rows of `data` that were tested; NaN if the statistics lack a sum for it."""
    own = statistics.pooled().sums
    unknown = np.full(1, np.nan)
    constant = own | {
        error.__name__: own.get(prior.__name__, unknown) for error, prior in PRIOR_ERRORS.items()
    }
    constant["scored"] = own["labelled"]
    if data.schema.is_regression:
        rule = prediction = "the mean"
        constant["moments"] = own["moments"] * [[1], [0], [1], [0], [0]]  # the prediction does not vary
    elif not score.uses_chosen_class:
        rule = prediction = "the class shares"
        constant |= _areas_of_guessing(own["labelled_by_class"], data)
    else:
        sizes, rule, code = own["labelled_by_class"], "the commonest class", majority(own["priors_by_class"])
        if score in COST_SCORES and data.cost_matrix is not None:
            costs = data.cost_matrix.T @ sizes  # of always predicting each class
            rule, code, constant["cost"] = "the cheapest class", int(costs.argmin()), costs.min(axis=0)
        prediction = data.schema.classes[code]
        constant |= _counts_of_always(code, sizes)
    return Baseline(float(score.by_fold(statistics._replace(sums=constant)).item()), rule, prediction)


def _counts_of_always(code: int, sizes: Floats) -> dict[str, Floats]:
    """The sums of hits and predictions when every row gets one class. `sizes` is classes × 1 fold."""
    is_chosen = np.arange(len(sizes))[:, None] == code
    return {
        "correct": sizes[code],
        "correct_by_class": is_chosen * sizes,
        "predicted_by_class": is_chosen * sizes.sum(),
        "scored_by_class": sizes,
    }


def _areas_of_guessing(sizes: Floats, data: Dataset) -> dict[str, Floats]:
    """The sums of the areas when all rows tie: ½ under a ROC curve, and a class's share under its precision."""
    shares = sizes[list(ranked_codes(data))] / sizes.sum()
    precision = shares[shares > 0].mean() if shares.any() else np.nan
    return area_sums(np.array([[0.5], [precision]]))
