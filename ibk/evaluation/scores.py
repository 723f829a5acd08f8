"""The one table of scores. Reports, the tuner, experiments and plots all read it.

A score names the statistics that it needs, and a formula on their sums. Sums pool over folds, so a score of a whole
cross-validation is that of all its predictions together, as in WEKA, and never an average of the folds' scores.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, divide, label_codes
from ibk.core.dataset import Schema
from ibk.errors import UsageError
from ibk.evaluation.statistics import ScoredRows, Statistic, Statistics


class Score(NamedTuple):
    """One figure that predictions can earn."""

    name: str  # in JSON, CSV, --print and --score
    title: str
    style: str  # how reports show it: percent, number or count
    # which is better; higher means up to 1. None for a mere fact
    direction: Literal["higher", "lower"] | None
    target: Literal["classes", "numbers", "any"]
    statistics: tuple[Statistic, ...]
    formula: Callable[..., Floats]  # of the sums of those statistics, in their order
    in_target_unit: bool = False  # whether it is measured in the unit of a numeric target
    # False if it reads only the probabilities, which spares tuners the choosing
    uses_chosen_class: bool = True

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def by_fold(self, statistics: Statistics) -> Floats:
        """Its value in each fold, along the last axis; NaN where it is undefined."""
        values = self.formula(*(statistics.sums[statistic.__name__] for statistic in self.statistics))
        return values * statistics.unit if self.in_target_unit else values

    def overall(self, statistics: Statistics) -> Floats:
        """Its value over all the folds together: one number, or one for each entry of a stack."""
        return self.by_fold(statistics.pooled())[..., 0]

    def loss(self, value: Floats) -> Floats:
        """The value as a loss, which is 0 at best."""
        return 1 - value if self.direction == "higher" else value

    def is_in(self, statistics: Statistics) -> bool:
        """Whether the statistics hold all that it needs."""
        return all(statistic.__name__ in statistics.sums for statistic in self.statistics)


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


def priors_by_class(rows: ScoredRows) -> Floats:
    """Each class's share of the training rows, summed over the tested rows."""
    uses = np.bincount(rows.tested.prior_of_row, minlength=len(rows.tested.priors))
    return rows.stacked((uses @ rows.tested.priors)[:, None], axes=2)


def moments(rows: ScoredRows) -> Floats:
    """Σx, Σy, Σx², Σy² and Σxy along the second last axis, for x actual and y predicted, less a typical target."""
    x, y = rows.actual - rows.centre, rows.predicted - rows.centre
    return np.stack([rows.sum(each) for each in (x, y, x * x, y * y, x * y)], axis=-2)


def cost(rows: ScoredRows) -> Floats:
    """The total cost. A class that the matrix lacks costs 1 to confuse, and no answer costs as much as the worst."""
    assert rows.costs is not None
    costs = 1 - np.eye(rows.classes, rows.classes + 1)
    costs[: len(rows.costs), : len(rows.costs)] = rows.costs
    costs[:, -1] = costs[:, :-1].max(axis=1)
    return rows.sum(costs[label_codes(rows.actual), label_codes(rows.predicted)])


def majority(priors: Floats) -> int:
    """The commonest class in training, from pooled `priors_by_class`. Leaving a row out can tip a single fold."""
    return int(np.argmax(np.round(priors[:, 0], 6)))


def _kappa(right: Floats, total: Floats, actual: Floats, predicted: Floats) -> Floats:
    """Cohen's kappa: how far the accuracy lies from that of chance towards 1."""
    chance = (actual / total[..., None, :] * (predicted / total[..., None, :])).sum(axis=-2)
    return np.where(chance >= 1, 1.0, (right / total - chance) / (1 - chance))


def _correlation(sums: Floats, total: Floats) -> Floats:
    """Pearson's correlation from the `moments`; 0 if either side is constant to within rounding."""
    x, y, xx, yy, xy = np.moveaxis(sums / total[..., None, :], -2, 0)
    variances = [
        np.where(square - mean**2 > 1e-13 * square, square - mean**2, 0)
        for mean, square in ((x, xx), (y, yy))
    ]
    spread = np.sqrt(variances[0]) * np.sqrt(variances[1])
    correlation = np.where((spread > 0) & (spread < np.inf), ((xy - x * y) / spread).clip(-1, 1), 0.0)
    return np.where(total > 0, correlation, np.nan)


def _root_mean(total: Floats, weight: Floats) -> Floats:
    return np.sqrt(total / weight)


def _same(total: Floats) -> Floats:
    return total


# In the order in which reports list them.
SCORES = (
    Score("instances", "Rows", "count", None, "any", (labelled,), _same),
    Score("correct", "Correct", "count", None, "classes", (correct,), _same),
    Score("accuracy", "Accuracy", "percent", "higher", "classes", (correct, labelled), divide),
    Score(
        "kappa",
        "Kappa",
        "number",
        "higher",
        "classes",
        (correct, scored, scored_by_class, predicted_by_class),
        _kappa,
    ),
    Score("correlation", "Correlation", "number", "higher", "numbers", (moments, scored), _correlation),
    Score(
        "mae",
        "MAE",
        "number",
        "lower",
        "any",
        (absolute_error, scored),
        divide,
        in_target_unit=True,
        uses_chosen_class=False,
    ),
    Score(
        "rmse",
        "RMSE",
        "number",
        "lower",
        "any",
        (squared_error, scored),
        _root_mean,
        in_target_unit=True,
        uses_chosen_class=False,
    ),
    Score(
        "rae",
        "RAE",
        "percent",
        "lower",
        "any",
        (absolute_error, scored, prior_absolute_error, labelled),
        lambda error, rows, prior_error, prior_rows: (error / rows) / (prior_error / prior_rows),
        uses_chosen_class=False,
    ),
    Score(
        "rrse",
        "RRSE",
        "percent",
        "lower",
        "any",
        (squared_error, scored, prior_squared_error, labelled),
        lambda error, rows, prior_error, prior_rows: (
            _root_mean(error, rows) / _root_mean(prior_error, prior_rows)
        ),
        uses_chosen_class=False,
    ),
    Score(
        "baseline",
        "Baseline",
        "percent",
        None,
        "classes",
        (labelled_by_class, priors_by_class),
        lambda weights, priors: weights[majority(priors)] / weights.sum(axis=0),
    ),
    Score(
        "baseline", "Baseline", "number", None, "numbers", (prior_squared_error, labelled), _root_mean, True
    ),
)
COST_SCORES = (
    Score("total_cost", "Total cost", "count", None, "classes", (cost,), _same),
    Score("average_cost", "Average cost", "number", "lower", "classes", (cost, labelled), divide),
)


def scores_for(schema: Schema, with_costs: bool = False) -> dict[str, Score]:
    """The scores that suit this target, by name."""
    unsuited = "classes" if schema.is_regression else "numbers"
    return {score.name: score for score in SCORES + COST_SCORES * with_costs if score.target != unsuited}


def find_score(name: str | None, schema: Schema) -> Score:
    """The score of this name, or else the headline of a report: accuracy for classes and RMSE for numbers."""
    name = name or ("rmse" if schema.is_regression else "accuracy")
    if not (score := scores_for(schema, with_costs=True).get(name)):
        needs, has = (
            ("classes", "is numeric") if schema.is_regression else ("a numeric target", "has classes")
        )
        raise UsageError(f"--score {name} needs {needs}, and the target {has}")
    return score
